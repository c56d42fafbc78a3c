"""One refinement in an editor: progress, diagnostics, and the hand-over to a review."""

import asyncio
import uuid
from dataclasses import replace
from typing import Any

from lsprotocol import types

from sr_lsp import engine
from sr_lsp.errors import UserError
from sr_lsp.loop.critique import locate
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.run import Checked, Critiqued, Writing
from sr_lsp.lsp.client import Report
from sr_lsp.lsp.consent import may_run
from sr_lsp.lsp.documents import Mark, Snapshot
from sr_lsp.lsp.review import Review
from sr_lsp.lsp.session import Session
from sr_lsp.model.host import ModelHost, Preparation
from sr_lsp.project import Neighbours, project_of
from sr_lsp.review.result import Result, findings_of
from sr_lsp.rubric import load_rubric
from sr_lsp.settings import load_settings
from sr_lsp.syntax.layout import dedented, span_in_file
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, is_script, select
from sr_lsp.tasks.code import CheckedDraft
from sr_lsp.text import Span


class Run:
    def __init__(self, session: Session, snapshot: Snapshot) -> None:
        self._session, self._client, self._snapshot = session, session.client, snapshot
        self._id = str(uuid.uuid4())
        self._marks: list[Mark] = []
        self._pieces = 0

    async def refine(
        self, selection: Span, task: str, token: types.ProgressToken | None
    ) -> dict[str, Any] | None:
        """The result as JSON, or None after a failure that the user has been told of."""
        try:
            async with self._client.progress(f"Self-Refine: {task}", token) as report:
                given = await self._client.settings(self._snapshot.uri)
                job = await asyncio.to_thread(self._job, selection, task, given)
                result = await self._run(await self._with_consent(job), report)
            self._hand_over(result)
            return result.as_json() | {"run": self._id}
        except UserError as error:
            self._client.say(f"Self-Refine: {error}", types.MessageType.Error)
            return None
        finally:
            if self._id not in self._session.reviews:
                self._session.forget(self._id, self._snapshot.uri)

    def _job(self, selection: Span, task: str, given: dict[str, Any]) -> engine.Job:
        snapshot, path = self._snapshot, self._snapshot.path
        module = Module(snapshot.text, path.name)
        # A selection of whole lines ends at the start of the next one.
        last = module.lines.line_of(max(selection.start, selection.end - 1))
        unit = select(module, module.lines.line_of(selection.start), last)
        settings = load_settings(given, "the editor's settings", path)
        return engine.Job(
            unit, path, load_rubric(task), settings, is_script(module, Neighbours(path))
        )

    async def _with_consent(self, job: engine.Job) -> engine.Job:
        root = project_of(job.path)
        if job.settings.no_run or not await may_run(self._client, root):
            return replace(job, settings=replace(job.settings, no_run=True))
        checker = engine.checker_for(job.path, job.settings, script=job.script)
        if trouble := await checker.trouble_running(job.unit.module):
            self._client.say(f"Self-Refine: {trouble}", types.MessageType.Warning)
        return job

    async def _run(self, job: engine.Job, report: Report) -> Result:
        async def may_download(cost: str) -> bool:
            question = f"Self-Refine needs a model. {cost}"
            return await self._client.ask(question, ["Download", "Not now"]) == "Download"

        def on_progress(stage: str, done: int, total: int) -> None:
            report(stage, done * 100 // total if total else None)

        def on_event(event: engine.Event) -> None:
            match event:
                case engine.Working(stage=stage):
                    report(f"{stage}: running the code", None)
                case Writing(stage=stage, text=text):
                    self._pieces = self._pieces + 1 if text else 0
                    if self._pieces % 10 == 0:
                        report(
                            f"{stage}: {self._pieces} tokens" if text else f"{stage}: reading", None
                        )
                case Checked(iteration=iteration) if iteration.number == 0:
                    self._show_findings(job.unit, iteration)
                case Critiqued(iteration=iteration):
                    self._show_findings(job.unit, iteration)

        host = self._session.host = self._session.host or ModelHost()
        async with host.model(job.settings, Preparation(may_download, on_progress)) as (
            model,
            name,
        ):
            report(name, None)
            return await engine.refine(job, model, on_event)

    def _show_findings(self, unit: Unit, iteration: Iteration[CheckedDraft]) -> None:
        """A later critique adds its findings about text that the document still has."""
        if iteration.number == 0:
            self._marks = []
        for finding, span, _ in findings_of(iteration):
            if iteration.number:
                found = None if finding.measured else locate(finding.quote, dedented(unit))
                if not found or (span := span_in_file(unit, found)) in (
                    m.span for m in self._marks
                ):
                    continue
            message = f"{finding.problem} {finding.fix}".strip()
            self._marks.append(Mark(span, finding.aspect, message, finding.measured))
        if document := self._session.documents.get(self._snapshot.uri):
            document.mark(self._id, self._marks, self._snapshot)
            self._client.publish(document)

    def _hand_over(self, result: Result) -> None:
        if result.proposal:
            review = Review(self._session, self._id, self._snapshot, result, result.proposal)
            self._session.reviews[self._id] = review
            review.begin()
        else:
            self._client.say(
                f"Self-Refine: nothing better was found for {result.unit.name}. "
                + result.what_was_tried()
            )
