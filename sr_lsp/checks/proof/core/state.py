"""What both versions hold at one moment, and what is known of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sr_lsp.checks.proof.core.values import (
    FALSE,
    NONE,
    SINGLETONS,
    TRUE,
    UNBOUND,
    Fresh,
    Known,
    Made,
    Unknown,
    Value,
    is_named,
)

Question = tuple[str, Value, Value]
"""One whose answer never changes: `is`, `catches`, or a `flag` of the interpreter."""


class UndecidedError(Exception):
    """The step depends on an answer that is not known, so both must be tried."""

    def __init__(self, question: Question) -> None:
        self.question = question


@dataclass(slots=True)
class State:
    at: list[int]
    """The next step of the old version and of the new."""
    registers: tuple[dict[str, Value], dict[str, Value]]
    contents: dict[Fresh, Value] = field(default_factory=dict)
    answers: dict[Question, bool] = field(default_factory=dict)
    tested: tuple[Value, Known] | None = None
    """The last event, if that was a truth test, with its answer."""

    def copy(self) -> "State":
        old, new = self.registers
        parts = dict(self.contents), dict(self.answers), self.tested
        return State(list(self.at), (dict(old), dict(new)), *parts)

    def ask(self, question: Question) -> bool:
        if (answer := self.known(question)) is None:
            raise UndecidedError(question)
        return answer

    def known(self, question: Question) -> bool | None:
        kind, one, other = question
        if question in self.answers or kind != "is":
            return self.answers.get(question)
        one, other = self.resolved(one), self.resolved(other)
        if one in SINGLETONS:
            one, other = other, one
        if isinstance(one, Fresh) or isinstance(other, Fresh) or one in SINGLETONS:
            return one == other
        if other in SINGLETONS and not _may_be(one, other):
            return False
        return self.answers.get((kind, one, other), self.answers.get((kind, other, one)))

    def resolved(self, value: Value) -> Value:
        """None, True or False, where the answers so far show it to be one of those."""
        if self.answers and _has_identity(value):
            for each in (NONE, TRUE, FALSE, UNBOUND):
                answer = self.answers.get(("is", value, each))
                if answer:
                    return each
                if answer is False and each in (TRUE, FALSE) and getattr(value, "is_bool", False):
                    return FALSE if each == TRUE else TRUE
        return value

    def within(self, values: Iterable[Value]) -> Iterator[Value]:
        """They, and all that they are made of or contain."""
        pending, seen = list(values), set[Fresh]()
        while pending:
            yield (value := pending.pop())
            if isinstance(value, Made):
                pending += value.parts
            elif isinstance(value, Fresh) and value not in seen:
                seen.add(value)
                pending.append(self.contents[value])

    def cleans_up(self, values: Iterable[Value]) -> bool:
        return any(isinstance(each, Unknown) and each.cleans_up for each in self.within(values))

    def unify(self, pairs: Iterable[tuple[Value, Value]]) -> bool:
        """Whether each old value is the new one. If so, other code has now seen them.

        Two fresh objects with the same contents stand for each other from then on.
        """
        pending, shared = list(pairs), dict[Value, Value]()
        while pending:
            old, new = (shared.get(e, e) if isinstance(e, Fresh) else e for e in pending.pop())
            if isinstance(old, Fresh) and isinstance(new, Fresh) and old.kind == new.kind:
                shared[old] = shared[new] = Unknown(cleans_up=self.cleans_up([old]))
                pending.append((self.contents[old], self.contents[new]))
            elif isinstance(old, Made) and isinstance(new, Made) and alike(old, new):
                pending += zip(old.parts, new.parts, strict=True)
            elif old != new and self.resolved(old) != self.resolved(new):
                return False
        if shared:
            kept = (each for each in self.contents.items() if each[0] not in shared)
            self.contents = {key: _replaced(each, shared) for key, each in kept}
            for table in self.registers:
                table.update({key: _replaced(each, shared) for key, each in table.items()})
        return True


def alike(one: Made, other: Made) -> bool:
    return one.how == other.how and len(one.parts) == len(other.parts)


def _replaced(value: Value, shared: dict[Value, Value]) -> Value:
    if isinstance(value, Made):
        return Made(value.how, tuple(_replaced(each, shared) for each in value.parts))
    return shared.get(value, value) if isinstance(value, Fresh) else value


def is_settled(one: Value, other: Value) -> bool:
    """Whether `is` has one answer. Python may or may not share tuples, strings and numbers."""
    pair = one, other
    is_plain = any(each in SINGLETONS or isinstance(each, Fresh) for each in pair)
    return is_plain or all(map(_has_identity, pair))


def _has_identity(value: Value) -> bool:
    return isinstance(value, Unknown) or is_named(value)


def _may_be(value: Value, singleton: Value) -> bool:
    if singleton == UNBOUND:
        return isinstance(value, Unknown) and value.may_be_unbound
    if isinstance(singleton, Known) and singleton.kind == "mark":
        return False
    if isinstance(value, Unknown) and value.is_bool:
        return singleton in (TRUE, FALSE)
    return _has_identity(value)
