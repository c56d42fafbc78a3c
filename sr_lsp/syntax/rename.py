"""Rename one variable by Python's scoping rules, or say why that would not be safe."""

import ast
import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterator

from sr_lsp.base.text import Replacement, Span
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.locate import name_span
from sr_lsp.syntax.module import Function, Module, docstring_of, last_name
from sr_lsp.syntax.reflection import opaque_decorator, spelled_out
from sr_lsp.syntax.scopes import Binding


def rename(module: Module, binding: Binding, new: str) -> list[Replacement]:
    check_renamable(module, binding)
    _check_name(new)
    check_clashes(module, binding, new)
    if string := spelled_out(module, binding, new):
        raise RefusedError(f"the string {string} already uses `{new}`")
    return [Replacement(span, new) for span in occurrences(module, binding)]


def renamed_back(module: Module, binding: Binding, old: str) -> list[Replacement]:
    """To a name that it had before, which need not be one that we would choose."""
    check_clashes(module, binding, old)
    return [Replacement(span, old) for span in occurrences(module, binding)]


def occurrences(module: Module, binding: Binding) -> list[Span]:
    """Its uses, the keywords that pass it, and the comments that plainly mean it."""
    spans = [*_keywords(module, binding), *_mentions(module, binding)]
    for use in binding.uses:
        if not (span := name_span(module, use)):
            raise RefusedError(f"its use on line {use.line + 1} cannot be located")
        spans.append(span)
    return sorted(set(spans))


def check_renamable(module: Module, binding: Binding) -> None:
    """Refuse a binding that cannot be renamed, whatever the new name."""
    name = binding.name
    if not binding.kinds or "import" in binding.kinds:
        raise RefusedError(f"`{name}` is imported or built in")
    if binding.scope.kind == "class":
        raise RefusedError(f"`{name}` is an attribute, and its uses cannot all be found")
    if name in ("self", "cls") or name.startswith("__"):
        raise RefusedError(f"`{name}` is fixed by convention")
    if string := spelled_out(module, binding, name):
        raise RefusedError(f"the string {string} uses `{name}` as text")
    if binding.scope.kind == "module" and _is_looked_up(module, name):
        raise RefusedError(f"`{name}` also stands in a string, by which it may be looked up")
    if "parameter" in binding.kinds:
        function = binding.scope.node
        if decorator := opaque_decorator(function):
            raise RefusedError(f"{decorator} may depend on the names of the parameters")
        if getattr(function, "name", "").startswith("test_"):
            raise RefusedError("pytest passes fixtures by name")
        _keywords(module, binding)


def callable_name(module: Module, function: ast.AST) -> str:
    """The name that callers write: for a constructor, that of its class."""
    parent = module.parents[function]
    match function, parent:
        case ast.FunctionDef(name="__init__" | "__new__"), ast.ClassDef(name=name):
            return name
        case ast.Lambda(), ast.Assign(targets=[target]):
            return last_name(target)
    return getattr(function, "name", "")


def _check_name(new: str) -> None:
    if not new.isidentifier() or new != unicodedata.normalize("NFKC", new):
        raise RefusedError(f"`{new}` is not a Python name")
    if keyword.iskeyword(new) or new.startswith("__"):
        raise RefusedError(f"`{new}` is reserved")
    if hasattr(builtins, new):
        raise RefusedError(f"`{new}` would hide a builtin")


def check_clashes(module: Module, binding: Binding, new: str) -> None:
    home = binding.scope
    if new in module.hidden_names:
        raise RefusedError(f"`{new}` is already taken")
    for other in module.scopes.bindings():
        if other.name != new:
            continue
        outer = other.scope in home.outwards()
        if other.scope is home or (outer and other.kinds - {"variable", "parameter"}):
            raise RefusedError(f"`{new}` is already taken")
        if outer and any(home in use.scope.outwards() for use in other.uses):
            raise RefusedError(f"`{new}` would hide another `{new}` that is used here")
        if not outer and any(other.scope in use.scope.outwards() for use in binding.uses):
            raise RefusedError(f"an inner `{new}` would capture it")


