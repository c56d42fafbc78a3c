"""Each call that the unit makes of a fake from set-up code counts as a call of a stand-in does."""

from __future__ import annotations

import ast
import builtins
import sys
from typing import Any

from .world import WORLD

FILE = "<set-up code>"
_NOTE = "__sr_fake__"
_DEEDS = {"__call__", "__enter__", "__exit__", "__aenter__", "__aexit__"}
_DEEDS |= {"__setitem__", "__delitem__"}


def watch_fakes(tree: ast.Module) -> ast.Module:
    setattr(builtins, _NOTE, _note_call)
    if "mock" in ast.dump(tree).lower():
        _watch_mocks()
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Lambda):
            node.body = ast.BoolOp(ast.Or(), [_noting("lambda"), node.body])
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            is_read = any(ast.unparse(each).endswith("property") for each in node.decorator_list)
            if _is_a_deed(node.name) and not is_read:
                node.body.insert(0, ast.Expr(_noting(node.name)))
    return ast.fix_missing_locations(tree)


def _noting(name: str) -> ast.expr:
    return ast.Call(ast.Name(_NOTE, ast.Load()), [ast.Constant(name)], [])


def _is_a_deed(name: str) -> bool:
    """Reads may be repeated or swapped."""
    return not name.startswith("__") or name in _DEEDS


def _note_call(name: str) -> None:
    frame = sys._getframe(1)
    if WORLD.is_building or (frame.f_back and frame.f_back.f_code.co_filename == FILE):
        return
    code = frame.f_code
    named = {k: v for k, v in frame.f_locals.items() if k not in code.co_freevars}
    owner = f"{type(named.pop('self')).__name__}." if "self" in named else ""
    _note(owner + name, (), {} if name.endswith("exit__") else named)


def _note(label: str, given: tuple[Any, ...], named: dict[str, Any]) -> None:
    if not WORLD.is_building:
        WORLD.roots.add(label.partition(".")[0].partition("(")[0])
        WORLD.questions.add((WORLD.call(label, given, named), "value"))


def _watch_mocks() -> None:
    from unittest import mock

    def count(self: Any, /, *given: Any, **named: Any) -> None:
        label = self._extract_mock_name()
        if _is_a_deed(label.rpartition(".")[2]):
            _note(label, () if label.endswith("exit__") else given, named)
        usual(self, *given, **named)

    mixin: Any = mock.CallableMixin
    usual, mixin._increment_mock_call = mixin._increment_mock_call, count
    vars(mock)["NonCallableMock"].__repr__ = lambda self: f"<{self._extract_mock_name()}>"
