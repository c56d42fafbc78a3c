"""The process in which refinements run, so that none of their work delays an editor's request."""

import asyncio
import itertools
import os
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, Protocol

from sr_lsp.base.cells import Cell
from sr_lsp.base.completion import Failure, Prompt
from sr_lsp.base.errors import Cure, UserError
from sr_lsp.base.finding import Finding
from sr_lsp.base.signals import on_termination
from sr_lsp.base.streams import private_input
from sr_lsp.base.text import Replacement
from sr_lsp.engine.events import (
    Event,
    Iterated,
    ModelReady,
    Notice,
    Preparing,
    Proposed,
    Working,
    Writing,
)
from sr_lsp.engine.mend import proved_edits
from sr_lsp.engine.models import Models
from sr_lsp.engine.review import Review
from sr_lsp.engine.schema import Looped
from sr_lsp.engine.status import Order
from sr_lsp.lsp.link import Link
from sr_lsp.lsp.views import View, view_of

_TOKENS_PER_REPORT = 10


class Server(Protocol):
    """What this process needs from the other."""

    async def ask(self, question: str, choices: Sequence[str]) -> str | None: ...

    def warn(self, message: str, cure: Cure | None) -> None: ...

    async def complete(self, number: int, prompt: Prompt) -> str | Failure:
        """Send `sr-lsp/complete`, and give its text. An error from the editor is a `Failure`.

        Each `sr-lsp/completing` goes to `EngineProcess.on_piece`, with this number. The call is
        cancelled if the run is, or if it takes too long.
        """

    def on_progress(self, run: str, message: str, percentage: int | None) -> None: ...

    def on_findings(self, run: str, findings: list[Finding]) -> None: ...


class EngineProcess:
    """The server calls these methods through a link. Each `text` is the document as it is now."""

    server: Server

    def __init__(self) -> None:
        self.models = Models(lambda *asked: self.server.ask(*asked), self._complete)
        self._listeners: dict[int, Callable[[str], None]] = {}
        self._numbers = itertools.count()
        self._reviews: dict[str, Review] = {}
        self._tokens = 0

    async def begin(self, run: str, order: Order) -> Looped:
        review = Review(order, self.models, lambda event: self._tell(run, event), self.server.ask)
        self._reviews[run] = review
        return await review.begin()

    async def again(
        self, run: str, text: str, instruction: str, settings: dict[str, Any] | None = None
    ) -> Looped:
        """`settings` are the editor's, as they are now."""
        return await self._review(run).again(text, instruction, settings)

    async def view(self, run: str, text: str) -> View | None:
        return view_of(self._reviews[run].status(text)) if run in self._reviews else None

    async def pick(
        self, run: str, text: str, iteration: int, settings: dict[str, Any] | None = None
    ) -> None:
        await self._review(run).pick(text, iteration, settings)

    async def accept(
        self, run: str, text: str, hunks: Collection[int] | None, checked: bool = False
    ) -> list[Replacement]:
        """None means all. There are no edits if none of them is open, or none is checked."""
        return await self._review(run).accept(text, hunks, checked)

    async def reject(self, run: str, hunks: Collection[int]) -> None:
        self._review(run).reject(hunks)

    async def restore(self, run: str, hunks: Collection[int]) -> None:
        self._review(run).restore(hunks)

    async def mend(
        self,
        path: Path,
        text: str,
        buffers: dict[Path, str],
        move: dict[str, Any],
        cell: Cell | None,
    ) -> list[Replacement]:
        return await asyncio.to_thread(proved_edits, path, text, buffers, move, cell)

    def forget(self, run: str) -> None:
        if review := self._reviews.pop(run, None):
            review.close()

    def on_piece(self, number: int, text: str) -> None:
        if text and (listener := self._listeners.get(number)):
            listener(text)

    async def _complete(self, prompt: Prompt, on_text: Callable[[str], None]) -> str | Failure:
        self._listeners[number := next(self._numbers)] = on_text
        try:
            return await self.server.complete(number, prompt)
        finally:
            del self._listeners[number]

    def _review(self, run: str) -> Review:
        if run not in self._reviews:
            raise UserError("that proposal is gone. Refine again.")
        return self._reviews[run]

    def _tell(self, run: str, event: Event) -> None:
        report = self.server.on_progress
        match event:
            case Notice():
                self.server.warn(event.editor_message, event.cure)
            case Preparing(stage, done, total):
                report(run, stage, done * 100 // total if total else None)
            case ModelReady(description):
                report(run, description, None)
            case Working(stage):
                report(run, f"{stage}: checking the code", None)
            case Writing(stage, text):
                self._tokens = self._tokens + 1 if text else 0
                if self._tokens % _TOKENS_PER_REPORT == 0:
                    report(run, f"{stage}: {f'{self._tokens} tokens' if text else 'reading'}", None)
            case Iterated() | Proposed() if run in self._reviews:
                self.server.on_findings(run, self._reviews[run].findings())


async def _serve() -> None:
    # Whatever a library prints must not land in the link.
    outgoing = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    engine = EngineProcess()
    link = Link(private_input(), outgoing, engine)
    engine.server = link.remote
    loop = asyncio.get_running_loop()
    on_termination(lambda _: loop.call_soon_threadsafe(link.close))
    await link.closed.wait()
    await engine.models.close()


if __name__ == "__main__":
    asyncio.run(_serve())
    os._exit(0)  # The link's thread may still wait on standard input, which Python would close.
