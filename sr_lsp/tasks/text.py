"""The task of refining any text by a rubric."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean

from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Span
from sr_lsp.config.rubric import Example, Profile, Rubric, Turn, Way, fill
from sr_lsp.loop.replies import BadReplyError, code_blocks, fenced
from sr_lsp.loop.task import Candidate, Question, RejectedError, Task
from sr_lsp.model.chat import estimate_tokens
from sr_lsp.tasks import text_measures

_FIRST_DRAFT_TOKENS = 1500


class TextTask(Task[str]):
    def __init__(
        self, rubric: Rubric, profile: Profile, given: Mapping[str, str], draft: str
    ) -> None:
        self._rubric, self._given, self._draft = rubric, given, draft
        self.context = _context(rubric, given)
        self.opening = None if draft else _opening(rubric, profile, self.context)
        self.answers: dict[str, str] = {}
        """For each draft, the number that it prints if it is a program."""

    async def original(self, reply: str = "") -> Candidate[str]:
        return await self._candidate(self._draft or draft_in(reply, self._rubric))

    async def revise(self, current: Candidate[str], way: Way, reply: str) -> Candidate[str]:
        candidate = await self._candidate(draft_in(reply, self._rubric))
        if not candidate.is_valid and (current.is_valid or self._fails_worse(candidate, current)):
            raise RejectedError(*(each.message for each in candidate.findings), candidate=candidate)
        return candidate

    def _fails_worse(self, new: Candidate[str], old: Candidate[str]) -> bool:
        return any(
            new.measured[name] < old.measured[name]
            for name, aspect in self._rubric.aspects.items()
            if aspect.measures and aspect.measures.keys() <= set(self._rubric.checks)
        )

    async def _candidate(self, text: str) -> Candidate[str]:
        rubric = self._rubric
        readings = {
            name: await text_measures.read(name, text, self._given, target)
            for aspect in rubric.aspects.values()
            for name, target in aspect.measures.items()
        }
        self.answers[text] = "".join(each.answer for each in readings.values())
        findings = tuple(
            Finding(rubric.measures[name], Span(0, 0), each.report, each.fix)
            for name, each in readings.items()
            if each.fix
        )
        said = " ".join(f"{each.report} {each.fix}".strip() for each in readings.values())
        return Candidate(
            text,
            text,
            {
                name: fmean(readings[each].score for each in aspect.measures)
                for name, aspect in rubric.aspects.items()
                if aspect.measures
            },
            findings,
            said and f"Measured: {said}",
            is_valid=not any(readings[name].fix for name in rubric.checks),
        )


def draft_in(answer: str, rubric: Rubric) -> str:
    """The draft, without the fence or the words of introduction that a model put round it."""
    _, *blocks = code_blocks(answer)
    is_code = rubric.output in ("python", "html")
    if blocks and (is_code or re.fullmatch(r"(?s)\s*(.{0,80}:\s+)?```.*```\s*", answer)):
        answer = blocks[0] if is_code else max(blocks, key=len)
    draft = answer.strip("\n").rstrip()
    if rubric.output == "line":
        lines = (each.strip() for each in draft.split("\n"))
        draft = next((each for each in lines if each and not each.endswith(":")), "")
        draft = re.sub(r'^(["*`]+)([^"*`]*)\1$', r"\2", draft)
    if not draft.strip():
        raise BadReplyError("holds no draft")
    return draft


def _opening(rubric: Rubric, profile: Profile, context: str) -> Question:
    """It is shown an example's better draft to imitate."""

    def prompt(context: str) -> str:
        return fill(profile.init, defaultdict(str, context=context))

    shown = (Turn(prompt(_context(rubric, e.given)), _answer(rubric, e)) for e in rubric.examples)
    room = _FIRST_DRAFT_TOKENS + 2 * estimate_tokens(context)
    return Question("draft", prompt(context), None, room, "", demonstration=next(shown, None))


def example_turns(rubric: Rubric, profile: Profile) -> Iterator[Turn]:
    for example in rubric.examples:
        context, draft = _context(rubric, example.given), fenced(example.draft, rubric.fence)
        finding = {key: getattr(example, key) for key in ("quote", "aspect", "problem", "fix")}
        scores = {name: example.scores.get(name, e.scale) for name, e in rubric.aspects.items()}
        critique = {
            "summary": example.problem,
            "scores": scores,
            "verdict": "REVISE",
            "findings": [finding],
        }
        asked = fill(profile.feedback, defaultdict(str, context=context, code=draft))
        yield Turn(asked, json.dumps(critique, separators=(",", ":"), ensure_ascii=False))
        values = defaultdict(str, context=context, work=draft)
        yield Turn(fill(profile.rewrite, values), _answer(rubric, example))


def _context(rubric: Rubric, given: Mapping[str, str]) -> str:
    return fill(rubric.task, defaultdict(str, rubric.defaults | dict(given)))


def _answer(rubric: Rubric, example: Example) -> str:
    return example.better if rubric.fence == "text" else fenced(example.better, rubric.fence)
