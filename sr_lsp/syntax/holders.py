"""What stands before an attribute's dot, so that `log.debug` is not taken for any `debug`."""

import ast
from collections.abc import Collection

from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding

LITERALS = (
    *(ast.Constant, ast.JoinedStr, ast.List, ast.Dict, ast.Set, ast.Tuple),
    *(ast.ListComp, ast.DictComp, ast.SetComp),
)


def is_a_builtins_member(module: Module, node: ast.AST) -> bool:
    """Of a literal, or of a local that only ever holds one."""
    values = _values_before(module, node, ("function",))
    return bool(values) and all(isinstance(each, LITERALS) for each in values)


def holder_of(module: Module, node: ast.AST, libraries: Collection[str]) -> str | None:
    """Empty for a member of a library's object, and `log` for one of `self.log`. Else None."""
    match node:
        case ast.Attribute(ast.Attribute(ast.Name("self"), holder)):
            return holder
    values = _values_before(module, node, ("function", "module"))
    return "" if values and all(is_made_by(module, e, libraries) for e in values) else None


def is_made_by(module: Module, value: ast.AST | None, libraries: Collection[str]) -> bool:
    """Whether it is one of those imports, or a call of one or of its function."""
    match value:
        case ast.Call(ast.Name() as name) | ast.Call(ast.Attribute(ast.Name() as name)):
            return is_made_by(module, name, libraries)
        case ast.Name(word) if word in libraries:
            binding = module.scopes.binding_of(value)
            return bool(binding and binding.kinds == {"import"})
    return False


def values_of(module: Module, variable: Binding) -> list[ast.AST]:
    """What each plain assignment gives it. Any other way of setting it stands for itself."""
    setters = (module.parents[each.node] for each in variable.uses if each.binds)
    return [each.value if isinstance(each, ast.Assign) else each for each in setters]


def _values_before(module: Module, node: ast.AST, scopes: Collection[str]) -> list[ast.AST]:
    """For a variable of those kinds of scope, all that sets it."""
    if not isinstance(node, ast.Attribute):
        return []
    binding = module.scopes.binding_of(node.value)
    if not (binding and binding.is_variable and binding.scope.kind in scopes):
        return [node.value]
    return values_of(module, binding)
