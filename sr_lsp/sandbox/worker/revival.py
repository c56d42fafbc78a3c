"""What a recorded call names in order to be loaded. These names are part of its format."""

from __future__ import annotations

from typing import Any

from .references import resolve
from .state import put_attribute
from .world import WORLD

ROWS = "<rows>"
"""The label, among the answers, of the files that fill the framework's database."""


def bare(kind: Any, reference: str | None) -> Any:
    """A module's own object keeps its identity, and is given the state that it had."""
    if reference and type(found := resolve(reference)) is kind:
        return found
    if getattr(kind, "__abstractmethods__", None):
        kind.__abstractmethods__ = frozenset()
    return object.__new__(kind)


def put_state(owner: Any, state: dict[str, Any]) -> None:
    for name, value in state.items():
        put_attribute(owner, name, value)


def global_object(reference: str, kind: str) -> Any:
    """It may have been bound only after the import."""
    found = resolve(reference)
    return found if type(found).__name__ == kind else absent(reference.partition(":")[2])


def absent(label: str) -> Any:
    from .standin import stand_in  # The user's own process needs none of this.

    WORLD.heard[f"len({label})"] = 1  # The real one was most likely true.
    return stand_in(label, label)


def database(script: str, isolation_level: Any, row_factory: Any) -> Any:
    import sqlite3

    connection = sqlite3.connect(":memory:", isolation_level=isolation_level)
    connection.executescript(script)
    connection.row_factory = row_factory
    return connection


def row(keys: list[str], values: tuple[Any, ...]) -> Any:
    import sqlite3

    columns = ", ".join('? AS "{}"'.format(key.replace('"', '""')) for key in keys)
    return database("", None, sqlite3.Row).execute(f"SELECT {columns}", values).fetchone()
