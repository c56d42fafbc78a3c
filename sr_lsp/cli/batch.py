"""Refine a list of units, some at a time."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from sr_lsp.base.errors import (
    BudgetSpentError,
    ContextOverflowError,
    ModelError,
    UnusableRepliesError,
)
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.engine.refinement import Job, checker_for, refine
from sr_lsp.engine.results import Result
from sr_lsp.model.chat import Model
from sr_lsp.model.host import only_model
from sr_lsp.model.shared import Journal, Rationed


@dataclass
class Batch:
    jobs: list[Job]
    side_by_side: int
    total_tokens: int | None
    journal: Journal | None
    progress: LiveProgress
    on_result: Callable[[Result], None]
    results: dict[int, Result] = field(default_factory=dict)
    """By the job's place in the list."""
    failures: list[ModelError] = field(default_factory=list)
    """Those that cost one unit only."""
    is_out_of_budget: bool = False

    async def run(self) -> None:
        settings = self.jobs[0].settings
        try:
            await self._warn_of_trouble()
            async with only_model(settings, self.progress.preparation()) as model:
                requests = max(self.side_by_side, settings.candidates or 1)
                await self._run_on(Rationed(model, requests, self.total_tokens))
        finally:
            self.progress.stop()

    async def _warn_of_trouble(self) -> None:
        for job in {each.path: each for each in self.jobs}.values():
            checker = checker_for(job.path, job.settings, script=job.script)
            if trouble := await checker.trouble_running(job.unit.module):
                self.progress.say(f"{job.unit.module.name}: {trouble}", "yellow")

    async def _run_on(self, model: Rationed) -> None:
        waiting, finished = iter(enumerate(self.jobs)), 0

        async def work() -> None:
            nonlocal finished
            for place, job in waiting:
                if self.is_out_of_budget:
                    return
                self.progress.count(finished, len(self.jobs), model.spent)
                await self._refine(place, job, model)
                finished += 1
                self.progress.count(finished, len(self.jobs), model.spent)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self.side_by_side):
                    group.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _refine(self, place: int, job: Job, model: Model) -> None:
        unit, is_alone = job.unit, self.side_by_side == 1
        if self.journal:
            model = self.journal.of([unit.module.name, unit.name, unit.text], model)
        if is_alone:
            self.progress.begin(unit, job.rubric.name)
        try:
            result = await refine(
                job, model, self.progress.on_event if is_alone else lambda _: None
            )
        except BudgetSpentError:
            self.is_out_of_budget = True
        except (ContextOverflowError, UnusableRepliesError) as error:
            if len(self.jobs) == 1:
                raise
            self.failures.append(error)
            self.progress.say(f"{unit.module.name}::{unit.name}: {error}", "yellow")
        else:
            self.results[place] = result
            self.progress.stop()
            self.on_result(result)
