"""A quick fix: one move, made with no model and nothing run, and given out only if it is proved."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sr_lsp.base.cells import Cell
from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Replacement, differences
from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Verdict
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.focus import focused
from sr_lsp.syntax.formatter import formatter_for
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.moves.catalog import MAKERS, moved
from sr_lsp.syntax.moves.move import Move
from sr_lsp.syntax.units import require_shallow, select


def proved_edits(
    path: Path, text: str, buffers: dict[Path, str], asked: dict[str, Any], cell: Cell | None = None
) -> list[Replacement]:
    """`buffers` are the other files that the editor holds."""
    draft = _draft(path, text, _move(asked))
    snapshot = Snapshot.around(path).overlaid({**buffers, path: text})
    checker = Checker(script=False, neighbours=Neighbours(replace(snapshot, cell=cell), path))
    if cell and (problems := checker.problems(draft)):
        raise InputError(f"the fix was not made: {problems[0]}.")
    evidence = checker.on_paper(draft.original.module, draft.unit.module)
    if evidence.verdict is not Verdict.PROVED:
        cure = "Choose “fix this finding” to have a change checked by running it."
        raise InputError(f"the fix was not made. {evidence.parting or evidence.cause} {cure}")
    return differences(text, draft.text)


def _move(asked: dict[str, Any]) -> Move:
    kinds = {"kind": str, "first": int, "last": int, "name": str, "which": str}
    if {key: type(value) for key, value in asked.items()} != kinds or asked["kind"] not in MAKERS:
        raise InputError("that is no quick fix. Send the argument that the code action holds.")
    return Move(**asked)


def _draft(path: Path, text: str, move: Move) -> Draft:
    unit = select(Module(text, path.name), move.first, move.first)
    require_shallow(unit)
    try:
        draft = Draft.of(unit := focused(unit)).followed_by(moved(unit, move))
    except RefusedError as refusal:
        raise InputError(f"the fix was not made: {refusal}.") from refusal
    return replace(draft, formatter=formatter_for(path))
