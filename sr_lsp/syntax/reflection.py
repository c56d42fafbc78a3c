"""Where code can see its own names and docstrings as text, which compiled code does not show."""

import ast
import math
import re
from dataclasses import dataclass

from sr_lsp.syntax.module import Module, last_name, walk_own
from sr_lsp.syntax.scopes import Binding, Scope

_EVALUATORS = {"eval", "exec", "query", "evaluate", "sql", "sqldf", "from_formula", "dmatrices"}
_EVALUATING_PACKAGES = re.compile(
    r"(?m)^\s*(?:import|from) (?:duckdb|numexpr|pandasql|patsy|formulaic|statsmodels|polars)\b"
)
"""These look up the words of a text among the variables of whoever calls them."""
_THEIR_CALLS = _EVALUATORS | {"execute", "dmatrix", "model_matrix", "ols", "glm", "logit", "wls"}
_FRAME_GETTERS = {"_getframe", "currentframe", "getouterframes", "walk_stack", "f_back"}
_CODE_READERS = {
    *("co_varnames", "co_freevars", "co_cellvars", "getclosurevars", "getsource", "getsourcelines")
}
"""Unless it comes from a frame, the code that these read has to be handed to them."""
_VARIABLE_READERS = {"f_locals", "getargvalues", "capture_locals", "code_context", *_CODE_READERS}
PEEKING_WORDS = (*_FRAME_GETTERS, *_VARIABLE_READERS, "level=", "eval_env")
"""A file with none of these reads no frame but its own."""
_PEEKS = re.compile(rf"(?:{'|'.join(_FRAME_GETTERS | _VARIABLE_READERS)})\b")
_DEEPER = re.compile(r"\b(?:level|eval_env)\s*=")
_THEIR_CALL = re.compile(rf"\b(?:{'|'.join(_THEIR_CALLS)})[\s)]*\(")
_PLACE_READERS = {"co_name", "co_filename", "f_lineno", "f_globals", "function", "lineno"}
_TRANSPARENT_DECORATORS = {
    *("staticmethod", "classmethod", "property", "setter", "getter", "deleter", "cached_property"),
    *("cache", "lru_cache", "contextmanager", "asynccontextmanager", "abstractmethod", "wraps"),
    *("dataclass", "total_ordering", "override", "final"),
}


@dataclass(frozen=True)
class Reader:
    words: str
    is_in_sight: bool = False
    """Whether what it looks up is written there, so that a run which reaches it is a fair test."""
    is_far: bool = False
    """Whether only a long chain of bare names leads to it, which is mostly one of namesakes."""


def name_reader(module: Module, scope: Scope) -> Reader | None:
    """What, in its own code, may look up this scope's variables by name at run time."""
    found = (_reader(module, node, scope.kind == "module") for node in ast.walk(scope.node))
    return min(filter(None, found), key=lambda each: each.is_in_sight, default=None)


def _reader(module: Module, node: ast.AST, is_global: bool) -> Reader | None:
    match node:
        case ast.Name(id="eval" | "exec" as name) if _is_builtin(module, node):
            match module.parents[node]:
                # `eval(input())` is how 2to3 spells reading a number.
                case ast.Call(args=[ast.Constant() | ast.Call(func=ast.Name(id="input")), *_]):
                    return Reader(f"{name}()", is_in_sight=True)
            return Reader(f"{name}()")
        case ast.Name(id="locals") if _is_builtin(module, node):
            return Reader("locals()")
        case ast.Name(id="globals") | ast.Attribute(attr="f_globals" | "modules") if is_global:
            return Reader(last_name(node))
        case ast.Call(func=ast.Name(id="vars" | "dir" as name), args=[]):
            return Reader(f"{name}()")
        case ast.Call() if _evaluates_unseen_text(module, node):
            return Reader(f"{last_name(node)}()")
        case ast.Name() | ast.Attribute() if last_name(node) in _FRAME_GETTERS | _VARIABLE_READERS:
            return Reader(last_name(node))
    return None


def may_peek(text: str) -> bool:
    """Whether a file is worth parsing for `frames_read`. Much else has a `level=`."""
    return bool(_PEEKS.search(text) or (_DEEPER.search(text) and _THEIR_CALL.search(text)))


