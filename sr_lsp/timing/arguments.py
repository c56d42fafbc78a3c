"""Grow a function's arguments, in each of the shapes that tend to be costly."""

import functools
import itertools
import math
import string
from collections.abc import Iterator
from random import Random
from typing import Any

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.render import call_text
from sr_lsp.sandbox.worker.protocol import Case, Recipe, Recipes, kind_of
from sr_lsp.timing.family import Family

_MOST_NODES, _LARGEST_NUMBER, _MOST_ROWS = 16_000, 10**15, 400
_STYLES = {
    "mixed": "items",
    "distinct": "distinct items",
    "repeating": "items that repeat",
    "ascending": "ascending items",
    "square": "cells",
    "large": "large items",
    "uniform": "equal items",
}
_TEXT_STYLES = ("mixed", "repeating", "ascending", "uniform")


def families(case: Case) -> Iterator[Family]:
    """The likeliest first."""
    if "rows" in case:
        description = f"{case['function']} on n rows in each table"
        yield Family(description, functools.partial(_with_rows, case), _MOST_ROWS, case)
    axes = dict(_axes(case["arguments"]))
    sized = [path for path, value in axes.items() if type(value) is not int]
    groups = dict.fromkeys(map(tuple, [sized, list(axes), *([each] for each in list(axes)[:4])]))
    for style, group in itertools.product(_STYLES, filter(None, groups)):
        values = [axes[path] for path in group]
        if any(_suits(style, each) for each in values):
            named = ", ".join(_describe(path, axes[path], style) for path in group)
            make = functools.partial(_grown_case, case, group, style)
            largest = min(_largest(each, style) for each in values)
            yield Family(f"{case['function']} with {named}", make, largest, case)
    yield Family.of_one(call_text(case)[:100], case)


def _with_rows(case: Case, size: int, seed: int) -> Case:
    return case | {"rows": case["rows"] | {"counts": (size, size)}, "seed": case["seed"] + seed}


def _axes(named: Recipes, path: vary.Path = ()) -> Iterator[tuple[vary.Path, Any]]:
    """What can grow: the arguments, and the parts of those that are objects or records."""
    for name, recipe in named.items():
        kind = kind_of(recipe)
        if kind in ("object", "row"):
            for part in ("init", "v"):
                yield from _axes(recipe.get(part) or {}, (*path, name, part))
        elif (
            kind == "int" or (kind == "str" and recipe) or (kind in vary.RESIZABLE and recipe["v"])
        ):
            yield (*path, name), recipe


def _suits(style: str, recipe: Recipe) -> bool:
    if isinstance(recipe, int):
        return style in ("mixed", "distinct")
    if isinstance(recipe, str):
        return style in _TEXT_STYLES
    first = recipe["v"][0]
    is_grid = recipe["t"] != "dict" and kind_of(first) in ("list", "fixed") and bool(first["v"])
    return style != "square" or is_grid


def _describe(path: vary.Path, recipe: Recipe, style: str) -> str:
    if isinstance(recipe, int):
        number = "a prime n" if style == "distinct" else "n"
        return number if path[-1] == "n" else f"{path[-1]} near {number}"
    if isinstance(recipe, str):
        return f"{path[-1]} of n characters"
    is_table = recipe["t"] in ("frame", "series")
    return f"{path[-1]} of n {'rows' if is_table else _STYLES[style]}"


