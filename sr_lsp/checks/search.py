"""Look for an input that tells two versions apart, guided by what each input reaches.

Its budget is counted in work done, so a busy machine tries the same inputs as an idle one.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from sr_lsp.checks.changes import Probes
from sr_lsp.checks.compare import difference, is_comparable
from sr_lsp.checks.evidence import Caveat, Counterexample
from sr_lsp.checks.inputs.source import Input, Source, Tried, is_isolated, reached_in
from sr_lsp.checks.judge import Doubt, Judge, Unreal
from sr_lsp.checks.pair import Pair, Shown
from sr_lsp.sandbox.worker.protocol import Report, kind_of, scene_of

_ROUNDS = (30, 70, 150, 250)
"""The work in each. An input that does next to nothing counts as one."""
_EXTRA_ROUNDS = (200,) * 8
"""Tried only while some changed code has not been reached."""
_PATIENCE = 3
"""Extra rounds that may find no new path."""
_MOST_WORK = 1500
"""After which no round begins, for code that is heavy or meets stand-ins."""
_STEPS_AS_ONE, _CALLS_AS_ONE = 1500, 6000
_APART_ROUNDS, _APART_WORK = 12, 60
_MOST_LESSONS, _FEW_PATHS, _MOST_PATHS, _REPLAY_WORK = 16, 30, 100, 40
DEADLINE = 120
"""Seconds of processor time, after which a search is cut short and passes nothing."""
_PARTIAL = "very large or deep values, or functions, were compared only in part"


@dataclass
class SearchResult:
    counterexample: Counterexample | None = None
    valid: list[Tried] = field(default_factory=list)
    reached: Probes = field(default_factory=lambda: (set(), set()))
    set_aside: Counter[str] = field(default_factory=Counter)
    """Why the original gave nothing to compare, and how often."""
    caveats: list[Caveat] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    to_settle: set[int] = field(default_factory=set)
    """The new code's probes at which real objects would settle the doubts about stand-ins."""
    unsteady: set[str] = field(default_factory=set)
    stand_ins: set[str] = field(default_factory=set)
    queries: list[tuple[int, int]] = field(default_factory=list)
    is_cut_short: bool = False
    sources: dict[str, tuple[int, set[int]]] = field(default_factory=dict)
    """For each, how many inputs it gave, and the new code's probes that they reached."""
    reached_for_real: Probes = field(default_factory=lambda: (set(), set()))
    """With no stand-in."""
    shown_by: tuple[Input, Report] | None = None

    def open_doubts(self, for_real: set[int]) -> list[Doubt]:
        return _still_open(self.doubts, self.to_settle, for_real)


def _still_open(doubts: Iterable[Doubt], to_settle: set[int], for_real: set[int]) -> list[Doubt]:
    is_settled = to_settle <= for_real
    return [each for each in doubts if not (is_settled and each.unreal is Unreal.STAND_IN)]


