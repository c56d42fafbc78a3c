"""Whether a name plainly claims another type than the one that its value is certain to have."""

import ast

from sr_lsp.metrics.names import split_name
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding

_DISPLAYS: dict[type, type] = {
    ast.List: list,
    ast.ListComp: list,
    ast.Dict: dict,
    ast.DictComp: dict,
    ast.Set: set,
    ast.SetComp: set,
    ast.JoinedStr: str,
}
_BUILTINS = {each.__name__: each for each in (list, dict, set, str, int, float)}
_RESULTS = _BUILTINS | {"len": int, "sorted": list}
_NEVER_HOLDS: dict[str, tuple[type, ...]] = {
    "count": (list, set),
    "list": (int, float, dict),
    "dict": (int, float, str, list, set),
}
"""Only what is plainly wrong: `word_count` may be a dict, and `allow_list` a set or text."""


def wrong_type(module: Module, binding: Binding, name: str) -> str | None:
    """Why the name will not do, or None."""
    held = {_type_given(module, use.node) for use in binding.uses if use.binds}
    words = split_name(name)
    # In `size_of_list` and `count_by_day`, the last word is not what is named.
    if len(held) != 1 or not words or {"of", "by", "per", "in", "to", "as", "is"} & set(words):
        return None
    is_count = words[0] in ("num", "n") and len(words) == 2 and words[1].endswith("s")
    claim = "count" if is_count else words[-1]
    if (kind := held.pop()) and kind in _NEVER_HOLDS.get(claim, ()):
        return f"it holds a value of type {kind.__name__}, not a {claim}"
    return None


def _type_given(module: Module, target: ast.AST) -> type | None:
    match module.parents[target]:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            match value:
                case ast.Constant(constant):
                    return type(constant)
                case ast.BinOp(ast.List(), ast.Mult()):
                    return list
                case ast.Call(ast.Name(name) as maker):
                    own = module.scopes.binding_of(maker)
                    return None if own and own.kinds else _RESULTS.get(name)
            return _DISPLAYS.get(type(value))
    return None
