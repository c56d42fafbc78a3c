"""Profile the user's own command, and keep its hot lines for the editors."""

import json
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.profiles import FORMAT_VERSION, mark_of, profile_path
from sr_lsp.config.settings import SettingsNear
from sr_lsp.engine.schema import HotFunction, Profiled
from sr_lsp.project.paths import root_for, shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.timing.hot import Hot, ranked
from sr_lsp.timing.sampling import sampled

FEWEST_SAMPLES = 30


@dataclass(frozen=True)
class Profile:
    told: Profiled
    hot: list[Hot]

    def text_of(self, function: int, line: int) -> str:
        return self.hot[function].unit.module.lines[line - 1].strip()

    @property
    def doubt(self) -> str:
        """Why it may say little."""
        if self.told["samples"] < FEWEST_SAMPLES:
            return "Python ran for too short a time to tell much. Give the command more to do."
        if not any(each.share for each in self.hot):
            return (
                "None of the time went to the code in this folder. Run this in the project's "
                "folder, with a Python that imports the code from there."
            )
        return ""


def profile(
    command: Sequence[str],
    settings_near: SettingsNear,
    out: Path | None,
    *,
    shows_output: bool = True,
) -> Profile:
    """`out` is where the flame graph goes, if not beside the profile."""
    root = root_for(here := Path.cwd().resolve())
    snapshot, kept = Snapshot.of(root, settings_near(here).ignore), profile_path(root)
    out = out or kept.with_name("profile.speedscope.json")
    try:  # Before the run, which may be long.
        kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        out.open("a").close()
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
    found = sampled(command, shows_output=shows_output)
    hot, name = ranked(found.stacks, snapshot), shlex.join([Path(command[0]).name, *command[1:]])
    out.write_text(json.dumps(found.flame_graph), "utf-8")
    record = {"version": FORMAT_VERSION, "command": _in_brief(command), "files": _marked(hot)}
    kept.write_text(json.dumps(record), "utf-8")
    told = Profiled(
        command=name,
        status=found.status,
        seconds=round(found.seconds, 3),
        samples=found.stacks.total(),
        functions=[*map(_told, hot)],
        flame_graph=str(out),
    )
    return Profile(told, hot)


def _in_brief(command: Sequence[str]) -> str:
    """The program without its arguments, which may hold a key."""
    program = Path(command[0]).name
    match command[1:]:
        case ["-m", *rest]:
            return shlex.join([program, "-m", *rest[:1]])
        case [script, *_] if script.endswith(".py"):
            return shlex.join([program, script])
    return shlex.quote(program)


def _marked(hot: list[Hot]) -> dict[str, list[dict[str, object]]]:
    files: dict[str, list[dict[str, object]]] = defaultdict(list)
    for each in hot:
        for line, share in each.lines.items():
            mark = mark_of(each.unit.module.lines[line])
            files[str(each.path)].append({"line": line, "mark": mark, "share": round(share, 4)})
    return files


def _told(hot: Hot) -> HotFunction:
    lines = sorted(hot.lines.items(), key=lambda each: -each[1])
    return {
        "path": shown_name(hot.path),
        "function": hot.name,
        "line": hot.unit.first + 1,
        "share": round(hot.share, 4),
        "total": round(hot.total, 4),
        "lines": [{"line": line + 1, "share": round(share, 4)} for line, share in lines],
    }
