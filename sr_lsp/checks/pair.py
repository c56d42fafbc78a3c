"""Two workers, one for each version, and how a difference between their runs is confirmed."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sr_lsp.checks.compare import Difference, difference, steadied
from sr_lsp.checks.inputs.source import Input, Tried
from sr_lsp.sandbox.process import Worker
from sr_lsp.sandbox.worker.protocol import Case, Report

_STEPS, _SECONDS = 20_000, 0.5
"""What the original may spend on one input before that input is set aside."""
_HANG_STEPS, _HANG_SECONDS = 3_000_000, 2.0
_WEIGHED = 8
"""One run in so many has its calls counted."""
_MOST_REMEMBERED = 2**23
"""Bytes of reports, for each worker."""


@dataclass(frozen=True)
class Shown:
    difference: Difference
    old: Report
    new: Report


@dataclass
class Pair:
    old: Worker
    new: Worker
    twin: Worker
    """The original again, in a process that shares no address with it. It starts when needed."""
    for_new: Callable[[Case], Case] = lambda case: case
    steps: int = _STEPS
    seconds: float = _SECONDS
    spent: float = 0
    """Processor time, on both sides."""
    runs: int = 0
    """Of the original."""
    unsteady: set[str] = field(default_factory=set)
    """The aspects in which the original disagrees with itself, wholly or in part."""
    _outside: dict[str, None] = field(default_factory=dict)

    def allow_slow_code(self) -> None:
        self.steps, self.seconds = _HANG_STEPS, _HANG_SECONDS

    async def on_original(self, inputs: Sequence[Input]) -> list[Tried]:
        """Another candidate or hunk is often given the very same batch."""
        cases, remembered = [each.case for each in inputs], self.old.remembered
        # Never the first of a batch, which has the lazy imports to do.
        cases[2::_WEIGHED] = [each | {"weigh": True} for each in cases[2::_WEIGHED]]
        self.runs += len(cases)
        key = hashlib.sha256(repr([cases, self.steps, self._outside]).encode()).digest()
        if key in remembered:
            reports = self._noted(json.loads(remembered[key]))
        else:
            reports = await self._run(self.old, cases)
            if sum(map(len, remembered.values())) < _MOST_REMEMBERED:
                remembered[key] = json.dumps(reports).encode()
        return [
            Tried(_as_typed(e, report), report) for e, report in zip(inputs, reports, strict=True)
        ]

    async def on_candidate(self, tried: Sequence[Tried]) -> list[Report]:
        """It stops at a run that does not end."""
        cases = [each.input.case for each in tried]
        reports = await self._run(self.new, [*map(self.for_new, cases)], 4, stop_at_failure=True)
        if not self.unsteady:
            return reports
        twins = zip(tried, await self._run(self.twin, cases), reports, strict=False)
        return [steadied(each.report, again, new, self.unsteady) for each, again, new in twins]

    async def confirmed(self, inputs: Sequence[Input]) -> Shown | None:
        """A difference on the last of them counts only once it shows in fresh processes."""
        cases = [each.case for each in inputs]
        slack = max(_HANG_STEPS // self.steps, 10)
        # The original runs before and after, so that what moves with a real clock varies in it.
        old = await self._run(self.old, cases)
        new = await self._run(self.new, [*map(self.for_new, cases)], slack)
        again = await self._run(self.twin, cases)
        if not all(Tried(inputs[-1], each[-1]).is_valid for each in (old, again)):
            return None
        steady = steadied(old[-1], again[-1], new[-1], self.unsteady)
        found = difference(old[-1], steady, inputs[-1].case.get("keep"))
        return Shown(found, old[-1], steady) if found else None

    async def _run(
        self, worker: Worker, cases: list[Case], slack: int = 1, *, stop_at_failure: bool = False
    ) -> list[Report]:
        reports = await worker.run(
            cases,
            self.steps * slack,
            self.seconds * min(slack, 4),
            stop_at_failure=stop_at_failure,
            outside=self._outside,
        )
        return self._noted(reports)

    def _noted(self, reports: list[Report]) -> list[Report]:
        for each in reports:
            self._outside |= dict.fromkeys(each.get("outside", ()))
            self.spent += each.get("seconds", self.seconds if each["status"] == "slow" else 0)
        return reports


def _as_typed(given: Input, report: Report) -> Input:
    """Input that was made up while the original ran is fixed text from then on."""
    if "lazy_stdin" not in given.case:
        return given
    case = given.case | {"stdin": report.get("typed", "")}
    del case["lazy_stdin"]
    return Input(case)
