"""A run of a text rubric in the workshop. The selection is the draft, and the proposal one hunk."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Lines, Replacement, Span, apply, differences, follow, unix_newlines
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.settings import Settings
from sr_lsp.engine.text import TextEvent, TextRefinement, job_for, text_iteration_json
from sr_lsp.loop.critique import locate
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.run import Writing
from sr_lsp.lsp.consent import may_run
from sr_lsp.lsp.messages import HunkView, Mark, Order, ProposalView, View
from sr_lsp.lsp.run_context import Errand, require_passing
from sr_lsp.lsp.views import iteration_views
from sr_lsp.project.paths import project_of
from sr_lsp.report.wording import summary_of

_NAME = "the selection"
_UNCHECKED = "Text has no behaviour to compare. Read it."


class TextCase:
    def __init__(self, errand: Errand, order: Order, rubric: Rubric, settings: Settings) -> None:
        self._errand, self._order = errand, order
        chosen = (
            order.selection if order.selection.of(order.text).strip() else Span(0, len(order.text))
        )
        text = chosen.of(order.text)
        self._span = Span(chosen.end - len(text.lstrip()), chosen.start + len(text.rstrip()))
        draft = unix_newlines(text.strip())
        self._job = replace(job_for(rubric, settings, draft, draft), folder=project_of(order.path))
        self._iterations: list[Iteration[str]] = []
        self._shown, self._summary, self._is_rejected = 0, "", False
        self._refinement: TextRefinement | None = None

    async def begin(self) -> dict[str, Any]:
        job, order = self._job, self._order
        if "program" in job.rubric.measures and not await may_run(self._errand.front, job.folder):
            raise InputError(f"{job.rubric.name} has to run the model's program, and may not.")
        async with self._errand.model(job.settings) as model:
            refinement = self._refinement = TextRefinement(job, model, self._on_event)
            if order.purpose == "critique":
                return self._finish(await refinement.critique())
            if order.instruction:
                return self._finish(await refinement.follow(model, order.instruction, 0))
            return self._finish(await refinement.run())

    async def again(self, text: str, instruction: str) -> dict[str, Any]:
        assert self._refinement
        self._require_place(text)
        async with self._errand.model(self._job.settings) as model:
            return self._finish(await self._refinement.follow(model, instruction, self._shown))

    async def pick(self, text: str, number: int) -> None:
        require_passing(self._iterations, number)
        self._shown = number

    async def accept(self, text: str, hunks: Collection[int]) -> list[Replacement]:
        if not (self._shown and self._refinement):
            raise InputError(f"there is no proposal for {_NAME}.")
        edits = [self._replacement(text, self._require_place(text))] * bool(hunks)
        self._refinement.log.decided(accepted=bool(hunks))
        return edits

    def reject(self, hunks: Collection[int]) -> None:
        self._is_rejected |= bool(hunks)

    def close(self) -> None:
        if self._shown and self._refinement:
            self._refinement.log.decided(accepted=False)

    def view(self, text: str) -> View:
        span, proposal = self._place(text), None
        if span and self._shown:
            edit = self._replacement(text, span)
            why = next((each.message for each in self._iterations[0].findings), "")
            spans = [Span(span.start, span.start + len(edit.text))]
            hunks = [HunkView(0, f"rewrite {_NAME}", why, "unverified", _UNCHECKED, False, spans)]
            evidence = [f"unverified: {_UNCHECKED}"]
            proposed = apply(text, [edit])
            proposal = ProposalView(
                self._shown, "unverified", evidence, proposed, hunks * (not self._is_rejected)
            )
        iterations = iteration_views([text_iteration_json(each) for each in self._iterations])
        return View(_NAME, not span, bool(self._shown), proposal, iterations, self._summary)

    def _place(self, text: str) -> Span | None:
        return follow(self._span, differences(self._order.text, text))

    def _require_place(self, text: str) -> Span:
        if not (span := self._place(text)):
            raise InputError(
                f"{_NAME} has been edited. Nothing changed; undo that, or refine anew."
            )
        return span

    def _replacement(self, text: str, span: Span) -> Replacement:
        candidate, lines = self._iterations[self._shown].candidate, Lines(text)
        assert candidate
        return Replacement(
            span, candidate.text.replace("\n", lines.newline_near(lines.line_of(span.start)))
        )

    def _finish(self, result: dict[str, Any]) -> dict[str, Any]:
        self._shown, self._summary = result["best_iteration"], summary_of(result["model"], result)
        return result

    def _on_event(self, event: TextEvent) -> None:
        if isinstance(event, Writing):
            self._errand.report_writing(event)
            return
        self._iterations[event.iteration.number :] = [event.iteration]
        selected, marks = self._span.of(self._order.text), []
        for finding in self._iterations[0].findings:
            span = locate(finding.quote, selected) or Span(0, len(selected))
            span = span.moved(self._span.start)
            marks.append(
                Mark(
                    span,
                    finding.aspect,
                    finding.message,
                    self._order.task,
                    "measure" if finding.measured else "critic",
                )
            )
        self._errand.mark(marks)
