"""Inputs that worked, with a part moved to an edge of an operation that the code uses."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.inputs.generate import Constants
from sr_lsp.checks.inputs.operations import FAMILIES, Family
from sr_lsp.checks.inputs.patterns import matching
from sr_lsp.sandbox.worker.protocol import HEARD, Recipes, kind_of

_Slot = list[tuple[vary.Path, Any]]
"""A place with its value, or all the answers that a stand-in may give in one place."""
_MOST_PLACES, _MOST_COSTLY, _LONGEST = 200, 12, 1024


class Edges:
    """Those of the operations that changed come first, and are tried in the most places."""

    def __init__(self, constants: Constants, rng: Random) -> None:
        self._constants, self._rng = constants, rng
        self._turns: dict[tuple[Family, int], Iterator[int]] = defaultdict(itertools.count)
        tries = [
            (turn - self._interest(family), -self._interest(family), family, at)
            for family in (*_of_constants(constants), *FAMILIES)
            if not family.is_costly
            for at in range(len(family.edges))
            for turn in range(1 + self._interest(family))
        ]
        self._waiting = [each[2:] for each in sorted(tries, key=lambda each: each[:2])]

    def some(self, count: int, parents: Sequence[Recipes]) -> Iterator[tuple[int, Recipes]]:
        """Each with the index of its parent. An edge waits until some parent has its kind."""
        slots, left = [*map(_slots, parents)], []
        for family, at in self._waiting:
            if count and (able := [k for k, v in enumerate(slots) if family.kind in v]):
                count, index = count - 1, self._rng.choice(able)
                yield index, self._moved(parents[index], slots[index], family, at)
            else:
                left.append((family, at))
        self._waiting = left

    def costly(self, parents: Sequence[Recipes]) -> list[tuple[int, Recipes]]:
        """Thresholds of the language, for the operations that changed."""
        slots = [_slots(each, in_tables=False) for each in parents]
        made = (
            (index, self._moved(parents[index], each, family, at))
            for index, each in enumerate(slots)
            for family in FAMILIES
            if family.is_costly and family.kind in each and self._interest(family) > 1
            for at in range(len(family.edges))
        )
        return list(itertools.islice(made, _MOST_COSTLY))

    def _interest(self, family: Family) -> int:
        if not family.operations or family.operations & self._constants.changed:
            return 3
        return 1 if family.operations & self._constants.operations else 0

    def _moved(
        self, recipes: Recipes, slots: dict[str, list[_Slot]], family: Family, at: int
    ) -> Recipes:
        edge, alike = family.edges[at], slots[family.kind]
        start = next(self._turns[family, at])
        if isinstance(edge, tuple):
            places = [place for slot in alike for place in slot]
            start %= max(1, len(places) - len(edge) + 1)
            changes = list(zip(places[start:], edge, strict=False))
        else:
            changes = [(place, edge) for place in alike[(start + at) % len(alike)]]
        for (path, found), each in changes:
            value = found
            # Most text fails a pattern with or without the edge.
            if family.kind == "str" and self._constants.patterns and not start % 2:
                value = matching(self._rng.choice(self._constants.patterns), self._rng) or value
            recipes = vary.replaced(recipes, path, _applied(each, value))
        return recipes


def json_nulls(recipes: Recipes) -> Iterator[Recipes]:
    """A key of a JSON document that is there, and holds null."""
    answers = recipes.get("<answers>", {"v": {}})["v"]
    for place, options in answers.items():
        mapping = next((each for each in options["v"] if kind_of(each) == "mapping"), None)
        if not mapping or "json" not in place:
            continue
        for key in mapping["settled"]:
            inner = f"{place}[{key!r}]"
            whole = options | {"v": [mapping | {"keys": mapping["settled"]}]}
            null = answers.get(inner, {"t": "fixed"}) | {"v": [None]}
            yield vary.replaced(recipes, ("<answers>", "v"), answers | {place: whole, inner: null})


def _of_constants(constants: Constants) -> Iterator[Family]:
    """What only one version names, its neighbours, and text that straddles a limit."""
    numbers = [each for each in constants.unshared if not isinstance(each, str)][:4]
    near = dict.fromkeys(int(each) + step for each in numbers for step in (0, 1, -1))
    texts = [each for each in constants.unshared if isinstance(each, str)][:4]
    edges: list[Any] = [form for e in texts for form in (e, _repeated(e))]
    limits = [int(each) for each in constants.numbers if 3 < each <= _LONGEST][:3]
    if any("\n" in each or "\r" in each for each in constants.texts):
        edges += ["a" * (each - 1) + "\r\n{}" for each in limits]
    yield Family("bytes", frozenset(), tuple(edges))
    if constants.operations & {"ord", "chr"}:
        edges += [f"{{}}{chr(each)}" for each in near if 31 < each < 0xD800]
    if "len" in constants.changed:
        # As many characters as a limit allows, and more bytes.
        edges += ["é" * each for each in limits]
    yield Family("int", frozenset(), tuple(each for each in near if 12 < abs(each) < 10**4))
    yield Family("str", frozenset(), tuple(edges))


def _repeated(text: str) -> Callable[[str], str]:
    """A prefix, a suffix or a separator that is met more than once."""
    return lambda value: f"{text}{text}{value}{text}{text}"


def _applied(edge: Any, value: Any) -> Any:
    if isinstance(edge, str):
        return edge.replace("{}", value)
    return edge(value) if callable(edge) else edge


def _slots(recipes: Recipes, *, in_tables: bool = True) -> dict[str, list[_Slot]]:
    found: dict[str, dict[vary.Path, _Slot]] = defaultdict(dict)
    holders: dict[vary.Path, str] = {}
    for path, value in itertools.islice(vary.places(recipes), _MOST_PLACES):
        holders[path] = kind = kind_of(value)
        is_answer = path[0] in ("<answers>", HEARD)
        is_cell = holders[path[:1]] in ("array", "frame", "series")
        if kind != "bytes" and (is_answer or path[0][0] != "<") and (in_tables or not is_cell):
            kind = "bytes" if holders.get(path[:-1]) == "bytes" else kind
            found[kind].setdefault(path[:3] if is_answer else path, []).append((path, value))
    return {kind: list(each.values()) for kind, each in found.items()}
