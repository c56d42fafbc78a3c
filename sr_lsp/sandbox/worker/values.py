"""Build values from recipes, and write recipes for values that the project's tests pass."""

from __future__ import annotations

import collections
import contextlib
import datetime
import decimal
import dis
import enum
import fractions
import functools
import importlib
import io
import os
import pathlib
import re
import sys
import types
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from . import framework
from .determinism import real_dates
from .protocol import Recipe, Recipes
from .references import reference_to, resolve
from .standin import Mapping, answer, fill_with_stand_ins
from .state import slots_of, state_of
from .world import WORLD

_COLLECTIONS: dict[str, Callable[[Any], Any]] = {
    "list": list,
    "tuple": tuple,
    "fixed": tuple,
    "set": set,
    "frozenset": frozenset,
    "deque": collections.deque,
    "iter": lambda items: (each for each in items),
}
_FROM_TEXT: dict[str, Callable[[Any], Any]] = {
    "bytes": lambda text: text.encode("latin-1", "replace"),
    "decimal": decimal.Decimal,
    "fraction": fractions.Fraction,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "timedelta": lambda seconds: datetime.timedelta(seconds=seconds),
    "uuid": uuid.UUID,
    "stream": io.StringIO,
}
_SPELLED = (decimal.Decimal, fractions.Fraction, uuid.UUID, datetime.date, datetime.datetime)
_MOST_NODES = 2000


class Builder:
    def build(self, recipe: Recipe, label: str) -> Any:
        if not isinstance(recipe, dict):
            return recipe
        kind = recipe["t"]
        if kind in _COLLECTIONS:
            items = [self.build(item, f"{label}[{at}]") for at, item in enumerate(recipe["v"])]
            return _COLLECTIONS[kind](items)
        if kind in _FROM_TEXT:
            return _FROM_TEXT[kind](recipe.get("as", recipe.get("v")))
        return getattr(self, f"_{kind}")(recipe, label)

    def named(self, recipes: Recipes, label: str) -> dict[str, Any]:
        return {name: self.build(each, f"{label}.{name}") for name, each in recipes.items()}

    def _dict(self, recipe: Recipe, label: str) -> Any:
        return {self.build(k, label): self.build(v, f"{label}[{k!r}]") for k, v in recipe["v"]}

    def _row(self, recipe: Recipe, label: str) -> Any:
        return self.named(recipe["v"], label)

    def _choice(self, recipe: Recipe, label: str) -> Any:
        return self.build(recipe["of"][recipe["pick"]], label)

    def _ref(self, recipe: Recipe, label: str) -> Any:
        return resolve(recipe["to"])

    def _file(self, recipe: Recipe, label: str) -> Any:
        path = pathlib.Path("".join(filter(str.isalnum, label)) + ".txt")
        if not WORLD.is_laid(path.name):
            path.write_text(recipe["v"], encoding="utf-8", errors="replace")
        return path if recipe["path"] else os.fspath(path)

    def _folder(self, recipe: Recipe, label: str) -> Any:
        folder = pathlib.Path("".join(filter(str.isalnum, label)))
        for name in recipe["as"]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"{name}\n")
        return os.fspath(folder)

    def _standin(self, recipe: Recipe, label: str) -> Any:
        if "at" not in recipe:
            WORLD.roots.add(label.partition("[")[0])
        return answer(label, recipe.get("at") or re.sub(r"\[[^]]*\]", "[]", label))

    def _mapping(self, recipe: Recipe, label: str) -> Any:
        return Mapping(label, recipe["at"], recipe["keys"], recipe["settled"])

    def _object(self, recipe: Recipe, label: str) -> Any:
        """By its constructor if "init" is given, and then with the attributes in "v" put in.

        Last come the calls in its "history".
        """
        kind = resolve(recipe["of"])
        if getattr(kind, "__abstractmethods__", None):
            kind.__abstractmethods__ = frozenset()
        if recipe["init"] is None:
            _offer_to_constructor(kind, recipe["v"])
            made = kind.__new__(kind)
        else:
            named = self.named(recipe["init"], label)
            made = kind(*[named.pop(name) for name in list(named) if name.isdigit()], **named)
        if "hollow" in recipe:
            fill_with_stand_ins(made, label)
        if recipe["init"] is None and (recipe["v"] or "hollow" in recipe):
            WORLD.forged = WORLD.forged or 1
        for name, each in recipe["v"].items():
            if is_forged(kind, name, each):
                WORLD.forged = 2
            if not hasattr(type(getattr(kind, name, None)), "__get__") or name in slots_of(kind):
                object.__setattr__(made, name, self.build(each, f"{label}.{name}"))
        for method, arguments in recipe.get("history", ()):
            getattr(made, method)(*arguments)
        return made

    def _array(self, recipe: Recipe, label: str) -> Any:
        numpy = _library("numpy")
        return numpy.array([self.build(each, label) for each in recipe["v"]], dtype=recipe["dtype"])

    def _frame(self, recipe: Recipe, label: str) -> Any:
        pandas = _library("pandas")
        rows = [self.build(row, label) for row in recipe["v"]]

        def column(name: str, dtype: str) -> Any:
            cells = [row[name] for row in rows]
            if dtype == "str":
                return pandas.Series(cells) if cells else pandas.Series([""])[:0]
            return pandas.Series(cells, dtype=dtype)

        frame = pandas.DataFrame({k: column(k, v) for k, v in recipe["dtypes"].items()})
        if recipe["index"] == "shuffled":
            frame.index = [(7 * at + 3) % 1009 for at in range(len(rows))][::-1]
        elif recipe["index"] == "dates":
            frame.index = pandas.date_range("2023-12-28", periods=len(rows))
        return frame.iloc[:, 0] if recipe["t"] == "series" else frame

    _series = _frame

    def _framework(self, recipe: Recipe, label: str) -> Any:
        return framework.build(recipe, self.named(recipe["v"], label))


