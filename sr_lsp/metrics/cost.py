"""Syntax that usually means wasted time. These are suspicions: nothing here is timed."""

import ast
from collections.abc import Iterator

from sr_lsp.syntax.module import Function, Module, last_name, walk
from sr_lsp.syntax.units import Unit

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def costly_patterns(unit: Unit) -> Iterator[tuple[ast.AST, str, str]]:
    """Each suspect node, what is wrong with it, and the usual cure."""
    module = unit.module
    for node in walk(unit.statements):
        if isinstance(node, ast.expr | ast.stmt) and (found := _pattern(module, node)):
            yield node, *found


def loop_depth(module: Module, node: ast.AST) -> int:
    """How many loops of its own function repeat the node."""
    depth, child = 0, node
    for parent in module.ancestors(node):
        match parent:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                break
            case ast.For(iter=source) | ast.AsyncFor(iter=source):
                depth += child is not source
            case ast.While():
                depth += 1
            case ast.comprehension(iter=source) if child is source:
                depth -= 1
            case _ if isinstance(parent, _Comprehension):
                depth += len(parent.generators)
        child = parent
    return depth


def _pattern(module: Module, node: ast.expr | ast.stmt) -> tuple[str, str] | None:
    match node:
        case ast.Subscript(value=ast.Call(func=ast.Name(id="sorted")), slice=index):
            if ast.unparse(index) in ("0", "-1"):
                return "Everything is sorted to take one item.", "Use min() or max()."
        case ast.FunctionDef() if _recurses_twice(node):
            return "It calls itself more than once, repeating work.", "Use a loop or a cache."
        case ast.For() if loop_depth(module, node) > 0 and _only_tests(node):
            return "A loop searches inside a loop.", "Look the item up in a dict or a set."
        case ast.Compare() | ast.Call() | ast.Assign() if loop_depth(module, node) > 0:
            return _pattern_in_loop(module, node)
    return None


def _pattern_in_loop(module: Module, node: ast.AST) -> tuple[str, str] | None:
    match node:
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[container]):
            if _is_list(module, container):
                return (
                    "A list is searched on every turn of the loop.",
                    "Keep a set to test against.",
                )
        case ast.Call(func=ast.Attribute(attr="pop" | "insert"), args=[ast.Constant(value=0), *_]):
            return "Every item of the list is shifted on each turn.", "Use a deque."
        case ast.Call(func=ast.Attribute(attr="count" | "index" | "remove" as method), args=[_]):
            return f".{method}() scans the sequence on every turn.", "Build a dict or Counter once."
        case ast.Call(func=ast.Name(id="sum" | "min" | "max" | "sorted" as name), args=[whole]):
            if not _changes_with_loop(module, whole):
                return (
                    f"{name}() is computed again on every turn.",
                    "Compute it once, or keep it running.",
                )
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.BinOp(left=left, right=ast.List())):
            if last_name(left) == name:
                return "The list is copied on every turn.", "Append to it."
    return None


def _recurses_twice(function: Function) -> bool:
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
    return not function.decorator_list and sum(last_name(c) == function.name for c in calls) > 1


def _only_tests(loop: ast.For) -> bool:
    match loop.body:
        case [ast.If(test=ast.Compare(ops=[ast.Eq()]), orelse=[])]:
            return True
    return False


def _is_list(module: Module, node: ast.expr) -> bool:
    if isinstance(node, ast.ListComp) or last_name(node) in ("list", "sorted", "split"):
        return True
    binding = module.scopes.binding_of(node)
    if binding is None:
        return False
    match binding.definition.node, module.parents[binding.definition.node]:
        case ast.arg(annotation=ast.expr() as hint), _:
            return ast.unparse(hint).lower().startswith("list")
        case _, ast.Assign(value=ast.List(elts=items)):
            return not items
        case _, ast.Assign(value=ast.ListComp() | ast.Call() as value):
            return _is_list(module, value)
    return False


def _changes_with_loop(module: Module, node: ast.expr) -> bool:
    """Whether the expression is about this turn's item. A growing slice is not: it is re-read."""
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
        return False
    bindings = (module.scopes.binding_of(each) for each in ast.walk(node))
    return not isinstance(node, ast.Name) or any(
        use.binds and loop_depth(module, use.node) > 0
        for binding in bindings
        if binding
        for use in binding.uses
    )
