"""What a difference between two runs amounts to: a counterexample, a caveat or a doubt."""

import itertools
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from enum import Enum

from sr_lsp.checks import shrink
from sr_lsp.checks.apart import may_be_alike
from sr_lsp.checks.compare import Weight, difference
from sr_lsp.checks.evidence import Caveat, Counterexample
from sr_lsp.checks.gated import masked
from sr_lsp.checks.inputs.source import Input, Source, reached_in
from sr_lsp.checks.inputs.unusual import Oddity
from sr_lsp.checks.pair import Pair, Shown
from sr_lsp.checks.parting import described
from sr_lsp.checks.render import call_text, place_of
from sr_lsp.checks.replay import replayed
from sr_lsp.checks.traces import (
    events_of,
    is_only_reordered,
    other_request,
    other_way_of_asking,
    parted_at,
)
from sr_lsp.sandbox.worker.protocol import Report, scene_of

_MOST_SHRINKS, _MOST_PRIVATE = 12, 6
_MOST_REFUTED, _MOST_ANSWERS, _SEEDS, _SHORT_TRACE = 3, 12, 12, 4


class Unreal(Enum):
    """What keeps a run from settling a doubt."""

    STAND_IN = "Give an --example or a test with real objects, or read both versions."
    FORGED = "Give an --example or a test that builds the object as your code does."
    UNSHOWN = "Look for what depends on how the code is run, such as the depth of the stack."


@dataclass(frozen=True)
class Doubt:
    """A difference that real objects may not show."""

    words: str
    example: Counterexample
    unreal: Unreal
    is_of_order: bool = False
    """Whether the runs were alike in all but the order of some questions."""


