"""Turn values into JSON that is equal exactly when the values cannot be told apart.

Types and order are kept. A mutable object that was seen before becomes ["same as", its first
place], which is how aliasing shows.
"""

from __future__ import annotations

import collections
import contextlib
import enum
import hashlib
import io
import itertools
import logging
import re
import sys
import threading
import types
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from typing import Any

from . import framework
from .locks import LOCKS, Watched
from .protocol import Observation
from .standin import StandIn, label_of
from .state import dump_of, state_of

_MOST_NODES, _DEEPEST, _LONGEST_TEXT, _MOST_YIELDS = 20_000, 30, 2000, 200
_LARGEST_DATABASE = 2**20
_SAMPLES = (3, "ab", [1, 2])
_THREAD_ID = str(threading.main_thread().ident)
THREAD = _THREAD_ID if len(_THREAD_ID) >= 10 else None
"""None if it is so short, as on Windows, that any number might hold it."""
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_FRAMES = re.compile(r'(?m)^  File ".*", line \d+, in .*\n(?:    .*\n)*')
"""Of a printed traceback. Lines and the names of helpers may move."""
_OPAQUE = (
    *(type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.MethodType),
    logging.Logger,
)
_SEQUENCES = (list, tuple, collections.deque, KeysView, ValuesView, ItemsView)
_BY_REPR = ("datetime", "decimal", "fractions", "uuid", "pathlib", "zoneinfo", "numpy", "pandas")


