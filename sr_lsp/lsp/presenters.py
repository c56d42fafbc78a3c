"""How a review reaches the user: as data for a client that draws it, or as a diff and questions."""

import asyncio
from collections.abc import Collection
from typing import Any, Protocol

from sr_lsp.lsp.documents import Document, Revision
from sr_lsp.lsp.views import View


class Presenter(Protocol):
    def update(self, revision: Revision) -> None:
        """The run's view has changed. It is of that version of the document."""

    def reveal(self, *, asked: bool) -> None:
        """The proposal is ready, or the user asked to see it."""

    async def ask_for_instruction(self) -> str: ...

    def close(self) -> None: ...


class Presented(Protocol):
    """What a presenter knows of its run."""

    id: str
    task: str
    document: Document
    line: int
    view: View | None
    working: asyncio.Task[Any] | None

    async def accept(self, hunks: Collection[int] | None = None) -> None: ...

    async def reject(self, hunks: Collection[int] | None = None) -> None: ...

    def remind(self, messages: list[tuple[int, str]]) -> None: ...

    def again(self, instruction: str) -> None: ...
