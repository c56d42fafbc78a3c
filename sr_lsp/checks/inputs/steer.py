"""Inputs made to turn a comparison the other way, from the operands that runs gave it."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.inputs.callee import Callee
from sr_lsp.sandbox.worker.protocol import Case, Report, kind_of

_LONGEST, _MOST_PLACES, _MOST_NUDGED, _MOST_ATTEMPTS = 1200, 120, 4, 2
_Change = tuple[vary.Path, Any]
_Key = tuple[int, int, str]
"""Which version, where in it, and what kind of comparison."""


@dataclass(frozen=True)
class _Nudge:
    """A run with one number moved a little, which shows how a comparison depends on it."""

    case: Case
    path: vary.Path
    start: Any
    step: float
    gaps: dict[_Key, float]


class Steering:
    def __init__(self, callee: Callee) -> None:
        self._callee = callee
        self._attempts: Counter[_Key] = Counter()
        self._nudges: dict[int, _Nudge] = {}
        self.solved: list[tuple[Case, _Change]] = []

    def turned(self, case: Case, reports: Sequence[Report]) -> Iterator[_Change]:
        """Where a part of the input is one operand, or its length is, it meets the other."""
        places = self._places(case)
        compared = {repr(e[1:]): e[1:] for each in reports for e in each["compared"]}
        for how, left, right in compared.values():
            for had, wanted in ((left, right), (right, left)):
                for target in _targets(wanted) if isinstance(wanted, list) else [wanted]:
                    if had is not None and target is not None and had != target:
                        found = (e for at in places for e in _meeting(*at, how, had, target))
                        yield from itertools.islice(found, 2 if target is not wanted else 6)

    def nudged(self, case: Case, reports: Sequence[Report]) -> Iterator[Case]:
        """For comparisons whose sides no run has made equal."""
        gaps = {k: v for k, v in _gaps(reports).items() if v and self._attempts[k] < _MOST_ATTEMPTS}
        self._attempts.update(gaps.keys())
        numbers = [e for e in self._places(case) if gaps and vary.amount(e[1]) is not None]
        for (path, value), step in itertools.product(numbers[:_MOST_NUDGED], (1, 1000)):
            recipes = vary.replaced(self._callee.recipes_of(case), path, vary.plus(value, step))
            made = self._callee.changed(case, recipes)
            self._nudges[id(made)] = _Nudge(made, path, value, step, gaps)
            yield made

    def learn(self, case: Case, reports: Sequence[Report]) -> None:
        """Solve by the secant, which is exact for an offset, a factor and a modulus."""
        gaps, nudge = _gaps(reports), self._nudges.get(id(case))
        for key, gap in gaps.items():
            if not gap:
                self._attempts[key] = _MOST_ATTEMPTS
            elif nudge and (before := nudge.gaps.get(key)) and abs(before - gap) > 1e-12:
                self.solved += (
                    (case, (nudge.path, vary.plus(nudge.start, each)))
                    for each in self._distances(before, (before - gap) / nudge.step)
                )

    def _distances(self, gap: float, slope: float) -> Iterator[float]:
        yield from (round(gap / slope, 6) + each for each in (0, 1, -1))
        moduli = (e for e in self._callee.constants.numbers if type(e) is int and e > abs(gap))
        is_modular = "Mod" in self._callee.constants.operations and not gap % 1 and not slope % 1
        for modulus in itertools.islice(moduli, 4 if is_modular else 0):
            with contextlib.suppress(ValueError):
                yield int(gap) * pow(int(slope), -1, int(modulus)) % modulus

    def _places(self, case: Case) -> list[_Change]:
        return list(itertools.islice(vary.places(self._callee.recipes_of(case)), _MOST_PLACES))


def _gaps(reports: Sequence[Report]) -> dict[_Key, float]:
    return {
        (side, place, how): right - left
        for side, report in enumerate(reports)
        for place, how, left, right in report.get("compared", ())
        if type(left) in (int, float) and type(right) in (int, float)
    }


def _targets(members: list[Any]) -> list[Any]:
    """Members of a table, and what is just outside it."""
    numbers = [each for each in members if type(each) is int]
    texts = [each for each in members if type(each) is str][:1]
    outside = [min(numbers) - 1, max(numbers) + 1] if numbers else []
    return [*outside, *members, *(e for t in texts for e in (t.swapcase(), t[:-1], f"{t}s"))]


def _meeting(path: vary.Path, value: Any, how: str, had: Any, target: Any) -> Iterator[_Change]:
    are_numbers = all(type(each) in (int, float) for each in (had, target))
    if are_numbers and vary.amount(value) == had:
        yield from ((path, vary.plus(value, target - had + step)) for step in (0, 1, -1))
    elif isinstance(value, str) and isinstance(had, str) and isinstance(target, str):
        if had.lower() == value.strip().lower():
            yield path, target
            if how in ("startswith", "endswith", "In", "NotIn"):
                yield path, target + value if how == "startswith" else value + target
        elif had and had in value:
            yield path, value.replace(had, target, 1)
    elif type(had) is type(target) is int and had > 0 and target >= 0:
        is_list = kind_of(value) in ("list", "tuple", "deque")
        items = value["v"] if is_list else value if isinstance(value, str) else ()
        for size in (target, target + 1) if len(items) == had and target < _LONGEST else ():
            resized = (items * (size // had + 1))[:size]
            yield path, value | {"v": resized} if is_list else resized
        is_character = max(had, target) < 0x110000 and not 0xD800 <= target < 0xE000
        if isinstance(value, str) and is_character and chr(had) in value:
            yield path, value.replace(chr(had), chr(target), 1)
            yield path, chr(target)
