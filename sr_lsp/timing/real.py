"""The calls that really happen: the user's examples, recorded calls, or those of the tests."""

import base64
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.figures import counted
from sr_lsp.checks import suite
from sr_lsp.checks.changes import Version
from sr_lsp.checks.inputs.callee import layout_for
from sr_lsp.checks.inputs.seeds import scene_for
from sr_lsp.checks.inputs.source import Tried, callee_of
from sr_lsp.checks.recordings.store import Call, Recorded, recorded
from sr_lsp.checks.site import Site
from sr_lsp.sandbox.worker.protocol import SCENE, Case, scene_of
from sr_lsp.syntax.module import last_name, walk
from sr_lsp.syntax.scopes import parameters
from sr_lsp.timing.clock import clocks
from sr_lsp.timing.mix import Mix, workload_of
from sr_lsp.timing.workloads import Workload


@dataclass(frozen=True)
class _Calls:
    function: str
    mix: Mix
    description: str
    are_of_a_run: bool = False

    @property
    def count(self) -> int:
        return round(sum(weight for _, weight in self.mix))


@dataclass(frozen=True, eq=False)
class RealCalls:
    """Copies of the tests' calls last as long as this does."""

    site: Site
    version: Version
    functions: Sequence[str]
    tried: Sequence[Tried]

    async def workload(self) -> Workload | None:
        """From the first source that has any: the function in which the most time goes."""
        async for source in self._sources():
            found = []
            async with clocks(self.site, self.version.module, as_program=False) as (clock,):
                for calls in self._outermost(source):
                    if each := await workload_of(clock, calls.mix, calls.description):
                        each = replace(each, calls_a_run=calls.count if calls.are_of_a_run else 0)
                        found.append((each.seconds * calls.count, each))
            if found:
                return max(found, key=lambda each: each[0])[1]
        return None

    def _outermost(self, source: list[_Calls]) -> list[_Calls]:
        """A helper's time is a part of its caller's, which may come to call it less."""

        def uses(one: _Calls, other: _Calls) -> bool:
            used = map(last_name, walk(self.version.reach(one.function)))
            return self.version.functions[other.function].name in used

        return [a for a in source if not any(uses(b, a) and not uses(a, b) for b in source)]

    async def _sources(self) -> AsyncIterator[list[_Calls]]:
        for source in (self._examples, self._recorded):
            if calls := [each for name in self.functions for each in source(name)]:
                yield calls
        if calls := [each for name in self.functions for each in await self._of_the_tests(name)]:
            yield calls

    def _examples(self, name: str) -> Iterator[_Calls]:
        callee = callee_of(self._template(name))
        given = [e.input.case for e in self.tried if e.input.is_given]
        given = [each for each in given if callee_of(each) == callee]
        # One example may be there twice, as its code and as plain values, which are quicker made.
        plain = [each for each in given if not scene_of(each)]
        if cases := plain if 2 * len(plain) >= len(given) else given:
            what = f"{len(cases)} example calls" if cases[1:] else "example"
            yield _Calls(name, [(each, 1) for each in cases], f"your {what} of {name}")

    def _recorded(self, name: str) -> Iterator[_Calls]:
        try:
            found = recorded(self.site.old.path, self.version.name_of(name))
        except InputError:  # The check of behaviour says so.
            return
        if found and (weighed := _weighed(found[1])):
            store, known = found
            mix = [
                (self._case(name, store.path_of(call), known.module, call.parameters), weight)
                for call, weight in weighed
            ]
            yield _Calls(name, mix, f"{_counted(mix, 'recorded call')} of {name}", True)

    async def _of_the_tests(self, name: str) -> list[_Calls]:
        site, node = self.site.old, self.version.functions[name]
        subject = site.subject(self.version.module, "tests") | {"watched": {name: node.lineno}}
        run = await suite.run_on_original(self.site, subject, [self.version.name_of(name)])
        if not (tests := [each for each in run.passing if run.tests[each].get("entered")]):
            return []
        run, mix = await suite.run_named(site, subject, tests, run.wants_pytest, samples=True), []
        for sample in run.samples:
            file = self._folder / f"{len([*self._folder.iterdir()])}.call"
            file.write_bytes(base64.b64decode(sample["copy"]))
            mix.append((self._case(name, file, site.module_name), float(sample["weight"])))
        words = f"{_counted(mix, 'call')} of {name} in the project's tests"
        return [_Calls(name, mix, words)] if mix else []

    def _case(self, name: str, file: Path, module: str, were: list[str] | None = None) -> Case:
        node = self.version.functions[name]
        names = [each.arg for each in parameters(node.args)]
        scene = scene_for(file, module, names if were is None else were, names)
        case = self._template(name) | {"layout": layout_for(node, scene["parameters"])}
        if self._has_a_framework:  # A recorded call brings its own rows.
            case["rows"] = {"models": [], "counts": (0, 0), "constants": []}
        return case | {"around": {SCENE: scene}}

    def _template(self, name: str) -> Case:
        occurrence = self.version.namesakes(name).index(name)
        return Case(function=self.version.name_of(name), occurrence=occurrence, seed=0)

    @cached_property
    def _has_a_framework(self) -> bool:
        return bool(self.site.old.subject(self.version.module, "import")["framework"])

    @cached_property
    def _folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="sr-lsp-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)


def _counted(mix: Mix, noun: str) -> str:
    return counted(round(sum(weight for _, weight in mix)), noun)


def _weighed(known: Recorded) -> list[tuple[Call, float]]:
    """With no even sample, the calls that took one path share its part of all the calls."""
    if known.mix:
        return [(each, each.share) for each in known.mix]
    calls = [each for each in known.calls if not each.is_late] or known.calls
    alike = Counter(each.share for each in calls)
    total = sum(alike) or 1
    return [(e, known.count * max(e.share, 1e-6) / total / alike[e.share]) for e in calls]
