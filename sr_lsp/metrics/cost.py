"""Syntax that usually means wasted time. These are suspicions: nothing here is timed."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from sr_lsp.syntax.module import Function, Module, last_name, walk
from sr_lsp.syntax.units import Unit

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Words = tuple[str, str, str]


@dataclass(frozen=True)
class Pattern:
    node: ast.expr | ast.stmt
    cause: str
    """The name of the rubric's lesson about it."""
    problem: str
    fix: str


def costly_patterns(unit: Unit) -> Iterator[Pattern]:
    module = unit.module
    for node in walk(unit.statements):
        if isinstance(node, ast.expr | ast.stmt) and (found := _pattern(module, node)):
            yield Pattern(node, *found)


def loop_depth(module: Module, node: ast.AST) -> int:
    """How many loops of its own function repeat the node."""
    depth, child, below = 0, node, node
    for parent in module.ancestors(node):
        match parent:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                break
            case ast.For(iter=source) | ast.AsyncFor(iter=source) if child is not source:
                depth += 1
            case ast.While():
                depth += 1
            case _ if isinstance(parent, _Comprehension):
                # What a clause loops over is repeated only by the clauses before it.
                sources = [each.iter for each in parent.generators]
                depth += sources.index(below) if below in sources else len(sources)
        below, child = child, parent
    return depth


def _pattern(module: Module, node: ast.expr | ast.stmt) -> _Words | None:
    match node:
        case ast.Subscript(value=ast.Call(func=ast.Name(id="sorted")), slice=index):
            if ast.unparse(index) in ("0", "-1"):
                return (
                    "sort-for-one",
                    "Everything is sorted to take one item.",
                    "Use min() or max().",
                )
        case ast.FunctionDef() if _recurses_twice(node):
            return (
                "recursion",
                "It calls itself more than once, repeating work.",
                "Use a loop or a cache.",
            )
        case ast.For() if loop_depth(module, node) > 0 and _only_tests(node):
            return (
                "nested-search",
                "A loop searches inside a loop.",
                "Look the item up in a dict or a set.",
            )
        case ast.Call() if _goes_row_by_row(node):
            return "array-loop", "The table is read one row at a time.", "Work on whole columns."
        case ast.Compare() | ast.Assign() if loop_depth(module, node) > 0:
            return _statement_in_loop(module, node)
        case ast.Call() if loop_depth(module, node) > 0:
            return _call_in_loop(module, node)
    return None


def _statement_in_loop(module: Module, node: ast.AST) -> _Words | None:
    match node:
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[container]):
            if _is_list(module, container):
                return (
                    "membership",
                    "A list is searched on every turn of the loop.",
                    "Keep a set to test against.",
                )
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.BinOp(left, ast.Add(), right)):
            if last_name(left) == name and isinstance(right, ast.List):
                return "building", "The list is copied on every turn.", "Append to it."
            if last_name(right) == name and _starts_as_sequence(module, right):
                return (
                    "building",
                    "All of it is copied to add to its front.",
                    "Append, and reverse once.",
                )
    return None


def _call_in_loop(module: Module, node: ast.Call) -> _Words | None:
    match node:
        case ast.Call(func=ast.Attribute(attr="pop" | "insert"), args=[ast.Constant(value=0), *_]):
            return "pop-front", "Every item of the list is shifted on each turn.", "Use a deque."
        case ast.Call(func=ast.Attribute(attr="count" | "index" | "remove" as method), args=[_]):
            return (
                "counting",
                f".{method}() scans the sequence on every turn.",
                "Build a dict or Counter once.",
            )
        case ast.Call(func=ast.Name(id="sum" | "min" | "max" | "sorted" as name), args=[whole]):
            if not _changes_with_loop(module, whole):
                return (
                    "repeated-work",
                    f"{name}() is computed again on every turn.",
                    "Compute it once, or keep it running.",
                )
        case ast.Call(func=ast.Name(id="input") as reader):
            binding = module.scopes.binding_of(reader)
            if not (binding and binding.kinds):
                return (
                    "slow-input",
                    "input() is slow when it is called for many lines.",
                    "Use sys.stdin.readline.",
                )
        case ast.Call(func=ast.Attribute(value=ast.Attribute(attr=manager))):
            if manager == "objects" or (manager.endswith("_set") and "django" in module.text):
                return (
                    "query-per-row",
                    "A query is sent on every turn.",
                    "Fetch all the rows in one.",
                )
    return None


def _goes_row_by_row(call: ast.Call) -> bool:
    axes = [ast.unparse(each.value) for each in call.keywords if each.arg == "axis"]
    name = last_name(call)
    return name in ("iterrows", "itertuples") or (name == "apply" and axes == ["1"])


def _starts_as_sequence(module: Module, name: ast.expr) -> bool:
    binding = module.scopes.binding_of(name)
    match binding and module.parents[binding.definition.node]:
        case ast.Assign(value=ast.List() | ast.Constant(value=str())):
            return True
    return False


def _recurses_twice(function: Function) -> bool:
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
    return not function.decorator_list and [*map(last_name, calls)].count(function.name) > 1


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
