"""Copies of a function that mean the same and compile differently, and copies with one mistake."""

import ast
import copy
from collections.abc import Iterator
from typing import Any

from sr_lsp.syntax.module import Function, Module, first_line, last_line, walk_own

_SWAPS: dict[type, type] = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn, ast.NotIn: ast.In,
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip


def equivalent(module: Module, function: Function) -> str:
    """Branches inverted, results put in temporaries, and list comprehensions made loops."""
    return _replaced(module, function, _Restyle().visit(copy.deepcopy(function)))


def mutants(module: Module, function: Function) -> Iterator[str]:
    """One operator swapped, one constant changed, or one condition negated."""
    for index in range(len(list(walk_own(function.body)))):
        mutant = copy.deepcopy(function)
        node: Any = list(walk_own(mutant.body))[index]
        if isinstance(node, ast.Compare) and type(node.ops[0]) in _SWAPS:
            node.ops[0] = _SWAPS[type(node.ops[0])]()
        elif isinstance(node, ast.BinOp | ast.BoolOp) and type(node.op) in _SWAPS:
            node.op = _SWAPS[type(node.op)]()
        elif isinstance(node, ast.Constant) and isinstance(node.value, int):
            node.value = not node.value if isinstance(node.value, bool) else node.value + 1
        elif isinstance(node, ast.If):
            node.test = ast.UnaryOp(ast.Not(), node.test)
        else:
            continue
        yield _replaced(module, function, mutant)


def without_hints(source: str) -> str:
    """Type hints and docstrings stripped."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, Function):
            node.returns = None
            node.body = [each for each in node.body if not _is_prose(each)] or [ast.Pass()]
    return ast.unparse(tree) + "\n"


def _is_prose(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _replaced(module: Module, old: Function, new: Function) -> str:
    """The file with the function's statements replaced. Its header and docstring stay as typed."""
    skipped = ast.get_docstring(old) is not None and len(old.body) > 1
    start = module.lines.start(first_line(old.body[skipped]))
    body = "\n".join(ast.unparse(ast.fix_missing_locations(each)) for each in new.body[skipped:])
    kept = (each for each in module.comments if start <= each.span.start and each.is_directive)
    body += "".join(f"\n{each.text}" for each in kept if each.line <= last_line(old))
    margin = module.text[start : start + old.body[0].col_offset]
    lines = "".join(f"{margin}{line}\n" for line in body.split("\n"))
    return module.text[:start] + lines + module.text[module.lines.start(last_line(old) + 1) :]


class _Restyle(ast.NodeTransformer):
    def __init__(self) -> None:
        self._count = 0

    def _fresh(self) -> str:
        self._count += 1
        return f"_fresh{self._count}"

    def visit_If(self, node: ast.If) -> ast.If:
        self.generic_visit(node)
        return ast.If(ast.UnaryOp(ast.Not(), node.test), node.orelse or [ast.Pass()], node.body)

    def visit_Return(self, node: ast.Return) -> Any:
        if not node.value:
            return node
        steps, name = self._computed(node.value)
        return [*steps, ast.Return(name)]

    def visit_Assign(self, node: ast.Assign) -> Any:
        if not isinstance(node.value, ast.ListComp):
            return node
        steps, node.value = self._computed(node.value)
        return [*steps, node]

    def _computed(self, value: ast.expr) -> tuple[list[ast.stmt], ast.Name]:
        name = self._fresh()
        match value:
            case ast.ListComp(
                generators=[ast.comprehension(target=ast.Name(id=item), is_async=0) as loop]
            ):
                inner = [value.elt, *loop.ifs]
                if not any(
                    isinstance(each, ast.Lambda | ast.comprehension)
                    for part in inner
                    for each in ast.walk(part)
                ):
                    fresh = self._fresh()
                    for each in (each for part in inner for each in ast.walk(part)):
                        if isinstance(each, ast.Name) and each.id == item:
                            each.id = fresh
                    tests = " and ".join(f"({ast.unparse(each)})" for each in loop.ifs)
                    text = f"{name} = []\nfor {fresh} in ({ast.unparse(loop.iter)}):\n"
                    text += f" if {tests}:" * bool(tests)
                    text += f" {name}.append(({ast.unparse(value.elt)}))"
                    return ast.parse(text).body, ast.Name(name)
        return [ast.Assign([ast.Name(name)], value)], ast.Name(name)
