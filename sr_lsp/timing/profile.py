"""Where a unit's time goes, and how it grows."""

import ast
from dataclasses import dataclass

from sr_lsp.base.figures import duration
from sr_lsp.syntax.units import Unit
from sr_lsp.timing.clock import Clock
from sr_lsp.timing.workloads import Workload, exponent

_GROWTH = [
    (0.25, "hardly grows"),
    (0.75, "grows about as the square root of n"),
    (1.4, "grows about as n"),
    (2.5, "grows about as n squared"),
    (3.5, "grows about as n cubed"),
]


@dataclass(frozen=True)
class LineCost:
    line: int
    """From 0, in the file."""
    runs: int
    share: float


@dataclass(frozen=True)
class LineProfile:
    workload: Workload
    lines: tuple[LineCost, ...]
    """The costliest first."""

    def share_of(self, node: ast.expr | ast.stmt) -> float:
        lines = range(node.lineno - 1, node.end_lineno or node.lineno)
        return sum(each.share for each in self.lines if each.line in lines)

    @property
    def at_size(self) -> str:
        return f" at n = {self.workload.size:,}" if self.workload.size > 1 else ""

    @property
    def summary(self) -> str:
        points = self.workload.points
        taken = f"It takes {duration(self.workload.seconds)}{self.at_size}"
        growth = ""
        if len(points) > 2:
            power = exponent(points[-3:])
            words = next((text for top, text in _GROWTH if power < top), "grows explosively")
            growth = f", and its time {words}"
        return f"{taken}{growth}. Input: {self.workload.family.description}."


async def profile(clock: Clock, unit: Unit, workload: Workload) -> LineProfile:
    case = workload.family.make(workload.size, 0)
    limit = max(1.0, 10 * workload.cost)
    (report,) = await clock.time([case], limit, lines=(unit.first + 1, unit.last + 2))
    lines = report.get("lines", [])
    total = max(report.get("seconds", 0), sum(spent for _, _, spent in lines))
    costs = [LineCost(line - 1, runs, spent / total) for line, runs, spent in lines]
    return LineProfile(workload, tuple(sorted(costs, key=lambda each: -each.share)))
