"""One run as the editor sees it: its progress, its diagnostics, and the review of its proposal."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from sr_lsp.base.errors import InputError, UserError
from sr_lsp.base.text import Span
from sr_lsp.lsp.background import Refresher
from sr_lsp.lsp.client import Report
from sr_lsp.lsp.documents import Document
from sr_lsp.lsp.messages import Mark, Order, Purpose, View
from sr_lsp.lsp.presenters import Presenter, presenter_for

if TYPE_CHECKING:
    from sr_lsp.lsp.session import Session

Token = types.ProgressToken | None
_ACCEPT_ATTEMPTS = 3


class Run:
    def __init__(self, session: "Session", document: Document, purpose: Purpose, task: str) -> None:
        self.id, self.document, self.purpose, self.task = str(uuid.uuid4()), document, purpose, task
        self.view: View | None = None
        self.working: asyncio.Task[Any] | None = None
        self.report: Report = lambda _message, _percentage: None
        self._session, self._client = session, session.client
        self._began_with = self._viewed = document.current
        self._workshop = session.workshop()
        self._presenter: Presenter = presenter_for(session.client, self)
        self._refresher = Refresher(self._refresh)
        self._deciding = asyncio.Lock()
        self._is_open = True

    @property
    def pending(self) -> list[int]:
        proposal = self.view and self.view.proposal
        return [hunk.number for hunk in proposal.hunks] if proposal else []

    async def begin(self, selection: Span, instruction: str, token: Token) -> dict[str, Any] | None:
        async def work() -> dict[str, Any]:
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
            )
            return await self._workshop.begin(self.id, order)

        return await self._work(work, token)

    async def again(self, instruction: str, token: Token) -> dict[str, Any] | None:
        if self.working:
            raise InputError("that run is still going. Wait for it, or cancel it.")
        if not (instruction := instruction or await self._presenter.ask_for_instruction()):
            return None
        text = self.document.current.text
        return await self._work(lambda: self._workshop.again(self.id, text, instruction), token)

    async def pick(self, iteration: int) -> None:
        await self._workshop.pick(self.id, self.document.current.text, iteration)
        await self._refresh()
        self.show()

    async def accept(self, hunks: Collection[int] | None = None) -> None:
        """The hunks are replayed on the document as it is now, and that text is checked."""
        async with self._deciding:
            if not self._is_open:
                return
            self.cancel()
            await self._refresh()
            chosen = self.pending if hunks is None else self._among_pending(hunks)
            is_last = chosen == self.pending
            await self._apply(chosen)
            if is_last:
                self.close()
            else:
                self.refresh()

    async def reject(self, hunks: Collection[int] | None = None) -> None:
        async with self._deciding:
            if hunks is None:
                self.close()
            else:
                await self._workshop.reject(self.id, self._among_pending(hunks))
                await self._refresh()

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
            self._workshop.forget(self.id)
            self.document.unmark(self.id)
            self._session.forget(self)

    def refresh(self) -> None:
        self._refresher.request()

    def mark(self, marks: list[Mark]) -> None:
        self.document.mark(self.id, marks, self._began_with)
        self.refresh()

    async def _work(
        self, work: Callable[[], Awaitable[dict[str, Any]]], token: Token
    ) -> dict[str, Any] | None:
        """The result as JSON. After a failure or a cancel, only a proposal keeps the run open."""
        self.working = asyncio.current_task()
        self._presenter.update(self._viewed)
        before = self.view.proposal.iteration if self.view and self.view.proposal else 0
        try:
            async with self._client.progress(f"Self-Refine: {self.task}", token) as self.report:
                result = await work()
        except BaseException:
            self.working = None
            if self.view and self.view.has_proposal:
                self.refresh()
            else:
                self.close()
            raise
        self.working = None
        await self._refresh()
        self._announce(result, is_new=result["best_iteration"] != before)
        return result | {"run": self.id}

    def _announce(self, result: dict[str, Any], *, is_new: bool) -> None:
        if not (view := self.view):
            return
        self._session.supersede(self)
        if view.proposal and is_new:
            self._presenter.reveal(asked=False)
        elif self.purpose == "critique" and len(view.iterations) == 1:
            count = len(self.document.marks_of(self.id))
            found = f"{count or 'no'} finding{'s' * (count != 1)}"
            self._client.say(f"{found} in {view.name}. {' '.join(view.iterations[0].lines)}")
        elif not (view.stale and is_new):
            refusals = result["iterations"][-1]["refused"][:1]
            why = " ".join([result["stopped"], *refusals])
            self._client.say(f"nothing better was found for {view.name}. {why}")

    async def _refresh(self) -> None:
        revision, before = self.document.current, self.view
        try:
            view = await self._workshop.view(self.id, revision.text)
        except UserError:
            view = None
        if not (self._is_open and view):
            return
        self.view, self._viewed = view, revision
        matters = view.has_proposal or (self.working and self.purpose != "critique")
        if view.stale and matters and not (before and before.stale):
            self._client.warn(
                f"{view.name} was edited, so its proposal is stale. Nothing will be overwritten. "
                "Undo the edit, or refine again."
            )
        is_settled = view.proposal and not view.proposal.hunks
        is_spent = view.stale and not (view.has_proposal or self.document.marks_of(self.id))
        self._presenter.update(revision)
        if (is_settled or is_spent) and not self.working:
            self.close()

    def _among_pending(self, hunks: Collection[int]) -> list[int]:
        if self.view and self.view.proposal and (unknown := set(hunks) - set(self.pending)):
            raise InputError(f"hunk {min(unknown)} is settled already, or does not exist.")
        return [number for number in self.pending if number in hunks]

    async def _apply(self, hunks: list[int]) -> None:
        for _ in range(_ACCEPT_ATTEMPTS):
            revision = self.document.current
            edits = await self._workshop.accept(self.id, revision.text, hunks)
            if revision is self.document.current:
                if await self._client.edit(revision, edits, "Self-Refine"):
                    return
                if revision is self.document.current:
                    break
        raise InputError("the editor did not apply the edit. Nothing changed; accept it again.")
