"""Look for an input that tells two versions apart, guided by what each input reaches."""

import asyncio
import itertools
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sr_lsp.checks.compare import Difference, difference, real_difference, unsteady
from sr_lsp.checks.evidence import Caveat, Counterexample
from sr_lsp.checks.inputs.source import Input, Source, Tried, reached_in
from sr_lsp.checks.inputs.unusual import Oddity
from sr_lsp.checks.render import call_text
from sr_lsp.sandbox.process import Worker
from sr_lsp.sandbox.worker.protocol import Case, Report

_STEPS, _SECONDS = 20_000, 0.3
"""What the original may spend on one input before that input is set aside."""
_HANG_STEPS, _HANG_SECONDS = 3_000_000, 2.0
_ROUNDS = (30, 70, 150, 250)
_EXTRA_ROUNDS = (200,) * 8
"""Tried only while some changed code has not been reached."""
_ROUND_SECONDS, _SOFT_SECONDS, _HARD_SECONDS = 0.6, 2.0, 8.0
_REPLAY_SECONDS = 0.3
_PARTIAL = "very large or deep values were compared only in part"
_ROUNDING = "differs in the last digits of a float"


@dataclass
class SearchResult:
    counterexample: Counterexample | None = None
    valid: list[Tried] = field(default_factory=list)
    old_reached: set[int] = field(default_factory=set)
    new_reached: set[int] = field(default_factory=set)
    set_aside: Counter[str] = field(default_factory=Counter)
    """Why the original gave nothing to compare, and how often."""
    too_slow: int = 0
    caveats: dict[Oddity | str, Caveat] = field(default_factory=dict)
    unsteady: set[str] = field(default_factory=set)
    stand_ins: set[str] = field(default_factory=set)
    queries: list[tuple[int, int]] = field(default_factory=list)


