"""One run as the editor sees it: its progress, its diagnostics, and the review of its proposal."""

import asyncio
import contextlib
import uuid
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from lsprotocol import types

from sr_lsp.base.cells import Cell
from sr_lsp.base.errors import InputError, UserError
from sr_lsp.base.figures import counted
from sr_lsp.base.finding import BUG, Finding
from sr_lsp.base.text import Span, differences
from sr_lsp.engine.schema import Looped
from sr_lsp.engine.status import Order, Purpose
from sr_lsp.lsp.background import Refresher, in_background
from sr_lsp.lsp.client import Client, Report
from sr_lsp.lsp.documents import Diagnostic, Document
from sr_lsp.lsp.presenters import Presenter
from sr_lsp.lsp.views import View

if TYPE_CHECKING:
    from sr_lsp.lsp.engine_process import EngineProcess

_ACCEPT_ATTEMPTS = 3
_ECHO_SECONDS = 2
"""How long an editor may take to report an edit that it says it has applied."""
_STALE_SECONDS = 0.5
"""An edit or an undo of several places arrives in steps, and the text between them is not meant."""


class Host(Protocol):
    """What a run needs from the session."""

    client: Client

    def engine(self) -> "EngineProcess": ...

    def alike(self, latest: "Run") -> list["Run"]: ...

    def publish(self, document: Document) -> None: ...

    def forget(self, run: "Run") -> None: ...


