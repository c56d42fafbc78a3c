"""The shape of code: how much it branches, how deep it nests, how long its pieces are."""

import ast
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from radon.visitors import ComplexityVisitor

from sr_lsp.syntax.module import Function, docstring_of, walk_own
from sr_lsp.syntax.units import Unit, blocks_in

_BLOCKS = (
    *(ast.If, ast.For, ast.AsyncFor, ast.While, ast.Match),
    *(ast.Try, ast.TryStar, ast.With, ast.AsyncWith),
)
_COMPLEXITIES: WeakKeyDictionary[ast.stmt, dict[int, int]] = WeakKeyDictionary()
"""By a body's first statement and its length. Several measures ask, and radon is slow."""


def bodies(unit: Unit) -> list[tuple[Function | None, list[ast.stmt]]]:
    """The pieces that are read one at a time: each function, and the code outside them."""
    return [(None, unit.statements), *((function, function.body) for function in unit.functions)]


def complexity(body: Sequence[ast.stmt]) -> int:
    """McCabe's number, as radon counts it. Inner functions are not included."""
    known = _COMPLEXITIES.setdefault(body[0], {}) if body else {}
    if len(body) not in known:
        known[len(body)] = _counted_paths(body)
    return known[len(body)]


def _counted_paths(body: Sequence[ast.stmt]) -> int:
    tree = ast.Module(list(body), [])
    try:
        return int(ComplexityVisitor.from_ast(tree).complexity)
    except RecursionError:
        # radon recurses, and a generated chain of `elif` or `+` can be deeper than the stack.
        return 1 + len([node for node in walk_own(body) if isinstance(node, _BLOCKS)])


def nested_blocks(body: Sequence[ast.stmt]) -> Iterator[tuple[ast.stmt, int]]:
    """Each compound statement with its depth, from 1. An `elif` is no deeper than its `if`."""
    pending: list[tuple[ast.AST, int]] = [(node, 1) for node in reversed(body)]
    while pending:
        node, depth = pending.pop()
        if isinstance(node, Function | ast.expr):
            continue
        is_block = isinstance(node, _BLOCKS)
        if isinstance(node, ast.stmt) and is_block:
            yield node, depth
        pending += [
            (child, depth + 1 if is_block and not is_elif(node, child) else depth)
            for child in reversed(list(ast.iter_child_nodes(node)))
        ]


def nesting(body: Sequence[ast.stmt]) -> int:
    return max((depth for _, depth in nested_blocks(body)), default=0)


def statement_count(body: Sequence[ast.stmt]) -> int:
    """Neither a wrapper nor joined lines can lower it."""
    return len(working_statements(body))


def working_statements(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    inert = (Function, ast.ClassDef, ast.Import, ast.ImportFrom)
    docstring, found, pending = docstring_of(ast.Module(list(body), [])), [], list(body)
    while pending:
        node = pending.pop()
        if node is not docstring and not isinstance(node, inert):
            found.append(node)
        if not isinstance(node, Function):
            pending += (each for block in blocks_in(node) for each in block)
    return found


def is_elif(parent: ast.AST, child: ast.AST) -> bool:
    return (
        isinstance(parent, ast.If)
        and parent.orelse == [child]
        and isinstance(child, ast.If)
        and child.col_offset == parent.col_offset
    )
