"""The one way in for every front end: a job in, a result out, events on the way."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from sr_lsp.loop.run import Checked, Critiqued, SelfRefine, Writing
from sr_lsp.model.chat import Model
from sr_lsp.project import Neighbours, project_of
from sr_lsp.review.proposal import propose
from sr_lsp.review.result import Result
from sr_lsp.rubric import Rubric
from sr_lsp.sandbox.interpreter import find_interpreter
from sr_lsp.sandbox.process import Sandbox
from sr_lsp.settings import Settings
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.code import CheckedDraft, CodeTask
from sr_lsp.verify.check import Checker
from sr_lsp.verify.site import Site

Event = Writing | Checked[CheckedDraft] | Critiqued[CheckedDraft]


@dataclass(frozen=True)
class Job:
    """A frozen snapshot: a run never reads the live document or file."""

    unit: Unit
    path: Path
    rubric: Rubric
    settings: Settings
    script: bool


def checker_for(path: Path, settings: Settings, *, script: bool) -> Checker:
    if settings.no_run:
        return Checker(script)
    python, _ = find_interpreter(settings.python, project_of(path))
    sandbox = Sandbox(python, settings.env, settings.setup_module, settings.allow_native)
    return Checker(script, Site(path, sandbox, project_tests=not settings.no_project_tests))


async def refine(job: Job, model: Model, on_event: Callable[[Event], None]) -> Result:
    """Cancelling the call stops the model."""
    rubric = _within_limits(job.rubric, job.settings)
    profile = rubric.profiles[job.settings.profile_name]
    checker = checker_for(job.path, job.settings, script=job.script)
    task = await asyncio.to_thread(
        CodeTask, job.unit, rubric, profile, checker, Neighbours(job.path)
    )
    outcome = await SelfRefine(task, model, rubric, profile, on_event).run()
    proposal = None
    if outcome.best.number and outcome.best.candidate:
        proposal = await propose(outcome.best.candidate.draft.draft, checker)
    return Result(job.unit, rubric.name, model.name, outcome, proposal)


def _within_limits(rubric: Rubric, settings: Settings) -> Rubric:
    stop = replace(
        rubric.stop,
        max_iterations=settings.max_iterations or rubric.stop.max_iterations,
        max_seconds=settings.max_seconds or rubric.stop.max_seconds,
        max_tokens=settings.max_tokens or rubric.stop.max_tokens,
    )
    return replace(rubric, stop=stop)
