"""What the code shows about a variable: the shape of its value, and the work that it does.

A model is told these facts before it names a variable, and its name is held against them.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from sr_lsp.metrics.shapes import Shape, shape_of
from sr_lsp.syntax.module import Module, last_name
from sr_lsp.syntax.scopes import Binding

_SAYS_NOTHING = re.compile(r"input\(|stdin|read\w*\(|= *(-?\d+|\[\]|\{\}|None|\[\w+\] *\*.*)$")
_LONGEST_LINE = 44


@dataclass(frozen=True)
class Role:
    shape: Shape
    work: tuple[str, ...]
    """Short phrases, the most telling first."""


def role_of(module: Module, binding: Binding) -> Role:
    shape = shape_of(module, binding)
    work = [phrase for use in binding.uses for phrase in _work(module, binding, use.node)]
    if shape in ("list", "table", "text"):
        # On a sequence itself, `+=` appends.
        work = [each for each in work if each not in ("running sum", "running product")]
    if shape == "unknown" and "counter" in work:
        shape = "number"
    return Role(shape, tuple(dict.fromkeys(work)))


def sources_of(module: Module, binding: Binding) -> list[ast.AST]:
    """The statements that give the variable, or its items, their values."""
    found = []
    for use in binding.uses:
        node, parent = _with_subscripts(module, use.node)
        writes = use.binds or isinstance(getattr(node, "ctx", None), ast.Store)
        if use.kind != "parameter" and (writes or isinstance(parent, ast.Attribute)):
            statement = next(
                each for each in (node, *module.ancestors(node)) if isinstance(each, ast.stmt)
            )
            found.append(statement.iter if isinstance(statement, ast.For) else statement)
    return list(found)


def _with_subscripts(module: Module, node: ast.AST) -> tuple[ast.AST, ast.AST]:
    """`table[i][j]` for the name `table` in it, and the parent of that."""
    while isinstance(parent := module.parents[node], ast.Subscript) and parent.value is node:
        node = parent
    return node, parent


def _work(module: Module, binding: Binding, name: ast.AST) -> Iterator[str]:
    node, parent = _with_subscripts(module, name)
    many = node is not name
    match parent:
        case ast.AugAssign(target=target, op=operator, value=step) if target is node:
            by_one = isinstance(step, ast.Constant) and step.value == 1
            if isinstance(operator, ast.Add) and (by_one or not isinstance(step, ast.Constant)):
                yield ("counter" if by_one else "running sum") + "s" * many
            elif isinstance(operator, ast.Mult):
                yield "running product" + "s" * many
        case ast.Assign(targets=[target], value=value) if target is node:
            yield from _computed(value, binding, many)


def _computed(value: ast.expr, binding: Binding, many: bool) -> Iterator[str]:
    if isinstance(value, ast.ListComp):
        value, many = value.elt, True
    if last_name(value) == "abs" and isinstance(value, ast.Call) and value.args:
        value = value.args[0]
    plural = "s" * many
    match value:
        case ast.Call(func=ast.Name(id="max" | "min" | "sum" as function), args=compared):
            # `max(0, left)` keeps a value in bounds, and finds no maximum.
            if len(compared) == 1 or binding.name in map(last_name, compared):
                yield {"max": "maximum", "min": "minimum", "sum": "sum"}[function] + plural
        case ast.Call(func=ast.Name(id="sorted")):
            yield "sorted"
        case ast.BinOp(op=ast.Sub(), left=left, right=ast.Name() | ast.Subscript()):
            if last_name(left) != binding.name:
                yield f"difference{plural}"


def telling_line(module: Module, binding: Binding) -> str:
    """The line that says most about the variable: where it is computed, or else first used."""
    lines = [module.lines[use.line].partition("  #")[0].strip() for use in binding.uses]
    telling = (
        line
        for use, line in zip(binding.uses, lines, strict=True)
        if use.kind != "parameter" and not (use.binds and _SAYS_NOTHING.search(line))
    )
    return next(telling, lines[0])[:_LONGEST_LINE]
