"""Those of ruff's fixes that only rearrange the control flow."""

import json
import subprocess
from functools import lru_cache
from typing import Any

from sr_lsp.base.text import Replacement, Span
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.moves.move import Change, Move
from sr_lsp.syntax.units import Unit

_RULES = {
    "SIM108": "make one conditional expression of the `if`",
    "SIM114": "join the branches that do the same",
    "SIM117": "join the `with` statements",
    "SIM208": "drop the double `not`",
    "SIM212": "turn the conditional expression round",
    "PLR5501": "make an `elif` of the `else` and its `if`",
    "PLR1711": "drop the needless `return`",
    "PIE790": "drop the needless `pass`",
    "E713": "write `not in`",
    "E714": "write `is not`",
    **dict.fromkeys(("RET505", "RET506", "RET507", "RET508"), "drop the needless `else`"),
}


def fixes_in(unit: Unit) -> list[tuple[Move, Change]]:
    return [
        (move, change)
        for move, change in _fixes(unit.module)
        if all(unit.span.contains(each.span) for each in change.replacements)
    ]


def simplify(unit: Unit, move: Move) -> Change:
    """The fix that begins on the line, or else the first that covers it."""
    found = [
        (each.first != move.first, change)
        for each, change in fixes_in(unit)
        if each.first <= move.first <= each.last and move.which in ("", each.which)
    ]
    if not found:
        raise RefusedError("ruff has no fix there")
    return min(found, key=lambda each: each[0])[1]


@lru_cache(maxsize=1)
def _fixes(module: Module) -> list[tuple[Move, Change]]:
    import ruff

    command = [ruff.find_ruff_bin(), "check", "--isolated", "--no-cache", "--exit-zero"]
    # The oldest version, so that no fix brings syntax that the project's Python may lack.
    options = ["--target-version=py37", f"--select={','.join(_RULES)}", "--output-format=json"]
    source = module.text.removeprefix("\ufeff").encode(errors="replace")
    done = subprocess.run([*command, *options, "-"], input=source, capture_output=True, check=True)

    def offset(at: dict[str, Any]) -> int:
        mark = at["row"] == 1 and module.text.startswith("\ufeff")
        return module.lines.offset(at["row"] - 1, at["column"] - 1 + mark)

    found = []
    for each in json.loads(done.stdout):
        if each["fix"] and each["code"] in _RULES:
            edits = tuple(
                Replacement(Span(offset(e["location"]), offset(e["end_location"])), e["content"])
                for e in each["fix"]["edits"]
            )
            first, last = (each[end]["row"] - 1 for end in ("location", "end_location"))
            change = Change(f"{_RULES[each['code']]} on line {first + 1}", edits)
            found.append((Move("simplify", first, last, which=each["code"]), change))
    return found
