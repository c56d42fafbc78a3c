"""What a variable may hold, when nothing is known of the function's inputs."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple


class NotModelledError(Exception):
    """The code does something of which the proof knows nothing. The message names it."""


@dataclass(frozen=True, eq=False, slots=True)
class Unknown:
    """Any one object. Where both versions hold the same Unknown, they hold the same object."""

    is_bool: bool = False
    may_be_unbound: bool = False
    cleans_up: bool = False
    """Whether something may happen when it is freed."""


@dataclass(frozen=True, eq=False, slots=True)
class Fresh:
    """A list, set, dict or cell that one version has made, and that no other code has seen."""

    kind: str


class Known(NamedTuple):
    """A literal, a name that keeps its meaning, or a mark of our own."""

    kind: str
    value: Any


class Made(NamedTuple):
    """What is put together with no event, as a tuple is."""

    how: str
    parts: tuple["Value", ...]


Value = Unknown | Fresh | Known | Made

_NAMED = ("builtin", "global")
_LARGEST, _LONGEST_RUN = 1 << 64, 200
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "Pow": operator.pow,
    "LShift": operator.lshift,
    "BitOr": operator.or_,
    "BitAnd": operator.and_,
    "USub": operator.neg,
    "Lt": operator.lt,
    "Gt": operator.gt,
    "LtE": operator.le,
    "GtE": operator.ge,
}


def literal(value: object) -> Known:
    """1, 1.0 and True are equal, as are 0.0 and -0.0, so the kind tells them apart."""
    return Known(repr(value) if isinstance(value, float | complex) else type(value).__name__, value)


NONE, TRUE, FALSE = literal(None), literal(True), literal(False)
UNBOUND, EXHAUSTED = Known("mark", "unbound"), Known("mark", "exhausted")
SINGLETONS = (NONE, TRUE, FALSE, literal(...), UNBOUND, EXHAUSTED)


def is_named(value: Value) -> bool:
    return isinstance(value, Known) and value.kind in _NAMED


def is_literal(value: Value) -> bool:
    return isinstance(value, Known) and value.kind not in (*_NAMED, "mark")


def is_made(value: Value, how: str) -> bool:
    return isinstance(value, Made) and value.how == how


def folded(name: str, operands: tuple[Value, ...]) -> Known | None:
    """An operator's result on literals, if it is small and sure."""
    given = [each.value for each in operands if isinstance(each, Known) and is_literal(each)]
    kinds = set(map(type, given))
    if len(given) != len(operands):
        return None
    if name in ("Eq", "NotEq") and bytes not in kinds:
        return literal((given[0] == given[1]) == (name == "Eq"))
    if name == "Add" and kinds == {str}:
        return literal("".join(given))
    if name == "Mult" and list(map(type, given)) == [str, int] and given[1] < _LONGEST_RUN:
        return literal(given[0] * given[1]) if len(given[0]) < _LONGEST_RUN else None
    if name not in _ARITHMETIC or not kinds <= {int, float}:
        return None
    if max(map(abs, given)) > _LARGEST or (name in ("Pow", "LShift") and abs(given[1]) > 64):
        return None
    try:
        result = _ARITHMETIC[name](*given)
        return literal(result) if math.isfinite(result) else None
    except (ArithmeticError, TypeError, ValueError):
        return None
