"""Describe type hints and classes as JSON, since only here can they be evaluated."""

from __future__ import annotations

import collections.abc
import contextlib
import enum
import inspect
import io
import sys
import sysconfig
import types
import typing
from typing import Any

from . import framework
from .protocol import Hint, Parameter
from .references import reference_to, resolve
from .values import recipe_for

_AS_NAMED = """int float str bool bytes Decimal Fraction UUID date datetime timedelta Path Series
    Callable"""
_SIMPLE = {
    **{name: name.lower() for name in _AS_NAMED.split()},
    **dict.fromkeys(("Number", "Real"), "float"),
    **dict.fromkeys(("TextIO", "IO"), "stream"),
    "NoneType": "none",
    "PathLike": "path",
    "Integral": "int",
    "DataFrame": "frame",
    "ndarray": "array",
}
_CONTAINERS = {
    **{name: name for name in ("list", "set", "frozenset", "deque", "dict")},
    **dict.fromkeys(("Sequence", "Collection"), "sequence"),
    **dict.fromkeys(("Iterator", "Generator"), "iter"),
    **dict.fromkeys(("Mapping", "MutableMapping"), "dict"),
    **dict.fromkeys(("Set", "MutableSet"), "set"),
    "MutableSequence": "list",
    "Iterable": "iterable",
}
_TABLES = {"frame": "pandas:DataFrame", "series": "pandas:Series", "array": "numpy:ndarray"}
_UNKNOWN: Hint = {"kind": "any"}
_STANDARD = sysconfig.get_paths()["stdlib"]


def parameters_of(function: Any, depth: int = 3) -> dict[str, Parameter]:
    """For each parameter: its hint, and its default if a recipe can be written for that."""
    function = inspect.unwrap(function)
    namespace = getattr(function, "__globals__", None) or vars(sys.modules[function.__module__])
    described = {}
    for at, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_variadic and isinstance(function, type):
            continue
        entry: Parameter = {
            "hint": describe(parameter.annotation, namespace, depth),
            "optional": parameter.default is not parameter.empty,
            "key": str(at) if parameter.kind is parameter.POSITIONAL_ONLY else name,
        }
        with contextlib.suppress(ValueError):
            if entry["optional"]:
                entry["default"] = recipe_for(parameter.default)
        described[name] = entry
    return described


def describe(hint: Any, namespace: dict[str, Any], depth: int) -> Hint:
    if hint is inspect.Parameter.empty or depth < 0:
        return _UNKNOWN
    try:
        return _describe(hint, namespace, depth)
    except Exception:
        return _UNKNOWN  # Hints for type checkers alone are common, and usage will stand in.


def _describe(hint: Any, namespace: dict[str, Any], depth: int) -> Hint:
    def inner(*hints: Any) -> list[Hint]:
        return [describe(each, namespace, depth) for each in hints]

    hint = getattr(hint, "__forward_arg__", hint)
    if isinstance(hint, str):
        return _from_text(hint, namespace, depth)
    if hasattr(hint, "__supertype__") or type(hint).__name__ == "TypeAliasType":
        meant = getattr(hint, "__supertype__", None) or hint.__value__
        return describe(meant, namespace, depth - 1)
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Union or origin is getattr(types, "UnionType", typing.Union):
        return {"kind": "union", "of": inner(*arguments)}
    if origin is typing.Literal:
        return {"kind": "choice", "options": [recipe_for(each) for each in arguments]}
    if origin is typing.Annotated:
        return inner(arguments[0])[0]
    if origin is tuple:
        if arguments and arguments[-1] is not ...:
            return {"kind": "fixed", "of": inner(*arguments)}
        return {"kind": "tuple", "of": inner(*arguments[:1])}
    kind = type(None) if origin is None else origin
    if not isinstance(kind, type) or kind in (object, typing.Any):
        return _UNKNOWN
    library = kind.__module__.partition(".")[0]
    if kind.__name__ in _CONTAINERS and library in ("builtins", "collections"):
        return {"kind": _CONTAINERS[kind.__name__], "of": inner(*arguments[:2])}
    if kind.__name__ in _SIMPLE and (library in ("numpy", "pandas") or _is_standard(kind)):
        return {"kind": _SIMPLE[kind.__name__]}
    return framework.describe_hint(kind, arguments) or describe_class(kind, depth)


def _from_text(text: str, namespace: dict[str, Any], depth: int) -> Hint:
    names = {**vars(collections.abc), **vars(typing), **namespace}
    try:
        return describe(eval(text, names), namespace, depth - 1 if text in namespace else depth)
    except (TypeError, NameError):
        # `A | B` before 3.10, or with a name that is imported only for type checkers.
        first, bar, rest = text.rpartition("|")
        if not bar or first.count("[") != first.count("]"):
            raise
        arms = [describe(part.strip(), namespace, depth) for part in (first, rest)]
        return {"kind": "union", "of": arms}


def describe_class(kind: type, depth: int) -> Hint:
    reference = reference_to(kind)
    namespace = vars(sys.modules[kind.__module__])
    if issubclass(kind, enum.Enum):
        return {"kind": "choice", "options": [recipe_for(member) for member in kind]}
    if issubclass(kind, dict) and hasattr(kind, "__total__"):
        fields = kind.__annotations__.items()
        return {"kind": "row", "fields": {k: describe(v, namespace, depth - 1) for k, v in fields}}
    if described := framework.describe_class(kind):
        return described
    if issubclass(kind, io.TextIOBase):
        return {"kind": "stream"}
    if getattr(kind, "_is_protocol", False) or _is_standard(kind) or "<" in reference:
        return {"kind": "standin"}
    try:
        constructor = parameters_of(kind, depth - 1)
    except (TypeError, ValueError):
        constructor = {}
    annotations = (vars(base).get("__annotations__", {}) for base in reversed(kind.__mro__))
    declared = {name: hint for each in annotations for name, hint in each.items()}
    attributes = {k: describe(v, namespace, min(depth - 1, 0)) for k, v in declared.items()}
    code = getattr(inspect.getattr_static(kind, "__init__"), "__code__", None)
    return {
        "kind": "object",
        "reference": reference,
        "init": constructor,
        "attributes": attributes,
        "methods": [name for name in dir(kind) if _is_behaviour(kind, name)],
        "names": [*dir(kind), *constructor, *attributes, *getattr(code, "co_names", ())],
    }


def _is_behaviour(kind: type, name: str) -> bool:
    """A method, a property or a class-level value, as against the place for an instance's state."""
    member = inspect.getattr_static(kind, name, None)
    return member is not None and not isinstance(member, (types.MemberDescriptorType, bool))


def library_apis() -> dict[str, list[str]]:
    """The attributes of the library types that the code has loaded."""
    loaded = {kind: each for kind, each in _TABLES.items() if each.partition(":")[0] in sys.modules}
    return {kind: dir(resolve(each)) for kind, each in loaded.items()} | dict(framework.apis())


def _is_standard(kind: type) -> bool:
    path = getattr(sys.modules[kind.__module__], "__file__", None) or _STANDARD
    return path.startswith(_STANDARD) and "site-packages" not in path
