"""Inputs of kinds that nothing suggested, such as None, and what the hints say of them."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from sr_lsp.checks.inputs import vary
from sr_lsp.sandbox.worker.protocol import Hint, Recipe, Recipes, kind_of

_MOST_PLACES = 4
"""In each argument."""
_ANYTHING: Recipe = {"t": "object", "of": "builtins:object", "init": {}, "v": {}}
_HOLDERS = {"list", "tuple", "fixed", "deque", "iter", "dict", "row", "object"}
_ADMITS = {
    "NoneType": {"none"},
    "float": {"float"},
    "tuple": {"tuple", "fixed", "sequence", "iterable"},
    "iter": {"iter", "iterable"},
    "list": {"list", "sequence", "iterable"},
}
"""For each kind of unusual value, the hints that allow it."""


class Odd(Enum):
    NONE = "None"
    NAN = "NaN"
    FLOAT = "a float"
    TUPLE = "a tuple"
    ITERATOR = "a one-shot iterator"
    UNHASHABLE = "an unhashable item"


@dataclass(frozen=True)
class Oddity:
    parameter: str
    kind: Odd
    is_inside: bool
    """Whether the argument holds the unusual value, or else is it."""
    hinted: bool | None
    """Whether the parameter's hint allows it, if that says."""

    def __str__(self) -> str:
        return f"`{self.parameter}` {'holds' if self.is_inside else 'is'} {self.kind.value}"


@dataclass(frozen=True)
class Unusual:
    oddity: Oddity
    arguments: Recipes
    with_anything: Recipes | None
    """The same with a bare object in that place. Code that works on it works on any value."""


def unusual(arguments: Recipes, name: str, hint: Hint) -> Iterator[Unusual]:
    """The arguments, with one part of the one that is named made unusual."""

    def made(kind: Odd, path: vary.Path, value: Recipe, *, is_inside: bool = False) -> Unusual:
        changed = vary.replaced(arguments, path, value)
        hinted = _allows(hint, changed[name], arguments[name])
        anything = vary.replaced(arguments, path, _ANYTHING) if kind is Odd.NONE else None
        return Unusual(Oddity(name, kind, is_inside or len(path) > 1, hinted), changed, anything)

    places = list(_values(arguments, name))
    for path, _ in places[:_MOST_PLACES]:
        yield made(Odd.NONE, path, None)
    for path, value in itertools.islice((e for e in places if kind_of(e[1]) == "list"), 2):
        yield made(Odd.ITERATOR, path, value | {"t": "iter"})
        yield made(Odd.TUPLE, path, value | {"t": "tuple"})
        wrapped = [{"t": "list", "v": [item]} for item in value["v"]]
        yield made(Odd.UNHASHABLE, path, value | {"v": wrapped}, is_inside=True)
    for path, value in [each for each in places if type(each[1]) in (int, float)][:_MOST_PLACES]:
        yield made(Odd.NAN, path, math.nan)
        if type(value) is int:
            yield made(Odd.FLOAT, path, value + 0.5)


def _values(arguments: Recipes, name: str) -> Iterator[tuple[vary.Path, Recipe]]:
    """Not those that are None already, nor the parts of a table or of the text that spells one."""
    closed: vary.Path | None = None
    for path, value in itertools.islice(vary.places({name: arguments[name]}), 60):
        if value is not None and not (closed and path[: len(closed)] == closed):
            closed = None if kind_of(value) in _HOLDERS else path
            yield path, value


def _allows(hint: Hint, odd: Recipe, usual: Recipe) -> bool | None:
    """It looks only where the two differ."""
    if hint["kind"] in ("any", "standin"):
        return None
    if hint["kind"] == "union":
        answers = {_allows(each, odd, usual) for each in hint["of"]}
        return True if True in answers else None if None in answers else False
    if hint["kind"] == "choice":
        return odd in hint["options"]
    if not isinstance(odd, dict) or kind_of(odd) != kind_of(usual):
        return hint["kind"] in _ADMITS.get(kind_of(odd), ())
    parts = zip(_parts(hint, odd), _parts(hint, usual), strict=True)
    return next((_allows(of, new, old) for (of, new), (_, old) in parts if new is not old), None)


def _parts(hint: Hint, recipe: Recipe) -> Iterator[tuple[Hint, Recipe]]:
    unknown: Hint = {"kind": "any"}
    inner = [*hint.get("of", ()), unknown, unknown]
    if recipe["t"] == "object":
        by_key = {each["key"]: each["hint"] for each in hint.get("init", {}).values()}
        yield from ((by_key.get(k, unknown), v) for k, v in (recipe["init"] or {}).items())
        yield from ((hint.get("attributes", {}).get(k, unknown), v) for k, v in recipe["v"].items())
    elif recipe["t"] == "row":
        yield from ((hint.get("fields", {}).get(k, inner[1]), v) for k, v in recipe["v"].items())
    elif recipe["t"] == "dict":
        yield from (each for pair in recipe["v"] for each in zip(inner, pair, strict=False))
    else:
        hints = inner if hint["kind"] == "fixed" else itertools.repeat(inner[0])
        yield from zip(hints, recipe["v"], strict=False)