def _largest(recipe: Recipe, style: str) -> int:
    if isinstance(recipe, int):
        return _LARGEST_NUMBER
    if isinstance(recipe, str) or style == "square":
        return _MOST_NODES
    nodes = len(list(vary.places({"": recipe})))
    return max(_MOST_NODES * len(recipe["v"]) // nodes, len(recipe["v"]))


def _grown_case(case: Case, paths: tuple[vary.Path, ...], style: str, size: int, seed: int) -> Case:
    arguments, rng = case["arguments"], Random(seed)
    axes = dict(_axes(arguments))
    top = max((abs(axes[path]) for path in paths if type(axes[path]) is int), default=0)
    for path in paths:
        recipe = axes[path]
        if isinstance(recipe, int):
            # Numbers keep their proportions, so that a start stays below its stop.
            number = (size * abs(recipe) // top if top else size) + rng.randint(0, size // 50)
            number = _next_prime(number) if style == "distinct" else number
            grown: Any = -number if recipe < 0 else number
        elif isinstance(recipe, str):
            grown = grown_text(recipe, style, size, rng)
        else:
            grown = _Items(recipe, style, size, rng).grown()
        arguments = vary.replaced(arguments, path, grown)
    return case | {"arguments": arguments}


def _next_prime(number: int) -> int:
    """By Fermat's test, which is wrong too rarely to matter to a workload."""
    return next(
        each
        for each in itertools.count(max(number, 2))
        if all(each == base or pow(base, each - 1, each) == 1 for base in (2, 3, 5))
    )


def grown_text(text: str, style: str, size: int, rng: Random) -> str:
    times = max(1, size // len(text))
    if style == "uniform":
        return text[0] * size
    if style == "ascending":
        return "".join(letter * times for letter in text)
    if style == "repeating":
        return (" " if " " in text else "").join([text] * times)
    return "".join(rng.choices(text, k=size))


class _Items:
    """A collection of n items like those that it has."""

    def __init__(self, recipe: Recipe, style: str, size: int, rng: Random) -> None:
        self._recipe, self._style, self._size, self._rng = recipe, style, size, rng
        leaves = [value for _, value in vary.places({"": recipe})]
        self._has_negatives = any(type(each) in (int, float) and each < 0 for each in leaves)
        letters = sorted({letter for each in leaves if isinstance(each, str) for letter in each})
        self._letters = letters if len(letters) > 1 else list(string.ascii_lowercase)

    def grown(self) -> Recipe:
        recipe, size, rng = self._recipe, self._size, self._rng
        given = recipe["v"][:1] if self._style == "uniform" else recipe["v"]
        if self._style == "square" and _suits("square", recipe):
            side, row = math.isqrt(size), given[0]
            rows = (
                [self._like(rng.choice(row["v"]), None) for _ in range(side)] for _ in range(side)
            )
            return recipe | {"v": [row | {"v": each} for each in rows]}
        numbers: list[int | None] = [None] * size
        if self._style in ("distinct", "ascending"):
            drawn = rng.sample(range(10 * size), size)
            numbers = [*(sorted(drawn) if self._style == "ascending" else drawn)]
        items = [rng.choice(given) for _ in range(size)]
        if recipe["t"] == "dict":
            pairs = (
                [self._like(key, at if number is None else number), self._like(value, None)]
                for at, (number, (key, value)) in enumerate(zip(numbers, items, strict=True))
            )
            return recipe | {"v": list(pairs)}
        if self._style not in ("repeating", "uniform"):
            items = list(map(self._like, items, numbers))
        return recipe | {"v": items}

    def _like(self, item: Any, number: int | None) -> Any:
        """A value of the item's type that stands for the number, or for one drawn here."""
        if isinstance(item, dict):
            return self._like_whole(item, number)
        if type(item) not in (int, float, str) or item != item:
            return item
        if number is None:
            number = self._rng.randrange(10**6 if self._style == "large" else self._size)
            number *= -1 if self._has_negatives and self._rng.random() < 0.3 else 1
        if isinstance(item, str):
            return self._word(abs(number))
        return number + 0.25 * self._rng.randrange(3) if type(item) is float else number

    def _like_whole(self, item: Recipe, number: int | None) -> Recipe:
        content = item.get("v")
        if item["t"] in ("list", "tuple", "fixed", "set") and content:
            rest = (self._like(each, None) for each in content[1:])
            return item | {"v": [self._like(content[0], number), *rest]}
        if item["t"] in ("row", "object"):
            parts = {key: self._fields(item[key], number) for key in ("init", "v") if item.get(key)}
            return item | parts
        return item

    def _fields(self, fields: Recipes, number: int | None) -> Recipes:
        """Text in a record is often a status or a kind, which the code tests for."""
        keeps_text = number is None and self._rng.random() < 0.5
        return {
            name: each if keeps_text and isinstance(each, str) else self._like(each, number)
            for name, each in fields.items()
        }

    def _word(self, number: int) -> str:
        word, number = "", number + len(self._letters) ** (12 if self._style == "large" else 2)
        while number:
            number, digit = divmod(number, len(self._letters))
            word = self._letters[digit] + word
        return word
