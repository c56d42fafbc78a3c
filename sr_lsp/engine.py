"""The one way in for every front end: a job in, a result out, events on the way."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sr_lsp.loop.ranking import best_of
from sr_lsp.loop.run import Checked, Critiqued, Outcome, SelfRefine, Writing
from sr_lsp.loop.task import RejectedError
from sr_lsp.model.chat import Model
from sr_lsp.project import Neighbours, project_of
from sr_lsp.review.proposal import propose
from sr_lsp.review.result import Result
from sr_lsp.rubric import Profile, Rubric
from sr_lsp.sandbox.interpreter import find_interpreter
from sr_lsp.sandbox.process import CannotRunError, Sandbox
from sr_lsp.settings import Settings
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.code import CheckedDraft, CodeTask
from sr_lsp.tasks.speed import SpeedTask
from sr_lsp.timing.timer import Timer
from sr_lsp.timing.timing import Timing
from sr_lsp.verify.changes import Version, affected_functions
from sr_lsp.verify.check import Checker
from sr_lsp.verify.differential import Scope
from sr_lsp.verify.evidence import Counterexample, Evidence, Verdict, differs
from sr_lsp.verify.site import Site


@dataclass(frozen=True)
class Working:
    """Code is being run: a "profile", a "check", a "race", or the race that is to "confirm"."""

    stage: str


Event = Working | Writing | Checked[CheckedDraft] | Critiqued[CheckedDraft]


@dataclass(frozen=True)
class Job:
    """A frozen snapshot: a run never reads the live document or file."""

    unit: Unit
    path: Path
    rubric: Rubric
    settings: Settings
    script: bool
    stdin: Sequence[str] = ()
    examples: Sequence[str] = ()
    """Inputs that the user gave: samples for a script, and calls of a function."""


def checker_for(path: Path, settings: Settings, *, script: bool) -> Checker:
    if settings.no_run:
        return Checker(script)
    python, _ = find_interpreter(settings.python, project_of(path))
    sandbox = Sandbox(python, settings.env, settings.setup_module, settings.allow_native)
    return Checker(script, Site(path, sandbox, project_tests=not settings.no_project_tests))


async def refine(job: Job, model: Model, on_event: Callable[[Event], None]) -> Result:
    """Cancelling the call stops the model."""
    rubric = within_limits(job.rubric, job.settings)
    profile = rubric.profiles[job.settings.profile_name]
    checker = checker_for(job.path, job.settings, script=job.script)
    checker = replace(checker, stdin=job.stdin, examples=job.examples)
    neighbours = checker.site.neighbours if checker.site else Neighbours(job.path)
    code = await asyncio.to_thread(CodeTask, job.unit, rubric, profile, checker, neighbours)
    speed, unmeasured = None, ""
    if rubric.timed:
        on_event(Working("profile"))
        scope = Scope(None, job.script, job.stdin, examples=job.examples)
        try:
            timer = await _timer(checker, job.unit.module, scope, _functions_in(job.unit))
        except CannotRunError as error:
            timer, unmeasured = None, f"No speed-up is claimed. It could not be timed: {error}."
        speed = SpeedTask(code, timer, rubric, profile, lambda stage: on_event(Working(stage)))
    loop = SelfRefine(speed or code, model, rubric, profile, on_event, job.settings.candidates or 1)
    outcome = await loop.run()
    if speed:
        outcome = await _confirmed(outcome, speed, rubric, profile)
    proposal = None
    if outcome.best.number and outcome.best.candidate:
        proposal = await propose(outcome.best.candidate.draft.draft, checker)
    return Result(job.unit, rubric.name, model.name, outcome, proposal, unmeasured)


async def time_both(
    checker: Checker, old: Module, new: Module, scope: Scope, evidence: Evidence
) -> tuple[Evidence, Timing | None]:
    """Time two versions that have been checked. Large inputs may yet tell them apart."""
    if evidence.verdict is Verdict.DIFFERENT:
        return evidence, None
    before, after = Version(old), Version(new)
    shared = [name for name in before.functions if name in after.functions]
    functions = [scope.function] if scope.function else affected_functions(before, after) or shared
    try:
        found = await (await _timer(checker, old, scope, functions)).measure(new)
    except CannotRunError as error:
        return replace(evidence, notes=(*evidence.notes, f"Not timed: {error}.")), None
    if isinstance(found, Counterexample):
        return differs(found, evidence.runs), None
    return evidence, found


async def _timer(checker: Checker, module: Module, scope: Scope, functions: list[str]) -> Timer:
    if not checker.site:
        raise CannotRunError("running is turned off")
    return await Timer.of(checker.site, module, scope, functions)


def _functions_in(unit: Unit) -> list[str]:
    return [name for name, each in Version(unit.module).functions.items() if each in unit.functions]


async def _confirmed(
    outcome: Outcome[CheckedDraft], task: SpeedTask, rubric: Rubric, profile: Profile
) -> Outcome[CheckedDraft]:
    """Where the best fails its second race, the next best gets one."""
    while (best := best_of(outcome.iterations, rubric, profile)).number and best.candidate:
        try:
            best.candidate = await task.confirmed(best.candidate)
            break
        except RejectedError as error:
            best.candidate, best.refused, best.failure = None, error.candidate, error.reasons
    return replace(outcome, best=best)


def within_limits(rubric: Rubric, settings: Settings) -> Rubric:
    stop = replace(
        rubric.stop,
        threshold=rubric.profiles[settings.profile_name].threshold or rubric.stop.threshold,
        max_iterations=settings.max_iterations or rubric.stop.max_iterations,
        max_seconds=settings.max_seconds or rubric.stop.max_seconds,
        max_tokens=settings.max_tokens or rubric.stop.max_tokens,
    )
    return replace(rubric, stop=stop)
