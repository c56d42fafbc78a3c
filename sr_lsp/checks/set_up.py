"""Set-up code from a model that has helped, kept for the next check of its function."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

from sr_lsp.checks.recordings.store import Store
from sr_lsp.project.paths import project_of

_FORMAT_VERSION, _MOST_KEPT = 1, 3


def kept_for(path: Path) -> dict[str, list[str]]:
    """By function, the newest first. A file that cannot be read costs only another request."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        record = json.loads(_file(path).read_bytes())
        if record["version"] == _FORMAT_VERSION:
            return {name: [*map(str, codes)] for name, codes in record["functions"].items()}
    return {}


def keep(path: Path, functions: list[str], code: str) -> None:
    kept = kept_for(path)
    kept |= {e: [*dict.fromkeys([code, *kept.get(e, ())])][:_MOST_KEPT] for e in functions}
    record = {"version": _FORMAT_VERSION, "file": os.path.realpath(path), "functions": kept}
    with contextlib.suppress(OSError):
        _store(path).part("set-up")
        _file(path).write_text(json.dumps(record, indent=2), "utf-8")


def count_in(store: Store) -> int:
    """Of the files that have some."""
    return len(list(store.folder.glob("set-up/*.json")))


def _store(path: Path) -> Store:
    return Store(project_of(Path(os.path.realpath(path))))


def _file(path: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:24]
    return _store(path).folder / "set-up" / f"{digest}.json"
