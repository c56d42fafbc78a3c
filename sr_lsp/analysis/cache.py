"""Reports, kept by the content of their files. A cache that fails only costs time."""

import contextlib
import hashlib
import json
import sqlite3
import sys
from pathlib import Path
from typing import Any

import platformdirs

import sr_lsp

_MOST_REPORTS = 50_000


class ReportCache:
    def __init__(self, settings: str) -> None:
        """`settings` is whatever else a report depends on."""
        sources = sorted(Path(sr_lsp.__file__).parent.rglob("*.py"))
        code = [(each.st_mtime_ns, each.st_size) for each in map(Path.stat, sources)]
        self._salt = hashlib.sha256(repr((sys.version, code, settings)).encode()).digest()
        self._path = platformdirs.user_cache_path("sr-lsp") / "reports-1.sqlite"
        self._database: sqlite3.Connection | None = None
        with contextlib.suppress(OSError, sqlite3.Error):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path)
            self._database.execute("create table if not exists reports (key unique, report)")

    def key(self, data: bytes) -> bytes:
        return hashlib.sha256(self._salt + data).digest()

    def get(self, key: bytes) -> dict[str, Any] | None:
        with contextlib.suppress(sqlite3.Error, ValueError):
            query = "select report from reports where key = ?"
            for (text,) in self._database.execute(query, [key]) if self._database else ():
                return dict(json.loads(text))
        return None

    def close(self, new: dict[bytes, dict[str, Any]]) -> None:
        if not (database := self._database):
            return
        rows = ((key, json.dumps(report)) for key, report in new.items())
        with contextlib.closing(database), contextlib.suppress(sqlite3.Error), database:
            database.executemany("replace into reports values (?, ?)", rows)
            oldest = "delete from reports where rowid <= (select max(rowid) from reports) - ?"
            database.execute(oldest, [_MOST_REPORTS])
