"""Cognitive complexity: each break in the flow costs one, and one more for each level around it."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from sr_lsp.metrics.structure import is_elif
from sr_lsp.syntax.module import Function

Around = tuple[ast.AST, ...]
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_NESTING = (ast.If, ast.IfExp, ast.Match, ast.ExceptHandler, *_LOOPS)
_HEADERS = ("test", "iter", "target", "subject", "type")
_LEAVES = (ast.Name, ast.Constant, ast.expr_context, *Function.__args__)


@dataclass(frozen=True)
class Break:
    node: ast.AST
    points: int
    around: Around
    """What it is nested in, from the outside. `with` and the body of a `try` are no levels."""

    @property
    def line(self) -> int:
        """From 1."""
        return int(getattr(self.node, "iter", self.node).lineno)  # type: ignore[union-attr]


def breaks(
    body: Sequence[ast.stmt], inlined: Mapping[ast.AST, Function] = MappingProxyType({})
) -> Iterator[Break]:
    """Inner functions are left out. A call in `inlined` is read as the body of its function."""
    pending: list[tuple[ast.AST, Around]] = [(each, ()) for each in reversed(body)]
    elifs: set[ast.AST] = set()
    while pending:
        node, around = pending.pop()
        if isinstance(node, _LEAVES):
            continue
        if points := _points(node, 0 if node in elifs else len(around)):
            yield Break(node, points, around)
        inside = (*around, node) if isinstance(node, (*_NESTING, ast.Lambda)) else around
        level = {e for name in _HEADERS if (e := getattr(node, name, None))} if points else set()
        if isinstance(node, ast.If) and node.orelse and is_elif(node, node.orelse[0]):
            elifs.add(node.orelse[0])
        children = [*ast.iter_child_nodes(node), *(inlined[node].body if node in inlined else ())]
        pending += [(e, around if e in level or e in elifs else inside) for e in children[::-1]]


def cognitive_complexity(body: Sequence[ast.stmt]) -> int:
    return sum(each.points for each in breaks(body))


def _points(node: ast.AST, depth: int) -> int:
    if isinstance(node, (ast.If, *_LOOPS)):
        has_else = node.orelse and not is_elif(node, node.orelse[0])
        return depth + (2 if has_else else 1)
    if isinstance(node, _NESTING):
        return 1 + depth
    if isinstance(node, ast.comprehension):
        return 1 + depth + len(node.ifs)
    return int(isinstance(node, ast.BoolOp))
