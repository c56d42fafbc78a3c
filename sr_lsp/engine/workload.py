"""From a slow command to the units worth refining, and back to a race of the whole command."""

import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import cast

from sr_lsp.base.errors import InputError
from sr_lsp.base.figures import duration
from sr_lsp.checks.recordings.spool import take_in
from sr_lsp.config.settings import SettingsNear
from sr_lsp.engine.checker import checker_for
from sr_lsp.engine.events import Notice, Preparing, Tell
from sr_lsp.engine.profiling import profile
from sr_lsp.engine.recording import store_here, variables_to_record
from sr_lsp.engine.schema import RaceJson, WholeRun
from sr_lsp.engine.settle import merge
from sr_lsp.engine.shown import OfferedFile
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.walk import named_files
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.syntax.units import Unit
from sr_lsp.timing.commands import Command, Raced
from sr_lsp.timing.hot import Hot, with_its_helpers
from sr_lsp.timing.timing import in_bytes, ratio_in_words

_LEAST_SHARE, _SLOWER_WHILE_RECORDED = 0.05, 30
_SHELL = {"|", "||", "&", "&&", ";", "<", ">", ">>"}


@dataclass(frozen=True)
class Workload:
    name: str
    command: Command | None
    """None if nothing is worth refining."""
    chosen: Sequence[tuple[Unit, list[Hot]]] = ()

    @classmethod
    def profiled(
        cls, typed: str, places: Sequence[str], top: int, settings_near: SettingsNear, tell: Tell
    ) -> "Workload":
        """This is the only time that the command runs outside the sandbox."""
        words, settings = _words(typed), settings_near(Path.cwd())
        if settings.no_run:
            raise InputError("--workload runs the code, and no-run is set. Drop one of the two.")
        within = {e.resolve() for e in named_files(map(Path, places), settings.ignore).values()}
        tell(Notice(f"Profiling {typed}"))
        found = profile(words, settings_near, None, shows_output=False)
        status, seconds = found.told["status"], found.told["seconds"]
        if status:
            tell(Notice(f"The command ended with status {status}.", is_warning=True))
        if found.doubt:
            raise InputError(found.doubt)
        tell(Notice(f"It took {duration(seconds)}."))
        hot = [each for each in found.hot if each.path in within or not places]
        if not (chosen := [*_worth_refining(hot, top, tell)]):
            return cls(typed, None)
        path = chosen[0][1][0].path
        snapshot = Snapshot.around(path, settings.ignore)
        site = checker_for(path, settings_near(path), snapshot, script=False).site
        assert site
        return cls(typed, Command(site, words, status, seconds), chosen)

    @property
    def targets(self) -> list[str]:
        return [f"{shown_name(hot[0].path)}:{e.first + 1}-{e.last + 1}" for e, hot in self.chosen]

    async def record(self, tell: Tell) -> None:
        """In a run of its own, so as not to distort the profile; in the sandbox, to do no harm."""
        if not (command := self.command):
            return
        store, sampled = store_here(), dict[str, list[str]]()
        for hot in (each for _, group in self.chosen for each in group):
            sampled.setdefault(hot.path.relative_to(store.root).as_posix(), []).append(hot.name)
        tell(Preparing("Recording its calls, in the sandbox", 0, 0))
        try:
            async with command.worker(self._originals) as worker:
                (spool := Path(worker.scratch, "spool")).mkdir()
                variables = variables_to_record(store, spool, Path(worker.scratch))
                variables["_SR_RECORD_SAMPLED"] = json.dumps(sampled)
                command.require_as_usual(
                    await command.run(worker, variables, _SLOWER_WHILE_RECORDED)
                )
                take_in(spool, store)
        except CannotRunError as error:
            cure = f"To time its real calls, run `sr-lsp record -- {self.name}` first."
            tell(Notice(f"No call was recorded in the sandbox: {error}. {cure}", is_warning=True))

    async def race(self, files: Sequence[OfferedFile], tell: Tell) -> WholeRun:
        """With every hunk of every proposal."""
        told = WholeRun(command=self.name, verdict=None, summary="", race=None, peak_bytes=None)
        assert self.command
        stage, old = "Running the whole command on both versions", self._originals
        new = dict(old)
        for file in files:
            chosen = [(e.result, range(len(e.result.told["hunks"]))) for e in file.offers]
            new[file.source.path.resolve()] = (await merge(file.source, chosen, tell)).text
        try:
            found = await self.command.race(old, new, lambda _: tell(Preparing(stage, 0, 0)))
        except CannotRunError as error:
            return told | {"summary": f"It could not be timed in the sandbox: {error}."}
        if isinstance(found, str):
            return told | {"verdict": "different", "summary": found}
        return told | {
            "verdict": found.estimate.verdict.value,
            "summary": _summary(found),
            "race": cast(RaceJson, asdict(found.estimate)),
            "peak_bytes": {"old": found.peak_bytes[0], "new": found.peak_bytes[1]},
        }

    @property
    def _originals(self) -> dict[Path, str]:
        return {hot[0].path: unit.module.text for unit, hot in self.chosen}


def _words(typed: str) -> list[str]:
    try:
        words = shlex.split(typed.replace("\\", "\\\\") if sys.platform == "win32" else typed)
    except ValueError as error:
        raise InputError(f"--workload cannot be read: {error}. Check its quotes.") from error
    if not words or _SHELL & {*words}:
        raise InputError(
            "--workload takes one program and its arguments. For a pipe or a redirection, give "
            "\"sh -c '...'\"."
        )
    return words


def _worth_refining(every: list[Hot], top: int, tell: Tell) -> Iterator[tuple[Unit, list[Hot]]]:
    taken: list[tuple[Path, Unit]] = []
    for hot in every:
        name = f"{shown_name(hot.path)}::{hot.name}"
        if any(path == hot.path and hot.unit.first in e.lines for path, e in taken):
            continue
        unit, group = (hot.unit, [hot]) if hot.is_top_level else with_its_helpers(hot, every)
        if any(path == hot.path and {*unit.lines} & {*e.lines} for path, e in taken):
            unit, group = hot.unit, [hot]
        share = sum(each.share for each in group)
        if share < _LEAST_SHARE:
            tell(Notice(f"{share:>4.0%}  {name} and the rest are too little to matter."))
            return
        if hot.is_top_level:
            tell(Notice(f"{share:>4.0%}  {name} is skipped: it is outside any function."))
            continue
        if others := ", ".join(each.name for each in group[1:]):
            name += f", with {others}"
        tell(Notice(f"{share:>4.0%}  {name}"))
        taken.append((hot.path, unit))
        yield unit, group
        if len(taken) == top:
            return


def _summary(raced: Raced) -> str:
    race, (old, new) = raced.estimate, map(in_bytes, raced.peak_bytes)
    output = "is the same" if raced.is_output_steady else "varies, so it was not compared"
    return (
        f"{ratio_in_words(race, race.verdict)}: {duration(race.old_seconds)} before and "
        f"{duration(race.new_seconds)} after, in {race.pairs} runs of each. Peak memory: {old} "
        f"before, {new} after. Its output {output}."
    )
