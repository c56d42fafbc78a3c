"""Whether new type hints are sure to do nothing when Python evaluates them."""

import ast
import builtins
import collections.abc
import operator
import typing
from collections.abc import Callable
from typing import Any

_MODULES = {"typing": typing, "collections.abc": collections.abc}
_TOO_NEW = {
    *("Self", "Never", "LiteralString", "Required", "NotRequired", "Unpack", "TypeVarTuple"),
    *("TypeAlias", "ParamSpec", "Concatenate", "TypeGuard", "TypeIs", "ReadOnly", "Buffer"),
}
"""A project's Python may lack them."""


def typing_imports(statement: ast.AST) -> dict[str, object]:
    """What it binds, if all it does is import things for hints that are sure to be there."""
    match statement:
        case ast.Import([ast.alias("typing", name)]):
            return {name or "typing": typing}
        case ast.ImportFrom(str(module), names, 0) if module in _MODULES:
            found = {e.asname or e.name: member(_MODULES[module], e.name) for e in names}
            return found if None not in found.values() else {}
    return {}


def is_harmless(hint: ast.expr, meaning: Callable[[str], object], *, has_unions: bool) -> bool:
    """No code of the user's runs: only builtin types and those of `typing` are put together.

    `meaning` gives a stand-in for a name, dotted or not, and raises KeyError if it is unsure.
    """

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return meaning(name)
            case ast.Attribute():
                return meaning(ast.unparse(node))
            case ast.Tuple(parts):
                return tuple(map(value, parts))
            case ast.List(parts):
                return list(map(value, parts))
            case ast.Subscript(generic, given) if not isinstance(generic, ast.Constant):
                return value(generic)[value(given)]
            case ast.BinOp(left, ast.BitOr(), right) if has_unions:
                return operator.or_(value(left), value(right))
        raise KeyError(node)

    try:
        value(hint)
    except (LookupError, TypeError, SyntaxError, ValueError):
        return False
    return True


def builtin_type(name: str) -> type:
    if not isinstance(found := getattr(builtins, name, None), type):
        raise KeyError(name)
    return found


def member(module: object, name: str) -> object:
    is_offered = name in getattr(module, "__all__", ()) and name not in _TOO_NEW
    return getattr(module, name) if is_offered else None
