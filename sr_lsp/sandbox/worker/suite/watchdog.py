"""Notice a test that will not end, by processor time, so that a busy machine fails none.

One that only waits is noticed by the parent, which sees the processes that it has started too.
"""

from __future__ import annotations

import _thread
from collections.abc import Callable
from time import process_time, sleep  # Before the clock is replaced.

_TICK = 0.25


class Watchdog:
    """Its thread is not one of `threading`'s, which tests may count."""

    def __init__(self, give_up: Callable[[str], None]) -> None:
        self._give_up = give_up
        self._allowed = process_time(), float("inf")
        _thread.start_new_thread(self._watch, ())

    def allow(self, seconds: float) -> None:
        self._allowed = process_time(), seconds

    def _watch(self) -> None:
        while True:
            sleep(_TICK)
            since, seconds = self._allowed
            if process_time() - since > seconds:
                self._give_up(f"it does not end in {seconds:.0f} s of processor time")