def _library(name: str) -> Any:
    with real_dates():
        return importlib.import_module(name)


def is_forged(kind: type, name: str, recipe: Recipe) -> bool:
    """Whether only a constructor sets it. A method can fill a container without assigning it."""
    is_fixed = not isinstance(recipe, dict) or recipe["t"] in ("tuple", "fixed")
    return name.startswith("_") and name not in _attributes(kind, assigned=is_fixed)


def _offer_to_constructor(kind: type, state: Recipes) -> None:
    """Raises ValueError for state that the constructor refuses and that no method could set."""
    if not (parameters := _checked_parameters(kind)):
        return
    assigned = _attributes(kind, assigned=True)
    fixed = {k.lstrip("_"): v for k, v in state.items() if k not in assigned}
    given = {name: fixed[name] for name in parameters if not isinstance(fixed.get(name, {}), dict)}
    # What it lacks or cannot use says nothing about the rest.
    with contextlib.suppress(TypeError, AttributeError):
        if given:
            kind(**given)


@functools.cache
def _checked_parameters(kind: type) -> list[str]:
    """The constructor's, if it has a `raise` or an `assert`."""
    methods = (getattr(kind, name, None) for name in ("__init__", "__post_init__"))
    codes = [each.__code__ for each in methods if isinstance(each, types.FunctionType)]
    steps = (step.opname for code in codes for step in dis.get_instructions(code))
    return list(codes[0].co_varnames[1 : codes[0].co_argcount]) if "RAISE_VARARGS" in steps else []


@functools.cache
def _attributes(kind: type, *, assigned: bool) -> set[str]:
    """Those that a method other than the constructor uses, or assigns."""
    members = (
        each for base in kind.__mro__ for name, each in vars(base).items() if name != "__init__"
    )
    functions = (
        getattr(each, "fset", None) or getattr(each, "__wrapped__", each) for each in members
    )
    codes = (each.__code__ for each in functions if isinstance(each, types.FunctionType))
    kinds = ("STORE_ATTR",) if assigned else ("STORE_ATTR", "LOAD_ATTR")
    return {each.argval for code in codes for each in _on_self(code) if each.opname in kinds}