class Run:
    def __init__(self, session: Host, document: Document, purpose: Purpose, task: str) -> None:
        from sr_lsp.lsp.plain_review import PlainReview
        from sr_lsp.lsp.rich_review import RichReview

        self.id, self.document, self.purpose, self.task = str(uuid.uuid4()), document, purpose, task
        self.view: View | None = None
        self.working: asyncio.Task[Any] | None = None
        self.report: Report = lambda _message, _percentage: None
        self._session, self._client = session, session.client
        self._began_with = self._viewed = document.current
        self._engine = session.engine()
        presenter = RichReview if session.client.draws_reviews else PlainReview
        self._presenter: Presenter = presenter(session.client, self)
        self._refresher = Refresher(self._refresh)
        self._deciding = asyncio.Lock()
        self._is_open = True
        self.was_accepted = False
        self.line = 0
        """Where the selection began."""
        self._known_hunks: set[int] = set()
        self._echoed = asyncio.Event()
        self._echoed.set()
        self._stale_warning: asyncio.TimerHandle | None = None

    @property
    def name(self) -> str:
        return self.view.name if self.view else self.task

    @property
    def pending(self) -> list[int]:
        proposal = self.view and self.view.proposal
        return [hunk.number for hunk in proposal.hunks] if proposal else []

    def begin(
        self, selection: Span, instruction: str, buffers: dict[Path, str], cell: Cell | None
    ) -> None:
        self.line = self._began_with.lines.line_of(selection.start)

        async def work() -> Looped:
            revision = self._began_with
            settings = await self._client.settings(revision.uri)
            order = Order(
                self.purpose,
                revision.text,
                revision.path,
                selection,
                self.task,
                instruction,
                settings,
                buffers,
                cell,
            )
            return await self._engine.begin(self.id, order)

        self._start(work)

    def again(self, instruction: str) -> None:
        async def work() -> Looped | None:
            if not (words := instruction or await self._presenter.ask_for_instruction()):
                return None
            settings = await self._client.settings(self.document.current.uri)
            return await self._engine.again(self.id, self.document.current.text, words, settings)

        if self.working:
            raise InputError("that run is still going. Wait for it, or cancel it.")
        self._start(work)

    async def pick(self, iteration: int) -> None:
        settings = await self._client.settings(self.document.current.uri)
        await self._engine.pick(self.id, self.document.current.text, iteration, settings)
        await self._refresh()
        self.show()

    async def accept(self, hunks: Collection[int] | None = None, *, checked: bool = False) -> None:
        """The hunks are replayed on the document as it is now, and that text is checked."""
        async with self._deciding:
            if not self._is_open:
                return
            self.cancel()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._echoed.wait(), _ECHO_SECONDS)
            await self._refresh()
            chosen = self._to_accept(hunks, checked=checked)
            if not self._is_open or (self.pending and not chosen):
                return
            is_last = chosen == self.pending
            await self._apply(chosen)
            self.was_accepted = True
            if is_last:
                self.close()
            else:
                self.refresh()

    async def reject(self, hunks: Collection[int] | None = None) -> None:
        async with self._deciding:
            if hunks is None:
                self.close()
            else:
                await self._engine.reject(self.id, self._known(hunks) & set(self.pending))
                await self._refresh()

    async def restore(self, hunks: Collection[int] | None) -> None:
        async with self._deciding:
            await self._engine.restore(self.id, self._known(hunks))
            await self._refresh()

    def page_at(self, line: int) -> str | None:
        """The proposal as a diff, if one of its hunks begins on that line, counted from 0."""
        from sr_lsp.lsp.plain_review import page_of

        view, proposal = self.view, self.view and self.view.proposal
        if view and proposal and any(hunk.line == line + 1 for hunk in proposal.hunks):
            return page_of(self._viewed, view, proposal)
        return None

    def show(self) -> None:
        self._presenter.reveal(asked=True)

    def cancel(self) -> None:
        if self.working and self.working is not asyncio.current_task():
            self.working.cancel()

    def close(self) -> None:
        """Take the run's diagnostics and its proposal away."""
        if self._is_open:
            self._is_open = False
            self.cancel()
            self._refresher.stop()
            self._presenter.close()
            self._engine.forget(self.id)
            self.document.forget(self.id)
            self._session.forget(self)

    def document_changed(self) -> None:
        self._echoed.set()
        self.refresh()

    def remind(self, messages: list[tuple[int, str]]) -> None:
        """Each stays on its line, counted from 0, until the next call."""
        if self.document.reminders.get(self.id, []) != messages:
            self.document.reminders[self.id] = messages
            self._session.publish(self.document)

    def refresh(self) -> None:
        self._refresher.request()

    def show_findings(self, findings: list[Finding]) -> None:
        found = [Diagnostic(each, self.task, _severity_of(each)) for each in findings]
        self.document.set_found(self.id, found, self._began_with)
        self.refresh()

    def _start(self, work: Callable[[], Awaitable[Looped | None]]) -> None:
        """It goes on in the background, since editors give up on a request that takes long."""
        task = self.working = in_background(self._work(work))
        task.add_done_callback(self._stopped)
        self._presenter.update(self._viewed)

    async def _work(self, work: Callable[[], Awaitable[Looped | None]]) -> None:
        before = self._offered()
        # Messages come after the progress has ended, since Helix clears its status line then.
        with self._client.telling_errors():
            async with self._client.progress(f"Self-Refine: {self.task}", self.id) as self.report:
                if not (result := await work()):
                    return
                self.working = None
                await self._refresh()
            is_new = self._offered() != before if self.pending else bool(result["best_iteration"])
            self._announce(result, is_new=is_new)

    def _offered(self) -> tuple[int, list[str]] | None:
        """What tells two proposals apart, whatever is typed elsewhere meanwhile."""
        if not (proposal := self.view and self.view.proposal):
            return None
        return proposal.iteration, [e.text for e in differences(self._viewed.text, proposal.text)]

    def _stopped(self, task: asyncio.Task[None]) -> None:
        """After a failure or a cancel, only a proposal keeps the run open."""
        if self.working is task:
            self.working = None
            if self._is_open and self.view and self.view.has_proposal:
                self.refresh()
            else:
                self.close()

    def _announce(self, result: Looped, *, is_new: bool) -> None:
        if not (view := self.view):
            return
        earlier = self._session.alike(self)
        standing = [run for run in earlier if run.pending] if not view.proposal else []
        for run in earlier:
            if run not in standing:
                run.close()
        if view.proposal and is_new:
            self._presenter.reveal(asked=False)
        elif self.purpose == "critique" and len(view.iterations) == 1:
            count = len(self.document.found_by(self.id))
            found = counted(count, "finding") if count else "no findings"
            self._client.say(f"{found} in {view.name}. {' '.join(view.iterations[0].lines)}")
        elif not (view.stale and is_new):
            refusals = result["iterations"][-1]["refused"][:1]
            why = " ".join([result["stopped"], *refusals])
            stays = " The earlier proposal is still open." if standing else ""
            self._client.say(f"nothing better was found for {view.name}. {why}{stays}")
        if standing and not view.has_proposal:
            self.close()

    async def _refresh(self) -> None:
        revision, before = self.document.current, self.view
        try:
            view = await self._engine.view(self.id, revision.text)
        except UserError:
            view = None
        if not (self._is_open and view):
            return
        self.view, self._viewed = view, revision
        matters = view.has_proposal or (self.working and self.purpose != "critique")
        if self._stale_warning and not view.stale:
            self._stale_warning.cancel()
        if view.stale and matters and not (before and before.stale):
            loop = asyncio.get_running_loop()
            self._stale_warning = loop.call_later(_STALE_SECONDS, self._warn_of_staleness)
        self._known_hunks.update(self.pending)
        is_settled = view.proposal and not view.proposal.hunks
        is_spent = view.stale and not (view.has_proposal or self.document.found_by(self.id))
        self._presenter.update(revision)
        is_early = self.working and view.proposal and not (before and before.has_proposal)
        if is_early and self._client.draws_reviews:
            self._presenter.reveal(asked=False)
        if (is_settled or is_spent) and not self.working:
            self.close()

    def _warn_of_staleness(self) -> None:
        if self._is_open:
            self._client.warn(
                f"{self.name} was edited, so its proposal is stale. Nothing will be overwritten. "
                "Undo the edit, or refine again."
            )

    def _known(self, hunks: Collection[int] | None) -> set[int]:
        """None means all."""
        if hunks and self.pending and (unknown := set(hunks) - self._known_hunks):
            raise InputError(f"there is no hunk {min(unknown)}.")
        return self._known_hunks if hunks is None else set(hunks)

    def _to_accept(self, hunks: Collection[int] | None, *, checked: bool) -> list[int]:
        """Those that are accepted already are passed over."""
        if not (proposal := self.view and self.view.proposal):
            return []
        for hunk in proposal.rejected:
            if hunk.number in (hunks or ()):
                raise InputError(f"you rejected “{hunk.title}”. Restore it first.")
        wanted = self._known(hunks)
        chosen = [e for e in proposal.hunks if e.number in wanted and (e.checked or not checked)]
        if checked and not (chosen or self.was_accepted):
            raise InputError("no open hunk is checked. Read each one, and accept it by itself.")
        return [each.number for each in chosen]

    async def _apply(self, hunks: list[int]) -> None:
        for _ in range(_ACCEPT_ATTEMPTS):
            revision = self.document.current
            edits = await self._engine.accept(self.id, revision.text, hunks)
            if revision is self.document.current:
                if not edits:
                    return
                if await self._client.edit(revision, edits, "Self-Refine"):
                    if revision is self.document.current:
                        self._echoed.clear()
                    return
                if revision is self.document.current:
                    break
        raise InputError("the editor did not apply the edit. Nothing changed; accept it again.")


def _severity_of(finding: Finding) -> types.DiagnosticSeverity:
    levels = types.DiagnosticSeverity
    return levels.Warning if finding.measured or finding.aspect == BUG else levels.Information
