"""Find the inputs that cost the original most, and the sizes at which to measure it.

Only the original is consulted, so the choice cannot favour a candidate.
"""

import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.inputs.source import Tried, callee_of
from sr_lsp.sandbox.worker.protocol import kind_of
from sr_lsp.timing import arguments, stdin
from sr_lsp.timing.clock import Clock
from sr_lsp.timing.family import Family

_MOST_BASES, _MOST_FAMILIES, _KEPT = 6, 160, 3
_TRIAL_SIZE, _TRIAL_LIMIT, _SEARCH_SECONDS = 150, 0.02, 1.5
_LONG_ENOUGH, _LONGEST_CALL, _LONGEST_FIRST_CALL = 0.02, 0.3, 3.0
_SMALLEST = 4


@dataclass(frozen=True)
class Workload:
    family: Family
    points: tuple[tuple[int, float], ...]
    """Sizes, ascending, each with the original's seconds for a call."""
    seconds_a_pass: float = 0
    """Over all the calls of a mix."""
    calls_a_run: int = 0
    """If that is known."""

    @property
    def cost(self) -> float:
        return max(self.seconds, self.seconds_a_pass)

    @property
    def size(self) -> int:
        return self.points[-1][0]

    @property
    def seconds(self) -> float:
        return self.points[-1][1]

    @property
    def is_program(self) -> bool:
        return "function" not in self.family.base


async def find_workloads(clock: Clock, tried: Sequence[Tried]) -> list[Workload]:
    """The costliest first. Empty if the original works on no input."""
    found: dict[str, Workload] = {}
    ranked = await _by_cost(clock, _families(tried))
    fixed = [each for each in ranked if each.largest == 1][:1]
    for family in [*(each for each in ranked if each.largest > 1)][: 2 * _KEPT]:
        if len(found) < _KEPT and (points := await _ladder(clock, family)):
            found[family.description] = Workload(family, points)
    for family in fixed:
        if points := await _ladder(clock, family):
            found[family.description] = Workload(family, points)

    def cost(each: Workload) -> tuple[float, bool]:
        # A workload that can grow tells more than a single input that takes about as long.
        can_grow = len(each.points) > 1
        return min(2 * each.seconds if can_grow else each.seconds, _LONG_ENOUGH), can_grow

    return sorted(found.values(), key=cost, reverse=True)[:_KEPT]


def _families(tried: Sequence[Tried]) -> list[Family]:
    working = [each for each in tried if each.report["status"] == "returned"]
    given = [each for each in working if each.input.is_given]
    if working and "function" not in working[0].input.case:
        # Of inputs that were made up, those with negative numbers are the least likely to be real.
        busiest = sorted(
            working, key=lambda each: ("-" in each.input.case["stdin"], -each.report["steps"])
        )
        found = stdin.families([each.input.case for each in given or busiest[:16]])
        return [replace(each, is_real=bool(given) and each.largest == 1) for each in found]
    by_base = [arguments.families(each.input.case) for each in given or _bases(working)]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*by_base))
    every = [each for each in in_turn if each]
    fixed = [each for each in every if each.largest == 1]
    return fixed + [each for each in every if each.largest > 1][:_MOST_FAMILIES]


def _bases(working: Sequence[Tried]) -> list[Tried]:
    """For each function: what people wrote, then the inputs that reach most and work hardest."""
    usable = [
        each
        for each in working
        if all(kind_of(part) != "same" for _, part in vary.places(each.input.case["arguments"]))
    ]
    chosen: list[Tried] = []
    names = dict.fromkeys(callee_of(each.input.case) for each in usable)
    for name in names:
        own = [each for each in usable if callee_of(each.input.case) == name]
        widest = sorted(own, key=lambda each: (-len(each.report["hits"]), -each.report["steps"]))
        hardest = sorted(own, key=lambda each: -each.report["steps"])
        written = [each for each in widest if each.input.is_written]
        ranked = [*written[:2], widest[0], hardest[0], *written[2:4], *widest[1::7]]
        distinct = list({id(each): each for each in ranked}.values())
        chosen += distinct[: max(2, _MOST_BASES // len(names))]
    return chosen


async def _by_cost(clock: Clock, families: list[Family]) -> list[Family]:
    """Of those that work at a middling size, the costliest of each description."""
    costs: list[tuple[float, Family]] = []
    deadline = time.monotonic() + _SEARCH_SECONDS
    for start in range(0, len(families), 20):
        batch = families[start : start + 20]
        cases = [
            each.make(min(_TRIAL_SIZE // (5 if "rows" in each.base else 1), each.largest), 0)
            for each in batch
        ]
        reports = await clock.time(cases, _TRIAL_LIMIT, warm_up=batch[0].base)
        for family, report in zip(batch, reports, strict=True):
            if report["status"] in ("timed", "slow"):
                costs.append((min(report.get("seconds", math.inf), _TRIAL_LIMIT), family))
        if time.monotonic() > deadline:
            break
    ranked: dict[str, Family] = {}
    # Costs within about a half of each other count as equal, so that the likelier shape wins.
    for _, family in sorted(costs, key=lambda each: -round(math.log(each[0], 1.5))):
        ranked.setdefault(family.description, family)
    return list(ranked.values())


async def _ladder(clock: Clock, family: Family) -> tuple[tuple[int, float], ...]:
    """Growing sizes, up to the first that takes long enough to be timed well."""
    points: list[tuple[int, float]] = []
    size, ceiling, failures = min(_SMALLEST, family.largest), family.largest, 0
    while failures < 3:
        limit = _LONGEST_CALL if points or failures else _LONGEST_FIRST_CALL
        (report,) = await clock.time([family.make(size, 0)], limit, budget=0.001)
        if report["status"] == "timed":
            points.append((size, report["seconds"]))
            if report["seconds"] >= _LONG_ENOUGH or size >= ceiling:
                break
            size = min(ceiling, math.ceil(size * _step(points, ceiling)))
        elif points:
            failures, ceiling = failures + 1, size - 1
            size = round(math.sqrt(points[-1][0] * size))
            if size <= points[-1][0]:
                break
        elif report["status"] == "raised" and size < ceiling:
            failures, size = failures + 1, min(ceiling, size * 4)
        else:
            break
    return tuple(points)


def _step(points: list[tuple[int, float]], ceiling: int) -> float:
    """A factor for the size that should not overshoot, if time goes on growing as it has."""
    power = exponent(points[-2:])
    widest = 2 if points[-1][0] < 16 else 4 if power > 0.4 or ceiling < 10**6 else 30
    wanted: float = (1.5 * _LONG_ENOUGH / points[-1][1]) ** (1 / max(power, 0.5))
    return min(widest, max(1.1, wanted))


def exponent(points: Sequence[tuple[int, float]]) -> float:
    """The k for which time grows as n ** k, from the first of these points to the last."""
    (small, quick), (large, slow) = points[0], points[-1]
    return math.log(slow / quick) / math.log(large / small) if large > small else 0
