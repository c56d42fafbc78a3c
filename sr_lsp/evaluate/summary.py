"""An experiment's rows, added up for each arm, with 95% intervals."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, median, quantiles

from sr_lsp.evaluate.experiment import Row

_RESAMPLES = 2000
_MEASURES = ("meaningful_variable_ratio", "comments_per_line", "function_units")


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    problems: int
    changed: int
    broken: int
    """Results that fail the dataset's tests."""
    broken_share: Estimate
    broken_though_passed: int
    """Those of them that our loop had called proved or tested."""
    before: dict[str, Estimate]
    after: dict[str, Estimate]
    """The three readability measures, of broken results too."""
    working_ratio: Estimate
    """The meaningful-variable ratio, where a broken result counts as the original."""
    optimized: int
    """The paper's measure: they pass the tests, and are faster."""
    verified: int
    """They are also `tested`, at large sizes too."""
    verified_share: Estimate
    verified_at_any_iteration: int
    median_speedup: float | None
    by_iteration: list[float]
    """The working ratio or the verified share, had it stopped after 0, 1, 2... iterations."""
    usage: dict[str, Estimate]
    """For one problem."""


def summarise(rows: Sequence[Row]) -> dict[str, Summary]:
    arms = dict.fromkeys(row["arm"] for row in rows)
    longest = max(len(row["gains"]) for row in rows)
    return {arm: _summary([row for row in rows if row["arm"] == arm], longest) for arm in arms}


def _summary(rows: list[Row], longest: int) -> Summary:
    judged = [row["judgement"] for row in rows if row["judgement"]]
    broken = [row for row in rows if row["judgement"] and not row["judgement"]["passes_tests"]]
    speedups = [row["judgement"]["speedup"] for row in rows if row["verified"]]
    working = [row["before" if row in broken else "after"][_MEASURES[0]] for row in rows]
    verdicts = [row["run"].get("verdict") for row in broken if row["run"]]
    return Summary(
        problems=len(rows),
        changed=len(judged),
        broken=len(broken),
        broken_share=_share(len(broken), len(rows)),
        broken_though_passed=len([each for each in verdicts if each in ("proved", "tested")]),
        before=_means(rows, "before", _MEASURES),
        after=_means(rows, "after", _MEASURES),
        working_ratio=_mean(working),
        optimized=len([each for each in judged if each["speedup"]]),
        verified=len(speedups),
        verified_share=_share(len(speedups), len(rows)),
        verified_at_any_iteration=len([row for row in rows if row["verified_at_any_iteration"]]),
        median_speedup=median(speedups) if speedups else None,
        by_iteration=[_mean([_gain_at(at, row) for row in rows]).value for at in range(longest)],
        usage=_means(rows, "usage", rows[0]["usage"]),
    )


def _gain_at(iteration: int, row: Row) -> float | None:
    """A run that stopped sooner keeps its last."""
    gains: list[float | None] = row["gains"]
    return gains[min(iteration, len(gains) - 1)]


def _means(rows: list[Row], part: str, keys: Iterable[str]) -> dict[str, Estimate]:
    return {key: _mean([row[part][key] for row in rows]) for key in keys}


def _mean(found: list[float | None]) -> Estimate:
    """By a seeded bootstrap."""
    values, chance = [each for each in found if each is not None] or [0], random.Random(0)
    means = [fmean(chance.choices(values, k=len(values))) for _ in range(_RESAMPLES)]
    low, *_, high = quantiles(means, n=40)
    return Estimate(fmean(values), low, high)


def _share(successes: int, count: int) -> Estimate:
    """Wilson's interval, which stays sensible for small counts."""
    z = NormalDist().inv_cdf(0.975)
    centre = (successes + z * z / 2) / (count + z * z)
    spread = z * math.sqrt(successes * (count - successes) / count + z * z / 4) / (count + z * z)
    return Estimate(successes / count, max(0.0, centre - spread), min(1.0, centre + spread))
