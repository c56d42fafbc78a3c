"""What the project's functions do that no event shows: clean up on being freed, or look upwards.

Two things of one name are taken to be one, which errs towards "not proved".
"""

import ast
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial

from sr_lsp.checks.proof.core.frames import is_generator, parameters
from sr_lsp.checks.proof.hooks import is_a_plain_decorator, is_a_plain_metaclass
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.syntax.module import Function, InvalidSyntaxError, Module, last_name, walk, walk_own
from sr_lsp.syntax.reflection import is_transparent

_MAKERS = {
    *("open", "fdopen", "popen", "Popen", "scandir", "mmap", "connect"),
    *("TemporaryFile", "NamedTemporaryFile", "SpooledTemporaryFile", "TemporaryDirectory"),
    *("socket", "socketpair", "create_connection", "create_server", "makefile", "Pipe"),
    *("ZipFile", "GzipFile", "TextIOWrapper", "Pool", "Manager", "SharedMemory", "FileLock"),
    *("create_task", "ensure_future", "PhotoImage", "QApplication"),
}
"""What a library makes, that acts when it is freed."""
_WEAK = re.compile(r"weakref|\bWeak[A-Z]|getrefcount|\bgc\.")
_STACK = {"_getframe", "currentframe", "stack", "extract_stack"}
_STACK_WORDS = ("stacklevel", "_getframe", "currentframe", "stack(", "warn(")
_READERS = {"locals", "vars", "dir", "eval", "exec", "_getframe", "currentframe"}
_COMPILERS = re.compile(r"jit\b|vectorize|\b(?:script|compile|kernel|cython|tf\.function)\b")
_HEAD = re.compile(r"(?m)^(?:[ \t]*(?:async def|def|class) (\w+)|(\w+) ?=(?!=))")
_DEEPEST = 3


