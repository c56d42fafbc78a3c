"""List the moves that apply to a unit, and make one."""

import ast
import contextlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

from sr_lsp.base.text import Span, apply, stretch
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import InvalidSyntaxError
from sr_lsp.syntax.moves.comprehension import comprehension
from sr_lsp.syntax.moves.conditions import merge
from sr_lsp.syntax.moves.constant import constant, numbers_in
from sr_lsp.syntax.moves.extract import extract, stretches_in
from sr_lsp.syntax.moves.guard import guard
from sr_lsp.syntax.moves.inline import inline
from sr_lsp.syntax.moves.lint import fixes_in, simplify
from sr_lsp.syntax.moves.move import Change, Kind, Move
from sr_lsp.syntax.moves.source import statements_in
from sr_lsp.syntax.units import Unit

MAKERS: dict[Kind, Callable[[Unit, Move], Change]] = {
    "guard": guard,
    "merge": merge,
    "comprehension": comprehension,
    "inline": inline,
    "extract": extract,
    "constant": constant,
    "simplify": simplify,
}
_AT_A_STATEMENT: dict[type, tuple[Kind, ...]] = {
    ast.If: ("guard", "merge"),
    ast.For: ("comprehension",),
    ast.AsyncFor: ("comprehension",),
    ast.Assign: ("inline",),
}


def moves_in(unit: Unit, kinds: Collection[Kind] = MAKERS.keys()) -> dict[Move, Change]:
    """Every move of those kinds that applies, from top to bottom. None is judged for its worth."""
    return dict(applicable(unit, sorted(candidates(unit, kinds), key=lambda each: each.first)))


def moved(unit: Unit, move: Move) -> Unit:
    """The unit in the file that the move makes. Raises RefusedError."""
    module, replacements = unit.module, MAKERS[move.kind](unit, move).replacements
    try:
        edited = module.edited(apply(module.text, replacements))
    except InvalidSyntaxError as error:
        raise RefusedError(f"it would not compile: {error.cause}") from error
    before, after = (Counter(e.text for e in each.comments) for each in (module, edited))
    for comment in before - after:
        raise RefusedError(f"it would lose the comment `{comment}`")
    span = stretch(unit.span, replacements)
    below = sum(each.growth for each in replacements if each.span.start == unit.span.end)
    return Unit(edited, Span(span.start, span.end + below))


def candidates(unit: Unit, kinds: Collection[Kind]) -> Iterator[Move]:
    """The moves that are worth trying. It costs far less than to try them."""
    for node in statements_in(unit):
        line = node.lineno - 1
        yield from (Move(e, line, line) for e in _AT_A_STATEMENT.get(type(node), ()) if e in kinds)
    if "extract" in kinds:
        yield from stretches_in(unit)
    if "constant" in kinds:
        for number in (each for each in numbers_in(unit) if each.value not in (0, 1)):
            line = number.lineno - 1
            yield Move("constant", line, line, which=unit.module.source(number))
    if "simplify" in kinds:
        yield from (move for move, _ in fixes_in(unit))


def applicable(unit: Unit, moves: Iterable[Move]) -> Iterator[tuple[Move, Change]]:
    """Of two that come to the same, the first."""
    seen = set()
    for move in moves:
        with contextlib.suppress(RefusedError):
            if (change := MAKERS[move.kind](unit, move)).replacements not in seen:
                seen.add(change.replacements)
                yield move, change
