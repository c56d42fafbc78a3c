"""Lay out the lines that a proposal changes as the project's formatter would.

Our own copy of ruff does it, also for Black's settings: a repository cannot name a program.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import (
    Lines,
    Replacement,
    apply,
    line_differences,
    split_lines,
    stretch,
    unix_newlines,
)
from sr_lsp.config.tables import read_toml, section
from sr_lsp.syntax.annotate import WIDTH
from sr_lsp.syntax.module import InvalidSyntaxError, Module
from sr_lsp.syntax.units import Unit

_ABOUT_LAYOUT = frozenset({"format", "line-length", "extend"})
_WIDEST_FOR_RUFF = 320


@dataclass(frozen=True)
class Formatter:
    arguments: tuple[str, ...]
    """For ruff. There are none if the project has no settings."""
    is_asked_for: bool = True
    """If not, it only wraps a line that has become the widest of its file."""
    keeps_quotes: bool = False

    def applied(self, original: Module, unit: Unit) -> Unit:
        """The unit in a file whose changed statements, and no others, are formatted."""
        module = unit.module
        lines = [
            line
            for each in line_differences(module.text, original.text)
            if each.span.end > each.span.start
            for line in Unit(module, each.span).lines
        ]
        # A file that is as ruff would have it stays so. Any other keeps its own habits.
        if self.arguments and _ruff(original.text, *self.arguments, "--check") is not None:
            habits = []
        else:
            habits = self._habits(original.indent_step or module.indent_step)
            if not self.is_asked_for:
                width = max([WIDTH, *(len(each.rstrip()) for each in split_lines(original.text))])
                lines = [at for at in lines if len(module.lines[at].rstrip()) > width]
                habits += _as_arguments({"line-length": min(width, _WIDEST_FOR_RUFF)})
        changed = set(map(module.logical_line, lines))
        # Each statement with a comment such as `noqa` goes alone, so as not to hold up the rest.
        alone = {lines for lines in changed if _has_directive(module, lines)}
        runs = (*_runs(changed - alone), *alone)
        changes = [each for lines in runs for each in self._changes(module, lines, habits)]
        try:
            formatted = module.edited(apply(module.text, changes)) if changes else module
        except InvalidSyntaxError:
            return unit
        return Unit(formatted, stretch(unit.span, changes))

    def _habits(self, step: str) -> list[str]:
        options: dict[str, Any] = {"format.quote-style": "preserve"} if self.keeps_quotes else {}
        if "\t" in step:
            options["format.indent-style"] = "tab"
        elif step:
            options |= {"format.indent-style": "space", "indent-width": len(step)}
        return _as_arguments(options)

    def _changes(self, module: Module, lines: range, habits: list[str]) -> list[Replacement]:
        """Nothing, where ruff fails, would touch another line, or would move a directive."""
        plain = Lines(text := unix_newlines(module.text))
        head, tail = text[: plain.start(lines.start)], text[plain.start(lines.stop) :]
        selection = f"--range={lines.start + 1}-{lines.stop + 1}"
        output = _ruff(text, *(self.arguments or ["--isolated"]), *habits, selection) or text
        if output == text or not (output.startswith(head) and output.endswith(tail)):
            return []
        if _has_directive(module, lines) and len(Lines(output)) != len(plain):
            return []
        span = module.lines.span(lines.start, lines.stop - 1)
        new = output[len(head) : len(output) - len(tail)]
        new = new if span.of(module.text)[-1] in "\r\n" else new.rstrip("\n")
        return [Replacement(span, new.replace("\n", module.lines.newline_near(lines.start)))]


def formatter_for(path: Path) -> Formatter | None:
    """By the nearest settings of Black or ruff. Ruff reads its own, and says what it excludes."""
    path, ruff = path.absolute(), None
    for folder in path.parents:
        tools = _tools_in(folder)
        ruff = tools.get("ruff") if ruff is None else ruff
        if "black" in tools and "format" not in (ruff or ()):
            return _as_black(tools["black"], folder, path)
        if _ABOUT_LAYOUT.intersection(ruff or ()) or (folder / ".git").exists():
            break
    if ruff is None:
        return Formatter((), is_asked_for=False, keeps_quotes=True)
    arguments = f"--stdin-filename={path}", "--force-exclude"
    return Formatter(arguments, bool(_ABOUT_LAYOUT.intersection(ruff)), "format" not in ruff)


def _tools_in(folder: Path) -> dict[str, dict[str, Any]]:
    project = folder / "pyproject.toml"
    tools = section(read_toml(project), "tool") if project.is_file() else {}
    for path in filter(Path.is_file, (folder / "ruff.toml", folder / ".ruff.toml")):
        tools["ruff"] = read_toml(path)
    return {name: section(tools, name) for name in tools}


def _as_black(settings: dict[str, Any], folder: Path, path: Path) -> Formatter | None:
    black = {key.replace("_", "-"): value for key, value in settings.items()}
    for key in black.keys() & {"exclude", "extend-exclude", "force-exclude"}:
        pattern, name = str(black[key]), f"/{path.relative_to(folder).as_posix()}"
        try:
            if pattern and re.search(pattern, name, re.VERBOSE if "\n" in pattern else 0):
                return None
        except re.error as error:
            raise InputError(
                f"Black's {key} in {folder} is no pattern: {error}. Fix it."
            ) from error
    # Ruff takes only the oldest version, and knows none before 3.7.
    oldest = min(map(int, re.findall(r"py3(\d+)", str(black.get("target-version")))), default=7)
    options = {
        "target-version": f"py3{max(oldest, 7)}",
        "line-length": black.get("line-length", 88),
        "format.quote-style": "preserve" if black.get("skip-string-normalization") else "double",
        "format.skip-magic-trailing-comma": black.get("skip-magic-trailing-comma", False),
    }
    return Formatter(("--isolated", *_as_arguments(options)))


def _as_arguments(options: dict[str, Any]) -> list[str]:
    return [f"--config={key}={json.dumps(value, default=str)}" for key, value in options.items()]


def _ruff(text: str, *arguments: str) -> str | None:
    """What `ruff format` prints, or None if it fails."""
    import ruff

    command = [ruff.find_ruff_bin(), "format", "--no-cache", '--config=format.line-ending="lf"']
    source = unix_newlines(text).encode()
    done = subprocess.run([*command, *arguments, "-"], input=source, capture_output=True)
    return None if done.returncode else done.stdout.decode()


def _has_directive(module: Module, lines: range) -> bool:
    return any(comment.is_directive for comment in module.comments_on(lines))


def _runs(statements: set[range]) -> Iterator[range]:
    run = None
    for lines in sorted(statements, key=lambda each: each.start):
        if run and lines.start > run.stop:
            yield run
        run = range(run.start if run and lines.start <= run.stop else lines.start, lines.stop)
    if run:
        yield run
