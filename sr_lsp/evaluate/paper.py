"""Self-Refine as published: free-text feedback, whole rewrites, nothing measured or run."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from sr_lsp.errors import ContextOverflowError
from sr_lsp.loop.dialogue import Usage
from sr_lsp.loop.replies import BadReplyError, answer_in, fenced
from sr_lsp.loop.task import RejectedError
from sr_lsp.model.chat import Message, Model, Request, estimate_tokens
from sr_lsp.rubric import Stop, Turn
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.units import Unit, whole_file
from sr_lsp.tables import build, read_toml
from sr_lsp.tasks.rewrites import apply_rewrite

_TEMPERATURE = 0.7


@dataclass(frozen=True)
class _Prompts:
    system: str
    init: str
    feedback: str
    refine: str
    examples: tuple[Turn, ...]


async def run_paper(unit: Unit, model: Model, stop: Stop) -> list[str]:
    """The whole file after each rewrite. With nothing measured, the last is the result."""
    path = Path(__file__).with_suffix(".toml")
    prompts, versions = build(_Prompts, read_toml(path), str(path)), list[str]()
    messages, usage = [Message("system", prompts.system)], Usage()
    for turn in prompts.examples:
        messages += Message("user", turn.user), Message("assistant", turn.assistant)

    async def ask(prompt: str, max_tokens: int) -> str:
        messages.append(Message("user", prompt))
        reply = await model.complete(Request(tuple(messages), max_tokens, _TEMPERATURE), _ignore)
        messages.append(Message("assistant", reply.text))
        usage.add(reply)
        return reply.text

    code = unit.module.text.strip()
    prompt = f"{fenced(code)}\n{prompts.init}"
    with contextlib.suppress(ContextOverflowError):
        for iteration in range(1, stop.max_iterations + 1):
            reply = await ask(prompt, 400 + 2 * estimate_tokens(code))
            versions += filter(None, [_file_from(unit, reply)])
            if iteration == stop.max_iterations or usage.tokens >= stop.max_tokens:
                break
            if "code is not slow" in (await ask(prompts.feedback, 150)).lower():
                break
            prompt = prompts.refine
    return versions


def _file_from(unit: Unit, reply: str) -> str | None:
    """In the function's place if it fits there, and otherwise as the whole file."""
    for place in (unit, whole_file(unit.module)):
        with contextlib.suppress(BadReplyError, RejectedError):
            return apply_rewrite(Draft.of(place), answer_in(reply, unit.text)).text
    return None


def _ignore(text: str) -> None:
    pass
