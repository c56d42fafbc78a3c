"""What the server holds: open documents, their runs, and the workshop that does the runs' work."""

import asyncio
import subprocess
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sr_lsp.lsp.client import Client
from sr_lsp.lsp.documents import Document, Revision
from sr_lsp.lsp.live import Live
from sr_lsp.lsp.messages import Mark
from sr_lsp.lsp.offer import Offer

if TYPE_CHECKING:
    from sr_lsp.lsp.engine_process import Workshop
    from sr_lsp.lsp.link import Link
    from sr_lsp.lsp.runs import Run

_IDLE_SECONDS = 300


class Session:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.documents: dict[str, Document] = {}
        self.live: dict[str, Live] = {}
        self.offers: dict[str, Offer] = {}
        self.runs: dict[str, Run] = {}
        self._workshop: tuple[subprocess.Popen[bytes], Link] | None = None
        self._idle: asyncio.TimerHandle | None = None

    def open_document(self, revision: Revision) -> None:
        self.close_document(revision.uri)
        document = self.documents[revision.uri] = Document(revision)
        self.offers[revision.uri] = Offer(revision.path, revision.language, self.client.warn_once)
        self.live[revision.uri] = Live(self.client, document)
        self.live[revision.uri].refresh()

    def document_changed(self, uri: str) -> None:
        self.live[uri].refresh()
        for run in self.runs_in(uri):
            run.refresh()

    def close_document(self, uri: str) -> None:
        for run in self.runs_in(uri):
            run.close()
        if self.documents.pop(uri, None):
            del self.offers[uri]
            self.live.pop(uri).close()

    def runs_in(self, uri: str | None) -> "list[Run]":
        return [run for run in self.runs.values() if uri in (None, run.document.current.uri)]

    def supersede(self, latest: "Run") -> None:
        """Close the finished runs that asked the same about the same unit."""
        for run in self.runs_in(latest.document.current.uri):
            is_alike = (run.task, run.purpose) == (latest.task, latest.purpose)
            same_unit = run.view and latest.view and run.view.name == latest.view.name
            is_done = run is not latest and not run.working
            if is_alike and same_unit and is_done and latest.purpose != "fix":
                run.close()

    def forget(self, run: "Run") -> None:
        self.runs.pop(run.id, None)
        self.live[run.document.current.uri].refresh()
        if not self.runs:
            self._idle = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.stop_workshop)

    def workshop(self) -> "Workshop":
        """Started by the first run, and ended some minutes after the last."""
        from sr_lsp.lsp.link import Link

        if self._idle:
            self._idle.cancel()
        if not self._workshop or self._workshop[1].closed.is_set():
            self.stop_workshop()
            # -P keeps the working folder, which is the user's project, off the import path.
            command = [sys.executable, "-P", "-m", "sr_lsp.lsp.engine_process"]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert process.stdin and process.stdout
            self._workshop = process, Link(process.stdout, process.stdin, _Front(self))
        workshop: Workshop = self._workshop[1].remote
        return workshop

    def stop_workshop(self) -> None:
        """At the end of its input it stops its workers and the model, and then ends."""
        if self._workshop:
            (process, _), self._workshop = self._workshop, None
            asyncio.get_running_loop().run_in_executor(None, _end, process)


def _end(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    try:
        process.stdin.close()
        process.wait(timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        process.kill()
        process.wait()


class _Front:
    """The workshop calls these methods through the link."""

    def __init__(self, session: Session) -> None:
        self._session = session

    async def ask(self, question: str, choices: Sequence[str]) -> str | None:
        return await self._session.client.ask(question, choices)

    def warn(self, message: str) -> None:
        self._session.client.warn(message)

    def on_progress(self, run: str, message: str, percentage: int | None) -> None:
        if (found := self._session.runs.get(run)) and found.working:
            found.report(message, percentage)

    def on_iteration(self, run: str, marks: list[Mark]) -> None:
        if found := self._session.runs.get(run):
            found.mark(marks)
            self._session.live[found.document.current.uri].refresh()