class Search:
    def __init__(
        self,
        old: Worker,
        new: Worker,
        source: Source,
        for_new: Callable[[Case], Case],
        changed: tuple[set[int], set[int]],
    ) -> None:
        self._old, self._new, self._source, self._for_new = old, new, source, for_new
        self._old_changed, self._new_changed = changed
        self._steps, self._seconds = _STEPS, _SECONDS
        self._known: set[str] = set()
        self._drawn = 0
        """Inputs so far, repeats too: code with few possible inputs is not therefore slow."""
        self._paths: set[frozenset[int]] = set()
        self._promising: list[Input] = []
        self._frontier: dict[frozenset[int], Input] = {}
        """An input for each path that the original took, even to an accident."""
        self._found = SearchResult()

    async def run(self) -> SearchResult:
        found, source = self._found, self._source
        source.learn(await self._on_original(source.pilot()))
        started = time.monotonic()
        await self._try(source.first())
        if found.too_slow > len(found.valid) and not found.counterexample:
            # Some code does much the same work on any input, such as filling a table first.
            self._steps, self._seconds, self._known = _HANG_STEPS, _HANG_SECONDS, set()
            await self._try([*source.first()[:4], *source.more(2, [])])
        for index, count in enumerate((*_ROUNDS, *_EXTRA_ROUNDS)):
            spent = time.monotonic() - started
            is_enough = self._all_reached() and (index >= len(_ROUNDS) or spent > _SOFT_SECONDS)
            if found.counterexample or is_enough or spent > _HARD_SECONDS:
                break
            per_input = spent / max(1, self._drawn)
            count = min(count, max(3, int(_ROUND_SECONDS / per_input)))
            if index > 1 and not self._all_reached():
                await self._explore(count)
            await self._try(source.more(count, self._promising))
        if found.valid and not found.counterexample:
            await self._try(source.last(self._promising))
        return found

    async def replay(self, inputs: Sequence[Input]) -> SearchResult:
        """On inputs that an earlier search of the same original found, and no others.

        Slow code gets only as many as it takes to reach the change.
        """
        self._steps, self._seconds = _HANG_STEPS, _HANG_SECONDS
        deadline, done = time.monotonic() + _REPLAY_SECONDS, 0
        while batch := inputs[done : 2 * done + 4]:
            await self._try(batch)
            done += len(batch)
            if self._found.counterexample or (self._all_reached() and time.monotonic() > deadline):
                break
        return self._found

    async def _explore(self, count: int) -> None:
        """Of the off-type inputs, only those that take the original somewhere new are compared."""
        furthest = sorted(self._frontier, key=len)[-20:]
        parents = [self._frontier[path] for path in (*furthest, *list(self._frontier)[-10:])]
        reached, adopted = set(self._found.old_reached), []
        for tried in await self._on_original(self._source.off_type(count, parents)):
            self._drawn += 1
            is_sound = tried.report["status"] == "returned" or tried.report.get("on_purpose")
            if is_sound and tried.reached - reached:
                reached |= tried.reached
                adopted.append(tried.input)
        await self._try(adopted)

    def _all_reached(self) -> bool:
        found = self._found
        missed = self._old_changed - found.old_reached, self._new_changed - found.new_reached
        return bool(found.valid) and not any(missed)

    async def _on_original(self, inputs: Sequence[Input]) -> list[Tried]:
        reports = await self._old.run([each.case for each in inputs], self._steps, self._seconds)
        tried = []
        for each, report in zip(inputs, reports, strict=True):
            if report["status"] in ("returned", "raised", "unbuildable"):
                self._frontier.setdefault(frozenset(report["hits"]), each)
            tried.append(Tried(_as_typed(each, report), report))
        return tried

    async def _on_candidate(self, tried: Sequence[Tried]) -> list[Report]:
        cases = [self._for_new(each.input.case) for each in tried]
        return await self._new.run(cases, self._steps * 4, self._seconds * 2, stop_at_failure=True)

    async def _try(self, inputs: Sequence[Input]) -> None:
        found, valid = self._found, []
        for tried in await self._on_original([each for each in inputs if self._is_new(each)]):
            if tried.is_valid and ("typed" not in tried.report or self._is_new(tried.input)):
                valid.append(tried)
            elif not tried.is_valid and not tried.input.oddity:
                found.set_aside[_why_not(tried.report)] += 1
                if tried.report["status"] == "slow":
                    found.too_slow += 1
        while valid and not found.counterexample:
            reports = await self._on_candidate(valid)
            for at, (tried, report) in enumerate(zip(valid, reports, strict=False)):
                shown = difference(tried.report, report, found.unsteady)
                if not shown or shown.is_rounding:
                    self._record(tried, report, shown)
                elif tried.input.oddity not in found.caveats:
                    await self._investigate(tried.input, [each.input for each in valid[:at]])
                if found.counterexample:
                    return
            valid = valid[len(reports) :]

    def _is_new(self, given: Input) -> bool:
        case = given.case
        seed = 0 if "stdin" in case else case.get("seed")
        key = json.dumps([case.get("arguments"), case.get("stdin"), case.get("argv"), seed])
        is_new = key not in self._known
        self._known.add(key)
        self._drawn += 1
        return is_new

    def _record(self, tried: Tried, report: Report, rounding: Difference | None) -> None:
        found = self._found
        if tried.input.oddity or "result" in found.unsteady:
            return
        if tried.report["partial"]:
            found.caveats[_PARTIAL] = Caveat(_PARTIAL, is_open=True)
        if rounding and _ROUNDING not in found.caveats:
            example = _counterexample([tried.input], rounding)
            found.caveats[_ROUNDING] = Caveat(_ROUNDING, is_open=True, example=example)
        found.valid.append(tried)
        found.stand_ins |= set(report["stand_ins"])
        found.queries.append((tried.report.get("queries", 0), report.get("queries", 0)))
        old, new = tried.reached, reached_in(report)
        is_news = not (old <= found.old_reached and new <= found.new_reached)
        found.old_reached |= old
        found.new_reached |= new
        if (path := frozenset(old)) not in self._paths and len(self._paths) < 100:
            self._paths.add(path)
            touches_change = bool(old & self._old_changed or new & self._new_changed)
            weight = (3 if touches_change else 1) + (1 if is_news else 0)
            self._promising += [tried.input] * weight

    async def _investigate(self, suspect: Input, earlier: list[Input]) -> None:
        """A difference in a batch counts only once it shows in fresh processes."""
        found = self._found
        if shown := await self._confirmed([suspect]):
            if (oddity := suspect.oddity) and not await self._is_allowed(suspect, oddity):
                example, function = _counterexample([suspect], shown), suspect.case["function"]
                words = f"differs when {oddity}"
                found.caveats[oddity] = Caveat(words, True, example, function, oddity)
                return
            smallest = suspect if oddity else await self._shrunk(suspect, shown)
            confirmed = await self._confirmed([smallest]) if smallest is not suspect else None
            shortest = smallest if confirmed else suspect
            found.counterexample = _counterexample([shortest], confirmed or shown)
        elif not earlier or suspect.oddity:
            return
        elif shown := await self._confirmed([*earlier, suspect]):
            # It depends on earlier calls, as a cache with too short a key does.
            while len(earlier) > 1:
                for half in (earlier[: len(earlier) // 2], earlier[len(earlier) // 2 :]):
                    if closer := await self._confirmed([*half, suspect]):
                        earlier, shown = half, closer
                        break
                else:
                    break
            found.counterexample = _counterexample([*earlier, suspect], shown)

    async def _is_allowed(self, given: Input, oddity: Oddity) -> bool:
        """By its hint or, where that is silent, because the original works on any value at all."""
        if oddity.hinted is not None or not given.with_anything:
            return bool(oddity.hinted)
        (tried,) = await self._on_original([Input(given.with_anything)])
        return tried.report["status"] == "returned"

    async def _confirmed(self, inputs: list[Input]) -> Difference | None:
        cases = [each.case for each in inputs]
        steps, seconds = max(_HANG_STEPS, self._steps * 10), max(_HANG_SECONDS, self._seconds * 4)
        old, new = await asyncio.gather(
            self._old.run(cases, self._steps, self._seconds),
            self._new.run(list(map(self._for_new, cases)), steps, seconds),
        )
        again = await self._old.run(cases, self._steps, self._seconds)
        if not all(Tried(inputs[-1], each[-1]).is_valid for each in (old, again)):
            return None
        self._found.unsteady |= unsteady(old[-1], again[-1])
        return real_difference(old[-1], new[-1], self._found.unsteady)

    async def _shrunk(self, best: Input, shown: Difference) -> Input:
        deadline = time.monotonic() + _SOFT_SECONDS
        while time.monotonic() < deadline and not shown.hangs:
            tried = await self._on_original(list(itertools.islice(self._source.smaller(best), 40)))
            valid = [each for each in tried if each.is_valid]
            differing = (
                each.input
                for each, report in zip(valid, await self._on_candidate(valid), strict=False)
                if real_difference(each.report, report, self._found.unsteady)
                and report["status"] != "slow"
            )
            if not (smaller := next(differing, None)):
                break
            best = smaller
        return best


def _as_typed(given: Input, report: Report) -> Input:
    """Input that was made up while the original ran is fixed text from then on."""
    if "lazy_stdin" not in given.case:
        return given
    case = given.case | {"stdin": report.get("typed", "")}
    del case["lazy_stdin"]
    return Input(case)


def _why_not(report: Report) -> str:
    why = str(report.get("why", ""))
    return {
        "slow": "it is too slow",
        "crashed": "it crashes the interpreter",
        "blocked": f"it tries to {why}",
        "unbuildable": f"its arguments cannot be built ({why})",
    }.get(report["status"], f"it raises {why}")


def _counterexample(inputs: list[Input], shown: Difference) -> Counterexample:
    calls = [call_text(each.case) for each in inputs]
    if len(calls) > 3:
        return shown.on(f"{len(calls) - 1} other calls, then {calls[-1]}")
    return shown.on("; ".join(calls))