class Callees:
    def __init__(self, module: Module, neighbours: Neighbours, code: Sequence[Function]) -> None:
        """`code` is all that is proved, in both versions."""
        self._module, self._neighbours, self._code = module, neighbours, code
        self._makes, self._sees = cache(self._is_maker), cache(self._frames_seen)
        self._nodes = list(walk(code))
        self._managed = {e.context_expr for e in self._nodes if isinstance(e, ast.withitem)}

    def cleans_up(self, node: ast.AST) -> bool:
        """A `with` block closes what it is given, so when that is freed does not matter."""
        if not isinstance(node, ast.Call):
            return self._has_weak_near or any(last_name(e) == "connect" for e in self._nodes)
        if node in self._managed and not any(self._defined(last_name(node), "__del__")):
            return False
        is_new = last_name(node)[:1].isupper() or isinstance(node.func, ast.Name)
        return (is_new and (self._has_weak_near or self._holds_a_maker)) or self._makes(
            last_name(node), _DEEPEST
        )

    def calls_at_once(self, decorator: ast.expr) -> bool:
        """Whether it may call what it decorates. A library's is taken not to."""
        if not (name := last_name(decorator)):
            return True
        for found in (e for each in (name, *self._aliases(name)) for e in self._defined(each)):
            parts = walk_own(found.body) if isinstance(found, Function | ast.ClassDef) else ()
            inner = [each for each in parts if isinstance(each, Function)]
            is_direct = isinstance(found, Function) and not isinstance(decorator, ast.Call)
            for function in [found] if is_direct and isinstance(found, Function) else inner:
                given = {each.arg for each in parameters(function.args)}
                calls = (e for e in walk_own(function.body) if isinstance(e, ast.Call))
                if any(getattr(each.func, "id", "") in given for each in calls):
                    return True
        return False

    def may_see_members(self, node: ast.ClassDef) -> bool:
        """Whether a decorator or the metaclass may. Only the project's own can be read."""

        def is_plain(hook: ast.expr, test: Callable[[ast.stmt], bool]) -> bool:
            found = list(self._defined(name := last_name(hook)))
            return bool(found) and not self._aliases(name) and all(map(test, found))

        metaclasses = (each.value for each in node.keywords if each.arg == "metaclass")
        decorators = (each for each in node.decorator_list if not is_transparent(each))
        return not all(
            last_name(each) == "ABCMeta" or is_plain(each, is_a_plain_metaclass)
            for each in metaclasses
        ) or not all(
            is_plain(each, partial(is_a_plain_decorator, is_called=isinstance(each, ast.Call)))
            for each in decorators
        )

    def reader(self) -> str | None:
        """A decorator that compiles the code, or what reads a frame under another name."""
        for each in (ast.unparse(e) for code in self._code for e in code.decorator_list):
            if _COMPILERS.search(each):
                return f"@{each.partition('(')[0]}"
        for name in sorted({each.id for each in self._nodes if isinstance(each, ast.Name)}):
            spelled = rf"(?m)\b(\w+) as {name}\b|^\s*{name} = [\w.]*?(\w+)\s*$"
            others = re.findall(spelled, self._module.text) if self._has_readers else ()
            if name in ("builtins", "__builtins__") or _READERS & set(map("".join, others)):
                return name
        return None

    @cached_property
    def _has_readers(self) -> bool:
        return bool(re.search(rf"(?m)\b(?:{'|'.join(_READERS)})(?: as |\s*$)", self._module.text))

    @cached_property
    def _holds_a_maker(self) -> bool:
        """As a value, so that it may be called by any name."""
        inner = {
            getattr(each, "func", None) or getattr(each, "value", None)
            for each in self._nodes
            if isinstance(each, ast.Call | ast.Attribute)
        }
        values = (
            e for e in self._nodes if isinstance(e, ast.Name | ast.Attribute) and e not in inner
        )
        return any(
            last_name(e) in _MAKERS and (last_name(e) == "open" or last_name(e)[0].isupper())
            for e in values
        )

    def pinned(self, moved: Iterable[ast.AST]) -> ast.AST | None:
        """Of the code that has moved to another frame, what may notice."""
        if not (moved := list(walk(moved))):
            return None
        is_possible = any(self._texts(word) for word in _STACK_WORDS)
        callees = {each.func for each in self._nodes if isinstance(each, ast.Call)}
        # One that is handed on may be called from anywhere.
        handed_on = (e for e in self._nodes if isinstance(e, ast.Name) and e not in callees)
        for node in sorted({*moved, *handed_on}, key=lambda each: getattr(each, "lineno", 0)):
            if is_possible and self._looks_up(node, _DEEPEST) >= 1:
                return node
        return None

    @cached_property
    def _has_weak_near(self) -> bool:
        names = {last_name(each) for each in self._nodes if isinstance(each, ast.Call)}
        texts = {text for word in ("weakref", "getrefcount", "gc.") for text in self._texts(word)}
        near = (e for e in texts if e is self._module.text or names & _heads(e).keys())
        return any(map(_WEAK.search, near))

    def _is_maker(self, name: str, depth: int) -> bool:
        if name in _MAKERS or any(each in _MAKERS for each in self._aliases(name)):
            return True
        return depth > 0 and any(self._gives_one(each, depth - 1) for each in self._defined(name))

    def _gives_one(self, node: ast.stmt, depth: int) -> bool:
        if isinstance(node, ast.Assign):
            return any(self._makes(last_name(each), depth) for each in ast.walk(node.value))
        methods = [e for e in getattr(node, "body", ()) if isinstance(e, Function)]
        if isinstance(node, ast.ClassDef):
            starts = [each for each in methods if each.name in ("__init__", "__post_init__")]
            return (
                any(each.name == "__del__" for each in methods)
                or any(last_name(each) == "finalize" for each in walk(methods))
                or any(self._makes(last_name(each), depth) for each in node.bases)
                or any(self._held_in(each, depth)[0] for each in starts)
            )
        assert isinstance(node, Function)
        guards = (
            e for e in walk_own(node.body) if isinstance(e, ast.With | ast.AsyncWith | ast.Try)
        )
        return (is_generator(node) and any(guards)) or self._held_in(node, depth)[1]

    def _held_in(self, function: Function, depth: int) -> tuple[bool, bool]:
        """Whether it keeps such an object in a variable or attribute, and whether it gives one."""
        holders: set[str] = set()

        def holds(node: ast.AST | None) -> bool:
            if isinstance(node, ast.Call):
                given = (*node.args, *node.keywords) if wraps(node) else ()
                return self._makes(last_name(node), depth) or any(map(holds, given))
            if isinstance(node, ast.Name | ast.Attribute):
                return last_name(node) in holders
            return bool(node) and any(map(holds, ast.iter_child_nodes(node)))  # type: ignore[arg-type]

        nodes = list(walk_own(function.body))
        for node in nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr) and holds(node.value):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                holders |= {last_name(each) for each in walk(targets)} - {"self"}
        given = (each.value for each in nodes if isinstance(each, ast.Return | ast.Yield))
        return bool(holders), any(map(holds, given))

    def _looks_up(self, node: ast.AST, depth: int) -> float:
        """How many frames it may see above the one that runs it."""
        if isinstance(node, ast.Call):
            levels = [each.value for each in node.keywords if each.arg == "stacklevel"]
            levels += node.args[2:3] if last_name(node) == "warn" else []
            if levels:
                level = getattr(levels[0], "value", None)
                return level - 1 if isinstance(level, int) else math.inf
            if last_name(node) in _STACK and ast.unparse(node.func).split(".")[0] in (
                *_STACK,
                "sys",
                "inspect",
                "traceback",
            ):
                return math.inf
        if depth and isinstance(node, ast.Name | ast.Attribute):
            return self._sees(last_name(node), depth - 1) - 1
        return 0

    def _frames_seen(self, name: str, depth: int) -> float:
        seen = 0.0
        for node in (e for each in (name, *self._aliases(name)) for e in self._defined(each)):
            if isinstance(node, ast.Assign):  # Another name for it, and no frame of its own.
                seen = max(
                    seen, *(self._looks_up(each, depth) + 1 for each in ast.walk(node.value))
                )
                continue
            inside = [e for e in getattr(node, "body", ()) if getattr(e, "name", "") == "__init__"]
            calls = [each for each in walk(inside or [node]) if isinstance(each, ast.Call)]
            logged = {e for call in calls if last_name(call) == "format_list" for e in call.args}
            for call in (each for each in calls if each not in logged):
                seen = max(seen, self._looks_up(call, depth), self._looks_up(call.func, depth))
        return seen

    def _aliases(self, name: str) -> list[str]:
        texts = self._texts(f" as {name}") if name else ()
        return [each for text in texts for each in re.findall(rf"(\w+) as {name}\b", text)]

    def _defined(self, name: str, word: str = "") -> Iterator[ast.stmt]:
        for text in self._texts(name) if name else ():
            for start in _heads(text).get(name, ()) if word in text else ():
                yield from _statement_at(text, start)

    def _texts(self, word: str) -> list[str]:
        own = [self._module.text] if word in self._module.text else []
        return [*own, *self._neighbours.code_holding(word, tests=False)]


