"""Run a command that the user typed, in their terminal."""

import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from sr_lsp.base.errors import InputError


def run_in_foreground(command: Sequence[str], **options: Any) -> int:
    """Its exit status. Ctrl-C reaches it from the terminal, and it decides when to end."""
    try:
        process = subprocess.Popen(command, **options)
    except OSError as error:
        raise cannot_start(command[0], error.strerror) from error
    passed_on = () if sys.platform == "win32" else (signal.SIGTERM, signal.SIGHUP)
    usual = {each: signal.signal(each, lambda n, _: process.send_signal(n)) for each in passed_on}
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        status = process.wait()
    finally:
        for number, handler in (*usual.items(), (signal.SIGINT, interrupt)):
            signal.signal(number, handler)
    return as_in_a_shell(status)


def as_in_a_shell(status: int) -> int:
    """Python gives a signal as a negative status."""
    return 128 - status if status < 0 else status


def cannot_start(program: str, why: str | None) -> InputError:
    return InputError(f"Cannot start {program}: {why}. Give the command as you would type it.")
