"""Refine a list of units, some at a time."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import BudgetSpentError, ContextOverflowError, UnusableRepliesError
from sr_lsp.engine.events import Begun, Counted, Notice, Tell, ignore
from sr_lsp.engine.models import model_for
from sr_lsp.engine.plan import Planned, Wanted
from sr_lsp.engine.refinement import Refinement, Result
from sr_lsp.engine.schema import Refined
from sr_lsp.model.chat import Model
from sr_lsp.model.shared import Journal, Rationed

_SIDE_BY_SIDE = 4


class Batch:
    def __init__(
        self,
        wanted: Wanted,
        planned: Sequence[Planned],
        tell: Tell,
        side_by_side: int | None,
        instruction: str | None = None,
        *,
        may_go_on: bool = False,
    ) -> None:
        """With `may_go_on`, each conversation is kept for `again`."""
        self._planned, self._tell, self._instruction = planned, tell, instruction
        self._may_go_on = may_go_on
        self._refinements: dict[int, Refinement[Any, Refined]] = {}
        self._results: dict[int, Result[Refined]] = {}
        self.failures = 0
        """Of the model, on one unit only."""
        self.is_out_of_budget = False
        first = planned[0].job
        is_bulk = first.settings.base_url and wanted.targets.are_chosen
        side_by_side = side_by_side or (_SIDE_BY_SIDE if is_bulk else 1)
        # Races would disturb one another.
        is_timed = any(each.job.rubric.timed for each in planned)
        self._side_by_side = 1 if is_timed else min(side_by_side, len(planned))
        identity = (
            Path.cwd(),
            wanted.targets.arguments,
            first.rubric,
            replace(first.settings, origins={}),
            instruction,
        )
        self._journal = Journal(identity) if len(planned) > 1 else None

    @property
    def finished(self) -> list[tuple[Planned, Result[Refined]]]:
        return [(self._planned[at], result) for at, result in sorted(self._results.items())]

    @property
    def left(self) -> int:
        return len(self._planned) - len(self._results) - self.failures

    @property
    def can_resume(self) -> bool:
        return bool(self._journal and self._journal.exists)

    async def run(self, total_tokens: int | None, on_result: Callable[[Refined], None]) -> None:
        if self.can_resume:
            self._tell(Notice("Resuming: the replies of the unfinished run are used again."))
        for job in {each.job.path: each.job for each in self._planned}.values():
            if trouble := await job.trouble_running():
                self._tell(Notice(f"{job.unit.module.name}: {trouble}", is_warning=True))
        settings, waiting = self._planned[0].job.settings, iter(range(len(self._planned)))

        async def work(model: Rationed) -> None:
            for place in waiting:
                if self.is_out_of_budget:
                    return
                self._tell(Counted(len(self._planned) - self.left, len(self._planned), model.spent))
                if result := await self._refine(place, model):
                    self._results[place] = result
                    on_result(result.told)

        async with model_for(settings, self._tell) as model:
            requests = max(self._side_by_side, settings.candidates or 1)
            rationed = Rationed(model, requests, total_tokens)
            try:
                async with asyncio.TaskGroup() as group:
                    for _ in range(self._side_by_side):
                        group.create_task(work(rationed))
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

    async def again(self, result: Result[Refined], instruction: str) -> Result[Refined]:
        """Go on from that result as the user asks. The new one takes its place."""
        place = next(at for at, each in self._results.items() if each is result)
        refinement = self._refinements[place]
        async with model_for(refinement.job.settings, self._tell) as model:
            later = await refinement.follow(model, instruction, result.told["best_iteration"])
        self._results[place] = later
        return later

    def close(self) -> None:
        """The results have been used, so the replies are kept only if there is more to do."""
        if self._journal and not self.is_out_of_budget:
            self._journal.discard()

    async def _refine(self, place: int, model: Model) -> Result[Refined] | None:
        job = self._planned[place].job
        name = f"{job.unit.module.name}::{job.name}"
        tell = self._tell if self._side_by_side == 1 else ignore
        if self._journal:
            model = self._journal.of([name, job.unit.text], model)
        tell(Begun(name, job.rubric.name))
        refinement = Refinement(job, tell)
        if self._may_go_on:
            self._refinements[place] = refinement
        try:
            return await refinement.run(model, self._instruction)
        except BudgetSpentError:
            self.is_out_of_budget = True
        except (ContextOverflowError, UnusableRepliesError) as error:
            if len(self._planned) == 1:
                raise
            self.failures += 1
            self._tell(Notice(f"{name}: {error}", is_warning=True))
        return None
