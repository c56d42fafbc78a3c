"""Put a module's state back as its import left it, so that no call gains from an earlier one."""

from __future__ import annotations

import collections
import contextlib
import operator
import types
from collections.abc import Iterable
from typing import Any

_CONTAINERS = (dict, list, set, collections.deque)
_DEEPEST, _MOST_CHILDREN = 5, 2000


class Caches:
    """Covers `functools` caches, top-level variables, mutable defaults and closures."""

    def __init__(self, module: types.ModuleType) -> None:
        self._name = module.__name__
        self._saved: list[tuple[Any, Any]] = []
        self._caches: list[Any] = []
        seen, level = {id(vars(module).get("__builtins__"))}, [vars(module)]
        for _ in range(_DEEPEST):
            fresh = {id(each): each for each in level if id(each) not in seen}
            seen |= fresh.keys()
            level = [child for each in fresh.values() for child in self._note(each)]

    def clear(self) -> bool:
        """Says whether any may have held something."""
        was_used = False
        for cache in self._caches:
            was_used |= not hasattr(cache, "cache_info") or bool(cache.cache_info().currsize)
            cache.cache_clear()
        for container, saved in self._saved:
            # Refilling a namespace that has not changed would undo the interpreter's warm-up.
            is_same = len(container) == len(saved)
            if not (is_same and all(map(operator.is_, _content(container), _content(saved)))):
                container.clear()
                (container.update if hasattr(container, "update") else container.extend)(saved)
                was_used = True
        return was_used

    def _note(self, value: Any) -> Iterable[Any]:
        """Remember the value if it can hold a cache, and give what is inside it."""
        kind = type(value)
        if issubclass(kind, _CONTAINERS):
            self._saved.append((value, dict(value) if issubclass(kind, dict) else list(value)))
            return _content(value) if len(value) <= _MOST_CHILDREN else ()
        if kind in (staticmethod, classmethod):
            return [value.__func__]
        if hasattr(kind, "cache_clear"):
            self._caches.append(value)
            return [getattr(value, "__wrapped__", None)]
        if kind is types.FunctionType and value.__module__ == self._name:
            inside = [vars(value), *(value.__defaults__ or ()), value.__kwdefaults__]
            for cell in value.__closure__ or ():
                with contextlib.suppress(ValueError):
                    inside.append(cell.cell_contents)
            return inside
        if issubclass(kind, type):
            return vars(value).values() if value.__module__ == self._name else ()
        return [getattr(value, "__dict__", None)] if kind.__module__ == self._name else ()


def _content(container: Any) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container
