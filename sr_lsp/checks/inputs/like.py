"""The shape of a value that was really passed, so that more like it can be drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sr_lsp.base.text import word_set
from sr_lsp.checks.inputs.shapes import Shape, is_ordinary
from sr_lsp.sandbox.worker.protocol import Recipe, kind_of

_SIMPLE = word_set("int float str bool bytes decimal fraction uuid timedelta date datetime")
_COLLECTIONS = word_set("list set frozenset deque")
_MOST_CONSTANTS, _MOST_SAMPLES = 12, 60


def shape_like(values: Sequence[Recipe], guess: Shape | None) -> Shape | None:
    """None if no shape has room for them. The `guess` knows what the code compares each part to."""
    present = [each for each in values[:_MOST_SAMPLES] if each is not None]
    kinds = {kind_of(each) for each in present}
    kind = "float" if kinds == {"int", "float"} else kinds.pop() if len(kinds) == 1 else ""
    if not (shape := _of_kind(kind, present, guess or Shape("none"))):
        return None if present else guess or Shape("none")
    is_nullable = None in values[:_MOST_SAMPLES] or bool(guess and guess.nullable)
    return replace(shape, nullable=is_nullable, optional=bool(guess and guess.optional))


def _of_kind(kind: str, values: list[Recipe], guess: Shape) -> Shape | None:
    if kind in _SIMPLE:
        own = (each for each in values if type(each) in (int, float, str) and is_ordinary(each))
        known = guess.constants if guess.kind in _SIMPLE else ()
        return Shape(kind, constants=(*known, *[*dict.fromkeys(own)][:_MOST_CONSTANTS]))
    if kind == "row":
        fields = _fields([each["v"] for each in values], guess)
        # One whose keys the code does not name is a table, and may have any.
        if guess.kind == "dict" or fields is None:
            pairs = [[key, value] for each in values for key, value in each["v"].items()]
            return _of_kind("dict", [{"v": pairs}], guess)
        return Shape(kind, fields=({**guess.fields} if guess.kind == kind else {}) | fields)
    if kind == "frame":
        rows = [row["v"] for each in values for row in each["v"]]
        columns = _fields(rows, guess) if rows else None
        return Shape(kind, fields={k: _cell(v) for k, v in columns.items()}) if columns else None
    items = [item for each in values if kind in (*_COLLECTIONS, "dict") for item in each["v"]]
    if kind in _COLLECTIONS:
        parts = [items]
    elif kind == "dict":
        parts = [[pair[at] for pair in items] for at in (0, 1)]
    elif kind == "fixed" and len({len(each["v"]) for each in values}) == 1:
        parts = [[*each] for each in zip(*(each["v"] for each in values), strict=True)]
    else:
        return None
    guesses = guess.items if len(guess.items) == len(parts) else [None] * len(parts)
    shapes = [shape for each in zip(parts, guesses, strict=True) if (shape := shape_like(*each))]
    return Shape(kind, tuple(shapes)) if len(shapes) == len(parts) and all(parts) else None


def _fields(rows: list[Mapping[str, Recipe]], guess: Shape) -> dict[str, Shape] | None:
    fields = {}
    for name in dict.fromkeys(name for each in rows for name in each):
        values = [each[name] for each in rows if name in each]
        if not (shape := shape_like(values, guess.fields.get(name))):
            return None
        fields[name] = replace(shape, optional=shape.optional or len(values) < len(rows))
    return fields


def _cell(shape: Shape) -> Shape:
    """A column of whole numbers or of truth values has no room for a gap."""
    return replace(shape, nullable=shape.nullable and shape.kind not in ("int", "bool"))
