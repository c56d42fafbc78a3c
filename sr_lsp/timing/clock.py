"""One version of a file, loaded without probes, to be timed."""

import asyncio
import contextlib
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Unpack

import filelock

from sr_lsp.checks.site import Site
from sr_lsp.sandbox.process import Worker
from sr_lsp.sandbox.worker.protocol import Case, Extras, Report, Timed
from sr_lsp.syntax.module import Module

_LONGEST_WAIT = 120
SAMPLE_SECONDS = 0.012
"""Short calls are repeated for this long, and their median is one sample."""


class Clock:
    def __init__(self, worker: Worker) -> None:
        self._worker, self.gate = worker, worker.gate

    async def time(self, cases: list[Case], limit: float, **wanted: Unpack[Extras]) -> list[Timed]:
        return await self._worker.time({"do": "time", "cases": cases, "seconds": limit, **wanted})

    async def sample(
        self, case: Case, limit: float, budget: float = SAMPLE_SECONDS
    ) -> float | None:
        """In a process of its own. None if the call fails or outlasts the limit."""
        (report,) = await self.time([case], limit, budget=budget)
        return report.get("seconds")

    @property
    def importing(self) -> tuple[float, int]:
        """The seconds and the bytes that it took to import the file."""
        return self._worker.ready["import_seconds"], self._worker.ready["import_bytes"]

    async def behaviour(self, case: Case, limit: float) -> Report:
        return (await self._worker.run([case], 2**60, limit))[0]


@contextlib.asynccontextmanager
async def clocks(site: Site, *modules: Module, as_program: bool) -> AsyncIterator[list[Clock]]:
    """Raises CannotRunError. While they are open, no other run of sr-lsp takes a timing."""
    async with alone(), contextlib.AsyncExitStack() as stack:
        workers = [
            await stack.enter_async_context(home.worker(each, as_program=as_program, probes=False))
            for home, each in zip((site.old, site), modules, strict=False)
        ]
        for worker in workers:
            await worker.start()
        yield [Clock(each) for each in workers]


@contextlib.asynccontextmanager
async def alone() -> AsyncIterator[None]:
    """A lock that cannot be had is done without: a race is interleaved, and reports its noise."""
    lock = filelock.FileLock(Path(tempfile.gettempdir(), "sr-lsp-timing.lock"), blocking=False)
    deadline = time.monotonic() + _LONGEST_WAIT
    with contextlib.ExitStack() as stack:
        while time.monotonic() < deadline:
            try:
                stack.enter_context(lock)
                break
            except filelock.Timeout:
                await asyncio.sleep(0.1)
            except OSError:
                break
        yield
