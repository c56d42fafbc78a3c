"""Pickle live objects without disturbing them. What cannot be copied is left as a label."""

from __future__ import annotations

import _thread
import copyreg
import functools
import importlib
import io
import operator
import pickle
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from .. import revival
from ..references import resolve
from ..state import dump_of, state_of
from .names import DEFINITIONS, Names

_BYTES_AN_OBJECT, _LEAST_OBJECTS, _MOST_LOOKED_AT = 70, 30_000, 150
_HEAP_TYPE = 1 << 9
_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__", "__getnewargs__", "__getnewargs_ex__")
_LAZY = ("_fetch_all", "_setup")
"""Methods of a query set and of a lazy proxy, whose own hooks would do the work that they defer."""
_RESOURCES = {"socket", "_socket", "ssl", "selectors", "select", "subprocess", "asyncio"}
_NATIVE = (types.WrapperDescriptorType, types.MethodDescriptorType, types.BuiltinFunctionType)
_VIEWS: Any = (type({}.keys()), type({}.values()), type({}.items()))
_PLAIN = {str, int, bool, float, type(None), list, dict, tuple, types.FunctionType}
_LOCKS = {_thread.LockType: _thread.allocate_lock, _thread.RLock: _thread.RLock}


class TooLargeError(Exception):
    pass


def copy_of(value: Any, names: Names, label: Callable[[Any], str], most_bytes: int) -> bytes:
    sink = _Sink(most_bytes)
    _Copier(sink, names, label).dump(value)
    return sink.getvalue()


class _Sink(io.BytesIO):
    def __init__(self, most: int) -> None:
        super().__init__()
        self.most = most

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self.most:
            raise TooLargeError
        return super().write(data)


class _Copier(pickle.Pickler):
    def __init__(self, sink: _Sink, names: Names, label: Callable[[Any], str]) -> None:
        super().__init__(sink, 4)
        self._cleared: set[int] = set()
        self._names, self._label, self._most = names, label, sink.most
        self._left = max(_LEAST_OBJECTS, sink.most // _BYTES_AN_OBJECT)

    def reducer_override(self, value: Any) -> Any:
        """Pickle asks about all but the plain values and containers."""
        self._left -= 1
        if self._left < 0:
            raise TooLargeError
        try:
            reduced = self._reduced(value, type(value))
        except (RecursionError, MemoryError):
            raise
        except Exception:
            reduced = None
        return (revival.absent, (self._label(value),)) if reduced is None else reduced

    def _reduced(self, value: Any, kind: Any) -> Any:
        names = self._names
        if issubclass(kind, DEFINITIONS):
            return self._definition(value)
        if kind in _LOCKS:
            return _LOCKS[kind], ()
        if kind in _VIEWS or kind is types.MappingProxyType:
            return (list, (list(value),)) if kind in _VIEWS else (dict, (dict(value),))
        if issubclass(kind, types.ModuleType):
            return importlib.import_module, (value.__name__,)
        if kind.__module__ == "sqlite3":
            return _of_sqlite(value, self._most)
        is_own, reference = names.is_own(kind), names.of_global(value)
        if reference and not (is_own and _is_pure(kind)):
            return revival.global_object, (reference, kind.__name__)
        if kind is types.MethodType:
            return getattr, (value.__self__, value.__name__)
        if not (kind.__module__ == "builtins" or names.of_definition(kind)):
            # A test's subclass is taken for the class that it extends.
            kind = next(each for each in kind.__mro__ if names.of_definition(each))
            if not (is_own := names.is_own(kind)) or not _is_pure(kind):
                return None
        if not is_own and _holds_a_resource(value, self._cleared):
            return None
        hooks = (base for base in kind.__mro__[:-1] if not vars(base).keys().isdisjoint(_HOOKS))
        is_hooked = not all(map(names.is_own, hooks)) and not any(hasattr(kind, e) for e in _LAZY)
        if _is_pure(kind) and not is_hooked:
            state = state_of(value)
            return revival.bare, (kind, reference), state, None, None, revival.put_state
        reduce = copyreg.dispatch_table.get(kind)
        reduced = reduce(value) if reduce else kind.__reduce_ex__(value, 4)
        return (resolve, (f"{value.__module__}:{reduced}",)) if type(reduced) is str else reduced

    def _definition(self, value: Any) -> Any:
        if value is resolve or value.__module__ in (revival.__name__, "builtins", "copyreg"):
            is_found = self._names.of_definition(value) or value is type(None)
            return NotImplemented if is_found else None
        if reference := self._names.of_definition(value):
            return resolve, (reference,)
        is_method = type(value) is types.BuiltinFunctionType and value.__module__ is None
        return (getattr, (value.__self__, value.__name__)) if is_method else None


@functools.lru_cache(maxsize=4096)
def _is_pure(kind: type) -> bool:
    """Whether all of an instance's state is in its attributes."""
    return not any(
        type(each) in _NATIVE and (name == "__new__" or getattr(each, "__objclass__", 0) is base)
        for base in kind.__mro__[:-1]
        for name, each in vars(base).items()
    ) and all(base.__flags__ & _HEAP_TYPE for base in kind.__mro__[:-1])


def _holds_a_resource(value: Any, cleared: set[int]) -> bool:
    """A library's client is better left out whole than copied with a stand-in for its socket."""
    found = [] if id(value) in cleared else [value]
    for each in found:
        kind: Any = type(each)
        library = str(kind.__module__).partition(".")[0]
        is_native_link = kind.__name__.lower().endswith("connection") and not _is_pure(kind)
        if library in _RESOURCES or is_native_link or kind.__name__ == "Thread":
            return not kind.__name__.endswith(("Error", "Process", "Queue", "Lock", "Event"))
        if len(found) < _MOST_LOOKED_AT:
            found += (e for e in _parts(each) if type(e) not in _PLAIN and id(e) not in cleared)
    cleared.update(map(id, found))
    return False


def _parts(value: Any) -> Iterator[Any]:
    kind: Any = type(value)
    if not issubclass(kind, (*DEFINITIONS, types.ModuleType)) and _is_pure(kind):
        yield from list(state_of(value).values())[:40]


def _of_sqlite(value: Any, most: int) -> Any:
    """A database is copied with its rows, so that one query can be checked against another."""
    sqlite3 = sys.modules["sqlite3"]
    if type(value) is sqlite3.Row:
        return revival.row, (value.keys(), tuple(value))
    if type(value) is sqlite3.Cursor:
        return operator.methodcaller("cursor"), (value.connection,)
    if not (lines := dump_of(value, most // 2)):
        return None
    return revival.database, ("\n".join(lines), value.isolation_level, value.row_factory)
