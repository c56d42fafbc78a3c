"""Arguments that nobody had to guess: from recorded calls, examples and set-up code."""

import ast
import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sr_lsp.base.figures import counted
from sr_lsp.checks.inputs.callee import Callee
from sr_lsp.checks.recordings.store import Recorded, Store
from sr_lsp.sandbox.process import Worker
from sr_lsp.sandbox.worker.protocol import SCENE, Origin, Recipes, Report, Scene, Staged
from sr_lsp.syntax.module import last_name
from sr_lsp.syntax.scopes import parameters

_MOST_CALLS, _MOST_BYTES, _SECONDS = 24, 2**22, 10
_STEPS_A_PROCESS, _CALLS_A_STEP = 9000, 4


@dataclass(frozen=True)
class Seed:
    recipes: Recipes
    """With their scene, if they need one."""
    origin: Origin


@dataclass
class Seeds:
    found: list[Seed] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)
    """Why, for each piece of code that gave no call."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Survey:
    """It asks the original which calls each scene makes."""

    callee: Callee
    worker: Worker
    names: Collection[str]
    """The attributes and keys that may be varied."""
    seeds: Seeds = field(default_factory=Seeds)

    async def add_code(self, code: str, origin: Origin) -> None:
        scene = self._scene(origin) | {"code": code, "layout": self.callee.whole_layout}
        (report,) = await self._run([scene])
        staged = [
            *{repr(e["was"]) + repr(e["plain"]): e for e in report.get("staged", ())}.values()
        ]
        cost = _STEPS_A_PROCESS + report.get("weight", 0) // _CALLS_A_STEP
        is_alone = len(ast.parse(code).body) == 1
        for call in staged[:_MOST_CALLS]:
            if call["plain"] is not None:
                self.seeds.found.append(Seed(call["plain"], origin))
            # A lone call of plain values has no surroundings to lose.
            is_plain = call["plain"] is not None and "'object'" not in repr(call["plain"])
            if not (is_plain and is_alone and call["is_direct"]):
                self._add(scene | {"cost": cost}, call)
        if not staged and (plain := await self._without_its_object(code, scene)):
            self.seeds.found.append(Seed(plain, origin))
        elif not staged:
            self.seeds.unused[code] = _why_not(report)
        elif origin != "examples" and (trouble := _why_not(report)):
            self.seeds.notes.append(f"In the set-up code, {trouble}.")

    async def _without_its_object(self, code: str, scene: Scene) -> Recipes | None:
        """For a call such as `total([1, 2])` of a method, whose `self` is then made up."""
        template = self.callee.template
        match ast.parse(code).body:
            case [ast.Expr(value=ast.Call() as call)] if "." in template["function"]:
                if last_name(call) == self.callee.node.name:
                    call.func = ast.Name(template["function"])
                    if "keep" in template:
                        call.args.insert(0, ast.Constant(None))
                    (report,) = await self._run([scene | {"code": ast.unparse(call)}])
                    plain = next((each["plain"] for each in report.get("staged", ())), None) or {}
                    return {k: v for k, v in plain.items() if k != template.get("keep")}
        return None

    async def add_recorded(self, store: Store, recorded: Recorded, *, is_stale: bool) -> None:
        names = [each.arg for each in parameters(self.callee.node.args)]
        # A property's getter and setter have one name.
        is_accessor = any(
            "setter" in ast.unparse(e) or "property" in ast.unparse(e)
            for e in self.callee.node.decorator_list
        )
        calls = [e for e in recorded.calls if not is_accessor or len(e.parameters) == len(names)]
        calls = [each for each in calls if each.size <= _MOST_BYTES]
        totals = itertools.accumulate(each.size for each in calls)
        scenes = [
            self._scene("recorded calls")
            | scene_for(store.path_of(call), recorded.module, call.parameters, names)
            | {"is_stale": is_stale}
            for call, total in zip(calls, totals, strict=True)
            if total <= _MOST_BYTES
        ]
        failures = []
        for scene, report in zip(scenes, await self._run(scenes), strict=True):
            for call in report.get("staged", ()):
                self._add(scene | {"cost": report.get("weight", 0)}, call)
            if "staged" not in report:
                failures.append(report.get("why", report["status"]))
        if failures:
            self.seeds.notes.append(
                f"{counted(len(failures), 'recorded call')} of {recorded.function} could not be "
                f"loaded ({failures[0].partition(':')[0]}). Record again."
            )

    def _scene(self, origin: Origin) -> Scene:
        return {"t": "scene", "v": {}, "origin": origin, "names": sorted(self.names)}

    def _add(self, scene: Scene, call: Staged) -> None:
        whole = scene | {"call": call["call"], "was": call["was"]}
        self.seeds.found.append(Seed(call["was"] | {SCENE: whole}, scene["origin"]))

    async def _run(self, scenes: Sequence[Scene]) -> list[Report]:
        cases = [self.callee.case({SCENE: e}, 0) | {"weigh": True} for e in scenes]
        # The first may have modules to import, which is no part of its weight.
        warm_up = [each | {"weigh": False} for each in cases[:1] if "file" in scenes[0]]
        return (await self.worker.run([*warm_up, *cases], 2**40, _SECONDS))[len(warm_up) :]


def without_recordings(seeds: Seeds) -> Seeds:
    return replace(seeds, found=[each for each in seeds.found if each.origin != "recorded calls"])


def scene_for(file: Path, module: str, were: list[str], are: list[str]) -> Scene:
    """Of a recorded call, given its parameters then and now."""
    return {"file": str(file), "module": module, "parameters": dict(_matched(were, are))}


def _matched(were: list[str], are: list[str]) -> Iterator[tuple[str, str]]:
    """By name, and one that has been renamed since by its place."""
    yield from ((each, each) for each in were if each in are)
    yield from ((a, b) for a, b in zip(were, are, strict=False) if a not in are and b not in were)


def _why_not(report: Report) -> str:
    why = report.get("why", "")
    return {
        "returned": why,
        "slow": "it is too slow",
        "crashed": "it crashes the interpreter",
        "blocked": f"it tries to {why}",
    }.get(report["status"], f"it fails ({why})")
