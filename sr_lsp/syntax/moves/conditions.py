"""Turn a test round, and merge nested tests into one."""

import ast
import re

from sr_lsp.base.text import Replacement, Span, apply, unix_newlines
from sr_lsp.syntax.annotate import WIDTH
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module, last_line
from sr_lsp.syntax.moves import source
from sr_lsp.syntax.moves.move import Change, Move
from sr_lsp.syntax.units import Unit

LOOSER_THAN_OR = (ast.IfExp, ast.Lambda)
_OPPOSITES = {ast.Is: "is not", ast.IsNot: "is", ast.In: "not in", ast.NotIn: "in"}
"""An object may answer `==` and `!=`, or `<` and `>=`, alike. These it cannot."""


def negated(module: Module, test: ast.expr, *, within_and: bool = False) -> str:
    """The opposite test, which asks its objects the same questions."""
    if (flipped := _flipped(module, test, within_and)) is not None:
        return flipped
    text = unix_newlines(module.source(test))
    is_tight = isinstance(test, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Await)
    return f"not {text}" if is_tight else f"not ({text})"


def _flipped(module: Module, test: ast.expr, within_and: bool) -> str | None:
    """Where there is a better way than to put `not` in front."""
    if test.lineno != test.end_lineno:
        return None
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            return conjunct(module, inner, "") if within_and else _disjunct(module, inner, "")
        case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _OPPOSITES:
            whole, gap = module.span(test), Span(module.span(left).end, module.span(right).start)
            words = re.sub(r"\w+(\s+\w+)?", _OPPOSITES[type(op)], gap.of(module.text))
            return apply(module.source(test), [Replacement(gap.moved(-whole.start), words)])
        case ast.BoolOp(op=op, values=values) if any(_flipped(module, e, False) for e in values):
            is_or = isinstance(op, ast.Or)
            parts = (negated(module, each, within_and=is_or) for each in values)
            text = (" and " if is_or else " or ").join(parts)
            return f"({text})" if within_and and not is_or else text
    return None


def negated_header(module: Module, node: ast.If) -> str:
    """The lines of the `if`, with their comments, and with the opposite test."""
    lines, test = source.header_of(module, node), module.span(node.test)
    whole = module.lines.span(lines[0], lines[-1])
    opening = module.text.find("(", whole.start, test.start)
    if opening >= 0 and _flipped(module, node.test, False) is None:
        is_spaced = module.text[opening - 1] == " "
        change = Replacement(Span(opening, opening), "not " if is_spaced else " not ")
    else:
        change = Replacement(test, negated(module, node.test))
    change = Replacement(change.span.moved(-whole.start), change.text)
    return unix_newlines(apply(whole.of(module.text), [change]))


def conjunct(module: Module, test: ast.expr, indent: str) -> str:
    """A test, fit to stand beside an `and`."""
    is_or = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or)
    return source.operand(module, test, (ast.BoolOp,) if is_or else LOOSER_THAN_OR, indent)


def _disjunct(module: Module, test: ast.expr, indent: str) -> str:
    return source.operand(module, test, LOOSER_THAN_OR, indent)


def merge(unit: Unit, move: Move) -> Change:
    """Join an `if` to those that it alone holds, or that hold it alone."""
    module, node = unit.module, source.statement_on(unit, move.first)
    if not isinstance(node, ast.If):
        raise RefusedError("it is not an `if`")
    parent = module.parents[node]
    if not _inner(node) and _inner(parent) is node and node not in unit.statements:
        assert isinstance(parent, ast.If)
        node = parent
    chain = [node]
    while inner := _inner(chain[-1]):
        chain.append(inner)
    if len(chain) == 1:
        raise RefusedError("it must hold nothing but another `if`, and neither may have an `else`")

    indent, step = source.margin_of(module, node), source.step_of(module)
    word = "elif" if source.is_elif(module, node) else "if"
    tests = [each.test for each in chain]
    parts = [conjunct(module, each, indent + step) for each in tests]
    header = f"{indent}{word} {' and '.join(parts)}:"
    if len(header) > WIDTH or "\n" in header:
        joined = f"\n{indent}{step}and ".join(parts)
        header = f"{indent}{word} (\n{indent}{step}{joined}\n{indent}):"
    headers = range(node.lineno - 1, source.header_of(module, chain[-1]).stop)
    body = range(headers.stop, source.end_of(module, node, indent))
    margins = (source.margin_of(module, each.body[0]) for each in (chain[-1], node))
    text = source.comments_left(module, headers, tests, indent) + header + "\n"
    text += source.lines_at(module, body, *margins)
    return Change(
        f"merge {source.quoted(module, node)} with the `if` inside it",
        (source.replacing(module, range(headers.start, body.stop), text),),
        range(chain[1].lineno - 1, last_line(node) + 1),
    )


def _inner(node: ast.AST) -> ast.If | None:
    match node:
        case ast.If(body=[ast.If(orelse=[]) as inner], orelse=[]):
            return inner
    return None
