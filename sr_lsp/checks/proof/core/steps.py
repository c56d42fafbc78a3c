"""The small form to which a function is lowered: steps on registers, with edges for exceptions."""

import ast
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sr_lsp.checks.proof.core.frames import Frame
from sr_lsp.checks.proof.core.values import Known, Made, NotModelledError

Operand = str | Known | Made
"""A register, or a constant. A variable's register is `frame:name`."""
_CALLERS_ERROR = Known("mark", "whatever the caller is handling")
_MOST_STEPS = 200_000
_NEVER_RAISE = {"move", "clear", "tuple", "not", "jump", "unless", "return"}


@dataclass(eq=False, slots=True)
class Label:
    at: int = -1


@dataclass(frozen=True, slots=True)
class Exit:
    """Where `break`, `continue` or `return` goes, and how many clean-ups it does not leave."""

    label: Label
    depth: int
    register: str = ""


@dataclass(frozen=True, slots=True)
class Place:
    """All that surrounds a step."""

    frame: Frame
    calls: tuple[str, ...] = ()
    """The helpers and comprehensions through which it is reached, each with a frame of its own."""
    holders: tuple[str, ...] = ()
    """The frames and loops whose registers keep their objects alive."""
    handler: Exit | None = None
    handling: Operand = _CALLERS_ERROR
    passing: str = ""
    """The exception for which a `finally` block is running."""
    cleanups: tuple[tuple[Callable[[], object], "Place"], ...] = ()
    loop: tuple[Exit, Exit] | None = None
    returning: Exit | None = None
    """None in the function itself."""


@dataclass(frozen=True, slots=True)
class Step:
    op: str
    target: str
    operands: tuple[Operand, ...]
    detail: Any
    """The rest of what it does: a name, an operator, a label to go to."""
    node: ast.AST
    place: Place


@dataclass(frozen=True, eq=False)
class Closure:
    """A function that is made as a value. Its step's operands begin with `captured`."""

    header: Hashable
    captured: tuple[str, ...]
    is_used_at_once: bool
    program: Callable[[], "Program"]


@dataclass(eq=False)
class Program:
    parameters: tuple[str, ...]
    steps: list[Step]
    escape: Exit
    """Where an exception goes that nothing catches."""

    def edges(self, at: int) -> Iterator[tuple[int, str]]:
        """Where a step may lead, and the register that it sets on the way."""
        step = self.steps[at]
        if step.op in ("jump", "unless"):
            yield step.detail.at, ""
        if step.op not in ("jump", "return", "throw", "raise"):
            yield at + 1, step.target
        if step.place.handler and step.op not in _NEVER_RAISE:
            yield step.place.handler.label.at, step.place.handler.register

    @cached_property
    def live(self) -> list[frozenset[str]]:
        """Before each step, the registers that may yet be read."""
        live: list[frozenset[str]] = [frozenset()] * len(self.steps)
        edges = [list(self.edges(at)) for at in range(len(live))]
        is_settled = False
        while not is_settled:
            is_settled = True
            for at in reversed(range(len(live))):
                step = self.steps[at]
                found = {e for e in (*step.operands, step.place.handling) if isinstance(e, str)}
                for after, written in edges[at]:
                    found |= live[after] - {written}
                if found != live[at]:
                    live[at], is_settled = frozenset(found), False
        return live

    def set_after_capture(self) -> set[str]:
        """The variables that change while a closure may hold them, and so need real cells."""
        starts: dict[str, list[int]] = {}
        for at, step in enumerate(self.steps):
            if step.op == "closure" and not step.detail.is_used_at_once:
                for register in step.detail.captured:
                    starts.setdefault(register, []).append(at)
        return {each for each, pending in starts.items() if self._is_set_after(each, pending)}

    def _is_set_after(self, register: str, pending: list[int]) -> bool:
        seen = set(pending)
        while pending:
            step = self.steps[at := pending.pop()]
            if step.target != register:
                fresh = {after for after, _ in self.edges(at)} - seen
                seen |= fresh
                pending += fresh
            elif step.op != "clear":  # That begins another call, with variables of its own.
                return True
        return False


class Builder:
    def __init__(self, place: Place, node: ast.AST) -> None:
        self.steps: list[Step] = []
        self.place, self.node = place, node
        self._prefix, self._count = place.frame.name, 0

    def name(self) -> str:
        """For a new temporary, frame or loop. No closure's names meet those around it."""
        self._count += 1
        return f"{self._prefix}.{self._count}"

    def emit(self, op: str, *operands: Operand, detail: Any = None, into: str = "") -> str:
        if len(self.steps) > _MOST_STEPS:
            raise NotModelledError("so much code")
        target = into or self.name()
        self.steps.append(Step(op, target, operands, detail, self.node, self.place))
        return target

    def mark(self, label: Label) -> Label:
        label.at = len(self.steps)
        return label

    def jump(self, label: Label) -> None:
        self.emit("jump", detail=label)

    def unless(self, answer: Operand, label: Label) -> None:
        self.emit("unless", answer, detail=label)

    def exit(self) -> Exit:
        return Exit(Label(), len(self.place.cleanups), self.name())

    @contextmanager
    def within(self, place: Place | None = None, **changes: Any) -> Iterator[None]:
        outer, self.place = self.place, replace(place or self.place, **changes)
        yield
        self.place = outer

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        outer, self.node = self.node, node
        yield
        self.node = outer

    def clean_up(self, depth: int) -> None:
        for run, place in reversed(self.place.cleanups[depth:]):
            with self.within(place):
                run()

    @contextmanager
    def guarded(self, leave: Callable[[], object], fail: Callable[[str], object]) -> Iterator[None]:
        """`leave` follows the block on every way out, but for an exception, which `fail` gets."""
        handler, done = self.exit(), Label()
        with self.within(handler=handler, cleanups=(*self.place.cleanups, (leave, self.place))):
            yield
        leave()
        self.jump(done)
        self.mark(handler.label)
        with self.within(handling=handler.register):
            fail(handler.register)
        self.mark(done)
