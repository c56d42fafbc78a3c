"""One function of the project's: how often it is called, and which of its calls are kept."""

from __future__ import annotations

import collections
import sys
from types import CodeType
from typing import Any, Protocol

from .answers import Call
from .sampler import Sampler

EAR = "\0sr-lsp "
"""A constant that starts so is replaced by a tap, once the code is compiled."""
_MOST_FOR_PATHS, _MOST_FOR_SHAPES, _MOST_PATHS, _MOST_FAILURES = 24, 8, 2000, 3
_EVERY, _RETAKES = 12, 3
_SIZED = (str, bytes, list, tuple, dict, set, frozenset, collections.deque)


class Keeper(Protocol):
    def is_sampled(self, file: str, function: str) -> bool: ...

    def open(self, arguments: dict[str, Any], tapped: Tapped, is_first: bool) -> Call | None: ...

    def close(self, call: Call, tapped: Tapped, path: int) -> None: ...


class Tapped:
    """The path of a call is known only when it ends, and its arguments only when it starts.

    So some calls are copied on the way in. One that was not, and took a new path, is copied on
    the way out, with whatever it did to its arguments; and so are the next few on their way in.
    """

    def __init__(
        self, session: Keeper, home: tuple[str, str], signature: str, code: CodeType
    ) -> None:
        self._session, (self.file, self.module), self.code = session, home, code
        self.name, *self.parameters = signature.split(" ")
        self.sampler = Sampler() if session.is_sampled(self.file, self.name) else None
        self.forget_counts()
        self._shapes: set[tuple[Any, ...]] = set()
        self._exact: set[int] = set()
        """The paths for which a call was copied on the way in."""
        self._kept = self._failures = self._largest = 0
        self._eager = 1

    def __reduce__(self) -> Any:
        """For a function that is sent by value to another process, where it records nothing."""
        return _Idle, ()

    def forget_counts(self) -> None:
        self.calls = self.due = self._looked = 0
        self.sampler = self.sampler and Sampler()
        self.paths: dict[int, int] = dict.fromkeys(getattr(self, "paths", ()), 0)
        self.sizes: dict[str, dict[int, int]] = {}
        """By parameter, how many calls had each length, from a sample of them."""

    def enter(self, given: tuple[Any, ...]) -> Call | None:
        if self.sampler:
            weight, self.due = self.sampler.weight(self.calls, sys._getframe(1)), self.sampler.due
            if call := self._copied(given) if weight else None:
                call.is_wanted, call.weight = True, weight
            return call
        weight, self._looked = self.calls - self._looked, self.calls
        self.due = self.calls + 1 + (0 if self._eager else self.calls // _EVERY)
        sizes = [len(each) if type(each) in _SIZED else -1 for each in given]
        for name, size in zip(self.parameters, sizes):
            if size >= 0:
                counts, size = self.sizes.setdefault(name, {}), int(float(f"{size:.1e}"))
                counts[size] = counts.get(size, 0) + weight
        shape = tuple(map(_shape, given, sizes))
        is_new = shape not in self._shapes and len(self._shapes) < _MOST_FOR_SHAPES
        is_new |= sum(sizes) > 2 * self._largest + 16
        if not (self._eager or is_new):
            return None
        self._eager = max(self._eager - 1, 0)
        if call := self._copied(given):
            call.is_wanted = is_new
            self._largest = max(self._largest, sum(sizes))
            self._shapes.add(shape)
        return call

    def leave(self, call: Call | None, path: int, given: tuple[Any, ...]) -> None:
        has_room = self._kept < _MOST_FOR_PATHS and self._failures < _MOST_FAILURES
        if call:
            call.is_wanted |= has_room and path not in self._exact
            self._exact.add(path)
        elif has_room and (call := self._copied(given)):
            call.is_wanted = call.is_late = True
            self._eager, self.due = _RETAKES, 0
        # One that there was no time to copy stays new.
        if (call or not has_room) and (path in self.paths or len(self.paths) < _MOST_PATHS):
            self.paths[path] = self.paths.get(path, 0) + 1
        if call:
            if call.is_wanted and not call.weight:
                self._kept += 1
            self._session.close(call, self, path)

    def _copied(self, given: tuple[Any, ...]) -> Call | None:
        if self._failures >= _MOST_FAILURES:
            return None
        try:
            return self._session.open(dict(zip(self.parameters, given)), self, not self._kept)
        except Exception:
            self._failures += 1
            return None


class _Idle:
    calls, due, paths = 0, float("inf"), ()

    def leave(self, *_: object) -> None:
        pass


def _shape(value: Any, size: int) -> Any:
    return value if type(value) is bool else (id(type(value)), min(size, 2))
