"""Walk two programs in step, from event to event, whatever each event answers."""

import ast
import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

from sr_lsp.checks.proof.core.effects import Event, answers, effect, unstopped
from sr_lsp.checks.proof.core.join import joined
from sr_lsp.checks.proof.core.state import State, UndecidedError
from sr_lsp.checks.proof.core.steps import Operand, Place, Program, Step
from sr_lsp.checks.proof.core.values import (
    NONE,
    TRUE,
    UNBOUND,
    Fresh,
    Known,
    NotModelledError,
    Unknown,
    Value,
)

_WORK_PER_STEP, _LEAST_WORK = 400, 100_000
_MOST_APART = 48
"""States that are kept apart at one pair of events, since merging them would lose something."""
_ENDS = ("return", "throw")
_Registers = tuple[dict[str, Value], dict[str, Value]]


@dataclass
class PartedError(Exception):
    """The first place at which the two may do different things."""

    old: Step
    new: Step
    how: str
    """`event`, `values`, `handling` or `lifetime`."""
    after: Step | None
    """The original's last event before that."""
    has_raised: bool
    """Whether that event raised."""


@dataclass
class Proof:
    cleans_up: Callable[[ast.AST], bool]
    """Whether a call or a closure may be an object on whose freeing something happens."""
    wraps: Callable[[ast.AST], bool]
    """Whether what it makes may keep what it is given."""
    moved: set[ast.AST] = field(default_factory=set)
    """The code that the two versions run in different frames."""
    work: int = 0
    """What is left of it. It is counted in steps, so that load never changes a verdict."""

    def compare(self, old: Program, new: Program, captured: _Registers | None = None) -> None:
        """Raises PartedError or NotModelledError, unless the two are the same."""
        if not captured:
            self.work = _LEAST_WORK + _WORK_PER_STEP * (len(old.steps) + len(new.steps))
        state = State([0, 0], captured or ({}, {}))
        for names in zip(old.parameters, new.parameters, strict=True):
            state.registers[0][names[0]] = state.registers[1][names[1]] = Unknown()
        _Walk(self, (old, new)).run(state)

    def spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise NotModelledError("so many paths")


