"""Run the code with which a critic would show a bug. Its word alone confirms nothing."""

import ast
import re

from sr_lsp.checks.given import syntax_trouble
from sr_lsp.checks.site import Site
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.sandbox.worker.protocol import SCENE, Case, Scene
from sr_lsp.syntax.module import Function
from sr_lsp.syntax.units import Unit, qualified_name

_STEPS, _SECONDS = 3_000_000, 10


async def failure_of(call: str, raises: str, unit: Unit, site: Site) -> str:
    """As "raises ...", if it calls the unit, and only its last statement fails, as foretold."""
    if syntax_trouble(call):
        return ""
    last = ast.parse(call).body[-1]
    foretold = rf"line {last.lineno} (raises {re.escape(raises.rpartition('.')[2])}\b.*)"
    cases = [_case(call, unit, each) for each in unit.functions[:1]]
    try:
        async with site.worker(unit.module.whole, as_program=False) as worker:
            reports = await worker.run(cases, _STEPS, _SECONDS)
    except CannotRunError:
        return ""
    for report in reports:
        found = re.fullmatch(foretold, report.get("why", ""), re.DOTALL)
        if found and report.get("staged") and not report.get("stand_ins"):
            return site.sandbox.gate.observed(found[1], call)
    return ""


def _case(call: str, unit: Unit, function: Function) -> Case:
    scene: Scene = {
        "t": "scene",
        "v": {},
        "origin": "set-up code",
        "code": call,
        "layout": {"given": "*", "named": "**"},
        "names": [],
    }
    name = qualified_name(unit.module, function)
    return {"function": name, "arguments": {}, "layout": {}, "seed": 0, "around": {SCENE: scene}}
