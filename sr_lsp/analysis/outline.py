"""A file's findings and scores, kept up to date by analysing only the function that was edited."""

import ast
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Replacement, Span, apply, changed_span, margin
from sr_lsp.metrics.findings import measured_findings
from sr_lsp.syntax.broken import without_broken_blocks
from sr_lsp.syntax.locate import name_span
from sr_lsp.syntax.module import (
    Function,
    InvalidSyntaxError,
    Module,
    first_line,
    last_line,
    walk_own,
)
from sr_lsp.syntax.units import Unit, unit_of, whole_file

_WRAPPER = "if 1:\n"
"""Lets a method be parsed with the indentation that it has."""


@dataclass(frozen=True)
class Piece:
    """A function that is inside no other."""

    span: Span
    findings: tuple[Finding, ...]
    """Counted from the piece's start."""


@dataclass(frozen=True)
class Outline:
    text: str = ""
    pieces: tuple[Piece, ...] = ()
    _frame: str = ""
    """The file with `pass` in place of each piece."""
    _frame_findings: tuple[Finding, ...] = ()

    def updated(self, text: str) -> "Outline":
        if text == self.text:
            return self
        return self._after_edit_in_a_piece(text) or self._parsed_again(text)

    def findings(self) -> list[Finding]:
        found = [each.moved(piece.span.start) for piece in self.pieces for each in piece.findings]
        stubs = deque(_stubs(self.text, self.pieces) if self._frame_findings else ())
        shift = 0
        for finding in self._frame_findings:
            while stubs and stubs[0].span.start < finding.span.start + shift:
                shift -= stubs.popleft().growth
            found.append(finding.moved(shift))
        return sorted(found, key=lambda finding: finding.span)

    def function_at(self, offset: int) -> tuple[Span, Unit] | None:
        """The name in a `def` that is at the offset, and its function."""
        piece = next((each for each in self.pieces if offset < each.span.end), None)
        if not piece:
            return None
        if not (unit := parsed(piece.span.of(self.text), lines_in(self.text, 0, piece.span.start))):
            return None
        for use in unit.uses:
            if use.kind == "function" and (span := name_span(unit.module, use)):
                span = span.moved(piece.span.start - unit.span.start)
                if span.start <= offset <= span.end:
                    return span, unit_of(unit.module, [use.node])
        return None

    def _after_edit_in_a_piece(self, text: str) -> "Outline | None":
        edited, growth = changed_span(self.text, text), len(text) - len(self.text)
        for at, piece in enumerate(self.pieces):
            # An edit of the indentation or of the last line end can change what is around it.
            indent = len(margin(piece.span.of(self.text)))
            if piece.span.start + indent < edited.start and edited.end < piece.span.end:
                span = Span(piece.span.start, piece.span.end + growth)
                unit = parsed(span.of(text))
                if unit and not _is_one_function(unit):
                    return None
                pieces = (
                    *self.pieces[:at],
                    Piece(span, _findings_in(unit)),
                    *(_moved_piece(each, growth) for each in self.pieces[at + 1 :]),
                )
                return replace(self, text=text, pieces=pieces)
        return None

    def _parsed_again(self, text: str) -> "Outline":
        try:
            module, _ = without_broken_blocks(text, "")
        except InvalidSyntaxError:
            return Outline(text)
        known = {piece.span.of(self.text): piece.findings for piece in self.pieces}
        pieces = tuple(
            Piece(span, known[source] if source in known else _findings_in(parsed(source)))
            for span in _function_spans(module)
            for source in [span.of(text)]
        )
        frame = apply(module.text, _stubs(text, pieces))
        if frame == self._frame:
            return replace(self, text=text, pieces=pieces)
        return Outline(text, pieces, frame, _findings_of_frame(frame))


def _function_spans(module: Module) -> Iterator[Span]:
    pending: list[ast.AST] = list(reversed(module.tree.body))
    while pending:
        node = pending.pop()
        if isinstance(node, Function):
            yield module.lines.span(first_line(node), last_line(node))
        elif not isinstance(node, ast.expr):
            pending += reversed(list(ast.iter_child_nodes(node)))


def _stubs(text: str, pieces: tuple[Piece, ...]) -> Iterator[Replacement]:
    for piece in pieces:
        yield Replacement(piece.span, margin(piece.span.of(text)) + "pass\n")


def parsed(source: str, line: int = 0) -> Unit | None:
    """A piece by itself. With `line`, it stands on the line that it has in its file."""
    wrapper = _WRAPPER + "\n" * (line - 1) if margin(source) else "\n" * line
    try:
        return Unit(Module(wrapper + source), Span(len(wrapper), len(wrapper + source)))
    except InvalidSyntaxError:
        return None


def lines_in(text: str, start: int, end: int) -> int:
    feeds, returns, both = (text.count(each, start, end) for each in ("\n", "\r", "\r\n"))
    return feeds + returns - both


def _is_one_function(unit: Unit) -> bool:
    own = [each for each in walk_own(unit.statements) if isinstance(each, ast.stmt)]
    return len(own) == 1 and isinstance(own[0], Function)


def _findings_in(unit: Unit | None) -> tuple[Finding, ...]:
    if not unit:
        return ()
    # A global is judged where the file sets it up.
    own = (each for each in measured_findings(unit) if not each.variable or each.variable[0])
    return tuple(each.moved(-unit.span.start) for each in own)


def _findings_of_frame(frame: str) -> tuple[Finding, ...]:
    try:
        return tuple(measured_findings(whole_file(Module(frame))))
    except InvalidSyntaxError:
        return ()


def _moved_piece(piece: Piece, by: int) -> Piece:
    return Piece(piece.span.moved(by), piece.findings)
