"""From real calls, each with its weight, to a workload that is quick enough to race on."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from sr_lsp.sandbox.worker.protocol import Case
from sr_lsp.timing.clock import Clock
from sr_lsp.timing.family import Family
from sr_lsp.timing.workloads import Workload

Mix = Sequence[tuple[Case, float]]
"""Calls in their order, each with how many it stands for."""
_FIRST_TRIED, _MOST_TRIED, _SECONDS_TO_TRY, _SECONDS_A_PASS, _LONGEST_CALL = 4, 96, 1.5, 0.1, 20


async def workload_of(clock: Clock, mix: Mix, description: str) -> Workload | None:
    """Of the calls from which the original returns. None if there is none."""
    tried, cost = await _timed(clock, thinned(mix, [w for _, w in mix], _FIRST_TRIED))
    count = min(_MOST_TRIED, len(mix), int(_FIRST_TRIED * _SECONDS_TO_TRY / cost))
    if count > _FIRST_TRIED:
        tried, cost = await _timed(clock, thinned(mix, [w for _, w in mix], count))
    if not tried:
        return None
    # Where the time goes is what counts, so a call's chance of staying goes by its share of that.
    shares = [weight * seconds for _, weight, seconds in tried]
    count = max(1, int(len(tried) * _SECONDS_A_PASS / cost))
    kept = thinned([(each[0], each[1]) for each in tried], shares, count)
    seconds = {id(case): each for case, _, each in tried}
    heaviest = max(kept, key=lambda each: each[1] * seconds[id(each[0])])[0]
    whole = Case(function=heaviest["function"], occurrence=heaviest["occurrence"], mix=[*kept])
    family = replace(Family.of_one(description, whole), base=heaviest, is_real=True)
    typical = sum(w * seconds[id(case)] for case, w in kept) / sum(w for _, w in kept)
    return Workload(family, ((1, typical),), sum(seconds[id(case)] for case, _ in kept))


def thinned(mix: Mix, importance: Sequence[float], count: int) -> Mix:
    """At most `count`, evenly spread, with weights that leave every expected sum as it was."""
    if len(mix) <= count:
        return mix
    step, kept = sum(importance) / count, []
    ends = [0, *(int(each / step + 0.5) for each in itertools.accumulate(importance))]
    for (case, weight), own, (start, end) in zip(
        mix, importance, itertools.pairwise(ends), strict=True
    ):
        if end > start:
            kept.append((case, weight * max(1, step / own)))
    return kept


async def _timed(clock: Clock, mix: Mix) -> tuple[list[tuple[Case, float, float]], float]:
    """Those that work, each with its seconds; and what a pass costs, with making the inputs."""
    reports = await clock.time([case for case, _ in mix], _LONGEST_CALL)
    pairs = [(*each, r) for each, r in zip(mix, reports, strict=True) if r["status"] == "timed"]
    cost = sum(report["seconds_a_pass"] for _, _, report in pairs)
    return [(case, weight, report["seconds"]) for case, weight, report in pairs], cost or 1e-3
