"""Findings about the shape and the comments of each function, which name the part to work on."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Span, changed_span
from sr_lsp.metrics.cognitive import Break
from sr_lsp.metrics.pieces import Piece, heaviest
from sr_lsp.metrics.remarks import remarks_in
from sr_lsp.metrics.structure import bodies, working_statements
from sr_lsp.syntax.module import Module, first_line, last_line
from sr_lsp.syntax.units import Unit

_DEEP = 4
_HARD = 15
_FEW, _LONG = 5, 30
_MOST_MOVED = 0.6
_INVOLVED_COMPLEXITY, _INVOLVED_STATEMENTS = 10, 20
"""Past either, having no explanation is a fault."""
_LONGEST_EXCERPT, _MOST_LEVELS = 60, 8
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_BLOCKS = (ast.If, ast.Match, ast.ExceptHandler, *_LOOPS)
_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


def deep_flow(unit: Unit) -> Iterator[Finding]:
    """One for each function, at its deepest block. A guard that only leaves is no level."""
    module = unit.module
    for piece in _as_written(unit):
        blocks = [e for e in piece.breaks if isinstance(e.node, _BLOCKS) and not _is_guard(e.node)]
        deepest = max(blocks, key=lambda each: len(each.around), default=None)
        if deepest and len(deepest.around) + 1 >= _DEEP:
            nest = [*deepest.around, deepest.node]
            path = " > ".join(_keyword(module, each) for each in nest[:_MOST_LEVELS])
            if len(nest) > _MOST_LEVELS:
                path += " > ..."
            yield Finding(
                "cognitive-complexity",
                opening(module, deepest.node),
                f"The flow nests {len(nest)} deep here ({path}).",
                _way_out(module, deepest, piece),
            )


def hard_flow(unit: Unit) -> Iterator[Finding]:
    for piece in (each for each in _as_written(unit) if each.complexity > _HARD):
        part = heaviest(piece.body, ((each.line, each.points) for each in piece.breaks))
        nested = sum(e.points - 1 for e in piece.breaks if e.around and e.points > len(e.around))
        if part:
            fix = f"Start with {_block(unit.module, part[0])}, which adds {part[1]}: "
            fix += "flatten it, or move it into a function."
        elif 2 * nested > piece.complexity:
            fix = (
                "Most of that comes from nesting: leave early, or move inner blocks into functions."
            )
        else:
            first = _block(unit.module, _statement_with(unit.module, piece.breaks[0]))
            fix = f"It has {len(piece.breaks)} branches. From {first} on, move each group that "
            fix += "tests the same values into a function."
        yield Finding(
            "cognitive-complexity",
            _place(unit.module, piece),
            f"{piece.name} has a cognitive complexity of {piece.complexity}, and over {_HARD} is "
            "hard to follow.",
            fix,
        )


def long_functions(unit: Unit) -> Iterator[Finding]:
    """One that is also hard to follow is reported for that, and the cure is the same."""
    for piece in _as_written(unit):
        if piece.function and piece.size > _LONG and piece.complexity <= _HARD:
            part = heaviest(piece.body, ((e.lineno, 1) for e in working_statements(piece.body)))
            yield Finding(
                "function-units",
                _place(unit.module, piece),
                f"`{piece.function.name}` has {piece.size} statements, too many to read at once.",
                f"Move {_block(unit.module, part[0])}, which holds {part[1]}, into a function."
                if part
                else "Give each of its steps a function.",
            )


def poor_comments(unit: Unit) -> Iterator[Finding]:
    for piece in _as_written(unit):
        remarks = remarks_in(unit, piece)
        for each in (each for each in remarks.dead if each.line in unit.lines):
            problem = "This is commented-out code."
            yield Finding(
                "comments-per-line", each.span, problem, "Delete it, or say why it stays."
            )
        is_involved = piece.complexity > _INVOLVED_COMPLEXITY or piece.size > _INVOLVED_STATEMENTS
        if piece.function and remarks.is_bare and is_involved and piece.size >= _FEW:
            yield Finding(
                "comments-per-line",
                _place(unit.module, piece),
                f"{piece.name} has {piece.size} statements, with no docstring and no comment.",
                "Say in a docstring what it does and returns.",
            )


def opening(module: Module, node: ast.AST) -> Span:
    """The part of a node that is on its first line."""
    span = module.span(node)
    line = module.lines.line_of(span.start)
    return Span(
        span.start, min(span.end, module.lines.start(line) + len(module.lines[line].rstrip()))
    )


def up_to_a_credential(quote: str) -> str:
    if not any(mark in quote for mark in "'\"#"):
        return quote
    from sr_lsp.project.gate.gate import Gate  # Few files need it, and it is slow to load.

    return quote[: changed_span(quote, Gate().data(quote)).start]


def excerpt(module: Module, node: ast.AST) -> str:
    """Its first line in backticks, up to anything that may be a credential."""
    line = re.sub(r":\s*(#.*)?$", "", opening(module, node).of(module.text))
    short = up_to_a_credential(line)[:_LONGEST_EXCERPT]
    is_cut = short != line or line.count("(") > line.count(")") or line.endswith(("[", "{", "\\"))
    return f"`{short}...`" if is_cut else f"`{short}`"


@lru_cache(maxsize=1)
def _as_written(unit: Unit) -> list[Piece]:
    """A finding gives the figure that a reader would count, so no helper is folded in."""
    return [Piece(function, body, {}) for function, body in bodies(unit)]


def _place(module: Module, piece: Piece) -> Span:
    if piece.function:
        return opening(module, piece.function)
    worst = max(piece.breaks, key=lambda each: each.points)
    return opening(module, _statement_with(module, worst))


def _statement_with(module: Module, found: Break) -> ast.stmt:
    return module.statement_of((*found.around, found.node)[0])


def _way_out(module: Module, deepest: Break, piece: Piece) -> str:
    nest = [*deepest.around, deepest.node]
    for outer, inner in pairwise(nest):
        if _is_plain_if(outer) and _is_plain_if(inner) and getattr(outer, "body", []) == [inner]:
            return f"Join {_block(module, outer)} and the `if` inside it, or leave early."
    for outer, inner in pairwise(nest[:-1]):
        if isinstance(outer, _LOOPS) and outer.body[-1] is inner and _is_plain_if(inner):
            return f"Turn {_block(module, inner)} into a guard that uses `continue`."
    # To move nearly the whole body only gives the same function another name.
    most = (last_line(piece.body[-1]) - first_line(piece.body[0])) * _MOST_MOVED
    movable = [e for e in nest[1:] if _keyword(module, e) not in ("elif", "except")] or nest
    parts = [e for e in movable if last_line(e) - first_line(e) <= most] or movable[-1:]
    loop = next((each for each in parts[:2] if isinstance(each, _LOOPS)), None)
    return f"Move {_block(module, loop or parts[0])} into a function."


def _is_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and not node.orelse and isinstance(node.body[0], _JUMPS)


def _is_plain_if(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and not node.orelse


def _keyword(module: Module, node: ast.AST) -> str:
    return re.split(r"\W", opening(module, node).of(module.text).removeprefix("async "))[0]


def _block(module: Module, node: ast.AST) -> str:
    if isinstance(node, ast.Try | ast.TryStar):
        return f"the `try` around {excerpt(module, node.body[0])}"
    return excerpt(module, node)
