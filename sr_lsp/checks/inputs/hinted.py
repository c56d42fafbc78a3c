"""Whether a hint allows a value that was made from one which it does."""

import itertools
from collections.abc import Iterator
from typing import Any

from sr_lsp.sandbox.worker.protocol import Hint, Recipe, kind_of

_UNKNOWN: Hint = {"kind": "any"}
_NEW: Any = object()
_HOLDERS = {"list", "tuple", "fixed", "set", "frozenset", "deque", "iter", "dict", "row", "object"}
_ALSO_ADMITTED_BY = {
    "NoneType": {"none"},
    "bool": {"int", "float"},
    "int": {"float"},
    "file": {"path", "str"},
    "folder": {"str"},
    "row": {"dict"},
    "iter": {"iterable"},
    **{each: {"sequence", "iterable"} for each in ("list", "deque", "set")},
    **{each: {"tuple", "fixed", "sequence", "iterable"} for each in ("tuple", "fixed")},
}
"""For a kind of value, the hints that allow it besides its own."""


def allows(hint: Hint, value: Recipe, before: Recipe = _NEW) -> bool | None:
    """None if the hint does not say. It looks only where the value differs from the one before."""
    kind, wanted = kind_of(value), hint["kind"]
    if wanted in ("any", "standin", "callable"):
        return None
    if wanted == "union":
        answers = {allows(each, value, before) for each in hint["of"]}
        return True if True in answers else None if None in answers else False
    if kind == "choice":
        return allows(hint, value["of"][value["pick"]])
    if wanted == "choice":
        return value in hint["options"]
    if kind in ("ref", "same") and wanted == "object":
        return None
    if kind == "framework":
        return bool(value["as"] == wanted)
    if kind == "object" and wanted != kind:
        return bool(value["of"].lower().endswith(f":{wanted}"))
    if kind != wanted and wanted not in _ALSO_ADMITTED_BY.get(kind, ()):
        return False
    if kind not in _HOLDERS:
        return True
    is_like = kind_of(before) == kind and before is not _NEW
    if isinstance(before, dict) and not is_like and before.get("v") is value["v"]:
        return True
    had = [each for _, each in _parts(hint, before)] if is_like else []
    answers = {
        allows(of, each, had[at] if at < len(had) else _NEW)
        for at, (of, each) in enumerate(_parts(hint, value))
        if at >= len(had) or each is not had[at]
    }
    return False if False in answers else None if None in answers else True


def _parts(hint: Hint, recipe: Recipe) -> Iterator[tuple[Hint, Recipe]]:
    inner = [*hint.get("of", ()), _UNKNOWN, _UNKNOWN]
    if recipe["t"] == "object":
        by_key = {each["key"]: each["hint"] for each in hint.get("init", {}).values()}
        yield from ((by_key.get(k, _UNKNOWN), v) for k, v in (recipe["init"] or {}).items())
        yield from (
            (hint.get("attributes", {}).get(k, _UNKNOWN), v) for k, v in recipe["v"].items()
        )
    elif recipe["t"] == "row":
        yield from ((hint.get("fields", {}).get(k, inner[1]), v) for k, v in recipe["v"].items())
    elif recipe["t"] == "dict":
        yield from (each for pair in recipe["v"] for each in zip(inner, pair, strict=False))
    else:
        hints = inner if hint["kind"] == "fixed" else itertools.repeat(inner[0])
        yield from zip(hints, recipe["v"], strict=False)
