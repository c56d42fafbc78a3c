"""Class decorators and metaclasses that cannot find out which members their class has."""

import ast

from sr_lsp.checks.proof.core.frames import parameters
from sr_lsp.syntax.module import Function, last_name, walk, walk_own

_BY_NAME = ("getattr", "hasattr", "setattr")
_NAMES = ("__name__", "__qualname__", "__module__")


def is_a_plain_decorator(definition: ast.stmt, *, is_called: bool) -> bool:
    """It gives back the class that it got. One that `is_called` first makes such a decorator."""
    if not isinstance(definition, ast.FunctionDef) or definition.decorator_list:
        return False
    nodes = list(walk_own(definition.body))
    returned = {ast.unparse(e.value) if e.value else "" for e in nodes if isinstance(e, ast.Return)}
    if is_called:
        made = [e for e in nodes if isinstance(e, Function) and e.name in returned]
        is_rebound = any(_sets(each, returned) for each in nodes)
        is_whole = bool(made) and returned == {each.name for each in made} and not is_rebound
        return is_whole and all(is_a_plain_decorator(each, is_called=False) for each in made)
    given = {each.arg for each in parameters(definition.args)[:1]}
    return returned == given and _keeps_to_named_members(definition, given)


def is_a_plain_metaclass(definition: ast.stmt) -> bool:
    """It has a say in making instances, as a singleton's does, or sets a few attributes."""
    if not isinstance(definition, ast.ClassDef):
        return False
    methods = [e for e in definition.body if isinstance(e, Function) and e.name != "__call__"]
    return set(map(last_name, definition.bases)) <= {"type", "ABCMeta"} and all(
        each.name == "__init__"
        and _keeps_to_named_members(each, {e.arg for e in parameters(each.args)})
        for each in methods
    )


def _keeps_to_named_members(function: Function, names: set[str]) -> bool:
    """Whether those variables are only returned, passed to `super()`, or asked for a member."""
    harmless = set[ast.AST | None]()
    for node in walk(function.body):
        match node:
            case ast.Attribute(value, member) if _is_ordinary(member):
                harmless.add(value)
            case ast.Call(ast.Name(asker), [value, ast.Constant(str(member)), *_]):
                if asker in _BY_NAME and _is_ordinary(member):
                    harmless.add(value)
            case ast.Call(ast.Name("issubclass" | "isinstance" | "repr"), [value, *_]):
                harmless.add(value)
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__"), given, named):
                harmless |= {*given, *(getattr(each, "value", None) for each in (*given, *named))}
            case ast.Name("locals" | "vars" | "eval" | "exec"):
                return False
    harmless |= {e.value for e in walk_own(function.body) if isinstance(e, ast.Return)}
    uses = (e for e in walk(function.body) if isinstance(e, ast.Name) and e.id in names)
    return harmless.issuperset(uses)


def _is_ordinary(member: str) -> bool:
    """Not `__dict__` or `mro`, nor a method by which a namespace gives up its members."""
    return member in _NAMES or not (member.startswith("_") or member in ("mro", *dir(dict)))


def _sets(node: ast.AST, names: set[str]) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in names
