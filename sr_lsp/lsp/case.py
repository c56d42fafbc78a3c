"""One run in the workshop: from an order to a proposal, and the decisions about it."""

import contextlib
from collections.abc import AsyncIterator, Collection, Iterator
from dataclasses import replace
from typing import Any

from sr_lsp import engine
from sr_lsp.errors import InputError
from sr_lsp.files import require_small
from sr_lsp.loop.critique import locate
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.run import Checked, Critiqued, Writing
from sr_lsp.lsp.consent import may_run
from sr_lsp.lsp.messages import Front, Mark, Order
from sr_lsp.metrics.faults import faults
from sr_lsp.model.chat import Model
from sr_lsp.model.host import ModelHost, Preparation
from sr_lsp.project import Neighbours, project_of
from sr_lsp.review.decisions import Decisions, find_unit
from sr_lsp.review.result import Result, findings_of
from sr_lsp.rubric import load_rubric
from sr_lsp.settings import load_settings
from sr_lsp.syntax.broken import without_broken_blocks
from sr_lsp.syntax.edits import RefusedError, StaleError
from sr_lsp.syntax.layout import dedented, span_in_file
from sr_lsp.syntax.units import is_script, select
from sr_lsp.tasks.code import CheckedDraft
from sr_lsp.tasks.size import require_workable
from sr_lsp.text import Replacement, Span

_TOKENS_PER_REPORT = 10


