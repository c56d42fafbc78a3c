"""The part of real arguments that can be varied, as recipes, and how a variation is put into them.

All that a variation leaves alone stays the real object, with its cycles and its identity.
"""

from __future__ import annotations

import collections
import contextlib
import enum
import itertools
import zlib
from collections.abc import Collection
from typing import Any

from .protocol import Recipe, Recipes
from .references import reference_to
from .standin import StandIn
from .state import put_attribute, state_of
from .values import Builder, is_forged, recipe_for
from .world import WORLD

_MOST_NODES, _DEEPEST, _MOST_ITEMS, _SOME, _LONGEST_TEXT = 160, 5, 40, 4, 4000
_SEQUENCES: dict[type, str] = {list: "list", tuple: "fixed", collections.deque: "deque"}
_VALUES = ("builtins", "datetime", "decimal", "fractions", "uuid", "numpy", "pandas")


class Surface:
    """Each recipe that is no scalar has an "n", which stands for its place among the arguments."""

    def __init__(self, live: dict[str, Any], names: Collection[str]) -> None:
        """Of an object, only the attributes with these `names` are shown."""
        self._names, self._seen = names, set[int]()
        self.objects: dict[int, Any] = {}
        self.recipes: Recipes = {}
        for name, value in live.items():
            self._left = _MOST_NODES
            self.recipes[name] = self._write(value, name, 0)

    def _write(self, value: Any, place: str, depth: int) -> Recipe:
        kind = type(value)
        self._left -= 1
        is_short = kind is str and len(value) < _LONGEST_TEXT
        is_small = kind is int and abs(value) < 10**99
        if is_short or is_small or value is None or kind in (bool, float):
            return value
        number = zlib.crc32(place.encode(errors="replace"))
        self.objects[number] = value
        is_open = self._left > 0 and depth < _DEEPEST and id(value) not in self._seen
        self._seen.add(id(value))
        content = self._content(value, place, depth + 1) if is_open else {}
        name = "StandIn" if issubclass(kind, StandIn) else reference_to(kind)
        return {
            **(content if "t" in content else {"t": "real", "of": name, **content}),
            "n": number,
        }

    def _content(self, value: Any, place: str, depth: int) -> dict[str, Any]:
        def each_of(parts: Any) -> Recipes:
            return {str(k): self._write(v, f"{place}.{k}", depth) for k, v in parts}

        kind = type(value)
        if kind in _SEQUENCES and len(value) <= _MOST_ITEMS:
            return {"t": _SEQUENCES[kind], "v": [*each_of(enumerate(value)).values()]}
        if issubclass(kind, dict):
            named = [(k, v) for k, v in dict.items(value) if type(k) is str]
            if kind is dict and len(named) == len(value) <= _MOST_ITEMS:
                return {"t": "row" if named else "dict", "v": each_of(named) or []}
            if named:
                named.sort(key=lambda each: each[0] not in self._names)
                return {"items": True, "v": each_of(named[: 2 * _SOME])}
        if issubclass(kind, list):
            return {"items": True, "v": each_of(enumerate(itertools.islice(value, _SOME)))}
        with contextlib.suppress(Exception):
            if issubclass(kind, enum.Enum):
                members: list[Any] = [value, *(each for each in kind if each is not value)]
                return {"t": "choice", "of": [*map(recipe_for, members[:12])], "pick": 0}
            if kind.__module__.partition(".")[0] in _VALUES:
                recipe = recipe_for(value, 2 * _MOST_NODES, of_objects=False)
                return dict(recipe)
        if issubclass(kind, (StandIn, type)):
            return {}
        return {"v": each_of(e for e in state_of(value).items() if e[0] in self._names)}


class Reviser(Builder):
    def __init__(self, live: dict[str, Any], was: Recipes, names: Collection[str]) -> None:
        """`was` is the surface as the original showed it."""
        self._live, self._top, self._objects = live, was, Surface(live, names).objects
        self._was: dict[int, Recipe] = {}
        parts = list(was.values())
        for each in parts:
            if isinstance(each, dict) and "n" in each:
                self._was[each["n"]] = each
                inner = each.get("v", ())
                parts += inner.values() if isinstance(inner, dict) else inner

    def build(self, recipe: Recipe, label: str) -> Any:
        if label in self._top and repr(recipe) == repr(self._top[label]):
            return self._live[label]
        if not (isinstance(recipe, dict) and "n" in recipe):
            return super().build(recipe, label)
        live, was = self._objects[recipe["n"]], self._was[recipe["n"]]
        if repr(recipe) == repr(was):
            return live
        if recipe["t"] == "real":
            self._revise(live, recipe, was, label)
            return live
        made = super().build(recipe, f"{label} ")
        if type(made) is not type(live) or type(live) not in (list, dict, set, collections.deque):
            return made
        live.clear()  # In place, for all else that refers to it.
        (live.update if type(live) in (dict, set) else live.extend)(made)
        return live

    def _revise(self, live: Any, recipe: Recipe, was: Recipe, label: str) -> None:
        for name, each in recipe["v"].items():
            if name not in was["v"] or repr(each) != repr(was["v"][name]):
                value = self.build(each, f"{label}.{name}")
                if "items" in recipe:
                    live[int(name) if isinstance(live, list) else name] = value
                else:
                    WORLD.forged = max(WORLD.forged, 2 if is_forged(type(live), name, each) else 1)
                    put_attribute(live, name, value)