class Observer:
    def __init__(self, scratch: str, *, is_gentle: bool = False) -> None:
        """If it `is_gentle`, it uses up no iterator."""
        self._scratch, self._is_gentle = scratch, is_gentle
        self._places: dict[int, tuple[str, Any]] = {}
        self._left = _MOST_NODES
        self.saw_everything = True

    def make_room(self) -> None:
        """So that large arguments do not keep the result from being seen."""
        self._left = _MOST_NODES

    def text(self, text: str) -> str:
        if " at 0x" in text:
            text = _ADDRESS.sub("", text)
        if '", line ' in text:
            text = _FRAMES.sub("", text)
        text = text.replace(self._scratch, "<scratch>")
        if THREAD:
            text = text.replace(THREAD, "<thread>")
        if len(text) <= _LONGEST_TEXT:
            return text
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
        return f"{text[:_LONGEST_TEXT]}... ({len(text)} characters, {digest})"

    def see(self, value: Any, place: str, depth: int = 0) -> Observation:
        kind = type(value)
        self._left -= 1
        if value is None or kind is bool or kind is float:
            return value
        if kind is int:
            return value if value.bit_length() < 4000 else ["int", self.text(hex(value))]
        if kind is str:
            return self.text(value)
        if self._left < 0 or depth > _DEEPEST:
            self._left, self.saw_everything = -1, False
            return ["..."]
        if kind is bytes or kind is complex or kind is range or isinstance(value, enum.Enum):
            return ["value", self.text(repr(value))]
        if isinstance(value, StandIn):
            return ["value", f"<{label_of(value)}>"]
        if kind is Watched or kind in LOCKS:
            return ["value", "<lock>"]
        if kind is types.FunctionType and "<" in value.__qualname__:
            return ["function", self._behaviour(value, place, depth)]
        if isinstance(value, _OPAQUE):
            return ["value", f"<{getattr(value, '__name__', kind.__name__)}>"]
        if hasattr(kind, "_extract_mock_name"):  # Its calls are observed as they are made.
            own = {k: v for k, v in vars(value).items() if k[0] != "_" and k != "method_calls"}
            return ["Mock", self._fields(own, place, depth + 3)]
        if framework.is_manager(value):
            return ["value", f"<{kind.__name__} of {getattr(value.model, '__name__', None)}>"]
        if id(value) in self._places:
            return ["same as", self._places[id(value)][0]]
        if _is_mutable(value):
            self._places[id(value)] = place, value
        return [_type_name(value), self._content(value, place, depth + 1)]

    def _behaviour(self, function: Any, place: str, depth: int) -> Observation:
        """A nested function has no name that matters. One in a result is known by what it gives."""
        count = function.__code__.co_argcount - len(function.__defaults__ or ())
        outcomes = []
        if place.startswith("result") and depth < 4:
            calls = [[sample] * count for sample in _SAMPLES] if count else [[]]
            for given in calls:
                with contextlib.suppress(Exception):
                    outcomes.append(self.see(function(*given), f"{place}()", depth + 2))
        if function.__closure__ and not outcomes:
            self.saw_everything &= not place.startswith("result")
        return outcomes

    def _content(self, value: Any, place: str, depth: int) -> Any:
        library = _library(value)
        if library in ("numpy", "pandas") and (table := self._table(value, place, depth)):
            return table
        if library in _BY_REPR or isinstance(value, (re.Pattern, re.Match)):
            return self.text(repr(value))
        if library == "sqlite3":
            return self._of_sqlite(value, place, depth)
        if (rows := framework.rows_of(value)) is not None:
            return self._items(rows, place, depth)
        if isinstance(value, (dict, types.MappingProxyType)):
            return [
                [self.see(k, place, depth), self.see(v, f"{place}[{_key(k)}]", depth)]
                for k, v in framework.pairs_of(value)
            ]
        if isinstance(value, (set, frozenset)):
            return sorted(self._items(sorted(value, key=_key), place, depth), key=repr)
        if isinstance(value, _SEQUENCES):
            return self._items(value, place, depth)
        if isinstance(value, io.IOBase):
            read = None if value.closed else getattr(value, "getvalue", None)
            return self.see(read() if read else value.closed, place, depth)
        if _type_name(value) == "iterator":
            return [] if self._is_gentle else self._drained(value, place, depth)
        state = state_of(value)
        if isinstance(value, BaseException):
            state["args"] = value.args
            state["cause"] = value.__cause__ and type(value.__cause__).__name__
        has_state = state or hasattr(value, "__dict__")
        if isinstance(value, (str, int, float, bytes, bytearray)) or not has_state:
            state["repr"] = repr(value)
        return self._fields(state, place, depth)

    def _of_sqlite(self, value: Any, place: str, depth: int) -> Any:
        if type(value).__name__ == "Row":
            return self._fields(dict(value), place, depth)
        connection = getattr(value, "connection", value)
        try:
            rows = dump_of(connection, _LARGEST_DATABASE)
        except Exception as error:  # It is closed, or belongs to another thread.
            return type(error).__name__
        self.saw_everything &= rows is not None
        state = {"rows": rows, "in_transaction": connection.in_transaction}
        return self._fields(state, place, depth)

    def _items(self, items: Any, place: str, depth: int) -> list[Any]:
        first = itertools.islice(items, _MOST_NODES + 1)
        return [self.see(item, f"{place}[{at}]", depth) for at, item in enumerate(first)]

    def _fields(self, state: dict[str, Any], place: str, depth: int) -> dict[str, Any]:
        names = sorted(map(str, state.keys() - framework.BOOKKEEPING))
        return {name: self.see(state.get(name), f"{place}.{name}", depth + 1) for name in names}

    def _drained(self, iterator: Any, place: str, depth: int) -> list[Any]:
        """Each item is seen as it comes, before the next can change it."""
        items = []
        try:
            for at, item in enumerate(itertools.islice(iterator, _MOST_YIELDS)):
                items.append(self.see(item, f"{place}[{at}]", depth))
        except Exception as error:
            if depth == 1:
                raise
            items.append(["raises", type(error).__name__])
        return items

    def _table(self, value: Any, place: str, depth: int) -> Any:
        """numpy and pandas: values, dtypes and index."""
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(value, pandas.DataFrame):
            parts = {
                "columns": value.columns,
                "index": value.index,
                "dtypes": list(map(str, value.dtypes)),
                "values": [value.iloc[:, at].tolist() for at in range(value.shape[1])],
            }
            return self._fields(parts, place, depth)
        if not (hasattr(value, "dtype") and hasattr(value, "tolist")):
            return None
        parts = {"dtype": str(value.dtype), "values": value.tolist()}
        if pandas and isinstance(value, pandas.Series):
            parts.update(name=value.name, index=value.index)
        elif pandas and isinstance(value, pandas.Index):
            parts["names"] = list(value.names)
        else:
            parts["shape"] = value.shape
        return self._fields(parts, place, depth)


def _library(value: Any) -> str:
    return type(value).__module__.partition(".")[0].lstrip("_")


def _is_mutable(value: Any) -> bool:
    if isinstance(value, (tuple, frozenset, str, int, float, bytes, re.Pattern)):
        return False
    if _library(value) in _BY_REPR:
        return type(value).__name__ in ("ndarray", "DataFrame", "Series")
    return not getattr(getattr(value, "__dataclass_params__", None), "frozen", False)


def _type_name(value: Any) -> str:
    """A generator, a `map` and a list iterator are all just iterators to a caller."""
    kind = type(value)
    if kind.__module__ in ("builtins", "itertools") and isinstance(value, Iterator):
        return "iterator"
    if kind.__module__.startswith("pandas") and kind.__name__ == "RangeIndex":
        return "Index"
    return kind.__name__


def _key(key: Any) -> str:
    return _ADDRESS.sub("", repr(key))[:60]
