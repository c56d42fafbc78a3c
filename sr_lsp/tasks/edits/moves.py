"""The moves that a model asks for. All quote one text, and each is made on what the last left."""

import ast
import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from sr_lsp.base.text import Span
from sr_lsp.loop.quotes import locate
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.layout import dedented, span_in_file
from sr_lsp.syntax.module import first_line, last_line
from sr_lsp.syntax.moves.catalog import moved
from sr_lsp.syntax.moves.constant import numbers_in
from sr_lsp.syntax.moves.move import Kind, Move
from sr_lsp.syntax.moves.source import statement_on, statements_in
from sr_lsp.syntax.placing import with_comments_above
from sr_lsp.syntax.units import Unit

UNNAMED: dict[str, Kind] = {
    each: each for each in ("guard", "merge", "comprehension", "inline", "simplify")
}
Pairs = Sequence[tuple[str, str]]


def requested_moves(
    shown: Unit, edited: Unit, constants: Pairs, moves: Pairs, extractions: Pairs
) -> Iterator[tuple[str, Callable[[Draft], Draft]]]:
    """`edited` is what the model was shown, but for its comments, docstrings and names."""
    places = _Places(shown, edited)
    for quote, name in constants:
        yield f"name the number in `{quote[:60]}`", partial(places.constant, quote, name)
    for quote, kind in moves:
        yield f"apply “{kind}” at `{quote[:60]}`", partial(places.move, quote, kind)
    for quote, name in extractions:
        yield f"extract `{name}`", partial(places.extraction, quote, name)


class _Places:
    """Where each statement that the model saw has got to."""

    def __init__(self, shown: Unit, edited: Unit) -> None:
        self._shown, self._text = shown, dedented(shown)
        pairs = zip(_statements(shown), _statements(edited), strict=True)
        self._lines = {old: new.lineno - 1 for old, new in pairs}
        self._taken: set[tuple[str, ast.stmt]] = set()

    def constant(self, quote: str, name: str, draft: Draft) -> Draft:
        module, spans = self._shown.module, [*self._spans(quote)]
        found = [
            e for e in numbers_in(self._shown) if any(s.contains(module.span(e)) for s in spans)
        ]
        written = {module.source(each) for each in found}
        if len(written := written - {"0", "1"} or written) != 1:
            raise RefusedError("the quote must hold exactly one number that a name can stand for")
        (number,) = written
        for holder in dict.fromkeys(map(module.statement_of, found)):
            node = self._now(holder, draft)
            lines = draft.unit.module.logical_line(node.lineno - 1)
            draft = self._made(draft, Move("constant", lines[0], lines[-1], name, number))
        return draft

    def move(self, quote: str, kind: str, draft: Draft) -> Draft:
        """A line that occurs twice means the first place at which the move can be made."""
        if kind not in UNNAMED:
            raise RefusedError(f"a move is one of {', '.join(UNNAMED)}")
        refusal = RefusedError("its quote is not in the code")
        for span in self._spans(quote):
            try:
                node = statement_on(self._shown, self._shown.module.lines.line_of(span.start))
                if (kind, node) not in self._taken:
                    line = self._now(node, draft).lineno - 1
                    draft = self._made(draft, Move(UNNAMED[kind], line, line))
                    self._taken.add((kind, node))
                    return draft
            except RefusedError as error:
                refusal = error
        raise refusal

    def extraction(self, quote: str, name: str, draft: Draft) -> Draft:
        module, (head, *rest) = self._shown.module, re.split(r"\n\s*(?:\.\.\.|…)\s*\n", quote)
        start = end = next(self._spans(quote), None)
        if not start and rest and (start := next(self._spans(head), None)):
            end = next((each for each in self._spans(rest[-1]) if each.start >= start.end), None)
        if not (start and end):
            raise RefusedError("its lines are not in the code")
        first, last = (module.lines.line_of(at) for at in (start.start, end.end - 1))
        block = Unit(module, module.lines.span(first, last)).statements
        if not block or any(
            module.lines[line].lstrip()[:1] not in ("", "#")
            for line in (
                *range(first, first_line(block[0])),
                *range(last_line(block[-1]) + 1, last + 1),
            )
        ):
            raise RefusedError("those lines are not whole statements of one block")
        # An earlier move may have merged some of them, or lifted their bodies out.
        inside = (each for each in self._lines if first <= each.lineno - 1 <= last)
        now = [self._now(each, draft) for each in inside] or [self._now(block[0], draft)]
        top = min(map(first_line, now))
        top = with_comments_above(draft.unit.module, top) if first < first_line(block[0]) else top
        return self._made(draft, Move("extract", top, max(map(last_line, now)), name))

    def _spans(self, quote: str) -> Iterator[Span]:
        """In the file, from the best match on."""
        text = self._text
        while span := locate(quote, text):
            yield span_in_file(self._shown, span)
            text = text[: span.start] + "\0" * (span.end - span.start) + text[span.end :]

    def _now(self, statement: ast.stmt, draft: Draft) -> ast.stmt:
        if statement not in self._lines:
            raise RefusedError("it holds no code to move")
        line = self._lines[statement]
        lines = (each.lineno - 1 for each in statements_in(draft.unit))
        # A line that has become a comment stands for the statement below it.
        start = draft.unit.module.logical_line(line).start
        return statement_on(draft.unit, min((e for e in lines if e >= start), default=line))

    def _made(self, draft: Draft, move: Move) -> Draft:
        after = draft.followed_by(moved(draft.unit, move))
        lines = _followed(draft.unit, after.unit)
        self._lines = {node: lines[line] for node, line in self._lines.items() if line in lines}
        return after


def _followed(old: Unit, new: Unit) -> dict[int, int]:
    """Each line's place in the later unit: where its text is, or else what took its place."""
    before, after = ([e.module.lines[at].strip() for at in e.lines] for e in (old, new))
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    fresh = [at for tag, _, _, a, b in blocks if tag != "equal" for at in range(a, b)]
    found = {}
    for tag, start, stop, new_start, _ in blocks:
        for at in range(start, stop):
            if tag == "equal":
                found[at] = new_start + at - start
            else:
                found[at] = next((each for each in fresh if after[each] == before[at]), new_start)
    return {old.first + at: new.first + to for at, to in found.items()}


def _statements(unit: Unit) -> list[ast.stmt]:
    """Less the docstrings, which an edit may add."""
    return [
        each
        for each in statements_in(unit)
        if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
    ]
