"""Probes put into the compiled code: they record what ran, and count steps to catch a hang.

The parent uses `probed_nodes` too, to learn which probes stand for the changed code.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import datetime
import decimal
import itertools
import sys
from collections.abc import Callable, Iterator
from types import CodeType, MappingProxyType
from typing import Any

_PROBE, _ENTER = "__sr_probe__", "__sr_enter__"
_LEFT, _RIGHT = "__sr_left__", "__sr_right__"
_LOOP, _TURN, _CAUGHT = "__sr_loop__", "__sr_turn__", "__sr_caught__"
LOOPS = (ast.For, ast.AsyncFor, ast.While)
_ENDS = ("startswith", "endswith")
_MOST_COMPARED, _MEMBERS = 24, 8
_EPOCH = datetime.datetime(1970, 1, 1)
_AMOUNTS: dict[type, Callable[[Any], float]] = {
    decimal.Decimal: float,
    datetime.timedelta: datetime.timedelta.total_seconds,
    datetime.date: lambda day: (day - _EPOCH.date()).total_seconds(),
    datetime.datetime: lambda at: (at.replace(tzinfo=None) - _EPOCH).total_seconds(),
}
FILE_LINES = 10**6
"""Each shift is a multiple of this."""


class OutOfSteps(BaseException):
    pass


def probe_id(node: Any) -> int:
    place = int(node.lineno * 2000 + min(node.col_offset, 999) * 2)
    return place + 1 if isinstance(node, ast.expr) else place


def line_of(probe: int) -> int:
    return abs(probe) // 2000 % FILE_LINES


def is_in_the_file(probe: int) -> bool:
    return abs(probe) // 2000 < FILE_LINES


def probed_nodes(tree: ast.AST, into_functions: bool = True) -> Iterator[ast.stmt | ast.expr]:
    """Each statement, and each part of an expression that may be skipped.

    An `if` with no `else` also has the negative of its probe, for the way past it. So has a loop,
    for its second turn.
    """
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt) and not _is_inert(node):
            yield node
        yield from _skippable(node)
        if not into_functions and isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            pending += filter(None, (node.args, node.returns, *node.decorator_list))
        elif not isinstance(node, ast.JoinedStr):
            pending += ast.iter_child_nodes(node)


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
    tree = ast.parse(source, path)
    if shift:
        ast.increment_lineno(tree, shift)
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
        if node in compared:
            _watch_operands(node)
        if isinstance(node, ast.If) and not node.orelse:
            node.orelse = [_at(node, ast.Expr(_call(node, _PROBE, -probe_id(node))))]
        if isinstance(node, ast.ExceptHandler):
            node.body.insert(0, _at(node, ast.Expr(_call(node, _CAUGHT))))
        if isinstance(node, LOOPS):
            node.body.insert(0, _at(node, ast.Expr(_call(node, _TURN, probe_id(node)))))
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno in watched:
            names = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
            passed = ", ".join(f"{name!r}: {name}" for name in names)
            entry = _statement(f"{_ENTER}({watched[node.lineno]!r}, {{{passed}}})", node)
            node.body.insert(0 if ast.get_docstring(node) is None else 1, entry)
    return compile(
        ast.increment_lineno(tree, -shift) if shift else tree, path, "exec", dont_inherit=True
    )


def _watch_operands(node: Any) -> None:
    """Of a comparison, of a test for a prefix or a suffix, and of a look-up in a table."""

    def watched(name: str, operand: ast.expr, how: str) -> Any:
        call = _call(node, name, probe_id(node), how)
        call.args.insert(0, operand)
        return call

    if isinstance(node, ast.Compare):
        how = type(node.ops[0]).__name__
        node.left = watched(_LEFT, node.left, how)
        node.comparators[0] = watched(_RIGHT, node.comparators[0], how)
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        how, first = node.func.attr, node.args[0]
        is_look_up = how == "get" and not isinstance(first, ast.Constant)
        if (is_look_up or how in _ENDS) and not isinstance(first, ast.Starred):
            node.func.value = watched(_LEFT, node.func.value, how)
            node.args[0] = watched(_RIGHT, first, how)
    elif isinstance(node, ast.Subscript) and _is_look_up(node):
        node.value = watched(_LEFT, node.value, "get")
        node.slice = watched(_RIGHT, node.slice, "get")


def _is_look_up(node: ast.Subscript) -> bool:
    """In a constant. To watch every subscript would slow the inner loops."""
    name = getattr(node.value, "id", getattr(node.value, "attr", ""))
    return name.isupper() and isinstance(node.slice, (ast.Name, ast.Attribute, ast.Call))


def _with_probe(node: Any, probed: set[Any]) -> list[Any]:
    if not isinstance(node, ast.AST) or node not in probed:
        return [node]
    probe = _call(node, _LOOP if isinstance(node, LOOPS) else _PROBE, probe_id(node))
    if isinstance(node, ast.expr):
        return [_at(node, ast.BoolOp(ast.Or(), [probe, node]))]
    return [_at(node, ast.Expr(probe)), node]


def _call(place: ast.AST, name: str, *constants: Any) -> Any:
    given = [_at(place, ast.Constant(each)) for each in constants]
    return _at(place, ast.Call(_at(place, ast.Name(name, ast.Load())), given, []))


def _at(place: ast.AST, node: ast.AST) -> Any:
    return ast.copy_location(node, place)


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
        self.is_meant: Callable[[Any], bool] = lambda error: True
        self.compared: dict[tuple[int, str], list[Any]] = {}
        """What each comparison was first given, from which inputs can be steered."""
        self._operands: dict[int, Any] = {}
        self._turning: set[int] = set()
        vars(builtins).update({_PROBE: self._hit, _LEFT: self._left, _RIGHT: self._right})
        vars(builtins).update({_LOOP: self._loop, _TURN: self._turn, _CAUGHT: self._caught})
        setattr(builtins, _ENTER, lambda name, passed: self.on_entry(name, passed))

    def start(self, steps: int) -> None:
        self.hits, self.steps_left, self.compared = set(), steps, {}

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise OutOfSteps

    def _left(self, value: Any, place: int, how: str) -> Any:
        self._operands[place] = value
        return value

    def _right(self, value: Any, place: int, how: str) -> Any:
        left = self._operands.pop(place, None)
        self.on_compare(left, how, value)
        if (place, how) not in self.compared and len(self.compared) < _MOST_COMPARED:
            self.compared[place, how] = [place, how, _plain(left), _plain(value)]
        return value

    def _caught(self) -> None:
        """A statement that broke off has not been shown to work, though its error is handled."""
        if not self.is_meant(sys.exc_info()[1]):
            self.hits -= {self.last, self.statement}

    def _loop(self, probe: int) -> None:
        self._turning.discard(probe)
        self._hit(probe)

    def _turn(self, probe: int) -> None:
        if probe in self._turning:
            self.hits.add(-probe)
        self._turning.add(probe)

    def _hit(self, probe: int) -> None:
        self.hits.add(probe)
        self.last = probe
        if not probe & 1:
            self.statement = probe
        self.steps_left -= 1
        if self.steps_left < 0:
            raise OutOfSteps


def _plain(value: Any, is_member: bool = False) -> Any:
    """A number, a time in seconds, a short text, some members of a table of those, or None."""
    kind = type(value)
    if kind in (list, tuple, set, frozenset, dict, range, MappingProxyType) and not is_member:
        members = list(itertools.islice(value, 1000))
        ends = [min(members), max(members)] if set(map(type, members)) == {int} else members[-1:]
        spread = members[:: len(members) // _MEMBERS + 1]
        return [_plain(each, True) for each in spread + (ends if spread != members else [])]
    if kind is bytes:
        return _plain(value[:100].decode("latin-1"))
    if type(kind) is type and kind in _AMOUNTS:
        with contextlib.suppress(ValueError):
            return _plain(_AMOUNTS[kind](value))
    is_number = kind in (int, float) and abs(value) < 1e30
    return value if is_number or (kind is str and len(value) < 100) else None
