"""Open documents with their diagnostics, and positions in the client's encoding."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from sr_lsp.text import Lines, Span, differences, follow


@dataclass(frozen=True)
class Snapshot:
    uri: str
    version: int
    text: str
    encoding: str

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


@dataclass(frozen=True)
class Mark:
    """A finding, where its text now stands."""

    span: Span
    aspect: str
    message: str
    measured: bool


@dataclass
class Document:
    current: Snapshot
    marks: dict[str, list[Mark]] = field(default_factory=dict)
    """By the run that made them."""

    def change(self, text: str, version: int) -> None:
        before, self.current = self.current, replace(self.current, text=text, version=version)
        for run, marks in list(self.marks.items()):
            self.mark(run, marks, before)

    def mark(self, run: str, marks: list[Mark], placed_in: Snapshot) -> None:
        """Set a run's marks. They follow their text from that snapshot, and go if it was edited."""
        changes = differences(placed_in.text, self.current.text)
        moved = ((mark, follow(mark.span, changes)) for mark in marks)
        self.marks[run] = [replace(mark, span=span) for mark, span in moved if span]

    def diagnostics(self) -> types.PublishDiagnosticsParams:
        severity = types.DiagnosticSeverity
        found = [
            types.Diagnostic(
                self.current.range_of(mark.span),
                mark.message,
                severity.Warning if mark.measured else severity.Information,
                code=mark.aspect,
                source="sr-lsp",
            )
            for marks in self.marks.values()
            for mark in marks
        ]
        return types.PublishDiagnosticsParams(self.current.uri, found, self.current.version)