class _Walk:
    def __init__(self, proof: Proof, programs: tuple[Program, Program]) -> None:
        self._proof, self._programs = proof, programs
        self._seen: dict[tuple[int, ...], list[State]] = {}
        self._queue: list[tuple[int, int, State, Step | None, bool]] = []
        self._order = count()
        self._last: tuple[Step | None, bool] = None, False

    def run(self, start: State) -> None:
        """The earliest steps go first, so that paths have met before what follows is walked."""
        self._advance(start)
        while self._queue:
            *_, state, after, has_raised = heapq.heappop(self._queue)
            if any(each is state for each in self._seen[tuple(state.at)]):
                self._last = after, has_raised
                self._cross(state.copy())

    def _advance(self, start: State) -> None:
        """Take both versions to their next events."""
        pending = [start]
        while pending:
            state = pending.pop()
            try:
                for side in (0, 1):
                    self._next_event(state, side)
            except UndecidedError as undecided:
                pending += _both_ways(state, undecided)
            else:
                self._arrive(state)

    def _next_event(self, state: State, side: int) -> Event:
        steps, registers = self._programs[side].steps, state.registers[side]
        while True:
            self._proof.spend(1)
            step = steps[state.at[side]]
            given = tuple([_read(each, registers) for each in step.operands])
            following = state.at[side] + 1
            if step.op == "jump":
                following = step.detail.at
            elif step.op == "unless":
                following = following if state.ask(("is", given[0], TRUE)) else step.detail.at
            elif step.op == "throw":
                if not (handler := step.place.handler):
                    # Only a generator or coroutine can have one inlined, and it stops them too.
                    return Event("throw", None, (unstopped(given[0]),))
                registers[handler.register], following = given[0], handler.label.at
            elif isinstance(found := effect(step, given, state), Event):
                return found
            else:
                registers[step.target] = found
            state.at[side] = following

    def _arrive(self, state: State) -> None:
        for side, program in enumerate(self._programs):
            live, holders = program.live[state.at[side]], self._step(state, side).place.holders
            registers = state.registers[side]
            for name in [each for each in registers if each not in live]:
                is_held = name.rpartition(":")[0] in holders and state.cleans_up([registers[name]])
                if not is_held:
                    del registers[name]
        if self._step(state, 0).op in _ENDS or self._step(state, 1).op in _ENDS:
            self._cross(state)
            return
        others = self._seen.setdefault(tuple(state.at), [])
        size = 1 + len(state.registers[0]) + len(state.answers)
        self._proof.spend(2 * size * (1 + len(others)))
        for at, other in enumerate(others):
            merge = joined(other, state)
            if merge and not merge.is_wider:
                return
            if merge and (not merge.is_lossy or len(others) >= _MOST_APART):
                del others[at]
                state = merge.state
                break
        else:
            alone = joined(state, state)  # It drops the answers that no longer matter.
            state = alone.state if alone else state
        state.tested = None
        others.append(state)
        heapq.heappush(self._queue, (sum(state.at), next(self._order), state, *self._last))

    def _step(self, state: State, side: int) -> Step:
        return self._programs[side].steps[state.at[side]]

    def _cross(self, state: State) -> None:
        """Match the two events, and go on from each thing that may come of them."""
        try:
            old, new = (self._next_event(state, side) for side in (0, 1))
        except UndecidedError as undecided:  # A merged state may know less than each did.
            for branch in _both_ways(state, undecided):
                self._cross(branch)
            return
        steps = self._step(state, 0), self._step(state, 1)
        if old.op in _ENDS or new.op in _ENDS:
            self._match(state, steps, old, new)
            return
        cleans_up = self._may_clean_up(state, steps, old)
        self._match(state, steps, old, new)
        self._last = steps[0], False
        for answer in answers(old, cleans_up):
            self._advance(_after(state.copy(), steps, (old, new), answer))
        self._last = steps[0], True
        self._raise(state, steps)

    def _may_clean_up(self, state: State, steps: tuple[Step, Step], event: Event) -> bool:
        """What is got from such an object may be all that holds it, unless a variable does."""
        made = [each.node for each in steps if each.op in ("call", "closure")]
        if any(map(self._proof.cleans_up, made)):
            return True
        if not (given := _cleaning(state, event.operands)):
            return False
        kept = _cleaning(state, (e for name, e in state.registers[0].items() if ":" in name))
        return not given <= kept or any(map(self._proof.wraps, made))

    def _raise(self, state: State, steps: tuple[Step, Step]) -> None:
        if not any(each.place.handler for each in steps):
            return
        error = Unknown()
        for side, step in enumerate(steps):
            handler = step.place.handler or self._programs[side].escape
            state.registers[side][handler.register] = error
            state.at[side] = handler.label.at
        self._advance(state)

    def _match(self, state: State, steps: tuple[Step, Step], old: Event, new: Event) -> None:
        def require(holds: bool, how: str) -> None:
            if not holds:
                raise PartedError(*steps, how, *self._last)

        if old.op == new.op == "closure":
            require(old.detail.header == new.detail.header, "event")
            require(self._is_same_closure(state, steps), "values")
        else:
            require((old.op, old.detail) == (new.op, new.detail), "event")
            require(len(old.operands) == len(new.operands), "event")
            require(state.unify(zip(old.operands, new.operands, strict=True)), "values")
        if old.op in _ENDS:
            return
        require(all(e.filling in state.contents for e in (old, new) if e.filling), "values")
        handled = (_handled(e.place, state.registers[at]) for at, e in enumerate(steps))
        require(state.unify([(next(handled), next(handled))]), "handling")
        held = (_cleaning(state, each.values()) for each in state.registers)
        require(next(held) == next(held), "lifetime")
        if steps[0].place.calls != steps[1].place.calls:
            self._proof.moved.update(each.node for each in steps)

    def _is_same_closure(self, state: State, steps: tuple[Step, Step]) -> bool:
        """Their bodies are compared on the values that they capture, whatever those are called."""

        def given(side: int) -> list[Value]:
            return [_read(each, state.registers[side]) for each in steps[side].operands]

        def shown(side: int) -> Iterator[Value]:
            captured = len(steps[side].detail.captured)
            for at, value in enumerate(given(side)):
                if at >= captured or any(isinstance(e, Fresh) for e in state.within([value])):
                    yield value

        old, new = list(shown(0)), list(shown(1))
        if len(old) != len(new) or not state.unify(zip(old, new, strict=True)):
            return False
        captured = [
            dict(zip(e.detail.captured, given(at), strict=False)) for at, e in enumerate(steps)
        ]
        programs = (each.detail.program() for each in steps)
        self._proof.compare(next(programs), next(programs), (captured[0], captured[1]))
        return True


def _both_ways(state: State, undecided: UndecidedError) -> list[State]:
    other = state.copy()
    state.answers[undecided.question], other.answers[undecided.question] = True, False
    return [state, other]


def _handled(place: Place, registers: dict[str, Value]) -> Value:
    error = _read(place.handling, registers)
    return unstopped(error) if place.handling == place.passing else error


def _read(operand: Operand, registers: dict[str, Value]) -> Value:
    return registers.get(operand, UNBOUND) if isinstance(operand, str) else operand


def _cleaning(state: State, values: Iterable[Value]) -> set[Value]:
    return {each for each in state.within(values) if isinstance(each, Unknown) and each.cleans_up}


def _after(
    state: State, steps: tuple[Step, Step], events: tuple[Event, Event], answer: Value
) -> State:
    for side, (step, event) in enumerate(zip(steps, events, strict=True)):
        if event.filling:
            state.contents[event.filling] = answer
        state.registers[side][step.target] = NONE if event.filling else answer
        state.at[side] += 1
    if events[0].op == "test" and isinstance(answer, Known):
        # A fresh operand has just been shared, so it is read again.
        tested = state.resolved(_read(steps[0].operands[-1], state.registers[0]))
        state.tested = tested, answer
        if answer == TRUE and isinstance(tested, Unknown):
            state.answers["is", tested, NONE] = False
    return state
