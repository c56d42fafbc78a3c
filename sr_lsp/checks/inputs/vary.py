"""Recipes made from other recipes: a little different, smaller, or of another kind altogether."""

import datetime
import decimal
import math
from collections.abc import Iterator
from random import Random
from typing import Any

from sr_lsp.base.text import word_set
from sr_lsp.checks.inputs.generate import Generator
from sr_lsp.sandbox.worker.protocol import Recipes, kind_of

Path = tuple[Any, ...]
_EPOCH = datetime.datetime(1970, 1, 1)
RESIZABLE = word_set("list tuple set frozenset deque iter dict array frame series")


def mutated(arguments: Recipes, rng: Random, generator: Generator) -> Recipes:
    """One small change that keeps every type."""
    everywhere = list(places(arguments))
    if not everywhere:
        return arguments
    path, value = rng.choice(everywhere)
    alike = [other for _, other in everywhere if type(other) is type(value)]
    if isinstance(value, bool):
        value = not value
    elif isinstance(value, int | float):
        fresh = generator.scalar(type(value).__name__)
        value = rng.choice(
            [value + 1, value - 1, -value, value * 2, fresh, fresh, rng.choice(alike)]
        )
    elif isinstance(value, str):
        at, fresh = rng.randint(0, len(value)), generator.scalar("str")
        head, tail = value[:at], value[at:]
        edits = [head + fresh[:1] + tail, head + fresh + tail, head + tail[1:], value + fresh]
        value = rng.choice([*edits, value.swapcase(), fresh, rng.choice(alike)])[:200]
    elif amount(value) is not None:
        steps = [1, 0.01, 0.005] if value["t"] == "decimal" else [1, 3600, 43200, 86400]
        value = plus(value, rng.choice(steps) * rng.choice([1, -1]))
    elif value and value["t"] == "choice":
        value = value | {"pick": rng.randrange(len(value["of"]))}
    elif value and value["t"] in RESIZABLE and (items := value["v"]):
        at = rng.randrange(len(items))
        shorter, turned = items[:at] + items[at + 1 :], items[at:] + items[:at]
        resized = [shorter, [*items, items[at]], items[::-1], turned]
        # Two collections that hold much the same are what chance seldom gives.
        twins = [e["v"] for _, e in everywhere if e is not value and _type_of(e) == _type_of(value)]
        if twins and not isinstance(items[0], dict | list) and rng.random() < 0.4:
            resized = [(other := rng.choice(twins)), other[1:] + other[:1], other[1:]]
        value = value | {"v": rng.choice(resized)}
    return dict(replaced(arguments, path, value))


def amount(recipe: Any) -> float | None:
    """The number that a value stands for. Time is in seconds."""
    match kind_of(recipe):
        case "int" | "float":
            return recipe if abs(recipe) < 1e30 else None
        case "decimal" | "timedelta":
            return amount(float(recipe["as"])) if "NaN" not in str(recipe["as"]) else None
        case "date" | "datetime":
            return (datetime.datetime.fromisoformat(recipe["as"][:19]) - _EPOCH).total_seconds()
    return None


def plus(recipe: Any, step: float) -> Any:
    """A value that has an amount, with that much more if its type has room."""
    match kind := kind_of(recipe):
        case "int" | "float":
            return recipe + (round(step) if kind == "int" else step)
        case "timedelta":
            return recipe | {"as": recipe["as"] + step}
        case "decimal":
            total = decimal.Decimal(recipe["as"]) + decimal.Decimal(str(round(step, 6)))
            return recipe | {"as": str(total)}
    try:
        moment = datetime.datetime.fromisoformat(recipe["as"]) + datetime.timedelta(seconds=step)
    except OverflowError:
        return recipe
    # Before the year 1000, the ways to write a date differ from one system to another.
    is_usual = 1900 < moment.year < 9000
    return recipe | {"as": str(moment.date() if kind == "date" else moment)} if is_usual else recipe


def smaller(arguments: Recipes) -> Iterator[Recipes]:
    for path, value in places(arguments):
        for simpler in _simpler(value):
            yield replaced(arguments, path, simpler)


def size_of(arguments: Recipes) -> float:
    total = 0.0
    for _, value in places(arguments):
        total += 10
        if isinstance(value, str):
            total += 5 * len(value)
        elif isinstance(value, int | float) and math.isfinite(value := min(value, 1e300)):
            total += math.log1p(abs(value)) + (0.5 if value < 0 else 0) + (0.5 if value % 1 else 0)
    return total


def extremes(arguments: Recipes) -> Iterator[Recipes]:
    """Still in the domain: a huge number, and one object passed twice."""
    for path, value in [each for each in places(arguments) if type(each[1]) is int][:2]:
        yield replaced(arguments, path, 1200 + value)
        yield replaced(arguments, path, 2**63 + 1)
    seen: dict[str, str] = {}
    for name, value in arguments.items():
        is_mutable = kind_of(value) in ("list", "dict", "set") and value["v"]
        if is_mutable and (first := seen.setdefault(_type_of(value), name)) != name:
            yield arguments | {name: {"t": "same", "as": first}}


def with_gaps(arguments: Recipes) -> Iterator[Recipes]:
    """Each column of floats in a table in turn, with all its values missing."""
    for path, table in (e for e in places(arguments) if kind_of(e[1]) in ("frame", "series")):
        for name in (name for name, kind in table["dtypes"].items() if kind == "float64"):
            rows = [row | {"v": row["v"] | {name: math.nan}} for row in table["v"]]
            yield replaced(arguments, path, table | {"v": rows})


def _type_of(recipe: Any) -> str:
    items = recipe.get("v") if isinstance(recipe, dict) else None
    return kind_of(recipe) + (_type_of(items[0]) if isinstance(items, list) and items else "")


def _simpler(value: Any) -> list[Any]:
    if isinstance(value, bool) or value is None:
        return []
    if isinstance(value, int | float):
        if not abs(value) < 1e300:
            return []
        steps = [0, 1, abs(value), int(value), value // 2, value - math.copysign(1, value)]
        return [type(value)(each) for each in dict.fromkeys(steps) if each != value]
    items: Any = value if isinstance(value, str) else value["v"] if value["t"] in RESIZABLE else []
    half = len(items) // 2
    cuts = [items[:half], items[half:]]
    cuts += [items[:at] + items[at + 1 :] for at in range(min(len(items), 8))]
    cuts = [each for each in cuts if len(each) < len(items)]
    return cuts if isinstance(value, str) else [value | {"v": each} for each in cuts]


def places(arguments: Recipes) -> Iterator[tuple[Path, Any]]:
    for name, recipe in arguments.items():
        yield from _within(recipe, (name,))


def _within(recipe: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(recipe, list):
        for at, item in enumerate(recipe):
            yield from _within(item, (*path, at))
        return
    yield path, recipe
    for key in ("v", "init") if isinstance(recipe, dict) else ():
        content = recipe.get(key)
        if isinstance(content, dict):
            for name, each in content.items():
                yield from _within(each, (*path, key, name))
        elif content is not None:
            yield from _within(content, (*path, key))


def replaced(whole: Any, path: Path, value: Any) -> Any:
    copy = whole.copy()
    copy[path[0]] = replaced(whole[path[0]], path[1:], value) if len(path) > 1 else value
    return copy
