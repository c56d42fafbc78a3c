"""The one measurement behind the loop, `sr-lsp verify --time` and the experiment."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sr_lsp.base.errors import InputError
from sr_lsp.base.figures import duration, figure
from sr_lsp.checks.changes import Version
from sr_lsp.checks.differential import Plan, compare_by_running
from sr_lsp.checks.evidence import Counterexample
from sr_lsp.checks.gated import gated_example
from sr_lsp.checks.inputs.source import Tried, callee_of
from sr_lsp.checks.recordings.store import recorded
from sr_lsp.checks.site import Site
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit
from sr_lsp.timing.clock import Clock, clocks
from sr_lsp.timing.estimate import FEWEST_PAIRS, Estimate, Speed, estimate
from sr_lsp.timing.importing import with_import_memory, with_import_time
from sr_lsp.timing.profile import LineProfile, profile
from sr_lsp.timing.race import Race
from sr_lsp.timing.real import RealCalls
from sr_lsp.timing.timing import Point, Timing
from sr_lsp.timing.workloads import Workload, find_workloads

_SHORTEST_PROGRAM = 0.001
"""Seconds. A program that is quicker than this spends nearly all of its time starting up."""
_MOST_FUNCTIONS = 6
_LONG_CALL, _TURNS_IN_A_PROCESS, _MORE_AFTER_A_LOSS = 0.2, 4, 3
_UNFIT = "The real calls were not timed: their objects, which the original made, do not fit."


@dataclass(frozen=True)
class Timer:
    """An original and its workloads. Timing a candidate raises CannotRunError if it cannot be."""

    site: Site
    original: Module
    made_up: tuple[Workload, ...]
    """The costliest first."""
    real: Workload | None = None
    source: RealCalls | None = None
    """It holds the files of the real calls."""

    @classmethod
    async def of(
        cls, site: Site, original: Module, plan: Plan, functions: Sequence[str]
    ) -> "Timer":
        """Raises CannotRunError if there is no input on which the original works."""
        version = Version(original)
        functions = _likeliest(site, version, functions)
        tried: list[Tried] = []
        why = "it has no function to call"
        for each in [plan] if plan.as_program else [replace(plan, function=e) for e in functions]:
            evidence = await compare_by_running(site.old, original, original, each)
            tried += evidence.runs.tried if evidence.runs else ()
            why = evidence.reason.rstrip(".")
        source = RealCalls(site, version, [] if plan.as_program else functions, tried)
        real, found = await source.workload() if tried else None, []
        if real:  # Inputs are grown for the same function, to show how its cost scales.
            tried = [e for e in tried if callee_of(e.input.case) == callee_of(real.family.base)]
        if tried:
            async with clocks(site, original, as_program=plan.as_program) as (clock,):
                found = await find_workloads(clock, tried)
        if not (found or real):
            raise CannotRunError("the original returns on no input" if tried else why)
        gate = site.sandbox.gate
        shown = (
            replace(e, family=replace(e.family, description=gate.given(e.family.description)))
            for e in found
        )
        return cls(site, original, tuple(shown), real, source)

    @property
    def first(self) -> Workload:
        return self.real or self.made_up[0]

    @property
    def too_quick(self) -> str | None:
        """Why no speed-up could matter, if that is so."""
        if not self.first.is_program or self.first.seconds >= _SHORTEST_PROGRAM:
            return None
        return (
            f"The program takes {duration(self.first.seconds)} on the costliest input found, far "
            "less than Python takes to start. Give a larger one with --stdin-dir."
        )

    async def profile(self, unit: Unit) -> LineProfile:
        """Of the original or of a candidate."""
        async with clocks(self.site, unit.module, as_program=self.first.is_program) as (clock,):
            return await profile(clock, unit, self.first)

    async def measure(self, new: Module, *, compare: bool = True) -> Timing | Counterexample:
        found = await self.screen(new, compare=compare)
        if isinstance(found, Counterexample):
            return found
        return await self.confirm(new, found, compare=compare)

    async def screen(self, new: Module, *, compare: bool = True) -> Timing | Counterexample:
        """On the real calls. Failing those, on the costliest made-up input that tells."""
        async with clocks(self.site, self.original, new, as_program=self.first.is_program) as pair:
            before, after = pair
            races = [Race(before, after, each, 0) for each in self.made_up]
            for race in races if compare else ():
                if counterexample := await race.counterexample():
                    return gated_example(counterexample, self.site.sandbox.gate)
            real = self.real and Race(before, after, self.real, 0)
            if real and (not races or await real.fits_the_new()):
                timing = await _with_the_curve(await _timed(real), races)
            else:
                timing = await self._on_made_up(races)
            return replace(timing, importing=(before.importing[0], after.importing[0]))

    async def _on_made_up(self, races: list[Race]) -> Timing:
        first = await _timed(races[0])
        if self.too_quick:
            return replace(first, verdict=Speed.NO_DIFFERENCE, remarks=(self.too_quick,))
        for race in races[1:]:
            if race.workload.seconds < self.made_up[0].seconds / 20:
                continue
            ratio = await race.glance()
            if first.verdict is Speed.NO_DIFFERENCE and not 0.8 < ratio < 1.25:
                first = await _timed(race)
            elif first.verdict is Speed.FASTER and ratio < 0.8:
                first = await _with_the_exception(first, race)
        return replace(first, remarks=(*first.remarks, _UNFIT)) if self.real else first

    async def confirm(
        self, new: Module, screened: Timing, *, compare: bool = True
    ) -> Timing | Counterexample:
        """Again, in fresh processes and on fresh inputs. A claim stands only if both agree."""
        every = filter(None, [self.real, *self.made_up])
        workload = next(each for each in every if each.family.description == screened.workload)
        is_made_up, again = workload is not self.real, None
        if screened.verdict is not Speed.NO_DIFFERENCE and not screened.large.is_plain_to_see:
            again = await self._across_processes(new, workload, screened)
        async with clocks(self.site, self.original, new, as_program=workload.is_program) as pair:
            before, after = pair
            seed = await _fresh_seed(before, workload) if is_made_up else 0
            race = Race(before, after, workload, seed)
            if compare and is_made_up and (counterexample := await race.counterexample()):
                return gated_example(counterexample, self.site.sandbox.gate)
            timing = await _raced_again(race, screened, again)
            if peak := await race.peak_bytes(timing.large.size):
                peak = with_import_memory(peak, before.importing[1], after.importing[1])
            old, now = screened.importing
            importing = min(old, before.importing[0]), min(now, after.importing[0])
        timing = replace(timing, peak_bytes=peak, importing=importing)
        return with_import_time(timing, workload.calls_a_run)

    async def _across_processes(self, new: Module, workload: Workload, first: Timing) -> Estimate:
        """Where a process lies in memory can decide a few per cent, so each pair has new ones."""
        size, pairs, is_faster = first.large.size, [], first.verdict is Speed.FASTER
        for count in itertools.count(1):
            async with clocks(
                self.site, self.original, new, as_program=workload.is_program
            ) as pair:
                turns = 1 if workload.cost > _LONG_CALL else _TURNS_IN_A_PROCESS
                found = await Race(pair[0], pair[1], workload, 0).at(size, turns)
            pairs.append((found.new_seconds * found.speedup, found.new_seconds))
            against = sum((old > now) != is_faster for old, now in pairs)
            if against > 1 or count >= FEWEST_PAIRS + _MORE_AFTER_A_LOSS * against:
                break
        return estimate(size, pairs)


def _likeliest(site: Site, version: Version, functions: Sequence[str]) -> Sequence[str]:
    """Those whose calls were sampled from a run, which a profile has chosen; or else the first."""
    sampled = []
    with contextlib.suppress(InputError):
        known = {name: recorded(site.old.path, version.name_of(name)) for name in functions}
        sampled = [name for name, found in known.items() if found and found[1].mix]
    return (sampled or functions)[:_MOST_FUNCTIONS]


async def _raced_again(race: Race, screened: Timing, again: Estimate | None) -> Timing:
    """Unless that has been done `again` already."""
    timing = replace(screened, verdict=again.verdict, large=again) if again else screened
    if screened.verdict is not Speed.NO_DIFFERENCE and not again:
        timing = replace(await _timed(race), remarks=screened.remarks)
    if timing.verdict is not screened.verdict:
        remark = f"A first race found it {screened.verdict}, and a second did not agree."
        timing = replace(timing, verdict=Speed.NO_DIFFERENCE, remarks=(remark,))
    if race.workload.family.largest == 1:
        return replace(timing, curve=screened.curve, grown=screened.grown)
    first, *rest = timing.curve
    if small := await race.at(first.size, most_pairs=9) if rest else None:
        first = Point(small.size, small.old_seconds, small.new_seconds)
    return replace(timing, small=small, curve=(first, *rest))


async def _timed(race: Race) -> Timing:
    family = race.workload.family
    if not (curve := await race.curve()):
        raise CannotRunError(f"the new code fails, or is far slower, on {family.description}")
    large = await race.at(curve[-1].size)
    curve[-1] = Point(large.size, large.old_seconds, large.new_seconds)
    timing = Timing(large.verdict, family.description, large, curve=tuple(curve))
    timing = replace(timing, is_real=family.is_real, grown=family.description)
    if large.size < race.workload.size and large.verdict is not Speed.SLOWER:
        remark = f"The new code fails, or is far slower, beyond n = {large.size:,}."
        return replace(timing, verdict=Speed.NO_DIFFERENCE, remarks=(remark,))
    return timing


async def _with_the_curve(timing: Timing, made_up: list[Race]) -> Timing:
    race = next((each for each in made_up if each.workload.family.largest > 1), None)
    if race and (curve := await race.curve())[1:]:
        return replace(timing, curve=tuple(curve), grown=race.workload.family.description)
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
