"""What a move is worth to a reader, in lines. The measures only say that it is no loss.

They would as soon cut a function anywhere, or turn an even `if` and `else` into a guard.
"""

import ast

from sr_lsp.syntax.annotate import WIDTH
from sr_lsp.syntax.module import Function, Module, docstring_of, first_line, last_line, walk_own
from sr_lsp.syntax.moves import source
from sr_lsp.syntax.moves.extract import is_a_first_value
from sr_lsp.syntax.moves.move import Change, Move
from sr_lsp.syntax.moves.paths import leaves
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit

_MOST_PARAMETERS, _MOST_RESULTS, _LONGEST_STEP, _MOST_OF_ITS_FUNCTION = 5, 3, 20, 0.7
_PER_HELPER, _PER_PARAMETER, _PER_EXTRA_RESULT = 6, 1, 1.5
_FOR_A_LOOP, _FOR_A_RESULT, _FOR_A_HEADING = 2, 2, 2


def worth_of(move: Move, change: Change, unit: Unit, original: Unit) -> float:
    """Nothing is gained at 0 or below."""
    if move.kind == "extract":
        return _of_a_helper(move, change, unit, original)
    written = "".join(each.text for each in change.replacements)
    replaced = "".join(each.span.of(unit.module.text) for each in change.replacements)
    # A proof needs `not (a < b)` where a person would write `a >= b`.
    if written.count("not (") > replaced.count("not (") or _width(written) > _width(replaced):
        return 0
    return _of_a_guard(move, change, unit) if move.kind == "guard" else len(change.lifts) + 1


def _of_a_guard(move: Move, change: Change, unit: Unit) -> float:
    """The way out has to be much shorter than the way on."""
    node, lifted = source.statement_on(unit, move.first), _code_lines(unit.module, change.lifts)
    inside = range(source.header_of(unit.module, node).stop, last_line(node) + 1)
    return lifted - 3 * max(1, _code_lines(unit.module, inside) - lifted)


def _of_a_helper(move: Move, change: Change, unit: Unit, original: Unit) -> float:
    module, lines = unit.module, range(move.first, move.last + 1)
    block = Unit(module, module.lines.span(move.first, move.last)).statements
    function, size = source.function_around(module, block[0]), _code_lines(module, lines)
    nodes, has_a_heading = list(walk_own(block)), move.first < first_line(block[0])
    gives = change.handed_back or _ends_in_a_result(block)
    if (
        # With neither to go by, a small model names a step after one of its parts, and misleads.
        not (gives or has_a_heading)
        or any(_is_filled(module, each, lines) for each in change.given)
        or len(change.given) > _MOST_PARAMETERS
        or len(change.handed_back) > _MOST_RESULTS
        or (function and not _is_a_part(size, function, module, original))
    ):
        return 0
    return (
        min(size, (3 * _LONGEST_STEP - size) / 2)
        + (_FOR_A_LOOP if any(isinstance(each, ast.For | ast.While) for each in nodes) else 0)
        + (_FOR_A_RESULT if gives else 0)
        + (_FOR_A_HEADING if has_a_heading else 0)
        - _PER_HELPER
        - _PER_PARAMETER * len(change.given)
        - _PER_EXTRA_RESULT * max(0, len(change.handed_back) - 1)
    )


def _ends_in_a_result(block: list[ast.stmt]) -> bool:
    returns = (each for each in walk_own(block) if isinstance(each, ast.Return))
    return leaves(block) and any(each.value for each in returns)


def _is_a_part(size: int, function: Function, module: Module, original: Unit) -> bool:
    """Neither nearly all of its function, nor a part of a helper that was just made."""
    body = function.body[1:] if docstring_of(function) else function.body
    whole = _code_lines(module, range(first_line(body[0]), last_line(function) + 1))
    is_new = all(each.name != function.name for each in original.functions)
    return size <= _MOST_OF_ITS_FUNCTION * whole and not is_new


def _is_filled(module: Module, variable: Binding, lines: range) -> bool:
    """Whether the function makes it, only for those lines to put things in."""
    setters = (module.parents[use.node] for use in variable.uses if use.binds)
    values = (e.value for e in setters if isinstance(e, ast.Assign | ast.AnnAssign) and e.value)
    if not any(map(is_a_first_value, values)):
        return False
    for use in (each for each in variable.uses if each.line in lines):
        match module.statement_of(use.node):
            case ast.Expr(ast.Call(ast.Attribute(whole))) | ast.Assign([ast.Subscript(whole)]):
                if whole is use.node:
                    return True
    return False


def _code_lines(module: Module, lines: range) -> int:
    return sum(module.lines[at].strip()[:1] not in ("", "#") for at in lines)


def _width(text: str) -> int:
    return max(WIDTH, *map(len, text.split("\n")))
