"""Open documents with their diagnostics, and positions in the client's encoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lsprotocol import types

from sr_lsp.base.cells import Cell, with_its_magics
from sr_lsp.base.finding import Finding
from sr_lsp.base.text import (
    Lines,
    Replacement,
    Span,
    apply,
    differences,
    follow,
    line_differences,
    printable,
)


@dataclass(frozen=True)
class Diagnostic:
    finding: Finding
    task: str
    """The rubric that would put it right."""
    severity: types.DiagnosticSeverity

    @property
    def span(self) -> Span:
        return self.finding.span


@dataclass(frozen=True)
class Revision:
    uri: str
    path: Path
    version: int
    text: str
    encoding: str
    language: str = "python"
    cell: Cell | None = None
    """If it is one of a notebook's. Then `text` is its Python."""

    def as_written(self, edited: str) -> str:
        """An edit of `text`, as the editor would hold it."""
        return with_its_magics(self.cell.source, edited) if self.cell else edited

    @property
    def is_python(self) -> bool:
        return self.language == "python"

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    def range_of(self, span: Span) -> types.Range:
        start, end = (self.lines.position(at, self.encoding) for at in (span.start, span.end))
        return types.Range(types.Position(*start), types.Position(*end))

    def span_of(self, where: types.Range) -> Span:
        start, end = (
            self.lines.offset(at.line, at.character, self.encoding)
            for at in (where.start, where.end)
        )
        return Span(min(start, end), max(start, end))

    def in_any_encoding(self, changes: Sequence[Replacement]) -> Sequence[Replacement]:
        """As whole lines, if a column would mislead a client that takes UTF-16 for code points.

        lsp-mode does, and would put an edit that follows an emoji in the wrong place.
        """
        ends = (at for each in changes for at in (each.span.start, each.span.end))
        position = self.lines.position
        if all(position(at, "utf-16") == position(at, "utf-32") for at in ends):
            return changes
        return line_differences(self.text, apply(self.text, changes))

    def diagnostic_json(self, diagnostic: Diagnostic) -> dict[str, Any]:
        return {
            "range": as_json(self.range_of(diagnostic.span)),
            "message": diagnostic.finding.message,
            "severity": diagnostic.severity.value,
            "code": diagnostic.finding.aspect,
            "source": "sr-lsp",
        }


def as_json(where: types.Range) -> dict[str, dict[str, int]]:
    return {
        "start": {"line": where.start.line, "character": where.start.character},
        "end": {"line": where.end.line, "character": where.end.character},
    }


@dataclass
class Document:
    current: Revision
    hints: list[Diagnostic] = field(default_factory=list)
    """The live findings for the current text, once they are known."""
    reminders: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    """By run: what waits for the user, each with its line."""
    _found: dict[str, list[Diagnostic]] = field(default_factory=dict)
    """By the run that found them."""

    def edit(self, where: types.Range | None, text: str, version: int) -> None:
        """With no range, the text is the whole document."""
        if where:
            text = apply(self.current.text, [Replacement(self.current.span_of(where), text)])
        self.become(replace(self.current, text=text, version=version))

    def become(self, revision: Revision) -> None:
        before, self.current = self.current, revision
        self.hints = []
        for run, found in list(self._found.items()):
            self.set_found(run, found, before)

    def set_found(self, run: str, found: list[Diagnostic], placed_in: Revision) -> None:
        """They follow their text from that revision, and go if it was edited."""
        changes = differences(placed_in.text, self.current.text) if found else []
        self._found[run] = [
            replace(each, finding=replace(each.finding, span=span))
            for each in found
            if (span := follow(each.span, changes))
        ]

    def forget(self, run: str) -> None:
        self._found.pop(run, None)
        self.reminders.pop(run, None)

    def found_by(self, run: str) -> list[Diagnostic]:
        return self._found.get(run, [])

    def reminding(self) -> list[Diagnostic]:
        lines, found = self.current.lines, []
        for line, message in dict.fromkeys(e for run in self.reminders.values() for e in run):
            at = min(line, len(lines) - 1)
            span = Span(lines.offset(at, 0), lines.offset(at, len(lines[at])))
            finding = Finding(aspect="review", span=span, problem=printable(message), fix="")
            found.append(Diagnostic(finding, "", types.DiagnosticSeverity.Information))
        return found

    def diagnostics(self) -> list[Diagnostic]:
        """A hint gives way to what a run says of the same text, and a run to a later one."""
        if not self._found:
            return self.hints
        made = {(e.span, e.finding.aspect): e for run in self._found.values() for e in run}
        covered = {span for span, _ in made}
        return [*made.values(), *(each for each in self.hints if each.span not in covered)]
