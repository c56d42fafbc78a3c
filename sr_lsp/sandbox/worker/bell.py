"""An alarm for Windows, which has no timers that signal: a thread interrupts the main one."""

from __future__ import annotations

import _thread
import contextlib
import functools
import signal
from collections.abc import Iterator
from time import monotonic, process_time, sleep  # Before the clock is replaced.

from .probes import OutOfSteps

_SECONDS, _IDLE_SECONDS = 0.02, 0.05
_limits: list[tuple[float, float, float]] = []
"""Each with the processor time and the time at which it was set."""


@contextlib.contextmanager
def ringing_after(seconds: float) -> Iterator[None]:
    _start()
    _limits.append((seconds, process_time(), monotonic()))
    try:
        yield
    finally:
        _limits.pop()


@functools.cache
def _start() -> None:
    signal.signal(signal.SIGINT, _ring)
    _thread.start_new_thread(_watch, ())


def _watch() -> None:
    while True:
        sleep(_SECONDS)
        if _is_due():
            _thread.interrupt_main()
            sleep(25 * _SECONDS)  # For the error to get out.


def _ring(*_: object) -> None:
    if _is_due():
        raise OutOfSteps


def _is_due() -> bool:
    """Out of processor time, or waiting for what does not come."""
    for seconds, used, since in _limits[-1:]:  # A copy, as another thread may empty the list.
        spent, waited = process_time() - used, monotonic() - since
        return spent > seconds or (waited > 1 + 3 * seconds and spent < _IDLE_SECONDS)
    return False
