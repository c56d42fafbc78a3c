"""What our loop is compared with: one request, and Self-Refine as published."""

import contextlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sr_lsp.base.errors import ContextOverflowError
from sr_lsp.config.rubric import Stop, Turn
from sr_lsp.config.tables import build, read_toml
from sr_lsp.loop.dialogue import Usage
from sr_lsp.loop.replies import BadReplyError, answer_in, fenced
from sr_lsp.loop.task import RejectedError
from sr_lsp.model.chat import Message, Model, Request, estimate_tokens
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.units import Unit, whole_file
from sr_lsp.tasks.edits.rewrites import apply_rewrite

Feedback = Literal["specific", "generic", "none"]
_TEMPERATURE = 0.7
_FEEDBACK_TOKENS = 150
_ASKS_FOR_CHANGE = re.compile(
    r"\b(should|could|can|consider|but|however|still|rename|replace|introduce)\b"
    r"|(^\W*|[.;:)]\s+\W*)(use|add|avoid|change|make|move|remove|split)\b|```",
    re.MULTILINE,
)
_FINDS_FAULT = re.compile(
    r"\b(simplify|better to|hard(er)? to|difficult|complex|confusing|cryptic|unclear|lacks?)\b"
    r"|(\bnot?|n't)( \w+)? (descriptive|meaningful|informative|convey|describe|comment)"
)
_WANTS_NOTHING = re.compile(
    r"(^|\. )no (further )?(change|improvement)s? (is |are )?(needed|necessary)"
)


@dataclass(frozen=True)
class Prompts:
    system: str
    init: str
    feedback: str
    refine: str
    satisfied: str
    """The words of a feedback that ends the loop."""
    generic: str
    blind: str
    """Asks for a rewrite where there is no feedback."""
    quality: str
    """What a judge is to prefer."""
    examples: tuple[Turn, ...]
    starts_with_init: bool = False

    def is_satisfied_in(self, feedback: str) -> bool:
        """A small model adds the closing words to praise and to a list of faults alike."""
        said = feedback.lower()
        if _WANTS_NOTHING.search(said):
            return True
        objects = _ASKS_FOR_CHANGE.search(said) or _FINDS_FAULT.search(said)
        return self.satisfied in said and not objects


def prompts_for(task: str) -> Prompts:
    path = Path(__file__).with_name("prompts") / f"{task}.toml"
    return build(Prompts, read_toml(path), str(path))


@dataclass
class Baseline:
    """Free-text feedback and whole rewrites. Nothing is measured or run."""

    unit: Unit
    model: Model
    prompts: Prompts
    usage: Usage = field(default_factory=Usage)
    _history: list[Message] = field(default_factory=list)

    async def direct(self, seed: int = 0) -> str:
        """The whole file after one request."""
        self._history.clear()
        code = self.unit.module.text
        return await self._rewrite(f"{fenced(code.strip())}\n{self.prompts.init}", seed) or code

    async def loop(self, stop: Stop, feedback: Feedback, *, history: bool) -> list[str]:
        """The whole file after each iteration. With nothing measured, the last is the result."""
        versions: list[str] = []
        with contextlib.suppress(ContextOverflowError):
            if self.prompts.starts_with_init:
                versions.append(await self.direct())
            while len(versions) < stop.max_iterations and self.usage.tokens < stop.max_tokens:
                latest = versions[-1] if versions else self.unit.module.text
                if not history:
                    self._history.clear()
                shown = "" if self._history else f"{fenced(latest.strip())}\n"
                if not (request := await self._after_feedback(shown, feedback)):
                    break
                versions.append(await self._rewrite(request) or latest)
        return versions

    async def _after_feedback(self, shown: str, feedback: Feedback) -> str | None:
        """The request for a rewrite, or None if the critic is satisfied."""
        prompts = self.prompts
        if feedback == "none":
            return shown + prompts.blind
        if feedback == "generic":
            self._history += (
                Message("user", shown + prompts.feedback),
                Message("assistant", prompts.generic),
            )
            return prompts.refine
        said = await self._ask(shown + prompts.feedback, _FEEDBACK_TOKENS)
        return None if prompts.is_satisfied_in(said) else prompts.refine

    async def _rewrite(self, prompt: str, seed: int = 0) -> str | None:
        """In the function's place if it fits there, and otherwise as the whole file."""
        unit = self.unit
        reply = await self._ask(prompt, 400 + 2 * estimate_tokens(unit.module.text.strip()), seed)
        for place in (unit, whole_file(unit.module)):
            with contextlib.suppress(BadReplyError, RejectedError):
                return apply_rewrite(Draft.of(place), answer_in(reply, unit.text)).text
        return None

    async def _ask(self, prompt: str, max_tokens: int, seed: int = 0) -> str:
        messages = [Message("system", self.prompts.system)]
        for turn in self.prompts.examples:
            messages += Message("user", turn.user), Message("assistant", turn.assistant)
        self._history.append(Message("user", prompt))
        request = Request((*messages, *self._history), max_tokens, _TEMPERATURE, seed=seed)
        reply = await self.model.complete(request, lambda _: None)
        self._history.append(Message("assistant", reply.text))
        self.usage = self.usage.after(reply)
        return reply.text