class Search:
    def __init__(
        self, pair: Pair, source: Source, changed: Probes, aim: Collection[int] = ()
    ) -> None:
        """The `aim` is where in the new code a difference is likeliest."""
        self._pair, self._source, self._changed, self._aim = pair, source, changed, set(aim)
        self._seen_whole: Probes = (set(), set())
        self._is_partial, self._weights = False, list[int]()
        self._judge, self._found = Judge(pair, source, changed[1]), SearchResult()
        self._known: set[str] = set()
        self._drawn = self._steps = self._too_slow = 0
        """Repeats count too: code with few possible inputs is not therefore slow."""
        self._paths: set[frozenset[int | str]] = set()
        self._promising: list[Input] = []
        self._follow_ups: list[list[Input]] = []
        self._detours: list[list[Input]] = []
        self._entered: set[int] = set()
        self._frontier: dict[frozenset[int], Input] = {}
        """An input for each path that the original took, even to an accident."""
        self._unforged: Probes = (set(), set())
        """What was reached on objects that their constructors made."""

    async def run_apart(self, left: Probes, for_real: set[int]) -> SearchResult:
        """Stand-ins can be told what to answer, so the paths are walked and not drawn."""
        source, self._changed = self._source, left
        self._found.reached_for_real[1].update(for_real)
        source.learn(await self._on_original(source.pilot()))
        await self._try(source.first())
        reach: list[int] = []
        while not (self._is_over or self._is_in_doubt) and len(reach) < _APART_ROUNDS:
            reach.append(len(set[int]().union(*self._frontier)))
            is_reached = self._has_reached(self._found.reached)
            if len(reach) > _PATIENCE and reach[-1] == reach[-2 if is_reached else -_PATIENCE - 1]:
                break
            await self._try(self._next_detours(self._inputs_for(_APART_WORK)))
            await self._try(source.more(self._inputs_for(_APART_WORK // 3), self._promising))
            await self._try(self._next_follow_ups(self._inputs_for(_APART_WORK // 2)))
        if self._has_reached(self._found.reached) and not self._is_in_doubt:
            await self._try(self._next_follow_ups(self._inputs_for(150)))
            await self._try(source.last(self._promising)[: self._inputs_for(100)])
        return self._result()

    def _next_detours(self, count: int) -> list[Input]:
        """From the newest paths, and from the end of each, which is where it was stopped."""
        taken: list[Input] = []
        while self._detours and len(taken) < count:
            taken += (each.pop() for each in self._detours[::-1][: count - len(taken)])
            self._detours = [each for each in self._detours if each]
        return taken

    async def run(self) -> SearchResult:
        source = self._source
        source.learn(await self._on_original(source.pilot()))
        await self._try(source.first())
        if self._too_slow > len(self._found.valid):
            # Some code does much the same work on any input, such as filling a table first.
            self._pair.allow_slow_code()
            self._known = set()
            await self._try([*source.first()[:4], *source.more(2, [])])
        reach: list[int] = []
        for index, work in enumerate((*_ROUNDS, *_EXTRA_ROUNDS)):
            if self._is_over or (index >= len(_ROUNDS) and self._is_settled()):
                break
            # Paths multiply with each branch, so only the first ones count as progress.
            reach.append(sum(map(len, self._found.reached)) + min(len(self._frontier), _FEW_PATHS))
            has_worked = any(each.report["status"] == "returned" for each in self._found.valid)
            # Where other code stays out of reach, tests and a run apart do better than guesses.
            is_plain = self._calls < _CALLS_AS_ONE // 2 and not self._found.stand_ins
            is_worth_it = has_worked and (is_plain or self._has_reached(self._found.reached))
            fewest, patience = (len(_ROUNDS) + _PATIENCE, _PATIENCE) if is_worth_it else (1, 1)
            if not is_plain and self._work > _MOST_WORK:
                break
            if index > fewest and reach[-1] == reach[-patience - 1]:
                break
            count = self._inputs_for(work)
            if index > 1 and not self._has_reached(self._found.reached):
                await self._explore(count)
            await self._try(source.more(count, self._promising))
            await self._try(self._next_follow_ups(self._inputs_for(150)))
        if self._found.valid:
            await self._try(source.last(self._promising)[: max(40, self._inputs_for(400))])
        return self._result()

    async def replay(self, inputs: Sequence[Input]) -> SearchResult:
        """On inputs that an earlier search of the same original found, and no others.

        Slow code gets only as many as it takes to reach the change.
        """
        self._pair.allow_slow_code()
        done = 0
        while (batch := inputs[done : 2 * done + 4]) and not self._is_over:
            await self._try(batch)
            done += len(batch)
            if self._has_reached(self._found.reached) and done >= self._inputs_for(_REPLAY_WORK):
                break
        return self._result()

    @property
    def _is_over(self) -> bool:
        return bool(self._judge.counterexample) or self._pair.spent > DEADLINE

    @property
    def _is_in_doubt(self) -> bool:
        judge, for_real = self._judge, self._found.reached_for_real[1]
        return bool(_still_open(judge.doubts.values(), judge.to_settle, for_real))

    def _is_settled(self) -> bool:
        is_on_target = self._aim <= self._found.reached[1]
        return (self._has_reached(self._found.reached) and is_on_target) or self._is_in_doubt

    def _has_reached(self, reached: Probes) -> bool:
        is_covered = all(wanted <= got for wanted, got in zip(self._changed, reached, strict=True))
        return is_covered and any(reached)

    @property
    def _calls(self) -> int:
        """In a run, on the mean. Work in other files takes no steps, so some runs are weighed."""
        usual = sorted(self._weights)[:-1] or self._weights  # One may have had imports to do.
        # Only roughly, so that a few calls more, as for a file's name, change no budget.
        return (3 << (sum(usual) // max(1, len(usual))).bit_length()) // 4

    @property
    def _work(self) -> float:
        """All that has been done on the original."""
        return self._pair.runs * self._work_each

    @property
    def _work_each(self) -> float:
        own = self._steps / max(1, self._drawn) / _STEPS_AS_ONE
        return 1 + own + self._calls // _CALLS_AS_ONE

    def _inputs_for(self, work: int) -> int:
        return max(3, int(work / self._work_each))

    def _result(self) -> SearchResult:
        found, judge = self._found, self._judge
        if self._is_partial and not self._has_reached(self._seen_whole):
            judge.caveats[_PARTIAL] = Caveat(_PARTIAL, is_open=True)
        found.counterexample, found.caveats = judge.counterexample, [*judge.caveats.values()]
        found.shown_by, found.to_settle = judge.shown_by, judge.to_settle
        found.doubts = [
            each
            for unreal, each in judge.doubts.items()
            if not (unreal is Unreal.FORGED and self._has_reached(self._unforged))
        ]
        found.unsteady, found.is_cut_short = self._pair.unsteady, self._pair.spent > DEADLINE
        return found

    def _next_follow_ups(self, count: int) -> list[Input]:
        """Some for each path, by turns."""
        taken: list[Input] = []
        while self._follow_ups and len(taken) < count:
            taken += (each.pop() for each in self._follow_ups)
            self._follow_ups = [each for each in self._follow_ups if each]
        return taken

    async def _explore(self, count: int) -> None:
        """Of the off-type inputs, only those that take the original somewhere new are compared."""
        furthest = sorted(self._frontier, key=len)[-20:]
        parents = [self._frontier[path] for path in (*furthest, *list(self._frontier)[-10:])]
        reached, adopted = set(self._found.reached[0]), []
        for tried in await self._on_original(self._source.off_type(count, parents)):
            is_sound = tried.report["status"] == "returned" or tried.report.get("on_purpose")
            if is_sound and tried.reached - reached:
                reached |= tried.reached
                adopted.append(tried.input)
        await self._try(adopted)

    async def _on_original(self, inputs: Sequence[Input]) -> list[Tried]:
        """Each is run again until its stand-ins give the kinds of value that the code wants."""
        source, tried = self._source, await self._pair.on_original(inputs)
        waiting = list(range(len(tried)))
        for _ in range(_MOST_LESSONS):
            waiting = [
                at for at in waiting if source.is_behind(tried[at].input, [tried[at].report])
            ]
            if not waiting:
                break
            again = await self._pair.on_original(
                [source.renewed(tried[at].input) for at in waiting]
            )
            for at, each in zip(waiting, again, strict=True):
                tried[at] = each
        for each in tried:
            self._drawn += 1
            if "weight" in each.report:
                self._weights.append(each.report["weight"])
            is_slow = each.report["status"] == "slow"
            self._steps += max(each.report.get("steps", 0), self._pair.steps if is_slow else 0)
            self._steps += scene_of(each.input.case).get("cost", 0)
            if each.report["status"] in ("returned", "raised", "unbuildable"):
                path = frozenset(each.report["hits"])
                if path not in self._frontier and not each.is_valid:
                    self._follow(each, each.report)
                self._frontier.setdefault(path, each.input)
                if not (each.input.oddity or path <= self._entered):
                    self._entered |= path
                    self._detours += filter(None, [source.detours(each)])
        return tried

    async def _try(self, inputs: Sequence[Input], lessons: int = 3) -> None:
        valid, behind = await self._valid_of(inputs), []
        while valid and not self._is_over:
            reports = await self._pair.on_candidate(valid)
            for at, (tried, new) in enumerate(zip(valid, reports, strict=False)):
                given, old = tried.input, tried.report
                found = difference(old, new, given.case.get("keep"))
                if self._source.is_behind(given, [old, new]):
                    behind.append(self._source.renewed(given))
                elif not found or await self._judge.is_harmless(
                    given, Shown(found, old, new), [each.input for each in valid[:at]]
                ):
                    self._record(tried, new)
                if self._is_over:
                    return
            valid = valid[len(reports) :]
        if behind and lessons:
            await self._try(behind, lessons - 1)

    async def _valid_of(self, inputs: Sequence[Input]) -> list[Tried]:
        fresh, valid = [each for each in inputs if not self._is_over and self._is_new(each)], []
        self._drawn += len(inputs) - len(fresh)
        for tried in await self._on_original(fresh):
            if tried.is_valid and ("typed" not in tried.report or self._is_new(tried.input)):
                valid.append(tried)
            elif not tried.is_valid and not tried.input.oddity:
                self._found.set_aside[why_it_fails(tried)] += 1
                if tried.report["status"] == "slow":
                    self._too_slow += 1
        return valid

    def _is_new(self, given: Input) -> bool:
        case = given.case | {"seed": 0} if "stdin" in given.case else given.case
        is_new = (key := json.dumps(case)) not in self._known
        self._known.add(key)
        return is_new

    def _record(self, tried: Tried, report: Report) -> None:
        found, old_report = self._found, tried.report
        if tried.input.oddity or not is_comparable(old_report, report):
            return
        scene = scene_of(tried.input.case)
        # Real objects are often large. Such a run is only a gain where others saw everything.
        self._is_partial |= old_report["partial"]
        if old_report["partial"] and not scene:
            self._judge.caveats[_PARTIAL] = Caveat(_PARTIAL, is_open=True)
        found.valid.append(tried)
        found.stand_ins |= set(report["stand_ins"])
        found.queries.append((old_report.get("queries", 0), report.get("queries", 0)))
        old, new = tried.reached, reached_in(report)
        is_news = not (old <= found.reached[0] and new <= found.reached[1])
        # A recorded object has its state put in too, but its constructor made that state.
        most_forged = 1 if tried.input.is_recorded else 0
        is_forged = max(report["forged"], old_report["forged"]) > most_forged
        for reached in (
            found.reached,
            *([] if old_report["partial"] else [self._seen_whole]),
            *([] if is_isolated(report) else [found.reached_for_real]),
            *([] if is_forged else [self._unforged]),
        ):
            reached[0].update(old)
            reached[1].update(new)
        if scene and not is_isolated(report):
            arguments = tried.input.case["arguments"]
            self._judge.real |= {k for k, v in arguments.items() if kind_of(v) == "real"}
        made_up = "stand-ins" if is_isolated(report) else "generated inputs"
        source = scene.get("origin") or tried.input.origin or made_up
        count, probes = found.sources.get(source, (0, set()))
        found.sources[source] = count + 1, probes | new
        may_fail = {place for place, how, _ in old_report["uses"] if how == "attempt"}
        path = frozenset[int | str]((*old, *(~each for each in new), *may_fail))
        if path not in self._paths and (is_news or len(self._paths) < _MOST_PATHS):
            self._paths.add(path)
            touches_change = bool(old & self._changed[0] or new & self._changed[1])
            weight = (3 if touches_change else 1) + (1 if is_news else 0)
            weight += (4 if new & self._aim else 0) + (2 if scene else 0)
            self._promising += [tried.input] * weight
            self._follow(tried, report)

    def _follow(self, tried: Tried, new: Report) -> None:
        if not tried.input.oddity and (more := self._source.follow_ups(tried, new)):
            self._follow_ups.append(more[::-1])


def why_it_fails(tried: Tried) -> str:
    report, why = tried.report, str(tried.report.get("why", ""))
    if tried.input.is_recorded:  # A message may quote the call's values.
        why = "do what the sandbox forbids" if report["status"] == "blocked" else why.split(":")[0]
    return {
        "slow": "it is too slow",
        "crashed": "it crashes the interpreter",
        "blocked": f"it tries to {why}",
        "unbuildable": f"its arguments cannot be built ({why})",
    }.get(report["status"], f"it raises {why}")
