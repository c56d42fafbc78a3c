"""Work that goes on after the message that caused it has been handled."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

_running: set[asyncio.Task[Any]] = set()


def in_background(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """The event loop holds its tasks weakly, so they are kept here until they end."""
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_running.discard)
    return task


class Refresher:
    """Brings something up to date. However many requests come during one pass, one more follows."""

    def __init__(self, work: Callable[[], Awaitable[None]]) -> None:
        self._work, self._wanted = work, False
        self._task: asyncio.Task[None] | None = None

    def request(self) -> None:
        self._wanted = True
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._run())

    def stop(self) -> None:
        self._wanted = False
        if self._task and self._task is not asyncio.current_task():
            self._task.cancel()

    async def _run(self) -> None:
        while self._wanted:
            self._wanted = False
            await self._work()
