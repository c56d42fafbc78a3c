"""Open documents with their diagnostics, and positions in the client's encoding."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path

from sr_lsp.base.text import Lines, Replacement, Span, apply, differences, follow
from sr_lsp.lsp.messages import Mark

_SEVERITIES = {
    "measure": types.DiagnosticSeverity.Warning,
    "critic": types.DiagnosticSeverity.Information,
    "live": types.DiagnosticSeverity.Hint,
}


@dataclass(frozen=True)
class Revision:
    uri: str
    version: int
    text: str
    encoding: str
    language: str = "python"

    @property
    def is_python(self) -> bool:
        return self.language == "python"

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @property
    def path(self) -> Path:
        """A buffer that was never saved counts as a file in the working folder."""
        on_disk = to_fs_path(self.uri) if self.uri.startswith("file:") else None
        return Path(on_disk or "untitled.py")

    def range_of(self, span: Span) -> types.Range:
        start, end = (self.lines.position(at, self.encoding) for at in (span.start, span.end))
        return types.Range(types.Position(*start), types.Position(*end))

    def span_of(self, where: types.Range) -> Span:
        start, end = (
            self.lines.offset(at.line, at.character, self.encoding)
            for at in (where.start, where.end)
        )
        return Span(min(start, end), max(start, end))

    def diagnostic(self, mark: Mark) -> dict[str, Any]:
        return {
            "range": as_json(self.range_of(mark.span)),
            "message": mark.message,
            "severity": _SEVERITIES[mark.source].value,
            "code": mark.aspect,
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
    hints: list[Mark] = field(default_factory=list)
    """The live findings for the current text, once they are known."""
    _marks: dict[str, list[Mark]] = field(default_factory=dict)
    """By the run that made them."""

    def edit(self, where: types.Range | None, text: str, version: int) -> None:
        """With no range, the text is the whole document."""
        if where:
            text = apply(self.current.text, [Replacement(self.current.span_of(where), text)])
        before, self.current = self.current, replace(self.current, text=text, version=version)
        self.hints = []
        for run, marks in list(self._marks.items()):
            self.mark(run, marks, before)

    def mark(self, run: str, marks: list[Mark], placed_in: Revision) -> None:
        """Set a run's marks. They follow their text from that revision, and go if it was edited."""
        text = self.current.text
        changes = differences(placed_in.text, text) if marks else []
        moved = ((mark, follow(mark.span, changes)) for mark in marks)
        self._marks[run] = [replace(mark, span=span) for mark, span in moved if span]

    def unmark(self, run: str) -> None:
        self._marks.pop(run, None)

    def marks_of(self, run: str) -> list[Mark]:
        return self._marks.get(run, [])

    def marks(self) -> list[Mark]:
        """A hint gives way to what a run says of the same text, and a run to a later one."""
        if not self._marks:
            return self.hints
        made = {(each.span, each.aspect): each for run in self._marks.values() for each in run}
        covered = {span for span, _ in made}
        return [*made.values(), *(each for each in self.hints if each.span not in covered)]
