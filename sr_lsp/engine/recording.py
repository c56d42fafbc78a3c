"""Run the user's own command so that real calls are kept; list them, and clear them."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from sr_lsp import __version__
from sr_lsp.base.errors import InputError
from sr_lsp.checks import set_up
from sr_lsp.checks.recordings.spool import take_in
from sr_lsp.checks.recordings.store import Recorded, Store
from sr_lsp.engine.schema import RecordedFunction, Recordings
from sr_lsp.project.paths import find_root
from sr_lsp.sandbox import worker

_STARTUP = Path(worker.__file__).with_name("recording") / "startup"


def record(command: Sequence[str]) -> tuple[int, Recordings]:
    """Its exit status, and the functions that it called. It runs outside the sandbox."""
    store = _store()
    store.read()  # An index that cannot be added to is better known now.
    try:
        cache = store.part(f"compiled-{__version__}")
        spool = Path(tempfile.mkdtemp(dir=store.part("spool")))
    except OSError as error:
        raise InputError(
            f"Cannot keep recordings in {store.folder}: {error.strerror}. Make it writable."
        ) from error
    variables = {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_STARTUP), os.getenv("PYTHONPATH")])),
        "_SR_RECORD_ROOT": str(store.root),
        "_SR_RECORD_TO": str(spool),
        "_SR_RECORD_CACHE": str(cache),
    }
    try:
        status = _run(command, os.environ | variables)
        return status, _told(store, take_in(spool, store))
    finally:
        shutil.rmtree(spool, ignore_errors=True)


def recordings() -> Recordings:
    return _told(store := _store(), [*store.read().values()])


def clear() -> Path:
    """With the set-up code that was kept. Gives the project."""
    (store := _store()).clear()
    return store.root


def _store() -> Store:
    here = Path.cwd().resolve()
    return Store(find_root(here) or here)


def _run(command: Sequence[str], variables: dict[str, str]) -> int:
    """Ctrl-C reaches the command from the terminal, and it decides when to end."""
    try:
        process = subprocess.Popen(command, env=variables)
    except OSError as error:
        raise InputError(
            f"Cannot start {command[0]}: {error.strerror}. Give the command as you would type it."
        ) from error
    passed_on = () if sys.platform == "win32" else (signal.SIGTERM, signal.SIGHUP)
    usual = {each: signal.signal(each, lambda n, _: process.send_signal(n)) for each in passed_on}
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        status = process.wait()
    finally:
        for number, handler in (*usual.items(), (signal.SIGINT, interrupt)):
            signal.signal(number, handler)
    return 128 - status if status < 0 else status


def _told(store: Store, functions: list[Recorded]) -> Recordings:
    rows = [
        RecordedFunction(
            path=each.file,
            function=each.function,
            calls=each.count,
            kept=len(each.calls),
            largest={name: max(map(int, counts)) for name, counts in each.sizes.items()},
        )
        for each in sorted(functions, key=lambda each: (each.file, each.function))
    ]
    return {
        "root": str(store.root),
        "folder": str(store.folder),
        "bytes": store.size_of(call for each in functions for call in each.calls),
        "functions": rows,
        "files_with_set_up": set_up.count_in(store),
    }
