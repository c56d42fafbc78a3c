"""The probes that no call can reach, so that no search is asked to.

A parameter that is hinted as an int, a str or a bool, and never assigned, is followed as the set
of its samples that the tests so far allow. There is a sample for each class of values that the
function's constants tell apart. Any other test may go either way.
"""

import ast
import operator
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from sr_lsp.sandbox.worker.probes import probe_id, probed_nodes
from sr_lsp.syntax.module import Function, last_name, walk

_State = dict[str, frozenset[Any]] | None
"""None where nothing arrives."""
_KINDS = {"int": int, "str": str, "bool": bool}
_Comparisons = dict[type, Callable[[Any, Any], Any]]
_EQUALITIES: _Comparisons = {ast.Eq: operator.eq, ast.NotEq: operator.ne}
_ORDERS: _Comparisons = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def dead_probes(function: Function) -> set[int]:
    dead: set[int] = set()
    _block(function.body, dict(_samples(function)), dead)
    return dead


def _samples(function: Function) -> Iterator[tuple[str, frozenset[Any]]]:
    nodes, given = list(walk(function.body)), function.args
    constants = [_constant(each) for each in nodes]
    numbers = {e + step for e in (0, *constants) if isinstance(e, int) for step in (-1, 0, 1)}
    texts = {each for each in constants if isinstance(each, str)}
    samples: dict[type, set[Any]] = {
        int: numbers,
        str: {"", max(texts, key=len, default="") + "?", *texts},
    }
    placed = [*given.posonlyargs, *given.args]
    defaults = dict(zip(placed[::-1], given.defaults[::-1], strict=False))
    defaults |= {k: v for k, v in zip(given.kwonlyargs, given.kw_defaults, strict=True) if v}
    unsettled = {name for each in nodes for name in _unsettled_by(each)}
    for each in (*placed, *given.kwonlyargs):
        kind = _KINDS.get(each.annotation.id) if isinstance(each.annotation, ast.Name) else None
        keeps_to_it = each not in defaults or type(_constant(defaults[each])) is kind
        if kind and keeps_to_it and each.arg not in unsettled:
            yield each.arg, frozenset(samples.get(kind, {False, True}))


def _unsettled_by(node: ast.AST) -> list[object]:
    """The names that it binds, or that it expects to be other than their hints say."""
    match node:
        case ast.Name(ctx=ast.Load()) | ast.Attribute() | ast.keyword():
            return []
        case ast.Compare() if any(_is_none(e) for e in ast.walk(node)):
            return [*map(last_name, ast.walk(node))]
        case ast.Call(func=ast.Name(id="isinstance" | "type"), args=arguments):
            return [*map(last_name, arguments)]
    return [getattr(node, each, None) for each in ("id", "name", "asname", "arg", "rest")]


def _is_none(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _constant(node: ast.AST) -> int | str | None:
    match node:
        case ast.Constant(value=int(value) | str(value)):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
            return -number
    return None


def _block(block: list[ast.stmt], state: _State, dead: set[int]) -> _State:
    for statement in block:
        state = _visit(statement, state, dead)
    return state


def _visit(node: ast.AST, state: _State, dead: set[int]) -> _State:
    """What may arrive after it."""
    if state is None:
        inside = [*probed_nodes(node), *([node] if isinstance(node, ast.expr) else [])]
        dead.update(sign * probe_id(each) for each in inside for sign in (1, -1))
        return None
    match node:
        case ast.If(test=test):
            _visit(test, state, dead)
            otherwise = _given(state, test, False)
            if otherwise is None:
                dead.add(-probe_id(node))
            after = _block(node.body, _given(state, test, True), dead)
            return _either(after, _block(node.orelse, otherwise, dead))
        case ast.For(iter=head) | ast.AsyncFor(iter=head) | ast.While(test=head):
            _visit(head, state, dead)
            goes_on = any(isinstance(each, ast.Continue) for each in walk(node.body))
            if _block(node.body, state, dead) is None and not goes_on:
                dead.add(-probe_id(node))
            _block(node.orelse, state, dead)
        case ast.IfExp(test=test):
            _visit(test, state, dead)
            _visit(node.body, _given(state, test, True), dead)
            _visit(node.orelse, _given(state, test, False), dead)
        case ast.BoolOp(op=op, values=values):
            going: _State = state
            for each in values:
                _visit(each, going, dead)
                going = _given(going, each, isinstance(op, ast.And))
        case _:
            for _, value in ast.iter_fields(node):
                parts = value if isinstance(value, list) else [value]
                if parts and isinstance(parts[0], ast.stmt):
                    _block(parts, state, dead)
                    continue
                for part in (each for each in parts if isinstance(each, ast.AST)):
                    _visit(part, state, dead)
    return None if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue) else state


def _either(one: _State, other: _State) -> _State:
    if one is None or other is None:
        return other if one is None else one
    return {name: one[name] | other[name] for name in one}


def _given(state: _State, test: ast.expr, truth: bool) -> _State:
    """What is left if the test comes out so."""
    if state is None or (isinstance(test, ast.Constant) and bool(test.value) != truth):
        return None
    left = {
        name: frozenset(each for each in samples if _truth(test, name, each) in (truth, None))
        for name, samples in state.items()
    }
    return left if all(left.values()) else None


def _truth(test: ast.expr, name: str, sample: Any) -> bool | None:
    """None if that variable does not settle it."""
    match test:
        case ast.Name(id=used) if used == name:
            return bool(sample)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return None if (inner := _truth(operand, name, sample)) is None else not inner
        case ast.BoolOp(op=op, values=values):
            found, decisive = {_truth(e, name, sample) for e in values}, isinstance(op, ast.Or)
        case ast.Compare(left=left, ops=ops, comparators=rest):
            links = zip(ops, pairwise([left, *rest]), strict=True)
            found, decisive = {_link(op, *pair, name, sample) for op, pair in links}, False
        case _:
            return None
    return decisive if decisive in found else None if None in found else not decisive


def _link(op: ast.cmpop, left: ast.expr, right: ast.expr, name: str, sample: Any) -> bool | None:
    is_it = [isinstance(each, ast.Name) and each.id == name for each in (left, right)]
    if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.Tuple | ast.List | ast.Set):
        members = [*map(_constant, right.elts)]
        is_known = is_it[0] and None not in members
        return (sample in members) == isinstance(op, ast.In) if is_known else None
    values = [sample if it else _constant(e) for it, e in zip(is_it, (left, right), strict=True)]
    are_numbers = all(isinstance(each, int) for each in values)
    compare = _EQUALITIES.get(type(op)) or (_ORDERS.get(type(op)) if are_numbers else None)
    return bool(compare(*values)) if compare and sum(is_it) == 1 and None not in values else None
