"""What the checks are at, for a front end that has someone waiting."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

UNDER_WAY: ContextVar[list[str]] = ContextVar("under_way")
"""Whoever sets it finds there each step that has begun and not yet ended."""


@contextlib.contextmanager
def doing(step: str) -> Iterator[None]:
    (steps := UNDER_WAY.get([])).append(step)
    try:
        yield
    finally:
        steps.remove(step)
