"""An object's attributes, read without running any of its code."""

from __future__ import annotations

import contextlib
import functools
from typing import Any


@functools.lru_cache(maxsize=4096)
def slots_of(kind: Any) -> list[str]:
    """As they are stored: a private one has its class's name before it."""
    return [
        name
        for base in kind.__mro__
        if "__slots__" in vars(base)
        for name, each in vars(base).items()
        if type(each).__name__ == "member_descriptor"
    ]


def state_of(value: Any) -> dict[str, Any]:
    state: dict[str, Any] = {}
    with contextlib.suppress(AttributeError, TypeError):
        state.update(object.__getattribute__(value, "__dict__"))
    kind: Any = type(value)
    for name in slots_of(kind):
        with contextlib.suppress(AttributeError):
            state[name] = object.__getattribute__(value, name)
    return state


def put_attribute(owner: Any, name: str, value: Any) -> None:
    kind: Any = type(owner)
    if name in slots_of(kind):
        object.__setattr__(owner, name, value)
    else:
        object.__getattribute__(owner, "__dict__")[name] = value


def dump_of(connection: Any, most: int) -> list[str] | None:
    """An SQLite database as statements, or None if they have more than `most` characters."""
    factories, lines = (connection.row_factory, connection.text_factory), []
    connection.row_factory, connection.text_factory = None, str
    try:
        for line in connection.iterdump():
            lines.append(line)
            if (most := most - len(line)) < 0:
                return None
    finally:
        connection.row_factory, connection.text_factory = factories
    return lines
