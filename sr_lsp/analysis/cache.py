"""Reports, kept by the content of their files. A cache that fails only costs time."""

import contextlib
import hashlib
import json
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import platformdirs

import sr_lsp
from sr_lsp.analysis.reports import Report

_MOST_REPORTS = 50_000


class ReportCache:
    def __init__(self, settings: str) -> None:
        """`settings` is whatever else a report depends on."""
        sources = sorted(Path(sr_lsp.__file__).parent.rglob("*.py"))
        code = [(each.st_mtime_ns, each.st_size) for each in map(Path.stat, sources)]
        self._salt = hashlib.sha256(repr((sys.version, code, settings)).encode()).digest()
        self._path = platformdirs.user_cache_path("sr-lsp") / "reports-1.sqlite"

    def get(self, files: Mapping[str, bytes]) -> dict[str, Report]:
        query = "select report from reports where key = ?"
        found = self._execute((query, [self._key(data)]) for data in files.values())
        reports = {}
        for name, row in zip(files, found, strict=False):
            with contextlib.suppress(zlib.error, TypeError):  # zlib's checksum shows any damage.
                if row:
                    reports[name] = json.loads(zlib.decompress(row[0]))
        return reports

    def put(self, reports: Mapping[bytes, Report]) -> None:
        rows = ((self._key(k), zlib.compress(json.dumps(v).encode())) for k, v in reports.items())
        additions = [("replace into reports values (?, ?)", row) for row in rows]
        oldest = "delete from reports where rowid <= (select max(rowid) from reports) - ?"
        self._execute([*additions, (oldest, [_MOST_REPORTS])])

    def _key(self, data: bytes) -> bytes:
        return hashlib.sha256(self._salt + data).digest()

    def _execute(self, statements: Iterable[tuple[str, Sequence[object]]]) -> list[Any]:
        """The first row of each, or nothing if the database fails. A damaged one is deleted."""
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with contextlib.closing(sqlite3.connect(self._path)) as database, database:
                    database.execute("create table if not exists reports (key unique, report)")
                    return [database.execute(*each).fetchone() for each in statements]
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                    self._path.unlink()
        return []
