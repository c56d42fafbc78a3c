"""What the server holds: open documents, runs under way, and proposals that await an answer."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sr_lsp.lsp.client import Client
from sr_lsp.lsp.documents import Document

if TYPE_CHECKING:
    from sr_lsp.lsp.review import Review
    from sr_lsp.model.host import ModelHost


@dataclass
class Session:
    client: Client
    documents: dict[str, Document] = field(default_factory=dict)
    reviews: dict[str, "Review"] = field(default_factory=dict)
    runs: dict[asyncio.Task[Any], str] = field(default_factory=dict)
    """Each with the URI of its document."""
    host: "ModelHost | None" = None
    """Made by the first run. The embedded model's process ends with ours."""
    _background: set[asyncio.Task[None]] = field(default_factory=set)

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    def cancel_runs(self, uri: str | None = None) -> None:
        for task, document in self.runs.items():
            if uri in (None, document):
                task.cancel()

    def forget(self, run: str, uri: str) -> None:
        """Take a run's diagnostics and its proposal away."""
        if review := self.reviews.pop(run, None):
            review.discard()
        if (document := self.documents.get(uri)) and document.marks.pop(run, None):
            self.client.publish(document)

    def close_document(self, uri: str) -> None:
        self.cancel_runs(uri)
        for run in list(self.documents[uri].marks if uri in self.documents else ()):
            self.forget(run, uri)
        self.documents.pop(uri, None)
