"""Ending tidily when the system, and not the keyboard, says to stop."""

import signal
import threading
from collections.abc import Callable

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def on_termination(end: Callable[[int], object]) -> Callable[[], None]:
    """Call `end` with the first such signal; a second must not cut it short. Gives the undoing."""
    is_main = threading.current_thread() is threading.main_thread()
    # One that is ignored, as under nohup, stays so.
    numbers = [each for each in _ENDINGS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    is_ending = False

    def handle(number: int, _frame: object) -> None:
        nonlocal is_ending
        if not is_ending:
            is_ending = True
            end(number)

    def undo() -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)

    for number in numbers:
        signal.signal(number, handle)
    return undo


def interrupt() -> None:
    """As Ctrl-C does: a running event loop cancels its work, and all else is unwound."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, None)


def leave_ending_to_parent() -> None:
    """For a pool's process, whose parent shuts the pool down when it is told to stop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in _ENDINGS:
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