def frames_read(function: ast.AST) -> float:
    """How many callers up it may read variables: 0 for none, and infinity if that is not plain."""
    nodes = list(ast.walk(function))
    words = {last_name(e) or getattr(e, "arg", "") for e in nodes if not isinstance(e, ast.arg)}
    calls = [each for each in nodes if isinstance(each, ast.Call)]
    if any(_looks_further_up(each) for each in calls):
        return math.inf
    if not words & _VARIABLE_READERS and (words & _PLACE_READERS or not words & _FRAME_GETTERS):
        return 0
    if not words & (_VARIABLE_READERS - _CODE_READERS | _FRAME_GETTERS | {"stack", "tb_frame"}):
        return 1
    starts = [
        getattr(each.args[0], "value", None) if each.args else 0
        for each in calls
        if last_name(each) in ("_getframe", "currentframe")
    ]
    depths = [each for each in starts if isinstance(each, int)]
    steps = sum(1 for each in nodes if isinstance(each, ast.Attribute) and each.attr == "f_back")
    climbs = steps and any(isinstance(each, ast.While | ast.For) for each in nodes)
    if not starts or depths != starts or climbs or not words & _VARIABLE_READERS:
        return math.inf
    return max(depths) + steps


def inspects_code(function: ast.AST) -> bool:
    """Whether it reads the variables of what it calls or is given, and not of its callers."""
    words = set(map(last_name, ast.walk(function)))
    return bool(words & _VARIABLE_READERS) and not words & {*_FRAME_GETTERS, "stack"}


def root_name(node: ast.AST) -> str:
    """`a` for each of `a`, `a.b.c` and `a.b(...)[0]`."""
    while isinstance(node, ast.Attribute | ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def spelled_out(module: Module, binding: Binding, name: str) -> str | None:
    """The string in which running code uses `name` for this variable, if there is one."""
    word = rf"(?<![\w.]){re.escape(name)}\b"
    reader = name_reader(module, binding.scope)
    for node in ast.walk(binding.scope.node):
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            continue
        text, parent = node.value, module.parents[node]
        if isinstance(parent, ast.Expr):
            pattern = rf">>> .*{word}" if binding.scope.kind == "module" else None
        elif isinstance(parent, ast.Call) and _evaluates(module, parent, text):
            pattern = word
        elif reader:
            pattern = rf"[{{(@$]{word}|^{word}$"
        else:
            pattern = rf"(?<!\w)@{word}"
        if (pattern and re.search(pattern, text)) or _echoes(module, node, binding, word):
            return repr(text if len(text) <= 40 else text[:40] + "...")
    return None


def evaluates_text(module: Module, function: ast.AST) -> str | None:
    """A call in it that may look the words of a string up among its variables."""
    nodes = list(ast.walk(function))
    calls = [each for each in nodes if isinstance(each, ast.Call)]
    texts = [e.value for e in nodes if isinstance(e, ast.Constant) and isinstance(e.value, str)]
    has_marks = any(re.search(r"(?<!\w)@\w", each) for each in texts)
    for call in calls:
        given = [getattr(e, "value", e) for e in (*call.args, *(e.value for e in call.keywords))]
        if (has_marks and last_name(call) in _EVALUATORS) or any(
            isinstance(each, str) and _evaluates(module, call, each) for each in given
        ):
            return f"{last_name(call)}()"
    return None


def opaque_decorator(owner: ast.AST) -> str | None:
    """A decorator that may act on parameter names or the docstring, as click's and pytest's do."""
    opaque = (each for each in getattr(owner, "decorator_list", ()) if not is_transparent(each))
    return next((f"@{last_name(each)}" for each in opaque), None)


def is_transparent(decorator: ast.expr) -> bool:
    return last_name(decorator) in _TRANSPARENT_DECORATORS


def _is_builtin(module: Module, name: ast.Name) -> bool:
    binding = module.scopes.binding_of(name)
    return binding is not None and not binding.kinds


def _evaluates_unseen_text(module: Module, call: ast.Call) -> bool:
    texts = call.args or [e.value for e in call.keywords if e.arg in ("expr", "formula", None)]
    if not texts or isinstance(texts[0], ast.Constant):
        return False
    match call.func:
        # pandas takes one text. `session.query(User)` is an ORM's.
        case ast.Attribute(attr="query" | "eval", value=owner) if len(texts) == 1:
            is_class = re.fullmatch(r"[A-Z]+[a-z]\w*", last_name(texts[0]))
            return not (is_class or last_name(owner).lower().endswith("session"))
    return _is_a_librarys_evaluator(module, call)


def _is_a_librarys_evaluator(module: Module, call: ast.Call) -> bool:
    return last_name(call) in _THEIR_CALLS and bool(_EVALUATING_PACKAGES.search(module.text))


def _looks_further_up(call: ast.Call) -> bool:
    is_deeper = any(each.arg in ("level", "eval_env") for each in call.keywords)
    return is_deeper and last_name(call) in _THEIR_CALLS


def _evaluates(module: Module, call: ast.Call, text: str) -> bool:
    if _is_a_librarys_evaluator(module, call):
        return True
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
