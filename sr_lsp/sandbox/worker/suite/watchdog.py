"""Notice a test that will not end, by processor time, so that a busy machine fails none."""

from __future__ import annotations

import _thread
from collections.abc import Callable
from time import process_time, sleep, thread_time  # Before the clock is replaced.

_TICK, _IDLE_TICKS, _STIR = 0.25, 80, 0.001


class Watchdog:
    """Its thread is not one of `threading`'s, which tests may count."""

    def __init__(self, give_up: Callable[[str], None], may_wait: Callable[[], bool]) -> None:
        self._give_up, self._may_wait = give_up, may_wait
        self._allowed = process_time(), float("inf")
        _thread.start_new_thread(self._watch, ())

    def allow(self, seconds: float) -> None:
        self._allowed = process_time(), seconds

    def _watch(self) -> None:
        idle, used = 0, 0.0
        while True:
            sleep(_TICK)
            since, seconds = self._allowed
            if process_time() - since > seconds:
                self._give_up(f"it does not end in {seconds:.0f} s of processor time")
            # However busy the machine is, what can run gets some time.
            if (now := process_time() - thread_time()) - used > _STIR or self._may_wait():
                idle, used = 0, now
            elif (idle := idle + 1) > _IDLE_TICKS:
                self._give_up("it waits for something that does not come")