def _is_looked_up(module: Module, name: str) -> bool:
    """Whether the name is in `__all__`, a quoted annotation, or a call like `getattr`."""
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Constant) and node.value == name:
            for parent in module.ancestors(node):
                if isinstance(parent, ast.arg | ast.AnnAssign) or last_name(parent).endswith(
                    "attr"
                ):
                    return True
                if isinstance(parent, ast.stmt):
                    if "__all__" in ast.unparse(parent).partition("=")[0]:
                        return True
                    break
    return False


def _keywords(module: Module, binding: Binding) -> list[Span]:
    """Where calls in this file pass the parameter by name."""
    function, name = binding.scope.node, binding.name
    if "parameter" not in binding.kinds or binding.definition.node not in (
        *function.args.args,
        *function.args.kwonlyargs,
    ):
        return []
    called = callable_name(module, function)
    if re.search(rf">>> .*\b{called}\(.*\b{name}\s*=", module.text):
        raise RefusedError(f"a doctest passes `{name}` by name")
    spans = []
    for call in (node for node in ast.walk(module.tree) if isinstance(node, ast.Call)):
        for passed in call.keywords:
            if passed.arg == name and _calls(module, call, function):
                spans.append(_keyword_span(module, passed))
            elif passed.arg in (name, None) and _may_call(module, call, function, passed.arg):
                raise RefusedError(f"the call on line {call.lineno} may pass `{name}` by name")
    return spans


def _keyword_span(module: Module, passed: ast.keyword) -> Span:
    start = module.span(passed).start
    span = Span(start, start + len(passed.arg or ""))
    if span.of(module.text) != passed.arg:
        raise RefusedError(f"the call on line {passed.lineno} cannot be updated")
    return span


def _calls(module: Module, call: ast.Call, function: ast.AST) -> bool:
    """Whether the call is certainly one of this function."""
    owner = module.parents[function]
    if last_name(call) != callable_name(module, function):
        return False
    match call.func:
        case ast.Name() as callee:
            target = owner if getattr(function, "name", "").startswith("__") else function
            return module.scopes.binding_of(callee) is module.scopes.binding_of(target)
        case ast.Attribute(value=ast.Name(id=receiver)) if isinstance(owner, ast.ClassDef):
            inside = owner in module.ancestors(call)
            return receiver == owner.name or (inside and receiver in ("self", "cls"))
    return False


def _may_call(module: Module, call: ast.Call, function: ast.AST, keyword: str | None) -> bool:
    """Whether the call could reach the function: through an object, an alias or `partial`."""
    names = {callable_name(module, function), getattr(function, "name", "")} - {""}
    handed_over = [each for each in call.args if not isinstance(each, ast.Call)]
    if any(last_name(each) in names for each in (call.func, *handed_over)):
        return True
    callee = module.scopes.binding_of(call.func)
    if not (keyword and callee):
        return False
    return callee.is_variable or ("class" in callee.kinds and "__init__" in names)


def _mentions(module: Module, binding: Binding) -> Iterator[Span]:
    """Where comments and the docstring plainly mean the variable, as in `name` or name[i]."""
    name, node = re.escape(binding.name), binding.scope.node
    as_code = rf"(?<=`){name}(?=`)|(?<![\w.]){name}(?=\[)"
    lines = range(binding.uses[0].line - 1, binding.uses[-1].line + 1)
    regions = [
        (comment.span, as_code)
        for comment in module.comments
        if comment.line in lines and not comment.is_directive
    ]
    if "parameter" in binding.kinds and isinstance(node, Function):
        field = rf"(?<=param ){name}(?=:)|(?<=type ){name}(?=:)|(?<=\s\s){name}(?= ?[:(])"
        if (docstring := docstring_of(node)) and ">>>" not in module.source(docstring):
            regions.append((module.span(docstring), f"{as_code}|{field}"))
    for region, pattern in regions:
        for match in re.compile(pattern).finditer(module.text, region.start, region.end):
            yield Span(*match.span())
