"""Inputs made to turn a comparison the other way, from the operands that a run gave it."""

import itertools
from collections.abc import Iterator
from typing import Any

from sr_lsp.checks.inputs import vary
from sr_lsp.sandbox.worker.protocol import Recipes, kind_of

_LONGEST = 1200


def steered(recipes: Recipes, compared: list[Any]) -> Iterator[Recipes]:
    """Where a part of the input is one operand, or its length is, it is made to meet the other."""
    places = list(itertools.islice(vary.places(recipes), 120))
    for _, left, right in compared:
        for had, wanted in ((left, right), (right, left)):
            for target in wanted[:4] if isinstance(wanted, list) else [wanted]:
                if had is not None and target is not None and had != target:
                    found = (e for place in places for e in _meeting(*place, had, target))
                    for path, value in itertools.islice(found, 6):
                        yield vary.replaced(recipes, path, value)


def _meeting(path: vary.Path, value: Any, had: Any, target: Any) -> Iterator[tuple[vary.Path, Any]]:
    are_numbers = all(type(each) in (int, float) for each in (had, target))
    if are_numbers and type(value) in (int, float) and value == had:
        yield from ((path, type(value)(target + step)) for step in (0, 1, -1))
    elif isinstance(value, str) and isinstance(had, str) and isinstance(target, str):
        if had.lower() == value.strip().lower():
            yield path, target
        elif had and had in value:
            yield path, value.replace(had, target, 1)
    elif type(had) is type(target) is int and had > 0 and 0 <= target < _LONGEST:
        is_list = kind_of(value) in ("list", "tuple", "deque")
        items = value["v"] if is_list else value if isinstance(value, str) else ()
        for size in (target, target + 1) if len(items) == had else ():
            resized = (items * (size // had + 1))[:size]
            yield path, value | {"v": resized} if is_list else resized
