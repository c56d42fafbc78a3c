"""What the code shows about a variable: the shape of its value, and the work that it does.

A model is told these facts before it names a variable, and its name is held against them.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from sr_lsp.metrics.shapes import Shape, shape_of
from sr_lsp.syntax.module import Module, last_name
from sr_lsp.syntax.scopes import Binding


@dataclass(frozen=True)
class Role:
    shape: Shape
    work: tuple[str, ...]
    """Short phrases, the most telling first."""

    def __str__(self) -> str:
        shape = {"table": "list of lists", "flag": "bool", "unknown": ""}.get(
            self.shape, self.shape
        )
        return ", ".join(filter(None, (shape, *self.work[:2])))


def role_of(module: Module, binding: Binding) -> Role:
    shape = shape_of(module, binding)
    work = [phrase for use in binding.uses for phrase in _work(module, binding, use.node)]
    if any(_is_a_count(module, use.node) for use in binding.uses):
        work.insert(0, "count")
    if len(binding.uses) == 1:
        work.append("unused")
    if "parameter" in binding.kinds and not work:
        work.append("argument")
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
        case ast.For(target=target, iter=source) if target is node:
            if last_name(source) != "range":
                yield f"one of {_label(source)}"
        case ast.BinOp(op=ast.Mod(), right=right) if right is node:
            yield "divisor"
        case ast.Subscript(slice=index) if index is name and not _is_mapping(module, parent.value):
            yield "index"


def _computed(value: ast.expr, binding: Binding, many: bool) -> Iterator[str]:
    if isinstance(value, ast.ListComp):
        value, many = value.elt, True
    if last_name(value) == "abs" and isinstance(value, ast.Call) and value.args:
        value = value.args[0]
    plural = "s" * many
    match value:
        case ast.Call(func=ast.Name(id="max" | "min" | "sum" as function)):
            yield {"max": "maximum", "min": "minimum", "sum": "sum"}[function] + plural
        case ast.Call(func=ast.Name(id="len"), args=[whole]):
            yield f"length{plural} of {_label(whole)}"
        case ast.Call(func=ast.Name(id="sorted")):
            yield "sorted"
        case ast.BinOp(op=ast.Sub(), left=left, right=ast.Name() | ast.Subscript()):
            if last_name(left) != binding.name:
                yield f"difference{plural}"


def _is_mapping(module: Module, node: ast.expr) -> bool:
    binding = module.scopes.binding_of(node)
    return binding is not None and shape_of(module, binding) == "dict"


def _label(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else "a sequence"


def _is_a_count(module: Module, name: ast.AST) -> bool:
    """Whether this use says how many turns a loop takes, or how many items a list has."""
    match module.parents[name]:
        case (
            ast.Call(func=ast.Name(id="range"), args=[_])
            | ast.BinOp(left=ast.List(), op=ast.Mult())
        ):
            return True
    return False
