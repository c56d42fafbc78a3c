"""A verdict for every function that a branch changed."""

from collections.abc import AsyncIterator
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.checks.branch import changed_parts
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.config.settings import Settings
from sr_lsp.engine.checker import checker_for
from sr_lsp.engine.results import evidence_json
from sr_lsp.engine.schema import VerifiedFunction
from sr_lsp.project.files import decoded, read_source
from sr_lsp.project.git import Change, changes_since
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import is_script


async def verify_branch(ref: str, settings: Settings) -> AsyncIterator[VerifiedFunction]:
    for change in changes_since(ref, Path.cwd()):
        async for name, evidence in _checked(change, settings):
            yield {"path": shown_name(change.path), "function": name, **evidence_json(evidence)}


async def _checked(change: Change, settings: Settings) -> AsyncIterator[tuple[str, Evidence]]:
    if change.before is None:
        return
    path, name = change.path, shown_name(change.path)
    try:
        old = Module(decoded(path, change.before).text, f"the old {name}")
        new = Module("" if change.is_deleted else read_source(path).text, name)
    except InputError as error:
        yield "<module>", Evidence(Verdict.UNVERIFIED, str(error))
        return
    snapshot = Snapshot.around(path, settings.ignore)
    checker = checker_for(
        path, settings, snapshot, script=is_script(old, Neighbours(snapshot, path))
    )
    async for part in changed_parts(checker, old, new):
        yield part
