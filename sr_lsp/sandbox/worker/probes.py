"""Probes put into the compiled code: they record what ran, and count steps to catch a hang.

The parent uses `probed_nodes` too, to learn which probes stand for the changed code.
"""

from __future__ import annotations

import ast
import builtins
import itertools
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

_PROBE, _ENTER = "__sr_probe__", "__sr_enter__"
_LEFT, _RIGHT = "__sr_left__", "__sr_right__"
_MOST_COMPARED = 24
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
    functions = (
        e for e in ast.walk(tree) if isinstance(e, (ast.FunctionDef, ast.AsyncFunctionDef))
    )
    compared = {each for node in functions for each in ast.walk(node)}
    for node in list(ast.walk(tree)):
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(node, field, [new for old in value for new in _with_probe(old, probed)])
            elif isinstance(value, ast.expr):
                setattr(node, field, _with_probe(value, probed)[0])
        if isinstance(node, ast.Compare) and node in compared:
            _watch_operands(node)
        if isinstance(node, ast.If) and not node.orelse:
            node.orelse = [_statement(f"{_PROBE}({-probe_id(node)})", node)]
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno in watched:
            names = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
            passed = ", ".join(f"{name!r}: {name}" for name in names)
            entry = _statement(f"{_ENTER}({watched[node.lineno]!r}, {{{passed}}})", node)
            node.body.insert(0 if ast.get_docstring(node) is None else 1, entry)
    return compile(ast.increment_lineno(tree, -shift), path, "exec", dont_inherit=True)


def _watch_operands(node: ast.Compare) -> None:
    for name, operand in ((_LEFT, node.left), (_RIGHT, node.comparators[0])):
        call = _statement(
            f"{name}(_, {probe_id(node)}, {type(node.ops[0]).__name__!r})", node
        ).value
        call.args[0] = operand
        if name == _LEFT:
            node.left = call
        else:
            node.comparators[0] = call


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
        self.on_compare: Callable[[Any, str, Any], None] = lambda left, how, right: None
        self.compared: dict[int, list[Any]] = {}
        """What each comparison was first given, from which inputs can be steered."""
        self._operands: dict[int, Any] = {}
        vars(builtins).update({_PROBE: self._hit, _LEFT: self._left, _RIGHT: self._right})
        setattr(builtins, _ENTER, lambda name, passed: self.on_entry(name, passed))

    def start(self, steps: int) -> None:
        self.hits, self.steps_left, self.compared = set(), steps, {}

    def _left(self, value: Any, place: int, how: str) -> Any:
        self._operands[place] = value
        return value

    def _right(self, value: Any, place: int, how: str) -> Any:
        left = self._operands.pop(place, None)
        self.on_compare(left, how, value)
        if place not in self.compared and len(self.compared) < _MOST_COMPARED:
            self.compared[place] = [how, _plain(left), _plain(value)]
        return value

    def _hit(self, probe: int) -> None:
        self.hits.add(probe)
        self.last = probe
        if not probe & 1:
            self.statement = probe
        self.steps_left -= 1
        if self.steps_left < 0:
            raise OutOfSteps


def _plain(value: Any, is_member: bool = False) -> Any:
    """A number, a short text, or some of the members of a table of those. Otherwise None."""
    kind = type(value)
    if kind in (list, tuple, set, frozenset, dict) and not is_member:
        return [_plain(each, True) for each in itertools.islice(value, 8)]
    is_number = kind in (int, float) and abs(value) < 1e30
    return value if is_number or (kind is str and len(value) < 100) else None