def _on_self(code: types.CodeType) -> Iterator[dis.Instruction]:
    """A method that fills in another variable's object, as a copy does, is a constructor."""
    steps = list(dis.get_instructions(code))
    for before, step in zip(steps, steps[1:]):
        # Newer versions of Python load two variables in one step.
        if "LOAD_FAST" not in before.opname or before.argrepr.split()[-1] == code.co_varnames[0]:
            yield step


def recipe_for(value: Any, most_nodes: int = _MOST_NODES, *, of_objects: bool = True) -> Recipe:
    """Raises ValueError for a value that is too large, or that could not be built again."""
    return _Writer(most_nodes, of_objects).write(value, 12)


class _Writer:
    def __init__(self, most_nodes: int, of_objects: bool) -> None:
        self._left, self._of_objects = most_nodes, of_objects

    def write(self, value: Any, depth: int) -> Recipe:
        kind, name = type(value), type(value).__name__.lower()
        self._left -= 1 + (len(value) // 50 if kind in (str, bytes) else 0)
        if self._left < 0 or depth < 0 or (kind is int and value.bit_length() > 1000):
            raise ValueError("too large")
        if value is None or kind in (bool, int, float, str):
            return value
        if _COLLECTIONS.get(name) is kind:
            items = [self.write(item, depth - 1) for item in value]
            return {"t": "fixed" if kind is tuple else name, "v": items}
        if kind is dict:
            pairs = [[self.write(each, depth - 1) for each in pair] for pair in value.items()]
            if pairs and all(isinstance(key, str) for key, _ in pairs):
                return {"t": "row", "v": dict(pairs)}
            return {"t": "dict", "v": pairs}
        if kind is bytes:
            return {"t": name, "v": value.decode("latin-1")}
        if kind in _SPELLED:
            return {"t": name, "as": str(value)}
        if kind is datetime.timedelta:
            return {"t": name, "as": value.total_seconds()}
        return self._write_object(value, depth)

    def _write_object(self, value: Any, depth: int) -> Recipe:
        kind = type(value)
        if isinstance(value, enum.Enum):
            return {"t": "ref", "to": f"{_importable(kind)}.{value.name}"}
        if hasattr(value, "__qualname__"):
            return {"t": "ref", "to": _importable(value)}
        if reference_to(kind) == "numpy:ndarray" and value.ndim and value.size < self._left:
            items = (tuple(each) if isinstance(each, list) else each for each in value.tolist())
            rows = [self.write(each, depth) for each in items]
            return {"t": "array", "v": rows, "dtype": str(value.dtype)}
        is_frame = kind.__name__ == "DataFrame" and value.size < self._left
        if is_frame and all(isinstance(each, str) for each in value):
            rows = [self.write(row, depth) for row in value.to_dict("records")]
            dtypes = {name: str(dtype) for name, dtype in value.dtypes.items()}
            return {"t": "frame", "v": rows, "dtypes": dtypes, "index": "range"}
        if kind.__name__ in ("Timestamp", "NaTType") and kind.__module__.startswith("pandas"):
            return None if value != value else self.write(value.to_pydatetime(), depth)
        if not self._of_objects or any("__new__" in vars(base) for base in kind.__mro__[:-1]):
            raise ValueError("native state")
        state = {name: self.write(each, depth - 1) for name, each in state_of(value).items()}
        return {"t": "object", "of": _importable(kind), "init": None, "v": state}


def _importable(value: Any) -> str:
    """Test modules are not loaded when inputs are replayed, so nothing may point into them."""
    module = getattr(value, "__module__", None) or ""
    if module not in sys.modules or "<" in value.__qualname__ or hasattr(value, "__func__"):
        raise ValueError("cannot be imported")
    stem = module.rpartition(".")[2]
    if stem.startswith(("test", "conftest", "mock")) or stem.endswith("_test"):
        raise ValueError("belongs to the tests")
    return reference_to(value)