def wraps(node: ast.AST) -> bool:
    """A closure, or what is named as a class is."""
    name = last_name(node)
    return not isinstance(node, ast.Call) or name.lstrip("_")[:1].isupper() or name == "partial"


@lru_cache(maxsize=2048)
def _heads(text: str) -> dict[str, list[int]]:
    """Where each definition or top-level assignment begins. No file is parsed whole for this."""
    found: dict[str, list[int]] = {}
    for match in _HEAD.finditer(text):
        found.setdefault(match[1] or match[2], []).append(match.start())
    return found


@lru_cache(maxsize=2048)
def _statement_at(text: str, start: int) -> list[ast.stmt]:
    """It ends at the first line that is no further in and at which it parses."""
    indent = len(re.match(r"[ \t]*", text[start : start + 200])[0])  # type: ignore[index]
    ends = re.compile(rf"\n(?=[ \t]{{0,{indent}}}[^\s#)\]}}])|\Z").finditer(text, start)
    for end, _ in zip(ends, range(50), strict=False):
        with suppress(InvalidSyntaxError):
            piece = text[start : end.start()]
            tree = Module(f"if 1:\n{piece}\n" if indent else f"{piece}\n").tree
            found = getattr(tree.body[0], "body", []) if indent else tree.body
            return [e for e in found[:1] if isinstance(e, Function | ast.ClassDef | ast.Assign)]
    return []
