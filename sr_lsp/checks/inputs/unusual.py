"""Inputs of kinds that nothing suggested, such as None, and what the hints say of them."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.inputs.hinted import allows
from sr_lsp.sandbox.worker.protocol import Hint, Recipe, Recipes, kind_of

_MOST_PLACES = 4
"""In each argument."""
_ANYTHING: Recipe = {"t": "object", "of": "builtins:object", "init": {}, "v": {}}
_HOLDERS = {"list", "tuple", "fixed", "deque", "iter", "dict", "row", "object"}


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


def unusual(arguments: Recipes, name: str, hint: Hint, keys: Sequence[str]) -> Iterator[Unusual]:
    """The arguments, with one part of the one that is named made unusual.

    `keys` are the code's texts. A dict may have one of them, and hold None there.
    """

    def made(kind: Odd, path: vary.Path, value: Recipe, *, is_inside: bool = False) -> Unusual:
        changed = vary.replaced(arguments, path, value)
        hinted = allows(hint, changed[name], arguments[name])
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
    tables = (e for e in places if kind_of(e[1]) == "dict" and e[1]["v"])
    for (path, value), key in itertools.product(itertools.islice(tables, 1), keys[:_MOST_PLACES]):
        if isinstance(value["v"][-1][0], str):
            last = (*path, "v", len(value["v"]) - 1)
            arguments = vary.replaced(arguments, (*last, 0), key)
            yield made(Odd.NONE, (*last, 1), None)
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
