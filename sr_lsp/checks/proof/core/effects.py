"""What one step does: it gives a value in silence, or it is an event."""

import builtins
from typing import Any, NamedTuple

from sr_lsp.checks.proof.core.state import State, is_settled
from sr_lsp.checks.proof.core.steps import Step
from sr_lsp.checks.proof.core.values import (
    EXHAUSTED,
    FALSE,
    NONE,
    TRUE,
    UNBOUND,
    Fresh,
    Known,
    Made,
    Unknown,
    Value,
    folded,
    is_literal,
    is_made,
    literal,
)

_ADDERS = {("list", "append"), ("set", "add")}
_GIVE_A_BOOL = {"isinstance", "issubclass", "hasattr", "callable", "any", "all"}
_STOP = Known("builtin", "StopIteration")


class Event(NamedTuple):
    op: str
    detail: Any
    operands: tuple[Value, ...]
    filling: Fresh | None = None
    """The set or dict that it hashes a key into. Its answer stands for the new contents."""


def effect(step: Step, given: tuple[Value, ...], state: State) -> Value | Event:  # noqa: C901
    """Whatever is not named here is an event. Raises UndecidedError before it changes a thing."""
    first = given[0] if given else NONE
    found: Value | Event | None = None
    match step.op:
        case "move" | "clear":
            return first
        case "read" if not state.ask(("is", first, UNBOUND)):
            return first
        case "read":
            return Event("raise", ("unbound", step.detail), ())
        case "tuple" | "slice" | "class of":
            return Made(step.op, given)
        case "part" if isinstance(first, Made):
            return first.parts[int(step.detail)]
        case "unpack" if isinstance(first, Made) and first.how == "tuple":
            found = first if step.detail == (False,) * len(first.parts) else None
        case "not":
            return literal(not state.ask(("is", first, TRUE)))
        case "is" if is_settled(*given):
            return literal(state.ask(("is", first, given[1])))
        case "flag":
            return literal(state.ask(("flag", literal(step.detail), NONE)))
        case "test":
            return _truth(first, state)
        case "operator" | "in place":
            found = folded(step.detail, given)
        case "format" if given[1] == NONE and step.detail == -1:
            found = _as_text(first)
        case "join":
            return _joined(given)
        case "new":
            return _new(step.detail, state)
        case "read cell" if isinstance(first, Fresh):
            return state.contents[first]
        case "set cell" if isinstance(first, Fresh):
            state.contents[first] = given[1]
            return NONE
        case "add" | "set item" if isinstance(first, Fresh):
            is_adding = step.op == "add" or first.kind == "dict"
            found = _added(first, given[1:], state) if is_adding else None
        case "attribute" if isinstance(first, Fresh) and (first.kind, step.detail) in _ADDERS:
            return Made("adder", (first, literal(step.detail)))
        case "call" if step.detail == ((False,) * (len(given) - 1), ()):
            found = _plain_call(first, given[1:], state)
        case "catches":
            found = _catches(first, given[1], state)
        case "stop":
            is_sure = step.detail == "surely" or state.ask(("flag", literal("before 3.12"), NONE))
            is_stop = is_sure and _catches(first, _STOP, state) == TRUE
            return Made("stopped", (first,)) if is_stop else first
    return Event(step.op, step.detail, given) if found is None else found


def answers(event: Event, cleans_up: bool) -> list[Value]:
    """All that it may give, if it does not raise."""
    callee = event.operands[0] if event.op == "call" else None
    if event.op in ("test", "in", "catches") or (
        isinstance(callee, Known) and callee.kind == "builtin" and callee.value in _GIVE_A_BOOL
    ):
        return [TRUE, FALSE]

    def several(count: int) -> Value:
        return Made("tuple", tuple(Unknown(cleans_up=cleans_up) for _ in range(count)))

    value = Unknown(may_be_unbound=event.op == "read cell", cleans_up=cleans_up)
    match event.op:
        case "raise":
            return []
        case "next":
            return [value, EXHAUSTED]
        case "unpack":
            return [several(len(event.detail))]
        case "match":
            return [several(event.detail[0]), NONE]
    return [value]


def unstopped(error: Value) -> Value:
    return error.parts[0] if isinstance(error, Made) and error.how == "stopped" else error


def _truth(value: Value, state: State) -> Value | Event:
    value = state.resolved(value)
    if state.tested and state.tested[0] == value:
        return state.tested[1]
    if isinstance(value, Known) and is_literal(value):
        return literal(bool(value.value))
    if isinstance(value, Made) and value.how == "tuple":
        return literal(bool(value.parts))
    if isinstance(value, Unknown) and value.is_bool:
        return literal(state.ask(("is", value, TRUE)))
    return Event("test", None, (value,))


def _as_text(value: Value) -> Value | None:
    match value:
        case Made("join", _) | Known("str", _):
            return value
        case Known("int", number) if abs(number) < 1 << 64:
            return literal(str(number))
    return None


def _joined(given: tuple[Value, ...]) -> Value:
    if len(given) == 1:
        return given[0]
    parts: list[Value] = []
    for part in (e for each in given for e in _pieces(each)):
        if parts and (both := folded("Add", (parts[-1], part))):
            parts[-1] = both
        else:
            parts.append(part)
    if all(map(is_literal, parts)):
        return parts[0] if parts else literal("")
    return Made("join", tuple(parts))


def _pieces(value: Value) -> tuple[Value, ...]:
    return value.parts if isinstance(value, Made) and value.how == "join" else (value,)


def _new(kind: str, state: State) -> Fresh:
    state.contents[made := Fresh(kind)] = UNBOUND if kind == "cell" else Made("items", ())
    return made


def _added(owner: Fresh, items: tuple[Value, ...], state: State) -> Value | Event:
    held = state.contents[owner]
    if owner.kind != "list" and not is_literal(items[0]):
        return Event("hash", owner.kind, (held, *items), owner)
    listed = held if isinstance(held, Made) else Made("more items", (held,))
    state.contents[owner] = Made(listed.how, listed.parts + items)
    return NONE


def _plain_call(callee: Value, given: tuple[Value, ...], state: State) -> Value | Event | None:
    match callee, given:
        case Known("builtin", "bool"), [value]:
            return _truth(value, state)
        case Known("builtin", "list" | "set" | "dict" as kind), []:
            return _new(kind, state)
        case Made("adder", [Fresh() as owner, _]), [_]:
            return _added(owner, given, state)
    return None


def _catches(error: Value, kinds: Value, state: State) -> Value | None:
    """Only builtin classes are sure to be fit for `except`."""
    listed = kinds.parts if isinstance(kinds, Made) and kinds.how == "tuple" else (kinds,)
    classes = list(filter(None, map(_builtin_error, listed)))
    if len(classes) != len(listed):
        return None
    if is_made(error, "stopped"):
        return literal(issubclass(RuntimeError, tuple(classes)))
    if state.known(("catches", error, _STOP)):
        return literal(issubclass(StopIteration, tuple(classes)))
    if _STOP in listed:
        # What another class has caught is no StopIteration, unless that class covers it.
        caught = (
            k for (op, e, k), yes in state.answers.items() if op == "catches" and e == error and yes
        )
        if any(not issubclass(StopIteration, _builtin_error(each) or ()) for each in caught):
            listed = tuple(each for each in listed if each != _STOP)
    return literal(
        BaseException in classes or any(state.ask(("catches", error, e)) for e in listed)
    )


def _builtin_error(value: Value) -> type[BaseException] | None:
    if not (isinstance(value, Known) and value.kind == "builtin"):
        return None
    found = getattr(builtins, value.value)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None
