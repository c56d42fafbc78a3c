"""The task of making code faster: a code task whose candidates must also win a race."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from sr_lsp.base.finding import Finding
from sr_lsp.checks.evidence import Basis, Counterexample, differs
from sr_lsp.config.rubric import Way
from sr_lsp.loop.task import Advice, Candidate, RejectedError, Wrapped
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks import hot_spots, pieces
from sr_lsp.tasks.code import Code, CodeTask, refusal_of
from sr_lsp.timing.estimate import Speed
from sr_lsp.timing.profile import LineProfile
from sr_lsp.timing.timer import Timer
from sr_lsp.timing.timing import Timing

_Candidate = Candidate[Code]


class SpeedTask(Wrapped[Code]):
    """With no timer, the code cannot be run, and candidates are judged as by the code task."""

    def __init__(
        self, code: CodeTask, timer: Timer | None, on_stage: Callable[[str], None], futile: str
    ) -> None:
        """`futile` is why no model should be asked, if that is so."""
        super().__init__(code)
        self._code, self._timer, self._on_stage = code, timer, on_stage
        self._futile = futile
        self._profiles: dict[str, LineProfile] = {}
        """By the candidate's text."""

    async def original(self, reply: str = "") -> _Candidate:
        candidate = await self._profiled(await self._code.original())
        return replace(candidate, outright=0.0) if self._timer else candidate

    def nothing_to_gain(self, original: _Candidate) -> str:
        return (self._timer.too_quick or "") if self._timer else self._futile

    def advice(self, current: _Candidate) -> Advice:
        profile, piece = self._profiles.get(current.text), self._hot_piece(current)
        lessons = hot_spots.lessons(_unit(current), profile, self._code.rubric)
        return Advice(tuple(lessons), pieces.shown(piece) if piece else "")

    async def revise(self, current: _Candidate, way: Way, reply: str) -> _Candidate:
        unit = _unit(current)
        if piece := pieces.answered_piece(unit, reply) or self._hot_piece(current):
            reply = pieces.with_the_rest(unit, piece, reply)
        self._on_stage("check")
        candidate = await self._code.revise(current, way, reply)
        if self._code.profile.inputs and self.unreached(candidate):
            # Until it has been tested and raced, it must not outrank the original.
            return replace(candidate, outright=0.0) if self._timer else candidate
        return await self.adjusted(candidate)

    async def confirmed(self, candidate: _Candidate) -> _Candidate:
        """Picking the best of several flatters it, so it is timed afresh."""
        if not (self._timer and candidate.work.timing):
            return candidate
        self._on_stage("confirm")
        race = self._timer.confirm(_unit(candidate).module, candidate.work.timing)
        return await _if_faster(candidate, race)

    async def adjusted(self, candidate: _Candidate) -> _Candidate:
        evidence = candidate.work.evidence
        assert evidence
        if not self._timer:
            return await self._profiled(candidate)
        if evidence.basis is Basis.BYTECODE:
            raise RejectedError("It is the same program, and no faster.", candidate=candidate)
        if not evidence.verdict.passed:
            raise RejectedError(f"It could not be checked. {evidence.cause}", candidate=candidate)
        self._on_stage("race")
        winner = await _if_faster(candidate, self._timer.screen(_unit(candidate).module))
        return await self._profiled(winner)

    def _hot_piece(self, candidate: _Candidate) -> Unit | None:
        profile = self._profiles.get(candidate.text)
        return pieces.hot_piece(_unit(candidate), profile) if profile else None

    async def _profiled(self, candidate: _Candidate) -> _Candidate:
        unit = _unit(candidate)
        if not (self._timer and (profile := await self._timer.profile(unit))):
            return candidate
        self._profiles[candidate.text] = profile
        advice = next((each.advice for each in self.advice(candidate).lessons), "")
        found = hot_spots.findings(unit, profile, next(iter(self._code.rubric.aspects)), advice)
        report = _report(candidate.work.timing, profile, found)
        return replace(candidate, findings=tuple(found), report=report)


def _unit(candidate: _Candidate) -> Unit:
    return candidate.work.draft.unit


async def _if_faster(candidate: _Candidate, race: Awaitable[Timing | Counterexample]) -> _Candidate:
    """Its score is the share of the original's time that it saves."""
    try:
        found = await race
    except CannotRunError as error:
        raise RejectedError(f"It could not be timed: {error}.", candidate=candidate) from error
    if isinstance(found, Counterexample):
        evidence = differs(found)
        failed = replace(candidate, work=replace(candidate.work, evidence=evidence, timing=None))
        raise RejectedError(refusal_of(evidence), candidate=failed)
    timed = replace(candidate, work=replace(candidate.work, timing=found))
    if found.verdict is not Speed.FASTER:
        verdict = "slower" if found.verdict is Speed.SLOWER else "no faster"
        reason = f"It behaves as the original, but is {verdict}: {found.times}."
        reasons = filter(None, [reason, found.scaling, *found.warnings(for_the_model=True)])
        raise RejectedError(*reasons, candidate=timed)
    return replace(timed, outright=1 - 1 / found.large.speedup)


def _report(timing: Timing | None, profile: LineProfile, findings: list[Finding]) -> str:
    measured = f"{timing.times}." if timing else profile.summary
    places = (f"At `{each.quote}`: {each.message}" for each in findings)
    return "\n".join([f"Measured: {measured}", *places])
