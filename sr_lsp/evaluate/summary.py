"""An experiment's rows, added up for each arm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

from sr_lsp.evaluate.experiment import Row


@dataclass(frozen=True)
class Summary:
    problems: int
    changed: int
    broken: int
    """Results that fail the dataset's tests."""
    optimized: int
    """The paper's measure: they pass those tests, and are faster."""
    verified: int
    """They are also `tested`, at large sizes too."""
    verified_interval: tuple[float, float]
    verified_at_any_iteration: int
    median_speedup: float | None
    calls: int
    input_tokens: int
    output_tokens: int
    model_seconds: float


def summarise(rows: Sequence[Row]) -> dict[str, Summary]:
    arms = dict.fromkeys(row["arm"] for row in rows)
    return {arm: _summary([row for row in rows if row["arm"] == arm]) for arm in arms}


def _summary(rows: list[Row]) -> Summary:
    judged = [row["judgement"] for row in rows if row["judgement"]]
    speedups = [row["judgement"]["speedup"] for row in rows if row["verified"]]
    calls, read, written, seconds = (
        sum(row["usage"][key] for row in rows)
        for key in ("calls", "input_tokens", "output_tokens", "seconds")
    )
    return Summary(
        problems=len(rows),
        changed=len(judged),
        broken=sum(not each["passes_tests"] for each in judged),
        optimized=sum(bool(each["speedup"]) for each in judged),
        verified=len(speedups),
        verified_interval=_wilson(len(speedups), len(rows)),
        verified_at_any_iteration=sum(row["verified_at_any_iteration"] for row in rows),
        median_speedup=median(speedups) if speedups else None,
        calls=calls,
        input_tokens=read,
        output_tokens=written,
        model_seconds=seconds,
    )


def _wilson(successes: int, count: int) -> tuple[float, float]:
    """A 95% interval for a share, which stays sensible for small counts."""
    z = NormalDist().inv_cdf(0.975)
    centre = (successes + z * z / 2) / (count + z * z)
    spread = z * math.sqrt(successes * (count - successes) / count + z * z / 4) / (count + z * z)
    return max(0.0, centre - spread), min(1.0, centre + spread)
