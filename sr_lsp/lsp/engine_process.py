"""The process in which refinements run, so that none of their work delays an editor's request."""

import asyncio
import os
import sys
from collections.abc import Collection
from typing import Any, Protocol

from sr_lsp.base.errors import UserError
from sr_lsp.base.text import Replacement
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.settings import load_settings
from sr_lsp.lsp.code_case import CodeCase
from sr_lsp.lsp.link import Link
from sr_lsp.lsp.messages import Front, Order, View
from sr_lsp.lsp.run_context import Errand
from sr_lsp.lsp.text_case import TextCase
from sr_lsp.model.host import ModelHost
from sr_lsp.project.files import require_small


class Case(Protocol):
    """One run. Each `text` is the document as it is at that moment."""

    async def begin(self) -> dict[str, Any]: ...

    async def again(self, text: str, instruction: str) -> dict[str, Any]: ...

    def view(self, text: str) -> View: ...

    async def pick(self, text: str, number: int) -> None: ...

    async def accept(self, text: str, hunks: Collection[int]) -> list[Replacement]: ...

    def reject(self, hunks: Collection[int]) -> None: ...

    def close(self) -> None: ...


class Workshop:
    """The server calls these methods through a link."""

    front: Front

    def __init__(self) -> None:
        self.host = ModelHost()
        self._cases: dict[str, Case] = {}

    async def begin(self, run: str, order: Order) -> dict[str, Any]:
        require_small(order.path, len(order.text))
        settings = load_settings(order.settings, "the editor's settings", order.path)
        rubric = load_rubric(order.task, order.path)
        kind = CodeCase if rubric.kind == "python" else TextCase
        case = self._cases[run] = kind(Errand(run, self.front, self.host), order, rubric, settings)
        return await case.begin()

    async def again(self, run: str, text: str, instruction: str) -> dict[str, Any]:
        return await self._case(run).again(text, instruction)

    async def view(self, run: str, text: str) -> View | None:
        case = self._cases.get(run)
        return case.view(text) if case else None

    async def pick(self, run: str, text: str, iteration: int) -> None:
        await self._case(run).pick(text, iteration)

    async def accept(self, run: str, text: str, hunks: Collection[int]) -> list[Replacement]:
        return await self._case(run).accept(text, hunks)

    async def reject(self, run: str, hunks: Collection[int]) -> None:
        self._case(run).reject(hunks)

    def forget(self, run: str) -> None:
        if case := self._cases.pop(run, None):
            case.close()

    def _case(self, run: str) -> Case:
        if run not in self._cases:
            raise UserError("that proposal is gone. Refine again.")
        return self._cases[run]


async def _serve() -> None:
    # Whatever a library prints must not land in the link.
    outgoing = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    workshop = Workshop()
    link = Link(sys.stdin.buffer, outgoing, workshop)
    workshop.front = link.remote
    await link.closed.wait()
    await workshop.host.close()


if __name__ == "__main__":
    asyncio.run(_serve())
