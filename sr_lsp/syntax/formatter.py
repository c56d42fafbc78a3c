"""Lay out the lines that a proposal changes as the project's formatter would.

Our own copy of ruff does it, also for Black's settings: a repository cannot name a program.
"""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sr_lsp.base.text import Lines, Replacement, apply, line_differences, stretch, unix_newlines
from sr_lsp.config.tables import read_toml, section
from sr_lsp.syntax.module import InvalidSyntaxError, Module
from sr_lsp.syntax.units import Unit


@dataclass(frozen=True)
class Formatter:
    options: tuple[tuple[str, Any], ...]

    def applied(self, original: Module, unit: Unit) -> Unit:
        """The unit in a file whose changed statements, and no others, are formatted."""
        module = unit.module
        changed = {
            module.logical_line(line)
            for each in line_differences(module.text, original.text)
            if each.span.end > each.span.start
            for line in Unit(module, each.span).lines
        }
        changes = [each for lines in _runs(changed) for each in self._changes(module, lines)]
        try:
            formatted = Module(apply(module.text, changes), module.name) if changes else module
        except InvalidSyntaxError:
            return unit
        return Unit(formatted, stretch(unit.span, changes))

    def _changes(self, module: Module, lines: range) -> list[Replacement]:
        """Nothing, where ruff fails or would touch another line."""
        import ruff

        text, step = unix_newlines(module.text), module.indent_step
        options = dict(self.options) | {"format.line-ending": "lf"}
        if step:
            options["format.indent-style"] = "tab" if "\t" in step else "space"
            options |= {} if "\t" in step else {"indent-width": len(step)}
        command = [ruff.find_ruff_bin(), "format", "--isolated", "--no-cache", "-"]
        command += (f"--config={key}={json.dumps(value)}" for key, value in options.items())
        command.append(f"--range={lines.start + 1}-{lines.stop + 1}")
        done = subprocess.run(command, input=text.encode(), capture_output=True)
        plain = Lines(text)
        head, tail = text[: plain.start(lines.start)], text[plain.start(lines.stop) :]
        output = done.stdout.decode()
        if (
            done.returncode
            or output == text
            or not (output.startswith(head) and output.endswith(tail))
        ):
            return []
        span = module.lines.span(lines.start, lines.stop - 1)
        new = output[len(head) : len(output) - len(tail)]
        new = new if span.of(module.text)[-1] in "\r\n" else new.rstrip("\n")
        return [Replacement(span, new.replace("\n", module.lines.newline_near(lines.start)))]


def formatter_for(path: Path) -> Formatter | None:
    """By the nearest settings of ruff or Black."""
    for folder in path.absolute().parents:
        for name in (".ruff.toml", "ruff.toml", "pyproject.toml"):
            if (folder / name).is_file() and (options := _options(folder / name)):
                return Formatter(tuple((k, v) for k, v in options.items() if v is not None))
        if (folder / ".git").exists():
            break
    return None


def _options(path: Path) -> dict[str, Any]:
    table = read_toml(path)
    tools = section(table, "tool") if path.name == "pyproject.toml" else {"ruff": table}
    if "black" in tools and "format" not in section(tools, "ruff"):
        black = {key.replace("_", "-"): value for key, value in section(tools, "black").items()}
        return {
            "line-length": black.get("line-length"),
            "format.quote-style": "preserve" if black.get("skip-string-normalization") else None,
            "format.skip-magic-trailing-comma": black.get("skip-magic-trailing-comma"),
        }
    ruff = section(tools, "ruff")
    if not ruff.keys() & {"format", "line-length"}:
        return {}
    style = section(ruff, "format")
    return {
        "line-length": ruff.get("line-length"),
        # A project may use ruff as a linter only, and then has its own view of quotes.
        "format.quote-style": style.get("quote-style", None if "format" in ruff else "preserve"),
        "format.skip-magic-trailing-comma": style.get("skip-magic-trailing-comma"),
    }


def _runs(statements: set[range]) -> Iterator[range]:
    run = None
    for lines in sorted(statements, key=lambda each: each.start):
        if run and lines.start > run.stop:
            yield run
        run = range(run.start if run and lines.start <= run.stop else lines.start, lines.stop)
    if run:
        yield run
