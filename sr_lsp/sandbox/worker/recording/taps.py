"""Compile a module so that each function tells of its calls, its paths and what it is answered."""

from __future__ import annotations

import ast
import builtins
import contextlib
import gc
import itertools
import warnings
from collections.abc import Container, Iterator
from types import CodeType
from typing import Any

from .tapped import EAR

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CLOSED = {*_FUNCTIONS, ast.ClassDef, ast.Lambda, ast.Name, ast.Constant, ast.JoinedStr}
_HEARD = {ast.Call, ast.Await, ast.For, ast.AsyncFor, ast.With, ast.AsyncWith}
_READ_LOCALS = {"locals": 0, "vars": 0, "dir": 0, "eval": 1, "exec": 1}
"""Called with no more arguments than that, each would see the taps' variables."""
_COMPILERS = ("jit", "vectorize", "compile", "script", "kernel", "cfunc", "function")
"""The ends of the names of decorators that translate a function, and could not with taps."""
_AROUND = """\
_sr_given = ({given})
_sr_path = 0
{tap}.calls += 1
_sr_call = {tap}.enter(_sr_given) if {tap}.calls >= {tap}.due else None
try:
    pass
finally:
    if _sr_call or _sr_path not in {tap}.paths:
        {tap}.leave(_sr_call, _sr_path, _sr_given)
    else:
        {tap}.paths[_sr_path] += 1
"""
_MOST_BLOCKS = 200
_LOAD = ast.Load()


def with_taps(source: bytes, path: str) -> CodeType:
    with warnings.catch_warnings(), contextlib.ExitStack() as stack:
        if gc.isenabled():  # A tree has no cycles, and so many nodes would set it off often.
            gc.disable()
            stack.callback(gc.enable)
        warnings.simplefilter("ignore")
        tree = ast.parse(source, path)
        for name, function in named_functions(tree, ""):
            _tap(name, function)
        return compile(tree, path, "exec", dont_inherit=True)


def named_functions(node: ast.AST, prefix: str) -> Iterator[tuple[str, Any]]:
    """Those that can be called by name."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _FUNCTIONS):
            yield prefix + child.name, child
        elif isinstance(child, ast.ClassDef):
            yield from named_functions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from named_functions(child, prefix)


def _tap(name: str, function: Any) -> None:
    decorators = (getattr(each, "func", each) for each in function.decorator_list)
    if any(getattr(e, "attr", getattr(e, "id", "")).endswith(_COMPILERS) for e in decorators):
        return
    start = 0 if ast.get_docstring(function, clean=False) is None else 1
    body = function.body[start:]
    if not body or (nodes := _own_nodes(body)) is None:
        return
    blocks = itertools.count()
    for node in nodes:
        if type(node) in _HEARD:
            _listen(node)
        for block in () if isinstance(node, ast.expr) else _blocks(node):
            bit = ast.Constant(1 << next(blocks) % _MOST_BLOCKS, **_place(node))
            path = ast.Name("_sr_path", ast.Store(), **_place(node))
            block.insert(0, ast.AugAssign(path, ast.BitOr(), bit, **_place(node)))
    listed = function.args
    every = (*listed.posonlyargs, *listed.args, listed.vararg, *listed.kwonlyargs, listed.kwarg)
    names = [each.arg for each in every if each]
    tap = repr(EAR + " ".join([name, *names]))
    around: Any = ast.parse(_AROUND.format(tap=tap, given="".join(f"{e}, " for e in names)))
    place = _place(body[0])
    for each in _own_nodes(around.body, ()) or ():
        vars(each).update(place)
    around.body[-1].body = body
    function.body[start:] = around.body


def _own_nodes(body: list[ast.stmt], closed: Container[type] = _CLOSED) -> list[Any] | None:
    """None if the function reads its own variables by name."""
    nodes: list[Any] = list(body)
    for node in nodes:
        kind = type(node)
        name = getattr(node.func, "id", "") if kind is ast.Call else ""
        if name in _READ_LOCALS and len(node.args) <= _READ_LOCALS[name]:
            return None
        for part in () if kind in closed else vars(node).values():
            if type(part) is list:
                nodes += [each for each in part if isinstance(each, ast.AST)]
            elif isinstance(part, ast.expr) and type(part) not in closed:
                nodes.append(part)
    return nodes


def _blocks(node: Any) -> list[list[ast.stmt]]:
    if type(node) is ast.If:
        return [node.body, node.orelse] if node.orelse else [node.body]
    if type(node) in (ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler):
        return [node.body]
    return [each.body for each in getattr(node, "cases", ())]


def _listen(node: Any) -> None:
    """To each call, loop, `with` and `await`: first to what is asked, then to its answer."""
    kind = type(node)
    if kind is ast.Call and type(node.func) is ast.Attribute:
        key = _key(f".{node.func.attr}", node)
        node.func.value = _heard("before", key, node.func.value)
        _wrap(node, key)
    elif kind is ast.Call and type(node.func) is ast.Name and node.func.id not in vars(builtins):
        node.func = _heard("before", key := _key("", node), node.func)
        _wrap(node, key)
    elif kind is ast.Await:
        node.value = _heard("before", key := _key("await", node), node.value)
        _wrap(node, key)
    elif kind in (ast.For, ast.AsyncFor) and (item := _read_again(node.target)):
        node.iter = _heard("before", key := _key("[]", node), node.iter)
        node.body.insert(0, ast.Expr(_heard("after", key, item), **_place(node)))
    for each in node.items if kind in (ast.With, ast.AsyncWith) else ():
        if entered := _read_again(each.optional_vars):
            key = _key(".__enter__", each.context_expr)
            each.context_expr = _heard("before", key, each.context_expr)
            node.body.insert(0, ast.Expr(_heard("after", key, entered), **_place(node)))


def _wrap(node: Any, key: str) -> None:
    """In place, since its parent is not at hand."""
    inner = type(node)(**vars(node))
    outer = _heard("after", key, inner)
    vars(node).clear()
    node.__class__ = ast.Call
    vars(node).update(vars(outer))


def _heard(when: str, key: str, value: ast.expr) -> ast.expr:
    place = _place(value)
    # A method's call is put on the line at which its name ends, so that is where the value starts.
    point = {**place, "end_lineno": value.lineno, "end_col_offset": value.col_offset}
    method = ast.Attribute(ast.Constant(EAR, **point), when, _LOAD, **point)
    return ast.Call(method, [ast.Constant(key, **point), value], [], **place)


def _read_again(target: Any) -> ast.expr | None:
    if type(target) is ast.Name:
        return ast.Name(target.id, _LOAD, **_place(target))
    items: list[Any] = [*map(_read_again, target.elts)] if type(target) is ast.Tuple else []
    return ast.Tuple(items, _LOAD, **_place(target)) if items and all(items) else None


def _key(step: str, node: Any) -> str:
    return f"{step} {node.end_lineno}:{node.end_col_offset}"


def _place(node: Any) -> dict[str, Any]:
    return {
        "lineno": node.lineno,
        "col_offset": node.col_offset,
        "end_lineno": node.end_lineno,
        "end_col_offset": node.end_col_offset,
    }
