"""Deal with the short case first and leave, so that the long one needs no indentation."""

import ast
from collections.abc import Sequence

from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Function, Module, first_line, last_line, walk_own
from sr_lsp.syntax.moves import source
from sr_lsp.syntax.moves.conditions import negated_header
from sr_lsp.syntax.moves.move import Change, Move
from sr_lsp.syntax.moves.paths import ended_by, leaves
from sr_lsp.syntax.units import Unit


def guard(unit: Unit, move: Move) -> Change:
    module, node = unit.module, source.statement_on(unit, move.first)
    if not isinstance(node, ast.If) or source.is_elif(module, node):
        raise RefusedError("it is not the first branch of an `if`")
    indent, inner = source.margin_of(module, node), source.margin_of(module, node.body[0])
    body = range(source.header_of(module, node).stop, source.end_of(module, node.body[-1], indent))
    make = _from_two_branches if node.orelse else _from_one_branch
    text, end, lifted = make(unit, node, body, indent, inner)
    return Change(
        f"make a guard clause of {source.quoted(module, node)}",
        (source.replacing(module, range(node.lineno - 1, end), text),),
        lifted,
    )


def _from_one_branch(
    unit: Unit, node: ast.If, body: range, indent: str, inner: str
) -> tuple[str, int, range]:
    module = unit.module
    siblings = source.siblings_of(module, node)
    rest, end = siblings[siblings.index(node) + 1 :], body.stop
    if not rest:
        early = _leaving(module, node, inner)
    elif leaves(node.body) and leaves(rest) and _length(rest) < _length(node.body):
        end = last_line(rest[-1]) + 1
        if end > unit.lines.stop:
            raise RefusedError("the code that follows it is outside the selection")
        early = source.lines_at(module, range(body.stop, end), indent, inner).lstrip("\n")
    elif not leaves(node.body) and _is_plain_return(rest[0]):
        early = f"{inner}{module.source(rest[0])}\n"
    else:
        raise RefusedError("more code follows it, which an early exit would skip")
    main = source.lines_at(module, body, inner, indent)
    return negated_header(module, node) + early + main, end, body


def _from_two_branches(
    unit: Unit, node: ast.If, body: range, indent: str, inner: str
) -> tuple[str, int, range]:
    module, end = unit.module, source.end_of(unit.module, node, indent)
    header = source.lines_at(module, source.header_of(module, node))
    first = source.lines_at(module, body)
    if source.is_elif(module, node.orelse[0]):
        if not leaves(node.body):
            raise RefusedError("it has an `elif`, and its first branch does not leave")
        at = node.orelse[0].lineno - 1
        rest = source.lines_at(module, range(at, end)).replace("elif", "if", 1)
        return header + source.lines_at(module, range(body.start, at)) + rest, end, range(0)

    at = next(e for e in range(body.stop, end) if module.lines[e].lstrip().startswith("else"))
    other, margin = range(at + 1, end), source.margin_of(module, node.orelse[0])
    about_other = range(body.stop, other.start)
    ways = leaves(node.body), leaves(node.orelse)
    is_shorter = _length(node.body) <= _length(node.orelse)
    # A long branch that leaves is no guard, if the short one can be made to leave too.
    if is_shorter if all(ways) or not any(ways) or ended_by(module, node) else ways[0]:
        first += "" if ways[0] else _leaving(module, node, inner)
        main = source.comments_left(module, about_other, [], indent)
        return header + first + main + source.lines_at(module, other, margin, indent), end, other
    early = source.comments_left(module, about_other, [], margin) + source.lines_at(module, other)
    early += "" if ways[1] else _leaving(module, node, margin)
    main = source.lines_at(module, body, inner, indent)
    return negated_header(module, node) + early + main, end, body


def _leaving(module: Module, node: ast.If, indent: str) -> str:
    """The statement that does what falling off the end of this one does."""
    ended = ended_by(module, node)
    if not ended:
        raise RefusedError("more code follows it, which an early exit would skip")
    if not isinstance(ended, Function):
        return f"{indent}continue\n"
    nodes = list(walk_own(ended.body))
    gives_values = any(isinstance(each, ast.Return) and each.value for each in nodes)
    return f"{indent}return None\n" if gives_values else f"{indent}return\n"


def _is_plain_return(node: ast.stmt) -> bool:
    """Whether it is short enough to be written twice."""
    is_plain = isinstance(node, ast.Return) and isinstance(
        node.value, ast.Name | ast.Constant | None
    )
    return is_plain and node.lineno == node.end_lineno


def _length(block: Sequence[ast.stmt]) -> int:
    return last_line(block[-1]) - first_line(block[0])
