"""Compare one function with what it has become, or else through those that call it."""

import asyncio
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from sr_lsp.checks import static
from sr_lsp.checks.caveats import compare_with_callers
from sr_lsp.checks.changes import Version
from sr_lsp.checks.check import SAME_FLOW, Checker
from sr_lsp.checks.differential import DoesNotCompileError, Plan
from sr_lsp.checks.evidence import Evidence, Verdict, unverified
from sr_lsp.checks.tree import paper
from sr_lsp.checks.tree.interface import is_public
from sr_lsp.checks.tree.pair import Pair
from sr_lsp.checks.tree.source import MAIN, Source, shape
from sr_lsp.checks.tree.symbols import OUTSIDE, Symbol, Tree
from sr_lsp.project.paths import shown_name
from sr_lsp.sandbox.worker.probes import probe_id
from sr_lsp.syntax.module import Function, Module, last_name
from sr_lsp.syntax.units import whole_file

CheckerFor = Callable[[Path, Tree], Checker]
_MOST_USERS, _MOST_CAUSES = 12, 5
_AT_ONCE = min(os.cpu_count() or 1, 4)
_WORST_FIRST = (Verdict.DIFFERENT, Verdict.UNVERIFIED, Verdict.TESTED, Verdict.PROVED)


def worst(found: Iterable[Evidence]) -> Evidence:
    """With the notes of all, and the other causes that stand in the way."""
    first, *rest = sorted(found, key=lambda each: _WORST_FIRST.index(each.verdict))
    causes = [e.cause for e in rest if not e.verdict.passed and e.cause != first.cause]
    causes = list(dict.fromkeys(causes))
    if more := len(causes[_MOST_CAUSES:]):
        causes[_MOST_CAUSES:] = [f"There are {more} more such findings."]
    notes = (*causes, *(note for each in (first, *rest) for note in each.notes))
    runs = first.runs or next(
        (each.runs for each in rest if first.verdict.passed and each.runs), None
    )
    if runs:
        caveats = (caveat for each in (first, *rest) if each.runs for caveat in each.runs.caveats)
        runs = replace(runs, caveats=tuple(dict.fromkeys(caveats)))
    return replace(first, notes=tuple(dict.fromkeys(notes)), runs=runs)


@dataclass(frozen=True)
class Trial:
    """All that it takes to run or time both versions."""

    checker: Checker
    old: Module
    new: Module
    plan: Plan


