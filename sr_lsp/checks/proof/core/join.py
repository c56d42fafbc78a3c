"""Merge two states that meet at the same pair of events into one that covers both.

Each pair of values that differ becomes an Unknown, and the same pair becomes the same one, so what
the versions held in common they still do. A state can be made more general only so often, which is
the induction that closes a loop.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import product

from sr_lsp.checks.proof.core.state import State, alike, is_settled
from sr_lsp.checks.proof.core.values import (
    FALSE,
    TRUE,
    UNBOUND,
    Fresh,
    Known,
    Made,
    Unknown,
    Value,
)

_Pair = tuple[Value, Value]


@dataclass(frozen=True)
class Joined:
    state: State
    is_wider: bool
    """Whether it covers more than the first state did."""
    is_lossy: bool
    """Whether one version is left with a value of which the other knows nothing, as a flag."""


def joined(first: State, second: State) -> Joined | None:
    """None if they do not agree on which objects are fresh."""
    has_shared = False
    while (merge := _Merge(first, second)).clashes != ([], []):
        for old, new in product(*merge.clashes):
            copies = first.copy(), second.copy()
            is_same = all(each.unify([(old[at], new[at])]) for at, each in enumerate(copies))
            if is_same and _fresh_in(*copies) < _fresh_in(first, second):
                has_shared |= len(copies[0].contents) < len(first.contents)
                first, second = copies
                break
        else:
            return None
    return merge.result(has_shared)


def _fresh_in(*states: State) -> int:
    return sum(len(each.contents) for each in states)


class _Merge:
    def __init__(self, first: State, second: State) -> None:
        self._states = first, second
        self._unknowns: dict[_Pair, Unknown] = {}
        self._sides: dict[_Pair, set[int]] = {}
        self._partners: tuple[dict[Fresh, Fresh], dict[Fresh, Fresh]] = {}, {}
        self.clashes: tuple[list[_Pair], list[_Pair]] = [], []
        self._state = State(list(first.at), ({}, {}))
        for side, merged in enumerate(self._state.registers):
            one, other = first.registers[side], second.registers[side]
            for name in {**one, **other}:
                merged[name] = self._merged(one.get(name, UNBOUND), other.get(name, UNBOUND), side)

    def _merged(self, one: Value, other: Value, side: int) -> Value:
        first, second = self._states
        if isinstance(one, Known) and one == other:
            return one
        if isinstance(one, Made) and isinstance(other, Made) and alike(one, other):
            pairs = zip(one.parts, other.parts, strict=True)
            return Made(one.how, tuple(self._merged(*each, side) for each in pairs))
        if isinstance(one, Fresh) and isinstance(other, Fresh) and one.kind == other.kind:
            forth, back = self._partners
            if one not in forth and other not in back:
                forth[one], back[other] = other, one
                held = self._merged(first.contents[one], second.contents[other], side)
                self._state.contents[one] = held
            if forth.get(one) is other:
                return one
        pair = one, other
        if not (isinstance(one, Unknown) and isinstance(other, Unknown)):
            inside = (*first.within([one]), *second.within([other]))
            if any(isinstance(each, Fresh) for each in inside):
                self.clashes[side].append(pair)
        if pair not in self._unknowns:
            self._unknowns[pair] = self._covering(pair)
        self._sides.setdefault(pair, set()).add(side)
        return self._unknowns[pair]

    def _covering(self, pair: _Pair) -> Unknown:
        is_bool, may_be_unbound, cleans_up = True, False, False
        for state, value in zip(self._states, pair, strict=True):
            if isinstance(value, Unknown):
                is_bool &= value.is_bool
                is_bound = not value.may_be_unbound or state.known(("is", value, UNBOUND)) is False
                may_be_unbound |= not is_bound
                cleans_up |= value.cleans_up
            else:
                is_bool &= value in (TRUE, FALSE)
                may_be_unbound |= value == UNBOUND
                cleans_up |= state.cleans_up([value])
        return Unknown(is_bool, may_be_unbound, cleans_up)

    def result(self, is_wider: bool) -> Joined:
        uses = [Counter(pair[at] for pair in self._unknowns) for at in (0, 1)]
        is_lossy = False
        for (one, other), made in self._unknowns.items():
            is_renamed = isinstance(one, Unknown) and uses[0][one] == 1
            is_wider |= not (is_renamed and isinstance(one, Unknown) and _covers(one, made))
            is_kept = is_renamed and isinstance(other, Unknown) and uses[1][other] == 1
            is_lossy |= len(self._sides[one, other]) == 1 and not is_kept
        return Joined(self._state, self._keep_answers() or is_wider, is_lossy)

    def _keep_answers(self) -> bool:
        """Those of the first state that hold in the second too. Says whether any is lost."""
        first, second = self._states
        images: dict[Value, list[_Pair]] = {}
        for (one, other), made in self._unknowns.items():
            images.setdefault(one, []).append((other, made))
        is_lost = False
        for (kind, *about), answer in first.answers.items():
            options = ([(e, e)] if isinstance(e, Known) else images.get(e, []) for e in about)
            for (one, made_one), (other, made_other) in product(*options):
                is_asked = kind != "is" or is_settled(one, other)
                holds = is_asked and second.known((kind, one, other)) is answer
                if holds:
                    self._state.answers[kind, made_one, made_other] = answer
                is_lost |= not holds
        return is_lost


def _covers(one: Unknown, other: Unknown) -> bool:
    return (
        one.is_bool <= other.is_bool
        and one.may_be_unbound >= other.may_be_unbound
        and one.cleans_up >= other.cleans_up
    )
