"""Probes put into the compiled code: they record what ran, and count steps to catch a hang.

The parent uses `probed_nodes` too, to learn which probes stand for the changed code.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

_PROBE, _ENTER = "__sr_probe__", "__sr_enter__"
FILE_LINES = 10**6
"""Each shift is a multiple of this."""


class OutOfSteps(BaseException):
    pass


def probe_id(node: Any) -> int:
    place = int(node.lineno * 2000 + min(node.col_offset, 999) * 2)
    return place + 1 if isinstance(node, ast.expr) else place


def line_of(probe: int) -> int:
    return abs(probe) // 2000 % FILE_LINES


def probed_nodes(tree: ast.AST) -> Iterator[ast.stmt | ast.expr]:
    """Each statement, and each part of an expression that may be skipped.

    An `if` with no `else` also has the negative of its probe, for the way past it.
    """
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt) and not _is_inert(node):
            yield node
        yield from _skippable(node)
        if not isinstance(node, ast.JoinedStr):
            pending += ast.iter_child_nodes(node)


def raise_probes(source: str) -> set[int]:
    return {probe_id(each) for each in ast.walk(ast.parse(source)) if isinstance(each, ast.Raise)}


def _is_inert(node: ast.stmt) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
    return is_future or isinstance(node, (ast.Global, ast.Nonlocal))


def _skippable(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    if isinstance(node, ast.BoolOp):
        return node.values[1:]
    if isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)):
        return [node.elt]
    if isinstance(node, ast.DictComp):
        return [node.value]
    if isinstance(node, ast.comprehension):
        return node.ifs
    return [node.body] if isinstance(node, ast.Lambda) else []


def instrumented(source: str, path: str, watched: dict[int, str], shift: int = 0) -> CodeType:
    """`watched` names the functions, by line, whose arguments are to be seen on entry.

    The probes of a second file are told from the subject's by a `shift` of their lines.
    """
    tree = ast.increment_lineno(ast.parse(source, path), shift)
    probed = set(probed_nodes(tree))
    for node in list(ast.walk(tree)):
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(node, field, [new for old in value for new in _with_probe(old, probed)])
            elif isinstance(value, ast.expr):
                setattr(node, field, _with_probe(value, probed)[0])
        if isinstance(node, ast.If) and not node.orelse:
            node.orelse = [_statement(f"{_PROBE}({-probe_id(node)})", node)]
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno in watched:
            names = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
            passed = ", ".join(f"{name!r}: {name}" for name in names)
            entry = _statement(f"{_ENTER}({watched[node.lineno]!r}, {{{passed}}})", node)
            node.body.insert(0 if ast.get_docstring(node) is None else 1, entry)
    return compile(ast.increment_lineno(tree, -shift), path, "exec", dont_inherit=True)


def _with_probe(node: Any, probed: set[Any]) -> list[Any]:
    if not isinstance(node, ast.AST) or node not in probed:
        return [node]
    probe = _statement(f"{_PROBE}({probe_id(node)})", node)
    if isinstance(node, ast.expr):
        return [ast.copy_location(ast.BoolOp(ast.Or(), [probe.value, node]), node)]
    return [probe, node]


def _statement(text: str, place: ast.AST) -> Any:
    statement = ast.parse(text).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement


class Coverage:
    def __init__(self) -> None:
        self.hits: set[int] = set()
        self.last = self.statement = 0
        self.steps_left = 2**62
        self.on_entry: Callable[[str, dict[str, Any]], None] = lambda name, passed: None
        setattr(builtins, _PROBE, self._hit)
        setattr(builtins, _ENTER, lambda name, passed: self.on_entry(name, passed))

    def start(self, steps: int) -> None:
        self.hits, self.steps_left = set(), steps

    def _hit(self, probe: int) -> None:
        self.hits.add(probe)
        self.last = probe
        if not probe & 1:
            self.statement = probe
        self.steps_left -= 1
        if self.steps_left < 0:
            raise OutOfSteps
