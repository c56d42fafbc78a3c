"""The rows of Django's database when a call starts, if that is SQLite. Django sees no query."""

from __future__ import annotations

import hashlib
import pickle
import sys
from collections.abc import Iterator
from typing import Any

_MOST_ROWS, _MOST_CHARACTERS = 300, 2**19


class Rows:
    def __init__(self) -> None:
        self._state: Any = None
        self._tables: dict[str, bytes] = {}

    def now(self) -> dict[str, bytes]:
        """For each table, a file's name and content: statements that put in its newest rows."""
        if not (django := sys.modules.get("django.db")):
            return {}
        wrapper = django.connections["default"]
        if wrapper.vendor != "sqlite" or not (connection := wrapper.connection):
            return {}
        if (state := (id(connection), connection.total_changes)) != self._state:
            files = (pickle.dumps(each, 4) for each in _read(connection))
            self._tables = {f"{hashlib.sha256(e).hexdigest()[:24]}.call": e for e in files}
            self._state = state
        return self._tables


def _read(connection: Any) -> Iterator[list[str]]:
    room = _MOST_CHARACTERS
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE '%VIRTUAL%'"
    for (name,) in connection.execute(listing).fetchall():
        table = _quoted(name)
        first = connection.execute(f"SELECT * FROM {table} LIMIT 1")
        if not first.fetchall() or name in ("django_migrations", "sqlite_sequence"):
            continue
        columns = [_quoted(each[0]) for each in first.description]
        spelled = " || ',' || ".join(f"quote({each})" for each in columns)
        query = f"SELECT {spelled} FROM {table} ORDER BY rowid DESC LIMIT {_MOST_ROWS}"
        values = ", ".join(f"({row})" for (row,) in connection.execute(query).fetchall())
        if len(values) < room:
            room -= len(values)
            insert = f"INSERT INTO {table} ({', '.join(columns)}) VALUES {values}"
            yield [f"DELETE FROM {table}", insert]


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
