"""A verdict for each code cell that differs between two versions of a notebook."""

from collections.abc import AsyncIterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import zip_longest

from sr_lsp.base.cells import cell_name, stand_in_path
from sr_lsp.base.errors import InputError
from sr_lsp.checks.evidence import unverified
from sr_lsp.config.settings import Settings
from sr_lsp.engine.results import evidence_json
from sr_lsp.engine.schema import Verified, VerifiedFunction
from sr_lsp.engine.verify import Comparison, compare_texts
from sr_lsp.project.notebook import CellFile, Notebook
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module


async def verdicts_on_cells(
    old: Notebook, new: Notebook, settings: Settings, *, time: bool
) -> AsyncIterator[VerifiedFunction]:
    """Each runs after the old notebook's earlier cells, so that no change hides another."""
    path, old_numbers, new_numbers = new.file.path, [*old.sources], [*new.sources]
    wanted = Comparison(old.file.path, path, time=time)
    matcher = SequenceMatcher(None, [*old.sources.values()], [*new.sources.values()], False)
    for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if tag == "equal":
            continue
        for was, now in zip_longest(old_numbers[old_from:old_to], new_numbers[new_from:new_to]):
            if was and now:
                found = await _compared(wanted, old.cell(was), new.cell(now), settings)
            elif (old.sources[was] if was else new.sources[now]).strip():
                found = _unverified(f"It is {'gone' if was else 'new'}, so it has no counterpart.")
            else:
                continue
            yield {"path": shown_name(path), "function": f"cell_{now or was}", **found}


async def _compared(
    wanted: Comparison, old: CellFile, new: CellFile, settings: Settings
) -> Verified:
    if old.cell.magics != new.cell.magics:
        return _unverified("Its magics have changed, and those are never run.")
    snapshot = replace(Snapshot.around(new.path, settings.ignore), cell=old.cell)
    try:
        before, after = (
            Module(e.text, cell_name(shown_name(e.path), e.number)) for e in (old, new)
        )
        home = stand_in_path(new.path)
        return (await compare_texts(wanted, (before, after), home, settings, snapshot))[0]
    except InputError as error:
        return _unverified(str(error))


def _unverified(cause: str) -> Verified:
    return {**evidence_json(unverified(cause)), "timing": None}
