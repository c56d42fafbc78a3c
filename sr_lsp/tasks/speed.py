"""The task of making code faster: a code task whose candidates must also win a race."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from sr_lsp.checks.evidence import Counterexample, Verdict, differs
from sr_lsp.config.rubric import Profile, Rubric, Way
from sr_lsp.loop.critique import Finding
from sr_lsp.loop.task import Candidate, RejectedError
from sr_lsp.model.chat import Schema
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks import hot_spots, pieces
from sr_lsp.tasks.code import CheckedDraft, CodeTask, refusal_of
from sr_lsp.timing.estimate import Speed
from sr_lsp.timing.profile import LineProfile
from sr_lsp.timing.timer import Timer
from sr_lsp.timing.timing import Timing

_Candidate = Candidate[CheckedDraft]


class SpeedTask:
    """With no timer, the code cannot be run, and candidates are judged as by the code task."""

    def __init__(
        self,
        code: CodeTask,
        timer: Timer | None,
        rubric: Rubric,
        profile: Profile,
        on_stage: Callable[[str], None],
    ) -> None:
        self._code, self._timer, self._rubric, self._profile = code, timer, rubric, profile
        self._on_stage = on_stage
        self._pieces: dict[str, Unit | None] = {}
        self.context = code.context

    async def original(self) -> _Candidate:
        candidate = await self._profiled(await self._code.original())
        if not self._timer:
            return candidate
        return replace(candidate, score=0.0, nothing_to_gain=self._timer.too_quick or "")

    def edit_schema(self, current: _Candidate) -> Schema | None:
        return self._code.edit_schema(current)

    async def revise(self, current: _Candidate, way: Way, reply: str) -> _Candidate:
        unit = _unit(current)
        if piece := pieces.answered_piece(unit, reply) or self._pieces.get(current.text):
            reply = pieces.with_the_rest(unit, piece, reply)
        self._on_stage("check")
        candidate = await self._code.revise(current, way, reply)
        if candidate.needs_examples and self._profile.inputs:
            # Until it has been tested and raced, it must not outrank the original.
            return replace(candidate, score=0.0) if self._timer else candidate
        return await self._raced(candidate)

    async def with_examples(self, candidate: _Candidate, reply: str) -> _Candidate:
        return await self._raced(await self._code.with_examples(candidate, reply))

    async def confirmed(self, candidate: _Candidate) -> _Candidate:
        """Picking the best of several flatters it, so it is timed afresh. Raises RejectedError."""
        if not (self._timer and candidate.draft.timing):
            return candidate
        self._on_stage("confirm")
        race = self._timer.confirm(_unit(candidate).module, candidate.draft.timing)
        return await _if_faster(candidate, race)

    async def _raced(self, candidate: _Candidate) -> _Candidate:
        evidence = candidate.draft.evidence
        assert evidence
        if not self._timer:
            return await self._profiled(candidate)
        if evidence.verdict is Verdict.PROVED:
            raise RejectedError("It is the same program, and no faster.", candidate=candidate)
        if evidence.verdict is not Verdict.TESTED:
            raise RejectedError(f"It could not be checked. {evidence.cause}", candidate=candidate)
        self._on_stage("race")
        winner = await _if_faster(candidate, self._timer.screen(_unit(candidate).module))
        return await self._profiled(winner)

    async def _profiled(self, candidate: _Candidate) -> _Candidate:
        unit = _unit(candidate)
        profile = await self._timer.profile(unit) if self._timer else None
        piece = self._pieces[candidate.text] = pieces.hot_piece(unit, profile) if profile else None
        lessons = hot_spots.lessons(unit, profile, self._rubric)
        candidate = replace(
            candidate, lessons=tuple(lessons), piece=pieces.shown(piece) if piece else ""
        )
        if not profile:
            return candidate
        advice = lessons[0].advice if lessons else ""
        faults = hot_spots.findings(unit, profile, next(iter(self._rubric.aspects)), advice)
        report = _report(candidate.draft.timing, profile, faults)
        return replace(candidate, faults=tuple(faults), report=report)


def _unit(candidate: _Candidate) -> Unit:
    return candidate.draft.draft.unit


async def _if_faster(candidate: _Candidate, race: Awaitable[Timing | Counterexample]) -> _Candidate:
    """Its score is the share of the original's time that it saves."""
    try:
        found = await race
    except CannotRunError as error:
        raise RejectedError(f"It could not be timed: {error}.", candidate=candidate) from error
    if isinstance(found, Counterexample):
        evidence = differs(found)
        failed = replace(candidate, draft=replace(candidate.draft, evidence=evidence, timing=None))
        raise RejectedError(refusal_of(evidence), candidate=failed)
    timed = replace(candidate, draft=replace(candidate.draft, timing=found))
    if found.verdict is not Speed.FASTER:
        verdict = "slower" if found.verdict is Speed.SLOWER else "no faster"
        reason = f"It behaves as the original, but is {verdict}: {found.times}."
        raise RejectedError(reason, *found.warnings(), candidate=timed)
    return replace(timed, score=1 - 1 / found.large.speedup)


def _report(timing: Timing | None, profile: LineProfile, faults: list[Finding]) -> str:
    measured = f"{timing.times}." if timing else profile.summary
    places = (f"At `{each.quote}`: {each.message}" for each in faults)
    return "\n".join([f"Measured: {measured}", *places])
