"""What the server holds: open documents, their runs, and the process that does the runs' work."""

from __future__ import annotations

import asyncio
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sr_lsp.base.cells import Cell
from sr_lsp.base.errors import Cure
from sr_lsp.base.finding import Finding
from sr_lsp.lsp.client import Client
from sr_lsp.lsp.documents import Document, Revision
from sr_lsp.lsp.live import Live
from sr_lsp.lsp.offer import Offer

if TYPE_CHECKING:
    from sr_lsp.base.completion import Failure, Prompt
    from sr_lsp.engine.status import Purpose
    from sr_lsp.lsp.engine_process import EngineProcess
    from sr_lsp.lsp.link import Link
    from sr_lsp.lsp.runs import Run

_IDLE_SECONDS = 300


class Session:
    def __init__(self, client: Client) -> None:
        self.client = client
        client.questions.on_change = self._questions_changed
        self.documents: dict[str, Document] = {}
        self.live: dict[str, Live] = {}
        self.offers: dict[str, Offer] = {}
        self.notebooks: dict[str, list[str]] = {}
        """The URIs of each one's cells, in order."""
        self.runs: dict[str, Run] = {}
        self.accepted: deque[str] = deque(maxlen=100)
        """The latest runs that ended by being accepted. A second click on Accept is no error."""
        self._engine: tuple[subprocess.Popen[bytes], Link] | None = None
        self._idle: asyncio.TimerHandle | None = None

    def open_document(self, revision: Revision) -> None:
        """A renamed document is here already, and keeps its runs."""
        document = self._drop(revision.uri) or Document(revision)
        document.become(revision)
        self._keep(document)

    def rename_document(self, old: str, new: str, path: Path) -> None:
        """The editor may open the document under its new name before this, or after."""
        if old == new or not self.runs_in(old):
            return
        opened = self.documents.get(new)
        for run in self.runs_in(new):
            run.close()
        self._drop(new)
        if document := self._drop(old):
            renamed = replace(document.current, uri=new, path=path)
            document.become(opened.current if opened else renamed)
            self._keep(document)

    def _keep(self, document: Document) -> None:
        revision = document.current
        self.documents[revision.uri] = document
        self.offers[revision.uri] = Offer(revision.path, revision.language, self.client.warn_once)
        self.live[revision.uri] = Live(self.client, document)
        self.document_changed(revision.uri)

    def _drop(self, uri: str) -> Document | None:
        if document := self.documents.pop(uri, None):
            del self.offers[uri]
            self.live.pop(uri).close()
        return document

    def document_changed(self, uri: str) -> None:
        self.live[uri].refresh()
        for run in self.runs_in(uri):
            run.document_changed()

    def close_document(self, uri: str) -> None:
        for run in self.runs_in(uri):
            if run.working:
                name = run.document.current.path.name
                self.client.say(f"the {run.task} run has ended, because {name} was closed.")
            run.close()
        self._drop(uri)

    def buffers(self, besides: Document) -> dict[Path, str]:
        """The other Python files that are open."""
        others = (each.current for each in self.documents.values() if each is not besides)
        return {e.path: e.text for e in others if e.is_python and e.uri.startswith("file:")}

    def cell_of(self, revision: Revision) -> Cell | None:
        """Among the other cells of its notebook, as they now are."""
        order = next((each for each in self.notebooks.values() if revision.uri in each), None)
        if not (order and revision.cell):
            return None
        at = order.index(revision.uri)
        return Cell(self._sources(order[:at]), revision.cell.source, self._sources(order[at + 1 :]))

    def _sources(self, uris: Sequence[str]) -> tuple[str, ...]:
        cells = (self.documents[uri].current.cell for uri in uris if uri in self.documents)
        return tuple(each.source for each in cells if each)

    def new_run(self, document: Document, purpose: Purpose, task: str) -> Run:
        from sr_lsp.lsp.runs import Run  # Most sessions start none.

        run = Run(self, document, purpose, task)
        self.runs[run.id] = run
        return run

    def runs_in(self, uri: str | None) -> list[Run]:
        return [run for run in self.runs.values() if uri in (None, run.document.current.uri)]

    def alike(self, latest: Run) -> list[Run]:
        """The finished runs that asked the same about the same unit."""
        return [
            run
            for run in self.runs_in(latest.document.current.uri)
            if run is not latest and not run.working and latest.purpose != "fix"
            if (run.task, run.purpose, run.name) == (latest.task, latest.purpose, latest.name)
        ]

    def publish(self, document: Document) -> None:
        self.live[document.current.uri].refresh()

    def _questions_changed(self) -> None:
        for run in self.runs.values():
            run.refresh()

    def forget(self, run: Run) -> None:
        self.runs.pop(run.id, None)
        if run.was_accepted:
            self.accepted.append(run.id)
        self.publish(run.document)
        self.rest()

    def rest(self) -> None:
        """Let the engine's process end in a while, unless a run needs it."""
        if self._idle:
            self._idle.cancel()
        if not self.runs:
            self._idle = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.stop_engine)

    def engine(self) -> EngineProcess:
        """Started by the first run or quick fix, and ended some minutes after the last."""
        from sr_lsp.lsp.link import Link

        if self._idle:
            self._idle.cancel()
        if not self._engine or self._engine[1].closed.is_set():
            self.stop_engine()
            # -P keeps the working folder, which is the user's project, off the import path.
            command = [sys.executable, "-P", "-m", "sr_lsp.lsp.engine_process"]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert process.stdin and process.stdout
            self._engine = process, Link(process.stdout, process.stdin, _Callbacks(self))
        engine: EngineProcess = self._engine[1].remote
        return engine

    async def close(self) -> None:
        """It returns once the engine's process has ended."""
        for run in self.runs_in(None):
            run.close()
        for uri in list(self.documents):
            self._drop(uri)
        if self._engine:
            (process, _), self._engine = self._engine, None
            await asyncio.to_thread(_end, process)

    def stop_engine(self) -> None:
        """At the end of its input it stops its workers and the model, and then ends."""
        if self._engine:
            (process, _), self._engine = self._engine, None
            asyncio.get_running_loop().run_in_executor(None, _end, process)


def _end(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    try:
        process.stdin.close()
        process.wait(timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        process.kill()
        process.wait()


class _Callbacks:
    """The engine's process calls these methods through the link."""

    def __init__(self, session: Session) -> None:
        self._session = session

    async def ask(self, question: str, choices: Sequence[str]) -> str | None:
        return await self._session.client.ask(question, choices)

    async def complete(self, number: int, prompt: Prompt) -> str | Failure:
        from sr_lsp.lsp.completions import complete

        on_piece = partial(self._session.engine().on_piece, number)
        return await complete(self._session.client, prompt, on_piece)

    def warn(self, message: str, cure: Cure | None) -> None:
        self._session.client.warn(message, cure)

    def on_progress(self, run: str, message: str, percentage: int | None) -> None:
        if (found := self._session.runs.get(run)) and found.working:
            found.report(message, percentage)

    def on_findings(self, run: str, findings: list[Finding]) -> None:
        if found := self._session.runs.get(run):
            found.show_findings(findings)
            self._session.publish(found.document)
