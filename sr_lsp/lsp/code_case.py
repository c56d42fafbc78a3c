"""A run of a Python rubric in the workshop: its proposal, and the decisions about that."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Replacement, Span, printable
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.settings import Settings
from sr_lsp.engine import refinement as engine
from sr_lsp.engine.results import Result, findings_of, iteration_json
from sr_lsp.loop.account import outcome_json
from sr_lsp.loop.critique import locate
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.run import Checked, Critiqued, Writing
from sr_lsp.lsp.consent import may_run
from sr_lsp.lsp.messages import Mark, Order, ProposalView, View
from sr_lsp.lsp.run_context import Errand, require_passing
from sr_lsp.lsp.views import hunk_views, iteration_views, one_line
from sr_lsp.metrics.faults import faults
from sr_lsp.model.chat import Model
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import project_of
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.proposal.decisions import Decisions, find_unit
from sr_lsp.report.wording import summary_of
from sr_lsp.syntax.broken import without_broken_blocks
from sr_lsp.syntax.edits import RefusedError, StaleError
from sr_lsp.syntax.layout import dedented, span_in_file
from sr_lsp.syntax.units import is_script, select
from sr_lsp.tasks.code import CheckedDraft
from sr_lsp.timing.timing import figure


class CodeCase:
    def __init__(self, errand: Errand, order: Order, rubric: Rubric, settings: Settings) -> None:
        self._errand, self._order = errand, order
        self._job, self._left_out = _job_for(order, rubric, settings)
        self._unit = self._job.unit
        self._iterations: list[Iteration[CheckedDraft]] = []
        self._result: Result | None = None
        self._decisions: Decisions | None = None
        self._shown = 0
        """The iteration that the decisions are about."""
        self._marks: list[Mark] = []

    async def begin(self) -> dict[str, Any]:
        order = self._order
        await self._get_consent()
        refinement = self._refinement = engine.Refinement(self._job, self._on_event)
        async with self._errand.model(self._job.settings) as model:
            if order.purpose == "critique":
                return self._finish(await refinement.critique(model))
            if order.purpose == "fix":
                return self._finish(await self._fix(model))
            if order.instruction:
                return self._finish(await refinement.follow(model, order.instruction))
            return self._finish(await refinement.run(model))

    async def again(self, text: str, instruction: str) -> dict[str, Any]:
        self._require_untouched(text)
        if decisions := self._decisions:
            unwanted = [decisions.proposal.hunks[at].title for at in sorted(decisions.rejected)]
            instruction += f" Take back: {'; '.join(unwanted)}." * bool(unwanted)
        async with self._errand.model(self._job.settings) as model:
            return self._finish(await self._refinement.follow(model, instruction, self._shown))

    async def pick(self, text: str, number: int) -> None:
        require_passing(self._iterations, number)
        self._require_untouched(text)
        self._decisions = Decisions(await self._refinement.propose(self._iterations, number))
        self._shown = number

    async def accept(self, text: str, hunks: Collection[int]) -> list[Replacement]:
        if not self._decisions:
            raise InputError(f"there is no proposal for {self._unit.name}.")
        with self._explaining_refusals():
            edits = await self._decisions.accept(text, hunks)
        self._refinement.log.decided(accepted=True)
        return edits

    def reject(self, hunks: Collection[int]) -> None:
        if self._decisions:
            self._decisions.rejected.update(hunks)

    def close(self) -> None:
        if self._decisions:
            self._refinement.log.decided(accepted=False)

    def view(self, text: str) -> View:
        proposal, stale, result = None, False, self._result
        try:
            if self._decisions:
                proposal = self._proposal_view(self._decisions, text)
            else:
                find_unit(self._unit, text)
        except StaleError:
            stale = True
        summary = (
            printable(summary_of(result.model, outcome_json(result.outcome))) if result else ""
        )
        iterations = iteration_views([iteration_json(each) for each in self._iterations])
        return View(self._unit.name, stale, bool(self._decisions), proposal, iterations, summary)

    def _proposal_view(self, decisions: Decisions, text: str) -> ProposalView:
        standing = decisions.standing(text)
        proposed = decisions.preview(standing, standing.pending)
        evidence, candidate = decisions.proposal.evidence, self._iterations[self._shown].candidate
        label, lines = str(evidence.verdict), [f"{evidence.verdict}: {evidence.reason}"]
        lines += evidence.details()
        lines += (f"Left out of the check: the syntax error on line {at}." for at in self._left_out)
        if candidate and (timing := candidate.draft.timing):
            is_confirmed = self._result and self._result.outcome.best.number == self._shown
            label += f", {figure(timing.large.speedup)} times faster"
            label += "" if is_confirmed else " in one race"
            lines += [f"{timing.verdict}: {timing.summary}", *timing.details(), *timing.warnings()]
        elif self._result and self._result.unmeasured:
            label += ", unmeasured"
            lines.append(f"unmeasured: {self._result.unmeasured}")
        hunks = hunk_views(decisions, standing, proposed)
        return ProposalView(self._shown, label, [*map(one_line, lines)], proposed, hunks)

    def _require_untouched(self, text: str) -> None:
        try:
            find_unit(self._unit, text)
        except StaleError as error:
            raise InputError(
                f"{self._unit.name} has changed since this run began. Undo that, or refine it anew."
            ) from error

    @contextlib.contextmanager
    def _explaining_refusals(self) -> Iterator[None]:
        try:
            yield
        except StaleError as error:
            raise InputError(
                f"the proposal for {self._unit.name} is stale: {error}. "
                "Nothing changed; refine again."
            ) from error
        except RefusedError as error:
            raise InputError(
                f"nothing changed: {str(error).rstrip('.')}. "
                "Accept other hunks with it, or refine again."
            ) from error

    async def _fix(self, model: Model) -> Result:
        span = self._order.selection
        variables = (each.variable for each in faults(self._unit) if each.span == span)
        if variable := next(filter(None, variables), None):
            return await self._refinement.rename(model, variable)
        finding = f"At `{span.of(self._order.text)}`: {self._order.instruction}"
        return await self._refinement.follow(model, finding)

    def _finish(self, result: Result) -> dict[str, Any]:
        self._result = result
        if result.outcome.best.number != self._shown or not result.proposal:
            self._decisions = Decisions(result.proposal) if result.proposal else None
            self._shown = result.outcome.best.number
        return result.as_json()

    async def _get_consent(self) -> None:
        job = self._job
        if job.settings.no_run or not await may_run(self._errand.front, project_of(job.path)):
            self._job = replace(job, settings=replace(job.settings, no_run=True))
            return
        checker = engine.checker_for(job.path, job.settings, script=job.script)
        if trouble := await checker.trouble_running(job.unit.module):
            self._errand.front.warn(trouble)

    def _on_event(self, event: engine.Event) -> None:
        match event:
            case engine.Working(stage=stage):
                self._errand.report(f"{stage}: running the code")
            case Writing():
                self._errand.report_writing(event)
            case Checked(iteration=iteration) | Critiqued(iteration=iteration):
                self._iterations[iteration.number :] = [iteration]
                self._mark(iteration)
                self._errand.mark(self._marks)

    def _mark(self, iteration: Iteration[CheckedDraft]) -> None:
        """A later critique adds its findings about text that the document still has."""
        if iteration.number == 0:
            self._marks = []
        for finding, span, _ in findings_of(iteration):
            if iteration.number:
                found = None if finding.measured else locate(finding.quote, dedented(self._unit))
                if not found:
                    continue
                span = span_in_file(self._unit, found)
                if any(span == mark.span for mark in self._marks):
                    continue
            elif not finding.quote:
                span = self._unit.module.lines.span(self._unit.first, self._unit.first)
            task, measured = self._order.task, finding.measured
            self._marks.append(
                Mark(
                    span, finding.aspect, finding.message, task, "measure" if measured else "critic"
                )
            )


def _job_for(order: Order, rubric: Rubric, settings: Settings) -> tuple[engine.Job, list[int]]:
    """With it, the lines of the syntax errors whose blocks are left out."""
    path, selection = order.path, order.selection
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
    script = not errors and is_script(module, Neighbours(Snapshot.around(path), path))
    job = engine.Job(unit, path, rubric, settings, script)
    return job, [error.line for error in errors]
