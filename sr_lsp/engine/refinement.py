"""The one way in for every front end: a job in, a result out, events on the way."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sr_lsp.base.errors import ContextOverflowError
from sr_lsp.checks.changes import Version, affected_functions
from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.checks.evidence import Counterexample, Evidence, Verdict, differs
from sr_lsp.checks.site import Site
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.settings import Settings
from sr_lsp.engine.results import Result
from sr_lsp.engine.saved import RunLog
from sr_lsp.loop.ranking import Iteration, best_of
from sr_lsp.loop.run import Checked, Critiqued, Outcome, SelfRefine, Writing
from sr_lsp.loop.task import RejectedError, Task
from sr_lsp.model.chat import Model
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import project_of
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.proposal.proposal import Proposal, propose
from sr_lsp.sandbox.interpreter import find_interpreter
from sr_lsp.sandbox.process import CannotRunError, Sandbox
from sr_lsp.syntax.formatter import formatter_for
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.code import CheckedDraft, CodeTask
from sr_lsp.tasks.one_name import OneNameTask
from sr_lsp.tasks.size import require_workable, smaller_parts
from sr_lsp.tasks.speed import SpeedTask
from sr_lsp.tasks.validated import Validated, command_validator
from sr_lsp.timing.timer import Timer
from sr_lsp.timing.timing import Timing


@dataclass(frozen=True)
class Working:
    """Code is being run: a "profile", a "check", a "race", or the race that is to "confirm"."""

    stage: str


Event = Working | Writing | Checked[CheckedDraft] | Critiqued[CheckedDraft]
Wrapper = Callable[[Task[CheckedDraft]], Task[CheckedDraft]]
"""Lets an experiment take a part out of the task."""
_Iterations = Sequence[Iteration[CheckedDraft]]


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

    def __post_init__(self) -> None:
        self.rubric.require("python")
        require_workable(self.unit, self.settings.context)


def checker_for(path: Path, settings: Settings, *, script: bool) -> Checker:
    if settings.no_run:
        return Checker(script)
    python, _ = find_interpreter(settings.python, project_of(path))
    sandbox = Sandbox(python, settings.env, settings.setup_module, settings.allow_native)
    return Checker(
        script,
        Site(
            path,
            sandbox,
            Snapshot.around(path, settings.ignore),
            project_tests=not settings.no_project_tests,
        ),
    )


async def refine(job: Job, model: Model, on_event: Callable[[Event], None]) -> Result:
    """Cancelling the call stops the model."""
    return await Refinement(job, on_event).run(model)


class Refinement:
    """One conversation about a job. It begins with any of its calls, and `follow` continues it."""

    def __init__(
        self, job: Job, on_event: Callable[[Event], None], wrap: Wrapper | None = None
    ) -> None:
        self._job, self._on_event, self._wrap = job, on_event, wrap
        self._rubric = within_limits(job.rubric, job.settings)
        self._profile = self._rubric.profiles[job.settings.profile_name]
        checker = checker_for(job.path, job.settings, script=job.script)
        self._checker = replace(checker, stdin=job.stdin, examples=job.examples)
        self.log = RunLog(job.settings, job.rubric.name)
        self._formatter = formatter_for(job.path)
        self._loop: SelfRefine[CheckedDraft] | None = None
        self._speed: SpeedTask | None = None
        self._unmeasured = ""

    async def run(self, model: Model) -> Result:
        with self._offering_smaller_parts():
            outcome = await (await self._begin(model)).run()
        return await self._result(model, outcome, self._best)

    async def critique(self, model: Model) -> Result:
        with self._offering_smaller_parts():
            return await self._result(model, await (await self._begin(model)).critique())

    async def rename(self, model: Model, variable: Binding) -> Result:
        self._profile = replace(self._profile, ways=("edits",))
        outcome = await (await self._begin(model, variable)).run()
        self._loop = None  # Its task would refuse anything else that `follow` asks for.
        return await self._result(model, outcome)

    async def follow(self, model: Model, instruction: str, start: int = 0) -> Result:
        """Do as the user asks, to the iteration with that number."""
        if not self._loop:
            self._loop, start = await self._begin(model), 0
        outcome = await self._loop.follow(self.log.recording(model), instruction, start)
        return await self._result(model, outcome, lambda iterations: iterations[start])

    async def propose(self, iterations: Sequence[Iteration[CheckedDraft]], number: int) -> Proposal:
        original, chosen = iterations[0], iterations[number]
        assert original.candidate and chosen.candidate
        asked = chosen.instruction and f"You asked: {chosen.instruction}"
        return await propose(
            replace(chosen.candidate.draft.draft, formatter=self._formatter),
            self._checker,
            () if asked else original.findings,
            purpose=asked or f"The model's own change, for {self._rubric.name}.",
            # A race was won by the whole rewrite, and says nothing of a part.
            divisible=not self._rubric.timed,
        )

    @contextlib.contextmanager
    def _offering_smaller_parts(self) -> Iterator[None]:
        try:
            yield
        except ContextOverflowError as error:
            offer = smaller_parts(
                self._job.unit, error.context_tokens or self._job.settings.context
            )
            raise ContextOverflowError(f"{error} {offer}") from None

    async def _begin(self, model: Model, only: Binding | None = None) -> SelfRefine[CheckedDraft]:
        job, rubric, profile, checker = self._job, self._rubric, self._profile, self._checker
        neighbours = (
            checker.site.neighbours
            if checker.site
            else Neighbours(Snapshot.around(job.path), job.path)
        )
        code = await asyncio.to_thread(CodeTask, job.unit, rubric, profile, checker, neighbours)
        if rubric.timed:
            self._speed = await self._timed(code)
        task: Task[CheckedDraft] = OneNameTask(code, only) if only else self._speed or code
        task = self._wrap(task) if self._wrap else task
        candidates = job.settings.candidates or 1
        if command := job.settings.validator_for(rubric.name):
            validator = command_validator(command, project_of(job.path))
            task = Validated(task, rubric, validator, lambda checked: checked.draft.text)
        self._loop = SelfRefine(
            task, self.log.recording(model), rubric, profile, self._on_event, candidates
        )
        return self._loop

    async def _timed(self, code: CodeTask) -> SpeedTask:
        job, timer = self._job, None
        self._on_event(Working("profile"))
        scope = Plan(None, job.script, job.stdin, examples=job.examples)
        try:
            timer = await _timer(self._checker, job.unit.module, scope, _functions_in(job.unit))
        except CannotRunError as error:
            self._unmeasured = f"No speed-up is claimed. It could not be timed: {error}."
        return SpeedTask(
            code, timer, self._rubric, self._profile, lambda stage: self._on_event(Working(stage))
        )

    def _best(self, iterations: _Iterations) -> Iteration[CheckedDraft]:
        return best_of(iterations, self._rubric, self._profile)

    async def _result(
        self,
        model: Model,
        outcome: Outcome[CheckedDraft],
        next_best: Callable[[_Iterations], Iteration[CheckedDraft]] = lambda each: each[0],
    ) -> Result:
        """Where the best fails its second race, the next best gets one."""
        best, iterations = outcome.best, outcome.iterations
        while self._speed and best.number and best.candidate:
            try:
                best.candidate = await self._speed.confirmed(best.candidate)
                break
            except RejectedError as error:
                best.candidate, best.refused, best.failure = None, error.candidate, error.reasons
                best = next_best(iterations)
        best = best if best.candidate else iterations[0]
        proposal = await self.propose(iterations, best.number) if best.number else None
        outcome = replace(outcome, best=best)
        unit, task = self._job.unit, self._rubric.name
        result = Result(unit, task, model.name, outcome, proposal, self.log, self._unmeasured)
        self.log.finished(result.as_json)
        return result


async def time_both(
    checker: Checker, old: Module, new: Module, scope: Plan, evidence: Evidence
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


async def _timer(checker: Checker, module: Module, scope: Plan, functions: list[str]) -> Timer:
    if not checker.site:
        raise CannotRunError("running is turned off")
    return await Timer.of(checker.site, module, scope, functions)


def _functions_in(unit: Unit) -> list[str]:
    return [name for name, each in Version(unit.module).functions.items() if each in unit.functions]


def within_limits(rubric: Rubric, settings: Settings) -> Rubric:
    stop = replace(
        rubric.stop,
        threshold=rubric.profiles[settings.profile_name].threshold or rubric.stop.threshold,
        max_iterations=settings.max_iterations or rubric.stop.max_iterations,
        max_seconds=settings.max_seconds or rubric.stop.max_seconds,
        max_tokens=settings.max_tokens or rubric.stop.max_tokens,
    )
    return replace(rubric, stop=stop)