class Case:
    def __init__(self, run: str, order: Order, front: Front, host: ModelHost) -> None:
        self._run, self._order, self._front, self._host = run, order, front, host
        self._job, self.left_out = _job_for(order)
        self.unit = self._job.unit
        self.iterations: list[Iteration[CheckedDraft]] = []
        self.result: Result | None = None
        self.decisions: Decisions | None = None
        self.shown = 0
        """The iteration that the decisions are about."""
        self._marks: list[Mark] = []
        self._tokens = 0

    async def begin(self) -> dict[str, Any]:
        order = self._order
        await self._get_consent()
        refinement = self._refinement = engine.Refinement(self._job, self._on_event)
        async with self._model() as model:
            if order.purpose == "critique":
                return self._finish(await refinement.critique(model))
            if order.purpose == "fix":
                return self._finish(await self._fix(model))
            if order.instruction:
                return self._finish(await refinement.follow(model, order.instruction))
            return self._finish(await refinement.run(model))

    async def again(self, text: str, instruction: str) -> dict[str, Any]:
        self._require_untouched(text)
        if decisions := self.decisions:
            unwanted = [decisions.proposal.hunks[at].title for at in sorted(decisions.rejected)]
            instruction += f" Take back: {'; '.join(unwanted)}." * bool(unwanted)
        async with self._model() as model:
            return self._finish(await self._refinement.follow(model, instruction, self.shown))

    async def pick(self, text: str, number: int) -> None:
        if not (0 < number < len(self.iterations) and self.iterations[number].candidate):
            raise InputError(f"iteration {number} did not pass its checks. Pick another.")
        self._require_untouched(text)
        self.decisions = Decisions(await self._refinement.propose(self.iterations, number))
        self.shown = number

    async def accept(self, text: str, hunks: Collection[int]) -> list[Replacement]:
        if not self.decisions:
            raise InputError(f"there is no proposal for {self.unit.name}.")
        with self._explaining_refusals():
            return await self.decisions.accept(text, hunks)

    def _require_untouched(self, text: str) -> None:
        try:
            find_unit(self.unit, text)
        except StaleError as error:
            raise InputError(
                f"{self.unit.name} has changed since this run began. Undo that, or refine it anew."
            ) from error

    @contextlib.contextmanager
    def _explaining_refusals(self) -> Iterator[None]:
        try:
            yield
        except StaleError as error:
            raise InputError(
                f"the proposal for {self.unit.name} is stale: {error}. "
                "Nothing changed; refine again."
            ) from error
        except RefusedError as error:
            raise InputError(
                f"nothing changed: {str(error).rstrip('.')}. "
                "Accept other hunks with it, or refine again."
            ) from error

    async def _fix(self, model: Model) -> Result:
        span = self._order.selection
        variables = (each.variable for each in faults(self.unit) if each.span == span)
        if variable := next(filter(None, variables), None):
            return await self._refinement.rename(model, variable)
        finding = f"At `{span.of(self._order.text)}`: {self._order.instruction}"
        return await self._refinement.follow(model, finding)

    def _finish(self, result: Result) -> dict[str, Any]:
        self.result = result
        if result.outcome.best.number != self.shown or not result.proposal:
            self.decisions = Decisions(result.proposal) if result.proposal else None
            self.shown = result.outcome.best.number
        return result.as_json()

    async def _get_consent(self) -> None:
        job = self._job
        if job.settings.no_run or not await may_run(self._front, project_of(job.path)):
            self._job = replace(job, settings=replace(job.settings, no_run=True))
            return
        checker = engine.checker_for(job.path, job.settings, script=job.script)
        if trouble := await checker.trouble_running(job.unit.module):
            self._front.warn(trouble)

    @contextlib.asynccontextmanager
    async def _model(self) -> AsyncIterator[Model]:
        async def may_download(cost: str) -> bool:
            question = f"Self-Refine needs a model. {cost}"
            return await self._front.ask(question, ["Download", "Not now"]) == "Download"

        def on_progress(stage: str, done: int, total: int) -> None:
            self._report(stage, done * 100 // total if total else None)

        how = Preparation(may_download, on_progress)
        async with self._host.model(self._job.settings, how) as (model, description):
            self._report(description)
            yield model

    def _report(self, message: str, percentage: int | None = None) -> None:
        self._front.on_progress(self._run, message, percentage)

    def _on_event(self, event: engine.Event) -> None:
        match event:
            case engine.Working(stage=stage):
                self._report(f"{stage}: running the code")
            case Writing(stage=stage, text=text):
                self._tokens = self._tokens + 1 if text else 0
                if self._tokens % _TOKENS_PER_REPORT == 0:
                    self._report(f"{stage}: {self._tokens} tokens" if text else f"{stage}: reading")
            case Checked(iteration=iteration) | Critiqued(iteration=iteration):
                self.iterations[iteration.number :] = [iteration]
                self._mark(iteration)
                self._front.on_iteration(self._run, self._marks)

    def _mark(self, iteration: Iteration[CheckedDraft]) -> None:
        """A later critique adds its findings about text that the document still has."""
        if iteration.number == 0:
            self._marks = []
        for finding, span, _ in findings_of(iteration):
            if iteration.number:
                found = None if finding.measured else locate(finding.quote, dedented(self.unit))
                if not found:
                    continue
                span = span_in_file(self.unit, found)
                if any(span == mark.span for mark in self._marks):
                    continue
            task, measured = self._order.task, finding.measured
            self._marks.append(
                Mark(
                    span, finding.aspect, finding.message, task, "measure" if measured else "critic"
                )
            )


def _job_for(order: Order) -> tuple[engine.Job, list[int]]:
    """With it, the lines of the syntax errors whose blocks are left out."""
    path, selection = order.path, order.selection
    require_small(path, len(order.text))
    module, errors = without_broken_blocks(order.text, path.name)
    # A selection of whole lines ends at the start of the next one.
    ends = selection.start, max(selection.start, selection.end - 1)
    first, last = map(module.lines.line_of, ends)

    def require_sound(span: Span) -> None:
        if span.of(module.text) != span.of(order.text):
            raise min(errors, key=lambda error: abs(error.line - first))

    require_sound(module.lines.span(first, last))
    unit = select(module, first, last)
    require_sound(unit.span)
    settings = load_settings(order.settings, "the editor's settings", path)
    require_workable(unit, settings.context)
    script = not errors and is_script(module, Neighbours(path))
    job = engine.Job(unit, path, load_rubric(order.task), settings, script)
    return job, [error.line for error in errors]
