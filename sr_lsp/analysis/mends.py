"""The moves that mend a finding. Only its own function is read, and nothing is proved yet."""

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from sr_lsp.analysis.outline import Outline, _parsed
from sr_lsp.base.finding import Finding
from sr_lsp.syntax.module import Function, first_line, last_line, walk_own
from sr_lsp.syntax.moves.catalog import applicable, candidates
from sr_lsp.syntax.moves.move import Change, Kind, Move
from sr_lsp.syntax.moves.source import statements_in
from sr_lsp.syntax.units import Unit

_Branch = ast.If | ast.IfExp | ast.BoolOp | ast.For | ast.AsyncFor | ast.While | ast.ExceptHandler
_MOST_OF_A_SORT = 3
_ABOUT_SHAPE = ("nesting", "complexity", "structure")
"""The measures, and the aspect under which a critic reports the same faults."""


@dataclass(frozen=True)
class Mend:
    title: str
    move: Move


def mends_for(outline: Outline, finding: Finding) -> list[Mend]:
    if not (finding.variable or finding.aspect in _ABOUT_SHAPE):
        return []
    text, at = outline.text, finding.span.start
    span = next((e.span for e in outline._pieces if e.span.start <= at < e.span.end), None)
    if not span:
        return []
    above, line = _lines_in(text, 0, span.start), _lines_in(text, span.start, at)
    return [
        Mend(title, replace(move, first=move.first + above, last=move.last + above))
        for title, move in _in_function(span.of(text), line, bool(finding.variable))
    ]


def _lines_in(text: str, start: int, end: int) -> int:
    feeds, returns, both = (text.count(each, start, end) for each in ("\n", "\r", "\r\n"))
    return feeds + returns - both


@lru_cache(maxsize=32)  # An editor asks again on every move of the cursor.
def _in_function(source: str, line: int, is_about_a_name: bool) -> list[tuple[str, Move]]:
    """Lines count from the function's first."""
    if not (unit := _parsed(source)):
        return []
    line += unit.first
    found = _without_the_name(unit, line) if is_about_a_name else _simpler(unit, line)
    return [
        (change.title, replace(move, first=move.first - unit.first, last=move.last - unit.first))
        for move, change in found
    ]


def _without_the_name(unit: Unit, line: int) -> Iterator[tuple[Move, Change]]:
    """A temporary needs no name, and a comprehension's item needs no long one."""
    moves = (e for e in candidates(unit, ("inline", "comprehension")) if e.first == line)
    return applicable(unit, moves)


def _simpler(unit: Unit, line: int) -> Iterator[tuple[Move, Change]]:
    around = [e for e in statements_in(unit) if first_line(e) <= line <= last_line(e)]
    if around and isinstance(around[-1], Function) and line < around[-1].body[0].lineno - 1:
        return islice(applicable(unit, _halves(unit, around[-1])), _MOST_OF_A_SORT)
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


def _halves(unit: Unit, function: Function) -> list[Move]:
    """The extractions that take a branch out, by how evenly they share the function's paths."""
    branches = sorted(e.lineno - 1 for e in walk_own(function.body) if isinstance(e, _Branch))
    taken = {
        each: bisect_right(branches, each.last) - bisect_left(branches, each.first)
        for each in candidates(unit, ["extract"])
    }
    return sorted(filter(taken.get, taken), key=lambda each: abs(2 * taken[each] - len(branches)))
