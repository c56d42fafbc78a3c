"""Limits on a worker and all that it has started, which only a process outside can keep."""

import asyncio
import contextlib

import psutil

_SECONDS, _STIR, _IDLE_SECONDS = 0.1, 0.2, 20


async def watch_memory(process_id: int, most_bytes: int) -> None:
    """Ends each process that holds more. macOS takes `setrlimit`, but does not hold to it."""
    with contextlib.suppress(psutil.Error):
        worker = psutil.Process(process_id)
        while worker.is_running():
            for each in (worker, *worker.children(recursive=True)):
                with contextlib.suppress(psutil.Error):
                    if each.memory_info().rss > most_bytes:
                        each.kill()
            await asyncio.sleep(_SECONDS)


async def until_idle(process_id: int) -> None:
    """Returns once none of the processes has worked for a while, as in a deadlock."""
    before = _processor_times(process_id)
    while True:
        await asyncio.sleep(_IDLE_SECONDS)
        now = _processor_times(process_id)
        if now.keys() == before.keys() and sum(now.values()) - sum(before.values()) < _STIR:
            return
        before = now


def _processor_times(process_id: int) -> dict[int, float]:
    found = {}
    with contextlib.suppress(psutil.Error):
        for each in ((worker := psutil.Process(process_id)), *worker.children(recursive=True)):
            found[each.pid] = sum(each.cpu_times()[:4])
    return found
