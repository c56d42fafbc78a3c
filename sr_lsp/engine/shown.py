"""The proposals that were last shown in a project, kept so that applying them needs no model.

They lie in the user's cache, as edits. Their evidence is worked out anew when they are taken up.
"""

import hashlib
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import platformdirs

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Replacement, Span, apply, line_differences
from sr_lsp.checks.given import stdin_samples
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.settings import SettingsNear
from sr_lsp.engine.code import CodeJob
from sr_lsp.engine.refinement import Result
from sr_lsp.engine.saved import RunLog
from sr_lsp.engine.schema import Refined
from sr_lsp.engine.targets import File
from sr_lsp.project.files import SourceFile, read_source
from sr_lsp.project.notebook import CellFile, Notebook
from sr_lsp.project.paths import root_for, shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.proposal.code import CodeProposal, Step
from sr_lsp.syntax.edits import Rename
from sr_lsp.syntax.units import Unit

_FORMAT_VERSION = 1
_RUNNING = ("python", "setup_module", "no_project_tests", "allow_native")
"""The settings that flags of the run may have given."""
Record = dict[str, Any]


@dataclass(frozen=True)
class Offered:
    job: CodeJob
    result: Result[Refined]
    written: Collection[int] = ()
    """The hunks that are in the file by now."""


@dataclass(frozen=True)
class OfferedFile:
    source: SourceFile
    """As it is now."""
    original: str
    """The text for which the proposals were made."""
    offers: Sequence[Offered]

    @property
    def is_done(self) -> bool:
        return all(len(e.written) == len(e.result.told["hunks"]) for e in self.offers)


@dataclass(frozen=True)
class Shown:
    task: str
    stdin_dir: str | None

    def keep(self, files: Sequence[OfferedFile]) -> bool:
        """In place of what was kept before. Says whether anything is left to apply."""
        left = [_file_record(each) for each in files if not each.is_done]
        stdin_dir = self.stdin_dir and str(Path(self.stdin_dir).absolute())
        task = str(Path(self.task).absolute()) if self.task.endswith(".toml") else self.task
        record = {"version": _FORMAT_VERSION, "task": task, "stdin_dir": stdin_dir, "files": left}
        try:
            (path := _path()).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.write_text(json.dumps(record, default=astuple), "utf-8")
        except OSError:
            return False
        return bool(left)


async def last_shown(settings_near: SettingsNear) -> tuple[Shown, list[OfferedFile]]:
    try:
        record = json.loads(_path().read_bytes())
    except (OSError, ValueError):
        record = {}
    if record.get("version") != _FORMAT_VERSION or not record["files"]:
        raise InputError("No proposal is waiting in this project. Run `sr-lsp refine` first.")
    shown = Shown(record["task"], record["stdin_dir"])
    return shown, [await _file_from(each, shown, settings_near) for each in record["files"]]


def _file_record(file: OfferedFile) -> Record:
    now = file.source.text
    return {
        "path": str(file.source.path.absolute()),
        "cell": file.source.number if isinstance(file.source, CellFile) else None,
        "digest": _digest(now),
        "undo": _packed(line_differences(now, file.original), now),
        "offers": [_offer_record(each, file.original) for each in file.offers],
    }


def _offer_record(offer: Offered, original: str) -> Record:
    job, proposal, log = offer.job, offer.result.proposal, offer.result.log.path
    assert isinstance(proposal, CodeProposal)
    return {
        "unit": job.unit.span,
        "script": job.script,
        "examples": job.examples,
        "no_run": job.settings.no_run,
        "settings": {name: getattr(job.settings, name) for name in _RUNNING},
        "steps": [[_packed(each.changes, original), each.span] for each in proposal.steps],
        "renames": [[each.address, each.new] for each in proposal.mixer.whole.interface_changes],
        "calls": job.gate.data(proposal.mixer.calls),
        "told": offer.result.told,
        "written": sorted(offer.written),
        "log": log and str(log.absolute()),
    }


async def _file_from(record: Record, shown: Shown, settings_near: SettingsNear) -> OfferedFile:
    path, cell = Path(record["path"]), record.get("cell")
    source = Notebook.read(path).cell(cell) if cell else read_source(path)
    if _digest(source.text) != record["digest"]:
        raise InputError(
            f"{shown_name(path)} has changed since it was refined, so nothing was written. "
            "Undo that change, or refine it again."
        )
    source.require_writable()
    original = apply(source.text, _unpacked(record["undo"], source.text))
    rubric, own, offers = load_rubric(shown.task, path), settings_near(path), []
    file = File.of(replace(source, text=original), Snapshot.around(path, own.ignore))
    module, snapshot, stdin = file.module, file.snapshot, stdin_samples(shown.stdin_dir)
    for each in record["offers"]:
        given = {name: getattr(own, name) or value for name, value in each["settings"].items()}
        settings = replace(own, **given, no_run=own.no_run or each["no_run"], save_runs=None)
        unit = Unit(module, Span(*each["unit"]))
        job = CodeJob(
            rubric, settings, unit, file.path, snapshot, each["script"], stdin, each["examples"]
        )
        offers.append(await _offer_from(each, job))
    return OfferedFile(source, module.text, offers)


async def _offer_from(record: Record, job: CodeJob) -> Offered:
    original, told = job.unit.module.text, record["told"]
    steps = [Step(_unpacked(changes, original), Span(*span)) for changes, span in record["steps"]]
    renames = [Rename((tuple(at), old), new, True) for (at, old), new in record["renames"]]
    proposal = await job.proposed_again(steps, renames, record["calls"])
    told_now = job.public(job.retold(told, proposal)) if proposal else None
    if not (proposal and told_now) or _diffs(told_now) != _diffs(told):
        raise InputError(
            f"The checks no longer bear out what was shown for {told['path']}::{told['unit']}, so "
            "nothing was written. Refine it again."
        )
    for now, then in zip(told_now["hunks"], told["hunks"], strict=True):
        now["why"] = then["why"]
    log = RunLog(job.settings, job.rubric.name, job.gate)
    log.path = record["log"] and Path(record["log"])
    whole = proposal.version(proposal.all).document
    return Offered(job, Result(told_now, proposal, log, whole), record["written"])


def _diffs(result: Refined) -> list[str]:
    """Placeholders are numbered afresh in each run."""
    return [re.sub(r"<(\w+)-\d+", r"<\1", each["diff"]) for each in result["hunks"]]


def _packed(changes: Sequence[Replacement], text: str) -> list[Any]:
    """A word that the text has is kept as its place there, so no credential is ever copied."""

    def piece(word: str) -> str | tuple[int, int]:
        return (at, at + len(word)) if len(word) > 3 and (at := text.find(word)) >= 0 else word

    return [[e.span, [*map(piece, re.split(r"""([\s'"]+)""", e.text))]] for e in changes]


def _unpacked(changes: list[Any], text: str) -> list[Replacement]:
    def word(piece: str | list[int]) -> str:
        return piece if isinstance(piece, str) else Span(*piece).of(text)

    return [Replacement(Span(*span), "".join(map(word, pieces))) for span, pieces in changes]


def _path() -> Path:
    return _home() / f"{_digest(str(root_for(Path.cwd())))}.json"


def _home() -> Path:
    return platformdirs.user_cache_path("sr-lsp") / "shown"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
