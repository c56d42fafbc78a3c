"""The moves that mend a finding. Only its own function is read, and nothing is proved yet."""

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from sr_lsp.analysis.outline import Outline, lines_in, parsed
from sr_lsp.base.finding import Finding
from sr_lsp.metrics.cognitive import breaks
from sr_lsp.metrics.structure import working_statements
from sr_lsp.syntax.module import Function, first_line, last_line
from sr_lsp.syntax.moves.catalog import applicable, candidates
from sr_lsp.syntax.moves.move import Change, Kind, Move
from sr_lsp.syntax.moves.source import statements_in
from sr_lsp.syntax.units import Unit

_MOST_OF_A_SORT = 3
_ABOUT_SHAPE = ("cognitive-complexity", "function-units", "nesting", "complexity", "structure")
"""The measures, and the aspect under which a critic reports the same faults."""


@dataclass(frozen=True)
class Mend:
    title: str
    move: Move


def mends_for(outline: Outline, finding: Finding) -> list[Mend]:
    if not (finding.variable or finding.aspect in _ABOUT_SHAPE):
        return []
    text, at = outline.text, finding.span.start
    span = next((e.span for e in outline.pieces if e.span.start <= at < e.span.end), None)
    if not span:
        return []
    above, line = lines_in(text, 0, span.start), lines_in(text, span.start, at)
    return [
        Mend(title, replace(move, first=move.first + above, last=move.last + above))
        for title, move in _in_function(
            span.of(text), line, "" if finding.variable else finding.aspect
        )
    ]


@lru_cache(maxsize=32)  # An editor asks again on every move of the cursor.
def _in_function(source: str, line: int, measure: str) -> list[tuple[str, Move]]:
    """Lines count from the function's first. A finding about a name has no measure here."""
    if not (unit := parsed(source)):
        return []
    line += unit.first
    found = _simpler(unit, line, measure) if measure else _without_the_name(unit, line)
    return [
        (change.title, replace(move, first=move.first - unit.first, last=move.last - unit.first))
        for move, change in found
    ]


def _without_the_name(unit: Unit, line: int) -> Iterator[tuple[Move, Change]]:
    """A temporary needs no name, and a comprehension's item needs no long one."""
    moves = (e for e in candidates(unit, ("inline", "comprehension")) if e.first == line)
    return applicable(unit, moves)


def _simpler(unit: Unit, line: int, measure: str) -> Iterator[tuple[Move, Change]]:
    around = [e for e in statements_in(unit) if first_line(e) <= line <= last_line(e)]
    if around and isinstance(around[-1], Function) and line < around[-1].body[0].lineno - 1:
        return islice(applicable(unit, _halves(unit, around[-1], measure)), _MOST_OF_A_SORT)
    return _flatter(unit, line, around)


def _flatter(unit: Unit, line: int, around: list[ast.stmt]) -> Iterator[tuple[Move, Change]]:
    """Those that lift the line or are made at it, and then one extraction."""
    starts = {each.lineno - 1 for each in around}
    kinds: list[Kind] = ["guard", "merge", "comprehension", "inline"]
    tried = applicable(unit, (each for each in candidates(unit, kinds) if each.first in starts))
    lifting = (each for each in tried if line in each[1].lifts or each[0].first == line)
    yield from islice(lifting, _MOST_OF_A_SORT)
    blocks = [each for each in candidates(unit, ["extract"]) if each.first <= line <= each.last]
    tried = applicable(unit, sorted(blocks, key=lambda each: each.first - each.last))
    yield from islice((each for each in tried if line in each[1].lifts), 1)


def _halves(unit: Unit, function: Function, measure: str) -> list[Move]:
    """The extractions that take some of the fault out, by how evenly they share it."""
    if measure == "function-units":
        points = sorted(each.lineno - 1 for each in working_statements(function.body))
    else:
        points = sorted(each.line - 1 for each in breaks(function.body) for _ in range(each.points))
    taken = {
        each: bisect_right(points, each.last) - bisect_left(points, each.first)
        for each in candidates(unit, ["extract"])
    }
    return sorted(filter(taken.get, taken), key=lambda each: abs(2 * taken[each] - len(points)))