@dataclass
class Judge:
    pair: Pair
    source: Source
    changed: Set[int]
    """Probes of the new code."""
    counterexample: Counterexample | None = None
    caveats: dict[Oddity | str, Caveat] = field(default_factory=dict)
    doubts: dict[Unreal, Doubt] = field(default_factory=dict)
    shown_by: tuple[Input, Report] | None = None
    """The counterexample's input, and the original's run on it."""
    real: set[str] = field(default_factory=set)
    """The parameters that have been given real objects."""
    to_settle: set[int] = field(default_factory=set)
    """Where the new code asked a stand-in in another way. Real objects must get there."""
    _private: int = 0
    _refuted: int = 0
    _unconfirmed: int = 0

    async def is_harmless(self, suspect: Input, shown: Shown, earlier: Sequence[Input]) -> bool:
        """Whether the run still counts as one on which the two behaved alike."""
        if shown.difference.weight is Weight.ROUNDING:
            words = "differs in the last digits of a float"
            self.caveats.setdefault(words, Caveat(words, True, self._told([suspect], shown)))
            return True
        if shown.difference.weight is Weight.PRIVATE:
            return await self._stays_private(suspect, shown)
        doubt = self._doubt(suspect, shown)
        if suspect.oddity in self.caveats or (doubt and doubt.unreal in self.doubts):
            return bool(doubt and self._is_put_off(suspect, shown, doubt))
        if confirmed := await self.pair.confirmed([suspect]):
            if confirmed.difference.weight is not Weight.REAL:
                return await self.is_harmless(suspect, confirmed, ())
            await self._rule_on(suspect, confirmed)
            if doubt := self._doubt(suspect, confirmed):
                return self._is_put_off(suspect, confirmed, doubt)
        elif earlier and not (suspect.oddity or doubt):
            # It takes a run of all the earlier calls, so it is tried ever more rarely.
            self._unconfirmed += 1
            if self._unconfirmed.bit_count() == 1:
                await self._seek_history(suspect, list(earlier))
        return (
            not (confirmed or self.counterexample or shown.difference.hangs) and "seen" in shown.new
        )

    def _is_put_off(self, suspect: Input, shown: Shown, doubt: Doubt) -> bool:
        """Leave the doubt to real objects. Says whether the rest of the run counts meanwhile."""
        if doubt.unreal is Unreal.STAND_IN and not suspect.oddity:
            places = parted_at(shown.old, shown.new, every=doubt.is_of_order)
            hits = reached_in(shown.new) or {0}
            is_placed = places and places <= self.changed
            self.to_settle |= places if is_placed else hits & self.changed or hits
        return doubt.is_of_order

    async def _rule_on(self, suspect: Input, shown: Shown) -> None:
        oddity, doubt = suspect.oddity, self._doubt(suspect, shown)
        if doubt:
            words = self.pair.old.gate.masked(doubt.words) if suspect.is_recorded else doubt.words
            doubt = replace(doubt, words=words, example=self._told([suspect], shown))
            if not oddity:
                self.doubts[doubt.unreal] = doubt
        elif oddity and not await self._is_allowed(suspect, oddity):
            example, function = self._told([suspect], shown), suspect.case["function"]
            self.caveats[oddity] = Caveat(f"differs when {oddity}", True, example, function, oddity)
        elif self._refuted < _MOST_REFUTED:
            is_final = oddity or shown.difference.hangs
            smallest = suspect if is_final else await self._shrunk(suspect, shown)
            closer = await self._real([smallest]) if smallest is not suspect else None
            await self._present([smallest if closer else suspect], closer or shown)

    async def _present(self, inputs: list[Input], shown: Shown) -> None:
        replay = await replayed(self.pair, [each.case for each in inputs], shown)
        example = self._told(inputs, await self._without_idle_answers(inputs[-1], shown))
        if replay.refutes:
            self._refuted += 1
            words = "a difference in the checker does not show when the call is run by itself"
            self.doubts.setdefault(Unreal.UNSHOWN, Doubt(words, example, Unreal.UNSHOWN))
        else:
            self.counterexample = replace(example, script=replay.script, no_script=replay.obstacle)
            self.shown_by = inputs[-1], shown.old

    def _doubt(self, given: Input, shown: Shown) -> Doubt | None:
        """Only a real object can say whether two queries mean the same."""
        if doubt := _doubt(given, shown):
            return doubt
        words = not scene_of(given.case) and other_request(shown.old, shown.new, self.real)
        return Doubt(words, _example([given], shown), Unreal.STAND_IN) if words else None

    def _told(self, inputs: list[Input], shown: Shown) -> Counterexample:
        example, is_private = _example(inputs, shown), any(each.is_recorded for each in inputs)
        return masked(example, self.pair.old.gate) if is_private else example

    async def _without_idle_answers(self, given: Input, shown: Shown) -> Shown:
        """An answer is idle if the difference is the very same without it."""
        places = shrink.places_asked(given.case, shown.old)[:_MOST_ANSWERS]
        if not places or shown.difference.hangs:
            return shown
        bare = {Input(shrink.without(given.case, "<answers>", e)): place_of(e) for e in places}
        compared = await self._compared([*bare])
        idle = {bare.get(each) for each, now in compared if now.difference == shown.difference}
        told = {k: v for k, v in shown.old["given"].items() if place_of(k) not in idle}
        return replace(shown, old=shown.old | {"given": told})

    async def _is_allowed(self, given: Input, oddity: Oddity) -> bool:
        """By its hint or, where that is silent, because the original works on any value at all."""
        if oddity.hinted is not None or not given.with_anything:
            return bool(oddity.hinted)
        tried = await self.pair.on_original([*map(Input, given.with_anything)])
        return all(each.report["status"] == "returned" for each in tried)

    async def _stays_private(self, suspect: Input, shown: Shown) -> bool:
        """Private state is judged by what the public methods then do."""
        self._private += 1
        names = shown.difference.private
        if self._private <= _MOST_PRIVATE * 8 and self._private % 8 == 1 and not suspect.oddity:
            for each, _ in await self._differing(self.source.afterwards(suspect, names)):
                if later := await self._real([each]):
                    await self._rule_on(each, later)
                    return False
        listed = ", ".join(f"`{each}`" for each in names)
        words = f"differs in the private {listed}, which no public call showed"
        self.caveats.setdefault("private", Caveat(words, is_open=False))
        return True

    async def _seek_history(self, suspect: Input, earlier: list[Input]) -> None:
        """It may depend on earlier calls, as a cache with too short a key does."""
        if not (shown := await self._real([*earlier, suspect])):
            return
        while len(earlier) > 1:
            for half in (earlier[: len(earlier) // 2], earlier[len(earlier) // 2 :]):
                if closer := await self._real([*half, suspect]):
                    earlier, shown = half, closer
                    break
            else:
                break
        await self._present([*earlier, suspect], shown)

    async def _shrunk(self, best: Input, shown: Shown) -> Input:
        if shown.old["questions"] and _length(shown) > _SHORT_TRACE and "rows" not in best.case:
            reseeded = [Input(best.case | {"seed": each}) for each in range(_SEEDS)]
            found = [(best, shown), *await self._differing(reseeded)]
            best, shown = min(found, key=lambda each: _length(each[1]))
        for _ in range(_MOST_SHRINKS):
            answers = shrink.with_simpler_answers(best.case, shown.old)
            groups = (
                map(Input, shrink.barer(best.case)),
                # A real call is at its simplest as it was made.
                itertools.islice(self.source.smaller(best), 0 if scene_of(best.case) else 40),
                map(Input, itertools.islice(answers, _MOST_ANSWERS)),
            )
            for group in groups:
                if simpler := await self._differing([*group]):
                    best, shown = simpler[0]
                    break
            else:
                break
        return best

    async def _differing(self, inputs: Sequence[Input]) -> list[tuple[Input, Shown]]:
        return [
            (given, shown)
            for given, shown in await self._compared(inputs)
            if not shown.difference.hangs
            and _is_real(given, shown)
            and not self.source.is_behind(given, [shown.old, shown.new])
        ]

    async def _compared(self, inputs: Sequence[Input]) -> list[tuple[Input, Shown]]:
        valid = [each for each in await self.pair.on_original(inputs) if each.is_valid]
        return [
            (each.input, Shown(found, each.report, new))
            for each, new in zip(valid, await self.pair.on_candidate(valid), strict=False)
            if (found := difference(each.report, new, each.input.case.get("keep")))
        ]

    async def _real(self, inputs: list[Input]) -> Shown | None:
        shown = await self.pair.confirmed(inputs)
        return shown if shown and _is_real(inputs[-1], shown) else None


def _length(shown: Shown) -> int:
    """Of its story, which is longer if it takes a second call to show."""
    told = sum(len(events_of(each)) + len(each.get("given", ())) for each in (shown.old, shown.new))
    return told + (100 if shown.difference.aspect in ("second result", "later calls") else 0)


def _is_real(given: Input, shown: Shown) -> bool:
    return shown.difference.weight is Weight.REAL and not _doubt(given, shown)


def _is_alike_but_for_calls(given: Input, shown: Shown) -> bool:
    old, new = (
        each | {"seen": each["seen"] | {"calls": [], "later calls": []}} if "seen" in each else each
        for each in (shown.old, shown.new)
    )
    found = difference(old, new, given.case.get("keep"))
    return not found or found.weight is Weight.PRIVATE


def _lacks_a_name(report: Report) -> bool:
    return report.get("why", "").startswith(("NameError:", "UnboundLocalError:"))


def _doubt(given: Input, shown: Shown) -> Doubt | None:
    is_wide = "apart" in given.case and given.case["apart"]["is_wide"]
    if _lacks_a_name(shown.new) and not (_lacks_a_name(shown.old) or is_wide):
        return None  # No real object would define it.
    if is_only_reordered(shown.old, shown.new) and _is_alike_but_for_calls(given, shown):
        asked = "calls whose answers are used are made in another order"
        return Doubt(asked, _example([given], shown), Unreal.STAND_IN, is_of_order=True)
    words, unreal = other_way_of_asking(shown.old, shown.new), Unreal.STAND_IN
    if not words and (apart := given.case.get("apart")):
        words = may_be_alike(apart, shown.old, shown.new, has_faults=bool(given.case.get("faults")))
    if not words and given.case.get("volatile"):
        words = "a read has crossed a call that may change what it gives"
    # A recorded object has the state that the old constructor gave it.
    lacks_state = shown.new.get("by_type") and "AttributeError" in shown.new.get("why", "")
    was, now = (
        {e for e in run.get("stand_ins", ()) if "._" in e} for run in (shown.old, shown.new)
    )
    lacks_state = lacks_state or bool(was - now and now - was)
    forged = max(each.get("forged", 0) for each in (shown.old, shown.new))
    most_forged = 2 if given.is_written else 1
    if not words and (forged > most_forged or (forged and lacks_state)):
        words, unreal = "it differs on an object that its constructor did not make", Unreal.FORGED
    return Doubt(words, _example([given], shown), unreal) if words else None


def _example(inputs: list[Input], shown: Shown) -> Counterexample:
    calls = [call_text(each.case) for each in inputs[:-1]]
    calls.append(call_text(inputs[-1].case, shown.old))
    if len(calls) > 3:
        return described(shown, f"{len(calls) - 1} other calls, then {calls[-1]}")
    return described(shown, "; ".join(calls))
