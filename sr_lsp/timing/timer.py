"""The one measurement behind the loop, `sr-lsp verify --time` and the experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sr_lsp.base.figures import duration, figure
from sr_lsp.checks.differential import Plan, compare_by_running
from sr_lsp.checks.evidence import Counterexample
from sr_lsp.checks.gated import gated_example
from sr_lsp.checks.inputs.source import Tried
from sr_lsp.checks.site import Site
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit
from sr_lsp.timing.clock import Clock, clocks
from sr_lsp.timing.estimate import Speed
from sr_lsp.timing.profile import LineProfile, profile
from sr_lsp.timing.race import Race
from sr_lsp.timing.timing import Point, Timing
from sr_lsp.timing.workloads import Workload, find_workloads

_SHORTEST_PROGRAM = 0.001
"""Seconds. A program that is quicker than this spends nearly all of its time starting up."""
_MOST_FUNCTIONS = 6


@dataclass(frozen=True)
class Timer:
    """An original and its workloads. Timing a candidate raises CannotRunError if it cannot be."""

    site: Site
    original: Module
    workloads: tuple[Workload, ...]

    @classmethod
    async def of(
        cls, site: Site, original: Module, plan: Plan, functions: Sequence[str]
    ) -> "Timer":
        """Raises CannotRunError if there is no input on which the original works."""
        scopes = [replace(plan, function=name) for name in functions[:_MOST_FUNCTIONS]]
        tried: list[Tried] = []
        why = "it has no function to call"
        for each in [plan] if plan.as_program else scopes:
            evidence = await compare_by_running(site.old, original, original, each)
            tried += evidence.runs.tried if evidence.runs else ()
            why = evidence.reason.rstrip(".")
        workloads = []
        if tried:
            async with clocks(site, original, as_program=plan.as_program) as (clock,):
                workloads = await find_workloads(clock, tried)
        if not workloads:
            raise CannotRunError("the original returns on no input" if tried else why)
        families = [e.family for e in workloads]
        shown = [replace(e, description=site.sandbox.gate.given(e.description)) for e in families]
        return cls(site, original, tuple(map(Workload, shown, (e.points for e in workloads))))

    @property
    def too_quick(self) -> str | None:
        """Why no speed-up could matter, if that is so."""
        first = self.workloads[0]
        if not first.is_program or first.seconds >= _SHORTEST_PROGRAM:
            return None
        return (
            f"The program takes {duration(first.seconds)} on the costliest input found, far less "
            "than Python takes to start. Give a larger one with --stdin-dir."
        )

    async def profile(self, unit: Unit) -> LineProfile:
        """Of the original or of a candidate, on the costliest workload."""
        workload = self.workloads[0]
        async with clocks(self.site, unit.module, as_program=workload.is_program) as (clock,):
            return await profile(clock, unit, workload)

    async def measure(self, new: Module, *, compare: bool = True) -> Timing | Counterexample:
        found = await self.screen(new, compare=compare)
        if isinstance(found, Counterexample):
            return found
        return await self.confirm(new, found, compare=compare)

    async def screen(self, new: Module, *, compare: bool = True) -> Timing | Counterexample:
        """On the costliest workload, or on the next where that shows no difference."""
        is_program = self.workloads[0].is_program
        async with clocks(self.site, self.original, new, as_program=is_program) as (before, after):
            races = [Race(before, after, each, 0) for each in self.workloads]
            for race in races if compare else ():
                if counterexample := await race.counterexample():
                    return gated_example(counterexample, self.site.sandbox.gate)
            first = await _timed(races[0])
            if self.too_quick:
                return replace(first, verdict=Speed.NO_DIFFERENCE, remarks=(self.too_quick,))
            for race in races[1:]:
                if race.workload.seconds < self.workloads[0].seconds / 20:
                    continue
                ratio = await race.glance()
                if first.verdict is Speed.NO_DIFFERENCE and not 0.8 < ratio < 1.25:
                    first = await _timed(race)
                elif first.verdict is Speed.FASTER and ratio < 0.8:
                    first = await _with_the_exception(first, race)
            return first

    async def confirm(
        self, new: Module, screened: Timing, *, compare: bool = True
    ) -> Timing | Counterexample:
        """Again, on fresh inputs and in fresh processes. A claim stands only if both agree."""
        workload = next(e for e in self.workloads if e.family.description == screened.workload)
        async with clocks(self.site, self.original, new, as_program=workload.is_program) as pair:
            before, after = pair
            race = Race(before, after, workload, await _fresh_seed(before, workload))
            if compare and (counterexample := await race.counterexample()):
                return gated_example(counterexample, self.site.sandbox.gate)
            timing = screened
            if screened.verdict is not Speed.NO_DIFFERENCE:
                timing = replace(await _timed(race), remarks=screened.remarks)
            if timing.verdict is not screened.verdict:
                remark = f"A first race found it {screened.verdict}, and a second did not agree."
                timing = replace(timing, verdict=Speed.NO_DIFFERENCE, remarks=(remark,))
            first, *rest = timing.curve
            small = await race.at(first.size, most_pairs=9) if rest else None
            if small:
                first = Point(small.size, small.old_seconds, small.new_seconds)
            peak = await race.peak_bytes(timing.large.size)
            return replace(timing, small=small, curve=(first, *rest), peak_bytes=peak)


async def _timed(race: Race) -> Timing:
    if not (curve := await race.curve()):
        raise CannotRunError("the new code does not finish on the smallest workload")
    large = await race.at(curve[-1].size)
    curve[-1] = Point(large.size, large.old_seconds, large.new_seconds)
    timing = Timing(large.verdict, race.workload.family.description, large, curve=tuple(curve))
    if large.size < race.workload.size and large.verdict is not Speed.SLOWER:
        remark = f"The new code fails, or is far slower, beyond n = {large.size:,}."
        return replace(timing, verdict=Speed.NO_DIFFERENCE, remarks=(remark,))
    return timing


async def _with_the_exception(timing: Timing, race: Race) -> Timing:
    other = await _timed(race)
    if other.verdict is not Speed.SLOWER:
        return timing
    remark = f"It is {figure(1 / other.large.speedup)} times slower on {other.workload}."
    return replace(timing, remarks=(*timing.remarks, remark))


async def _fresh_seed(clock: Clock, workload: Workload) -> int:
    """One whose input is not, by luck, one on which the original fails or returns at once."""
    for seed in range(1, 6):
        case = workload.family.make(workload.size, seed)
        seconds = await clock.sample(case, 1 + 4 * workload.seconds, 0)
        if seconds and seconds > workload.seconds / 4:
            return seed
    return 0
