"""Where code can see its own names and docstrings as text, which compiled code does not show."""

import ast
import re

from sr_lsp.syntax.module import Definition, Module, last_name, walk_own
from sr_lsp.syntax.scopes import Binding

_EVALUATORS = {"eval", "exec", "query", "evaluate", "sql", "sqldf", "from_formula", "dmatrices"}
_FRAME_READERS = {"f_locals", "f_globals", "_getframe", "currentframe", "co_varnames"}
_DOCSTRING_READERS = {"__doc__", "getdoc", "doctest", "help", "docopt"}
_TRANSPARENT_DECORATORS = {
    *("staticmethod", "classmethod", "property", "setter", "getter", "deleter", "cached_property"),
    *("cache", "lru_cache", "contextmanager", "asynccontextmanager", "abstractmethod", "wraps"),
    *("dataclass", "total_ordering", "override", "final"),
}


def name_reader(module: Module, binding: Binding) -> str | None:
    """What may look this variable up by its name at run time, if anything."""
    is_global = binding.scope.kind == "module"
    for node in ast.walk(binding.scope.node):
        match node:
            case ast.Name(id="eval" | "exec" | "locals" as name) if _is_builtin(module, node):
                return f"{name}()"
            case ast.Name(id="globals") if is_global:
                return "globals()"
            case ast.Call(func=ast.Name(id="vars" | "dir" as name), args=[]):
                return f"{name}()"
            case ast.Call(func=ast.Attribute(attr="query" | "eval" as name), args=[text, *_]):
                if _built_at_run_time(module, text):
                    return f".{name}()"
            case ast.Name() | ast.Attribute() if last_name(node) in _FRAME_READERS:
                return last_name(node)
    return None


def evaluated_name(old: Module, new: Module) -> str | None:
    """A variable that only the old text has, and that an `eval` of unknown text could name.

    `eval(input())` is left out: it is how 2to3 spells reading a number.
    """
    for name in ("eval", "exec"):
        builtin = old.scopes.module.bindings.get(name)
        for use in builtin.uses if builtin and not builtin.kinds else ():
            match old.parents[use.node]:
                case ast.Call(args=[ast.Constant()]):
                    continue
                case ast.Call(args=[ast.Call(func=ast.Name(id="input"))]):
                    continue
            for binding in (e for scope in use.scope.outwards() for e in scope.bindings.values()):
                kept = new.scopes.find(binding.address)
                if binding.kinds and not (kept and kept.kinds):
                    return binding.name
    return None


def spelled_out(module: Module, binding: Binding, name: str) -> str | None:
    """The string in which running code uses `name` for this variable, if there is one."""
    word = rf"(?<![\w.]){re.escape(name)}\b"
    reader = name_reader(module, binding)
    for node in ast.walk(binding.scope.node):
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            continue
        text, parent = node.value, module.parents[node]
        if isinstance(parent, ast.Expr):
            pattern = rf">>> .*{word}" if binding.scope.kind == "module" else None
        elif isinstance(parent, ast.Call) and _evaluates(parent, text):
            pattern = word
        elif reader:
            pattern = rf"[{{(@$]{word}|^{word}$"
        else:
            pattern = rf"(?<!\w)@{word}"
        if (pattern and re.search(pattern, text)) or _echoes(module, node, binding, word):
            return repr(text if len(text) <= 40 else text[:40] + "...")
    return None


def docstring_reader(module: Module, owner: ast.Module | Definition) -> str | None:
    """What may read this docstring at run time, if anything."""
    if ">>>" in (ast.get_docstring(owner) or ""):
        return "doctest"
    if decorator := opaque_decorator(owner):
        return decorator
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Name | ast.Attribute) and last_name(node) in _DOCSTRING_READERS:
            return last_name(node)
    return None


def opaque_decorator(owner: ast.AST) -> str | None:
    """A decorator that may act on parameter names or the docstring, as click's and pytest's do."""
    names = (last_name(decorator) for decorator in getattr(owner, "decorator_list", ()))
    return next((f"@{name}" for name in names if name not in _TRANSPARENT_DECORATORS), None)


def _is_builtin(module: Module, name: ast.Name) -> bool:
    binding = module.scopes.binding_of(name)
    return binding is not None and not binding.kinds


def _built_at_run_time(module: Module, text: ast.expr) -> bool:
    """Whether a query may be a string that is not in sight. `query(User)` is an ORM's."""
    binding = module.scopes.binding_of(text)
    return isinstance(text, ast.JoinedStr | ast.BinOp) or bool(binding and binding.is_variable)


def _evaluates(call: ast.Call, text: str) -> bool:
    # In a pandas query a bare word is a column, and a variable is written `@name`.
    match call.func:
        case ast.Attribute(attr="query" | "eval", value=owner) if last_name(owner) != "pd":
            return False
    return last_name(call) in _EVALUATORS or bool(re.fullmatch(r"[^~]+ ~ [^~]+", text))


def _echoes(module: Module, node: ast.Constant, binding: Binding, word: str) -> bool:
    """Whether this is the text that `f"{name=}"` prints."""
    string = module.parents[node]
    if not isinstance(string, ast.JoinedStr) or not str(node.value).rstrip().endswith("="):
        return False
    following = string.values[string.values.index(node) + 1 :][:1]
    return (
        any(module.scopes.binding_of(each) is binding for each in walk_own(following))
        and bool(re.search(rf"{word}[^{{}}]*=\s*[}}!:]", module.source(string)))
        and bool(re.search(word, str(node.value)))
    )
