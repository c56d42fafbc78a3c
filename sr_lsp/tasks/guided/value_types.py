"""A rough type inference, which answers "unknown" whenever the evidence disagrees."""

import ast
from typing import Literal

from sr_lsp.syntax.module import Module, last_name
from sr_lsp.syntax.scopes import Binding

Shape = Literal["number", "text", "flag", "list", "table", "set", "dict", "unknown"]
COLLECTIONS: tuple[Shape, ...] = ("list", "table", "set", "dict")

_RESULT_OF: dict[str, Shape] = {
    **dict.fromkeys(("int", "float", "len", "sum", "abs", "ord", "pow", "round", "gcd"), "number"),
    **dict.fromkeys(("count", "index", "find", "sqrt", "ceil", "floor"), "number"),
    **dict.fromkeys(("str", "input", "chr", "join", "strip", "rstrip", "lower", "upper"), "text"),
    **dict.fromkeys(("readline", "replace", "format"), "text"),
    **dict.fromkeys(("bool", "all", "any", "isinstance", "startswith", "endswith"), "flag"),
    **dict.fromkeys(("list", "sorted", "split", "map", "deque", "tuple", "readlines"), "list"),
    **dict.fromkeys(("dict", "Counter", "defaultdict"), "dict"),
    "set": "set",
}
_LITERALS: dict[type, Shape] = {bool: "flag", int: "number", float: "number", str: "text"}
_DEPTH = 4


def shape_of(module: Module, binding: Binding) -> Shape:
    return _Shapes(module).of_variable(binding, _DEPTH)


class _Shapes:
    def __init__(self, module: Module) -> None:
        self._module = module

    def of_variable(self, binding: Binding, depth: int) -> Shape:
        shapes = {self._bound(use.node, depth) for use in binding.uses if use.binds} - {"unknown"}
        if shapes <= {"list", "table"} and shapes:
            return "table" if "table" in shapes or self._holds_lists(binding, depth) else "list"
        return shapes.pop() if len(shapes) == 1 else "unknown"

    def _holds_lists(self, binding: Binding, depth: int) -> bool:
        for use in binding.uses:
            parent = self._module.parents[use.node]
            match self._module.parents.get(parent):
                case ast.Call(func=ast.Attribute(attr="append") as method, args=[item]):
                    if method is parent and self._of(item, depth - 1) == "list":
                        return True
        return False

    def _bound(self, target: ast.AST, depth: int) -> Shape:
        parent = self._module.parents[target]
        if isinstance(target, ast.arg) and target.annotation:
            return _RESULT_OF.get(
                ast.unparse(target.annotation).lower().partition("[")[0], "unknown"
            )
        match parent:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                return self._of(value, depth)
            case ast.For(iter=source) | ast.comprehension(iter=source):
                return self._item_of(source, depth)
            case ast.Tuple(elts=targets):
                match self._module.parents[parent]:
                    case ast.Assign(value=ast.Tuple(elts=values)) if len(values) == len(targets):
                        return self._of(
                            values[[each is target for each in targets].index(True)], depth
                        )
                    case ast.Assign(value=value):
                        return self._item_of(value, depth)
        return "unknown"

    def _of(self, value: ast.AST, depth: int) -> Shape:
        if depth <= 0:
            return "unknown"
        match value:
            case ast.Constant(value=constant):
                return _LITERALS.get(type(constant), "unknown")
            case ast.List(elts=[item, *_]) | ast.ListComp(elt=item):
                return "table" if self._of(item, depth) in ("list", "table") else "list"
            case ast.List() | ast.Tuple():
                return "list"
            case ast.Dict() | ast.DictComp():
                return "dict"
            case ast.Set() | ast.SetComp():
                return "set"
            case ast.Compare():
                return "flag"
            case ast.Call():
                return _RESULT_OF.get(last_name(value), "unknown")
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._of(operand, depth)
            case ast.BinOp(left=left, right=right):
                sides = {self._of(left, depth - 1), self._of(right, depth - 1)}
                if sides == {"number"}:
                    return "number"
                return next(iter(sides & {"list", "table", "text"}), "unknown")
            case ast.Subscript(value=whole, slice=index):
                return (self._of if isinstance(index, ast.Slice) else self._item_of)(whole, depth)
            case ast.Name() if binding := self._module.scopes.binding_of(value):
                return self.of_variable(binding, depth - 1)
        return "unknown"

    def _item_of(self, whole: ast.AST, depth: int) -> Shape:
        match whole:
            case ast.Call(func=ast.Name(id="range")):
                return "number"
            case ast.Call(func=ast.Name(id="map"), args=[convert, _]):
                return _RESULT_OF.get(last_name(convert), "unknown")
            case ast.Call(func=ast.Name(id="list" | "sorted" | "reversed"), args=[inner]):
                return self._item_of(inner, depth)
            case ast.Call(func=ast.Attribute(attr="split")):
                return "text"
            case ast.ListComp(elt=item) | ast.GeneratorExp(elt=item):
                return self._of(item, depth - 1)
        items: dict[Shape, Shape] = {"table": "list", "text": "text"}
        return items.get(self._of(whole, depth - 1), "unknown")
