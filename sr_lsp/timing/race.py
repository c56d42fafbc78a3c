"""Race two versions on one workload, and check that they still agree at its large sizes."""

from dataclasses import dataclass

from sr_lsp.checks.compare import real_difference, steadied
from sr_lsp.checks.evidence import Counterexample
from sr_lsp.checks.gated import masked
from sr_lsp.checks.inputs.source import Input
from sr_lsp.checks.render import call_text
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.sandbox.worker.protocol import Case
from sr_lsp.timing.clock import Clock
from sr_lsp.timing.estimate import FEWEST_PAIRS, Estimate, estimate
from sr_lsp.timing.timing import Point
from sr_lsp.timing.workloads import Workload

_MOST_PAIRS, _LONGEST_SHOWN = 17, 160


@dataclass(frozen=True)
class Race:
    old: Clock
    new: Clock
    workload: Workload
    seed: int

    async def curve(self) -> list[Point]:
        """One sample of each at each size, for as long as both finish."""
        points = []
        for size, _ in self.workload.points:
            case = self._case(size)
            old, new = [await e.sample(case, self._limit, 0.001) for e in (self.old, self.new)]
            if old and not new:
                break
            if old and new:
                points.append(Point(size, old, new))
                if new > max(3 * old, self._limit / 25):
                    break
        return points

    async def fits_the_new(self) -> bool:
        """Objects that the original made may lack what the new code's would have."""
        (report,) = await self.new.time([self._case(self.workload.size)], self._limit)
        return report["status"] != "raised"

    async def glance(self) -> float:
        """The speed-up by one sample of each, to choose what is worth a race."""
        case, limit = self._case(self.workload.size), 1 + 4 * self.workload.cost
        old, new = [await each.sample(case, limit) for each in (self.old, self.new)]
        return (old or 1) / new if new else 0

    async def at(self, size: int, most_pairs: int = _MOST_PAIRS) -> Estimate:
        """The order alternates, so that a drift in the machine's speed favours neither."""
        case, pairs = self._case(size), list[tuple[float, float]]()
        while len(pairs) < most_pairs:
            order = (self.old, self.new)[:: -1 if len(pairs) % 2 else 1]
            seconds = {each: await each.sample(case, 3 * self._limit) for each in order}
            old, new = seconds[self.old], seconds[self.new]
            if not (old and new):
                raise CannotRunError("an input that had worked failed when it was timed again")
            pairs.append((old, new))
            if len(pairs) == FEWEST_PAIRS and estimate(size, pairs).is_plain_to_see:
                break
        return estimate(size, pairs)

    async def peak_bytes(self, size: int) -> tuple[int, int] | None:
        old, new = [
            (await each.time([self._case(size)], 3 * self._limit, memory=True))[0].get("bytes")
            for each in (self.old, self.new)
        ]
        return None if old is None or new is None else (old, new)

    async def counterexample(self) -> Counterexample | None:
        """At the smallest size that shows what the largest does."""
        *smaller, largest = (size for size, _ in self.workload.points)
        if not (found := await self._difference_at(largest)):
            return None
        for size in smaller:
            if simpler := await self._difference_at(size):
                return simpler
        return found

    async def _difference_at(self, size: int) -> Counterexample | None:
        case, limit = self._case(size), 3 * self._limit
        # The workload was made from the original alone, whose private names may have gone since.
        case = case | {"globals": [e for e in case.get("globals", ()) if not e.startswith("_")]}
        old, new = [await each.behaviour(case, limit) for each in (self.old, self.new)]
        # Being slow is no difference here: it is what the race goes on to measure.
        if old["status"] != "returned" or new["status"] in ("slow", "unobservable"):
            return None
        if not real_difference(old, new):
            return None
        shown = real_difference(
            old, steadied(old, await self.old.behaviour(case, limit), new, set())
        )
        if not shown:
            return None
        text = call_text(case)
        if len(text) > _LONGEST_SHOWN or "rows" in case:
            text = f"{self.workload.family.description}, at n = {size:,}"
        example = shown.on(text)
        return masked(example, self.old.gate) if Input(case).is_recorded else example

    def _case(self, size: int) -> Case:
        return self.workload.family.make(size, self.seed)

    @property
    def _limit(self) -> float:
        return max(0.5, 4 * self.workload.cost)
