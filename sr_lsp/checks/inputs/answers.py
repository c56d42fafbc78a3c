"""What stand-ins answer. The kind of value for each place is learnt from how the code used it."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable
from random import Random
from typing import Any

from sr_lsp.base.text import word_set
from sr_lsp.checks.inputs.generate import Generator
from sr_lsp.checks.inputs.guess import kind_named
from sr_lsp.checks.inputs.shapes import Shape, is_ordinary
from sr_lsp.sandbox.worker.protocol import Recipe, Recipes, Use

_OPTIONS = 3
"""For each place. A question picks one of them."""
_MOST_PLACES = 150
_ONLY_STAND_INS = {"call", "await", "await each", "with", "expression", "written", "json"}
_LIKE = {
    **{
        each: (each,)
        for each in ("int", "float", "bool", "str", "bytes", "list", "datetime", "date")
    },
    "Decimal": ("decimal",),
    "timedelta": ("timedelta", "datetime"),
    "PosixPath": ("str",),
    "WindowsPath": ("str",),
}
"""By the type of the other operand."""
_BY_METHODS: dict[str, tuple[type, frozenset[str]]] = {
    "str": (str, frozenset(dir(str)) - word_set("count index find join format replace translate")),
    "bytes": (bytes, word_set("decode hex")),
    "datetime": (datetime.datetime, word_set("isoformat strftime timestamp astimezone weekday")),
    "timedelta": (datetime.timedelta, word_set("total_seconds")),
    "list": (list, word_set("append extend sort")),
}
"""A type, and the methods that few other things have."""
_READS_A_DICT = {"get", "items", "keys", "values"}
_Uses = dict[str, list[Any]]


class Answers:
    def __init__(self, keys: Iterable[str], *, is_symbolic: bool = False) -> None:
        """`keys` are the texts of the code, each of which has a place of its own in a mapping.

        If it `is_symbolic`, a place gets a plain value only where Python takes nothing else.
        """
        self._keys, self._is_symbolic = set(keys), is_symbolic
        self._uses: dict[str, _Uses] = defaultdict(dict)
        self._kinds: dict[str, tuple[str, ...]] = {}

    def learn(self, uses: Iterable[Use]) -> None:
        touched = set()
        for place, how, detail in uses:
            if place.startswith("<") or (
                place not in self._uses and len(self._uses) > _MOST_PLACES
            ):
                continue
            details = self._uses[place].setdefault(how, [])
            is_key = how in ("key", "has") and detail not in self._keys
            if (detail := None if is_key else detail) not in details and len(details) < 12:
                details.append(detail)
                touched |= {place, place.rpartition(".")[0]}
        for place in touched & self._uses.keys():
            self._kinds[place] = self._kinds_at(place)

    def are_behind(self, answers: Recipes, uses: Iterable[Use]) -> bool:
        """Whether a run met a stand-in in a place for which something better is now known."""
        places = {place for place, _, _ in uses if self._kinds.get(place)}
        return any(answers.get(each, {}).get("as") != self._mark(each) for each in places)

    def completed(self, answers: Recipes, generator: Generator, rng: Random) -> Recipes:
        kept, turn = dict(answers), rng.randrange(6)
        for place, kinds in self._kinds.items():
            if kinds and kept.get(place, {}).get("as") != self._mark(place):
                made = [self._drawn(place, turn, generator, rng) for _ in range(_OPTIONS)]
                kept[place] = {"t": "fixed", "v": made, "as": self._mark(place)}
            elif not kinds:
                kept.pop(place, None)
        return kept

    def _mark(self, place: str) -> str:
        keys = self._settled(place) if "mapping" in self._kinds[place] else ()
        return " ".join((*self._kinds[place], *keys))

    def _settled(self, place: str) -> list[str]:
        uses = self._uses[place]
        return sorted({each for each in (*uses.get("key", ()), *uses.get("has", ())) if each})

    def _kinds_at(self, place: str) -> tuple[str, ...]:
        uses = self._uses[place]
        is_needed = not self._is_symbolic or uses.keys() & {*_LIKE, "inspected", "member"}
        is_plain = is_needed and not uses.keys() & _ONLY_STAND_INS
        plain = self._plain_kinds(place, uses) if is_plain else ()
        may_be_none = "none" in uses or ("truth" in uses and "each" not in uses)
        return (*(plain or ["standin"]), "none") if may_be_none and "call" not in uses else plain

    def _plain_kinds(self, place: str, uses: _Uses) -> tuple[str, ...]:
        names = set(uses.get("attribute", ()))
        called = {each for each in names if "call" in self._uses.get(f"{place}.{each}", ())}
        for kind, (like, telling) in _BY_METHODS.items():
            if called & telling and names <= set(dir(like)):
                return (kind,)
        is_keyed = uses.keys() & {"key", "has"} or called - {"get"}
        if is_keyed and names == called <= _READS_A_DICT and not uses.keys() & {"str", "index"}:
            return ("mapping",) if names or "key" in uses else ("mapping", "str")
        if met := [kind for how in uses for kind in _LIKE.get(how, ())]:
            return tuple(dict.fromkeys(met))
        if "inspected" in uses:
            return "standin", "str", "int", "list", "mapping"
        if "member" in uses:
            return ("member",)
        if names:
            return ()
        if "unpack" in uses or ("index" in uses and "each" not in uses and min(uses["index"]) >= 0):
            return ("tuple",)
        return _of_its_own_kind(place, uses)

    def _drawn(self, place: str, turn: int, generator: Generator, rng: Random) -> Recipe:
        """Places that may be of several kinds take the same turn, so that they go together."""
        uses, kinds = self._uses[place], [e for e in self._kinds[place] if e != "none"]
        if "none" in self._kinds[place] and rng.random() < 0.2:
            return None
        match kind := kinds[turn % len(kinds)]:
            case "standin":
                return _part(place)
            case "member":
                return rng.choice([*({"t": "ref", "to": e} for e in uses["member"]), _part(place)])
            case "list":
                return {"t": kind, "v": [_part(f"{place}[]")] * rng.randint(0, 3)}
            case "tuple":
                size = uses["unpack"][0] if "unpack" in uses else max(uses["index"]) + 1
                return {"t": "fixed", "v": [_part(f"{place}[{at}]") for at in range(min(size, 30))]}
            case "mapping":
                settled = self._settled(place)
                share = rng.choice([0.5, 0.9, 1])
                keys = [each for each in settled if rng.random() < share]
                keys += ["a", "b"][: rng.randint(0, 2)]
                return {"t": kind, "at": place, "keys": keys, "settled": settled}
        met = (each for how in ("int", "float", "str", "has") for each in uses.get(how, ()))
        near = tuple(each for each in met if each is not None and is_ordinary(each))
        if near and rng.random() < 0.4 and type(value := rng.choice(near)).__name__ == kind:
            return value
        return generator.draw(Shape(kind, constants=near))


def _of_its_own_kind(place: str, uses: _Uses) -> tuple[str, ...]:
    """For a value that has met only other stand-ins."""
    if uses.keys() & {"order", "arithmetic"}:
        return ("int",)
    if "sum" in uses:
        words = re.findall(r"\w+", place)
        is_text = words and kind_named(words[-1]) == "str"
        return ("str", "int", "str") if is_text else ("int", "str", "int")
    return ("int",) if "equal" in uses and "each" not in uses else ()


def _part(place: str) -> Recipe:
    return {"t": "standin", "at": place}
