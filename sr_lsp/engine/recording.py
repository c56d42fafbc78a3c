"""Run the user's own command so that real calls are kept; list them, and clear them."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from sr_lsp import __version__
from sr_lsp.base.errors import InputError
from sr_lsp.base.foreground import run_in_foreground
from sr_lsp.checks import set_up
from sr_lsp.checks.recordings.spool import take_in
from sr_lsp.checks.recordings.store import Recorded, Store
from sr_lsp.engine.schema import RecordedFunction, Recordings
from sr_lsp.project.paths import root_for
from sr_lsp.sandbox.startup import with_startup


def record(command: Sequence[str]) -> tuple[int, Recordings]:
    """Its exit status, and the functions that it called. It runs outside the sandbox."""
    store = store_here()
    store.read()  # An index that cannot be added to is better known now.
    try:
        cache = store.part(f"compiled-{__version__}")
        spool = Path(tempfile.mkdtemp(dir=store.part("spool")))
    except OSError as error:
        raise InputError(
            f"Cannot keep recordings in {store.folder}: {error.strerror}. Make it writable."
        ) from error
    variables = variables_to_record(store, spool, cache)
    try:
        status = run_in_foreground(command, env=os.environ | variables)
        return status, _told(store, take_in(spool, store))
    finally:
        shutil.rmtree(spool, ignore_errors=True)


def variables_to_record(store: Store, spool: Path, cache: Path) -> dict[str, str]:
    return with_startup(
        _SR_RECORD_ROOT=str(store.root), _SR_RECORD_TO=str(spool), _SR_RECORD_CACHE=str(cache)
    )


def recordings() -> Recordings:
    store = store_here()
    return _told(store, [*store.read().values()])


def clear() -> Path:
    """With the set-up code that was kept. Gives the project."""
    store = store_here()
    store.clear()
    return store.root


def store_here() -> Store:
    here = Path.cwd().resolve()
    return Store(root_for(here))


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
        "bytes": store.size_of(call for each in functions for call in each.every_call),
        "functions": rows,
        "files_with_set_up": set_up.count_in(store),
    }