@dataclass(frozen=True)
class Judge:
    pair: Pair
    checker_for: CheckerFor
    is_test: Callable[[Path], bool]
    _runs: dict[object, Evidence] = field(default_factory=dict)
    _begun: dict[Symbol, asyncio.Task[Evidence]] = field(default_factory=dict)
    _turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_AT_ONCE))

    def begin(self, symbol: Symbol) -> asyncio.Task[Evidence]:
        """The check of a function, which goes on side by side with the others that have begun."""

        async def in_its_turn() -> Evidence:
            async with self._turns:
                return await self._function_and_place(symbol)

        if symbol not in self._begun:
            self._begun[symbol] = asyncio.create_task(in_its_turn())
        return self._begun[symbol]

    async def stop(self) -> None:
        for each in self._begun.values():
            each.cancel()
        await asyncio.gather(*self._begun.values(), return_exceptions=True)

    def checker(self, path: Path, place: Path) -> Checker:
        """For the old file at `path` and the new one at `place`. Both must allow running."""
        old = self.checker_for(path, self.pair.old)
        new = self.checker_for(place, self.pair.new)
        was = old.site and replace(old.site, moved=self.pair.withheld)
        site = was and new.site and replace(new.site, was=was, moved=self.pair.moved)
        return replace(new, script=old.script, site=site)

    def is_touched(self, symbol: Symbol) -> bool:
        """Whether its text has changed, or it has left its name, its class or its file."""
        pair, after = self.pair, self.pair.successor(symbol)
        if not after:
            return False
        is_same = paper.texts(pair.old, symbol) == paper.texts(pair.new, after)
        return not (is_same and self._has_stayed(symbol, after))

    def _has_stayed(self, symbol: Symbol, after: Symbol) -> bool:
        return (after.owner, after.last_name) == (
            self.pair.successor(symbol.owner),
            symbol.last_name,
        )

    async def _function_and_place(self, symbol: Symbol) -> Evidence:
        """Of one that is still there, in some form."""
        pair, after = self.pair, self.pair.successor(symbol)
        assert after
        evidence = await self._function(symbol, after)
        if self._has_stayed(symbol, after):
            return evidence
        has_left = after.path not in (OUTSIDE, pair.place(symbol.path))
        where = f" in {shown_name(after.path)}" if has_left else ""
        note = f"It is now `{after.name}`{where}."
        return replace(evidence, notes=(note, *evidence.notes))

    async def _function(self, symbol: Symbol, after: Symbol) -> Evidence:
        pair, public = self.pair, is_public(self.pair.old, symbol)
        pairs = (
            _definitions(pair.old[symbol.path], symbol),
            _definitions(pair.new[after.path], after),
        )
        if len(pairs[0]) != len(pairs[1]):
            if public:
                return unverified("It is defined in another way now, so the two cannot be paired.")
            return await self._through_users(symbol)
        for old, new in zip(pairs[0].values(), pairs[1].values(), strict=True):
            if change := static.signature_change(old, new):
                if public:
                    return static.interface_differs(change)
                if not static.takes_the_same_calls(old, new):
                    return await self._through_users(symbol)
        direct = await self._alone(symbol, after)
        is_inner = not (public and (not symbol.owner.name or is_public(pair.old, symbol.owner)))
        if (
            is_inner
            and (example := direct.counterexample)
            and example.aspect.endswith("afterwards")
        ):
            # What private code leaves in its arguments matters only if a caller shows it.
            indirect = await self._through_users(symbol)
            if indirect.verdict is Verdict.DIFFERENT:
                return indirect
            cause = f"It is private, and none of its callers showed this. {direct.cause}"
            return unverified(cause, "Check whether one of them relies on it.")
        if not direct.verdict.passed and not public:
            is_called_anew = self._is_called_in_a_new_way(symbol, after)
            if direct.verdict is Verdict.UNVERIFIED or is_called_anew:
                indirect = await self._through_users(symbol)
                if indirect.verdict is not Verdict.UNVERIFIED or direct.counterexample:
                    return indirect
        return direct

    def _is_called_in_a_new_way(self, symbol: Symbol, after: Symbol) -> bool:
        """Then it may be meant to behave in another way too."""
        pair = self.pair

        def calls(tree: Tree, user: Symbol | None, used: Symbol) -> list[object]:
            if not user:
                return []
            nodes, module = pair.uses_of(tree, user, used), tree[user.path].module
            return [shape([module.statement_of(each)], blank=each) for each in nodes]

        return any(
            calls(pair.old, each, symbol) != calls(pair.new, pair.successor(each), after)
            for each in self._users(symbol)
        )

    def _users(self, symbol: Symbol) -> list[Symbol]:
        return [each for each in self.pair.users(symbol) if not self.is_test(each.path)]

    async def _through_users(self, symbol: Symbol) -> Evidence:
        """Climb to the functions that are called as they were, and have them reach the change."""
        pair, inner, outer = self.pair, [symbol], list[Symbol]()
        for each in inner:
            for user in self._users(each):
                after = pair.successor(user)
                is_function = bool(pair.old[user.path].function(user.name))
                is_hidden = user.name[0] != "<" and not is_public(pair.old, user)
                is_unlike = not is_function or not pair.keeps_its_signature(user)
                found = inner if not after or (is_hidden and is_unlike) else outer
                if user not in found:
                    found.append(user)
        if not outer:
            cause = "It cannot be called as it was, and no code in the project calls it."
            return unverified(cause, "Check what uses it.")
        evidence = await self.of_users(outer, frozenset(inner))
        if not evidence.verdict.passed:
            return evidence
        names = ", ".join(f"`{each.name}`" for each in outer)
        return replace(evidence, cause=f"Judged through its callers, {names}. {evidence.cause}")

    async def of_users(self, users: list[Symbol], also: frozenset[Symbol]) -> Evidence:
        found = []
        for each in users[:_MOST_USERS]:
            evidence = await self.run(each, also)
            if evidence.verdict is Verdict.UNVERIFIED:
                user = f"`{each.name}` in {shown_name(self.pair.place(each.path))}"
                evidence = replace(evidence, cause=f"Through {user}: {evidence.cause}")
            found.append(evidence)
            if evidence.verdict is Verdict.DIFFERENT:
                return evidence
        if rest := ", ".join(f"`{each.name}`" for each in users[_MOST_USERS:]):
            found.append(unverified(f"Only {_MOST_USERS} of its users were run, and not {rest}."))
        return worst(found)

    async def _alone(self, symbol: Symbol, after: Symbol) -> Evidence:
        pair, old = self.pair, self.pair.old[symbol.path].module
        checker, alone = self.checker(symbol.path, after.path), paper.laid_in(pair, symbol, after)
        read = paper.on_paper(checker, old, alone) if alone else None
        may_prove = not symbol.owner.name or after.owner == pair.successor(symbol.owner)
        if read and read.verdict is Verdict.PROVED and may_prove and not pair.rebound(symbol):
            evidence = read
        elif not read and may_prove and paper.is_proved_in_place(pair, checker, symbol, after):
            evidence = SAME_FLOW
        else:
            evidence = worst([await self.run(symbol), *([read] if read else [])])
        notes = static.notes(whole_file(old), whole_file(alone)) if alone else []
        return replace(evidence, notes=(*notes, *evidence.notes))

    async def run(self, symbol: Symbol, also: frozenset[Symbol] = frozenset()) -> Evidence:
        """`also` are other functions whose changes the run must reach."""
        found = []
        for trial in self.trials(symbol, also):
            plan = trial.plan
            key = symbol, plan.function, plan.versions and _places(plan.versions)
            if key not in self._runs:
                self._runs[key] = await _run(trial)
            found.append(self._runs[key])
        if not found:
            return unverified(f"`{symbol.name}` cannot be run as it was.", "Check it by hand.")
        return worst([*found, *map(unverified, self._doubts(symbol))])

    def trials(self, symbol: Symbol, also: frozenset[Symbol] = frozenset()) -> Iterator[Trial]:
        pair, after = self.pair, self.pair.successor(symbol)
        if not after or after.path == OUTSIDE:
            return
        old, new = pair.old[symbol.path], pair.new[after.path]
        checker = self.checker(symbol.path, after.path)
        if checker.script or symbol.name == MAIN:
            yield Trial(checker, old.module, new.module, Plan(as_program=True))
            return
        before, beyond = pair.beyond(symbol, also)
        if site := checker.site:
            was = replace(site.old, also_probed={path: pair.shifts[path] for path in before})
            probed = {path: pair.shifts[path] for path in beyond}
            moved = {**site.moved, symbol.name: after.name}
            checker = replace(checker, site=replace(site, was=was, also_probed=probed, moved=moved))
        rebound = (new.module.statement_of(each.node) for each in pair.rebound(symbol))
        suspects = frozenset(map(probe_id, rebound))
        names = zip(_definitions(old, symbol), _definitions(new, after), strict=False)
        for name, here in names:
            versions = (
                Version(old.module, beyond=[*chain(*before.values())]),
                Version(new.module, {name: here}, [*chain(*beyond.values())], suspects),
            )
            yield Trial(checker, old.module, new.module, Plan(name, versions=versions))

    def _doubts(self, symbol: Symbol) -> Iterator[str]:
        """What no run can clear."""
        pair, after = self.pair, self.pair.successor(symbol)
        if not (after and pair.old[symbol.path].function(symbol.name)):
            return
        old, new = pair.old[symbol.path], pair.new[after.path]
        unbound = static.unbound(new.module) - static.unbound(old.module)
        used = {each.spelled for each in pair.new.references(after) if _is_outside(each.symbol)}
        has_star = "*" in new.module.scopes.module.bindings
        doubts = [f"`{name}` is not defined" for name in sorted(used & unbound) if not has_star]
        for was, now in zip(
            old.parts[symbol.name][::-1], new.parts[after.name][::-1], strict=False
        ):
            if isinstance(was, Function) and isinstance(now, Function):
                doubts += static.decorator_change(symbol.name, was, now)
        near = {symbol.path, *(e.symbol.path for e in pair.old.references(symbol) if e.symbol)}
        reach = (e for name in _definitions(new, after) for e in new.version.reach(name))
        added = [*reach, *chain(*pair.beyond(symbol, ())[1].values())]
        doubts += static.further_reach([pair.old[path].module.tree for path in near], added)
        yield from (f"A static check failed: {each}." for each in doubts)


def _places(versions: tuple[Version, Version]) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(map(probe_id, each.beyond)) for each in versions)


def _is_outside(symbol: Symbol | None) -> bool:
    return bool(symbol and symbol.path == OUTSIDE)


async def _run(trial: Trial) -> Evidence:
    if not trial.checker.site:
        cure = "Allow running, or run your tests."
        return unverified("Not run, and it is not the same program.", cure)
    try:
        return await compare_with_callers(trial.checker.site, trial.old, trial.new, trial.plan)
    except DoesNotCompileError as error:
        return Evidence(Verdict.DIFFERENT, f"{error}.")


def _definitions(source: Source, symbol: Symbol) -> dict[str, Function]:
    """A property has one for each accessor. An overload only declares."""
    nodes = source.parts.get(symbol.name, ())
    return {
        name: node
        for name, node in source.version.functions.items()
        if node in nodes and "overload" not in map(last_name, node.decorator_list)
    }
