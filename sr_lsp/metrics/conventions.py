"""Short names that no reader stumbles over. They count in the ratio, but get no finding."""

import ast
import re
from collections.abc import Iterable

from sr_lsp.metrics.names import is_meaningful, is_placeholder
from sr_lsp.metrics.structure import statement_count
from sr_lsp.syntax.module import Function, Module, first_line, last_line, last_name
from sr_lsp.syntax.scopes import Binding, Use, parameters

_IN_VIEW_LINES = 12
_IN_VIEW_LEVELS = 2
_GLANCE_LINES = 5
_AXES = {"x", "y", "z"}
_IDIOMS = {
    "m": {"match", "search", "fullmatch"},
    "f": {"open"},
    "n": {"len"},
    "q": {"deque", "Queue"},
}
_TYPE_FACTORIES = {"TypeVar", "ParamSpec", "TypeVarTuple"}
_SETS = ({"r", "g", "b"}, {"h", "s", "v"}, {"h", "l", "s"})


def is_conventional(module: Module, binding: Binding) -> bool:
    name = binding.name
    if binding.scope.kind in ("comprehension", "lambda", "class") or name.startswith("__"):
        return True
    if is_placeholder(name):
        return name in ("tmp", "temp") and _lifetime(binding) <= _GLANCE_LINES
    if _is_coordinate(binding) or any(
        name in each <= binding.scope.bindings.keys() for each in _SETS
    ):
        return True
    if all(_is_idiom(module, use) for use in binding.uses if use.binds):
        return True
    if _is_evident_parameter(binding):
        return True
    if len(name.strip("_")) > 2 and not re.fullmatch(r"[a-zA-Z]{1,2}_?\d+", name):
        # Probably a term of the trade that no dictionary has, unless the code around is cryptic.
        return _among_clear_names(binding)
    is_in_view = (
        _lifetime(binding) <= _IN_VIEW_LINES and _levels(module, binding) <= _IN_VIEW_LEVELS
    )
    return is_in_view and _among_clear_names(binding)


def _is_evident_parameter(binding: Binding) -> bool:
    """The only parameter of a one-statement function, or the `f` that a decorator wraps."""
    function = binding.scope.node
    if "parameter" not in binding.kinds or not isinstance(function, Function):
        return False
    if binding.name == "f":
        return any(isinstance(node, Function) for node in function.body)
    passed = [each for each in parameters(function.args) if each.arg not in ("self", "cls")]
    return len(passed) == 1 and statement_count(function.body) <= 1


def _lifetime(binding: Binding) -> int:
    return binding.uses[-1].line - binding.uses[0].line + 1


def _levels(module: Module, binding: Binding) -> int:
    """Through how many levels of blocks a reader must carry it."""
    depths = [_depth(module, use) for use in binding.uses]
    return max(depths) - min(depths)


def _depth(module: Module, use: Use) -> int:
    statements = (each for each in module.ancestors(use.node) if isinstance(each, ast.stmt))
    return len({each.col_offset for each in statements})


def _among_clear_names(binding: Binding, besides: Iterable[str] = ()) -> bool:
    others = [
        each.name
        for each in binding.scope.bindings.values()
        if each.is_variable
        and each is not binding
        and each.name.strip("_") not in ("", "self", "cls")
        and not (len(each.name) <= 2 and any(axis in each.name for axis in besides))
    ]
    clear = [*filter(is_meaningful, others)]
    has_company = others or besides or {"self", "cls"} & binding.scope.bindings.keys()
    return bool(has_company) and len(clear) >= 0.6 * len(others)


def _is_coordinate(binding: Binding) -> bool:
    """`x` set together with `y`. Likewise `x1` or `nx`, where the other names are clear."""
    name, others = binding.name, binding.scope.bindings
    partners = [
        others[partner]
        for axis in _AXES & set(name)
        for other in _AXES - {axis}
        if (partner := name.replace(axis, other)) in others
    ]
    if not any(abs(each.definition.line - binding.definition.line) <= 2 for each in partners):
        return False
    return len(name) == 1 or (len(name) == 2 and _among_clear_names(binding, besides=_AXES))


def _is_idiom(module: Module, use: Use) -> bool:
    if isinstance(use.node, ast.ExceptHandler):
        return True
    for parent in module.ancestors(use.node):
        match parent:
            case ast.For() | ast.AsyncFor():
                return _is_loop_idiom(use, parent)
            case (
                ast.withitem(context_expr=value)
                | ast.Assign(value=value)
                | ast.NamedExpr(value=value)
            ):
                return last_name(value) in _IDIOMS.get(use.name, _TYPE_FACTORIES)
            case ast.Tuple():
                continue
        break
    return False


def _is_loop_idiom(use: Use, loop: ast.For | ast.AsyncFor) -> bool:
    length = last_line(loop) - first_line(loop) + 1
    source = last_name(loop.iter)
    if source == "range" and all(each.binds for each in use.binding.uses):
        return True
    if use.name in ("i", "j", "k") and source in ("range", "enumerate", "reversed"):
        return length <= _IN_VIEW_LINES
    return use.name in ("k", "v") and source == "items" and length <= _IN_VIEW_LINES
