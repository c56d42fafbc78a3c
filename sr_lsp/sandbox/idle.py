"""Workers that have imported a text stay for a while, for the next candidate, hunk or function.

A worker forks for each request, so nothing that one check does is left for the next.
"""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sr_lsp.sandbox.process import Sandbox, Worker
from sr_lsp.sandbox.worker.protocol import SubjectOptions

_SECONDS, _MOST = 60, 4


@dataclass(eq=False)
class _Idle:
    sandbox: Sandbox
    subject: str
    worker: Worker | None
    """None once it has been taken."""
    is_due: asyncio.Event


_IDLE: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[_Idle, asyncio.Task[None]]]
_IDLE = WeakKeyDictionary()


@contextlib.asynccontextmanager
async def lent(sandbox: Sandbox, subject: SubjectOptions) -> AsyncIterator[Worker]:
    """It may have been started already. One whose check fails or is cancelled ends at once."""
    waiting, key = _IDLE.setdefault(asyncio.get_running_loop(), {}), json.dumps(subject)
    worker = _taken(waiting, sandbox, key) or Worker(sandbox, subject)
    async with contextlib.AsyncExitStack() as stack:
        yield await stack.enter_async_context(worker)
        if worker.is_reusable:
            stack.pop_all()
            idle = _Idle(sandbox, key, worker, asyncio.Event())
            waiting[idle] = asyncio.create_task(_wait(idle))
            waiting[idle].add_done_callback(lambda _: waiting.pop(idle))
            for each in [each for each in waiting if each.worker][:-_MOST]:
                each.is_due.set()
            await asyncio.sleep(0)  # A task that is cancelled before its start cleans nothing up.


def _taken(waiting: dict[_Idle, asyncio.Task[None]], sandbox: Sandbox, key: str) -> Worker | None:
    for each in waiting:
        if each.worker and each.sandbox is sandbox and each.subject == key:
            worker, each.worker = each.worker, None
            each.is_due.set()
            return worker
    return None


async def _wait(idle: _Idle) -> None:
    """The end of the event loop cancels it, and so ends the worker."""
    try:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(idle.is_due.wait(), _SECONDS)
    finally:
        worker, idle.worker = idle.worker, None
        if worker:
            await worker.__aexit__()
