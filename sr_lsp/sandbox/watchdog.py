"""A limit on a worker's memory, for macOS, which takes `setrlimit` and then does not hold to it."""

import asyncio
import contextlib

import psutil

_SECONDS = 0.1


async def watch_memory(process_id: int, most_bytes: int) -> None:
    """Ends that process, or one that it has started, once it holds more. Runs until cancelled."""
    with contextlib.suppress(psutil.Error):
        worker = psutil.Process(process_id)
        while worker.is_running():
            for each in (worker, *worker.children(recursive=True)):
                with contextlib.suppress(psutil.Error):
                    if each.memory_info().rss > most_bytes:
                        each.kill()
            await asyncio.sleep(_SECONDS)
