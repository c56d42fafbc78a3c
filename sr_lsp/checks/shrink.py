"""Cases with less around the call: fewer faults, variables and files, and simpler answers."""

from collections.abc import Iterator
from typing import Any, cast

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.render import place_of
from sr_lsp.sandbox.worker.protocol import HEARD, Case, Recipe, Report, scene_of


def barer(case: Case) -> Iterator[Case]:
    for key in ("platform", "throw", "stop"):
        if key in case:
            yield cast(Case, {k: v for k, v in case.items() if k != key})
    for name, was in scene_of(case).get("was", {}).items():
        if name in case["arguments"] and repr(case["arguments"][name]) != repr(was):
            yield case | {"arguments": case["arguments"] | {name: was}}
        elif name == HEARD and repr(case["around"].get(name)) != repr(was):
            yield case | {"around": case["around"] | {name: was}}
    faults = case.get("faults", [])
    for at, (place, first, count, kind) in enumerate(faults):
        rest = [*faults[:at], *faults[at + 1 :]]
        yield case | {"faults": rest}
        if (first, count) != (0, 1):
            yield case | {"faults": [*rest, (place, 0, 1, kind)]}
    for table in ("<variables>", "<files>"):
        yield from (without(case, table, name) for name in _table(case, table))


def with_simpler_answers(case: Case, report: Report) -> Iterator[Case]:
    """No place is left without an answer."""
    for place in places_asked(case, report):
        options: Recipe = _table(case, "<answers>")[place]
        if len(options["v"]) > 1:
            simpler = options["v"]
        else:
            only = {"it": options["v"][0]}
            simpler = [e["it"] for e in vary.smaller(only) if vary.size_of(e) < vary.size_of(only)]
        for each in simpler[:4]:
            changed = _table(case, "<answers>") | {place: options | {"v": [each]}}
            yield _with(case, "<answers>", changed)


def places_asked(case: Case, report: Report) -> list[str]:
    asked = set(map(place_of, report.get("given", ())))
    return [each for each in _table(case, "<answers>") if place_of(each) in asked]


def without(case: Case, table: str, name: str) -> Case:
    return _with(case, table, {k: v for k, v in _table(case, table).items() if k != name})


def _table(case: Case, name: str) -> dict[str, Any]:
    return dict(case.get("around", {}).get(name, {"v": {}})["v"])


def _with(case: Case, table: str, content: dict[str, Any]) -> Case:
    return case | {"around": case["around"] | {table: case["around"][table] | {"v": content}}}
