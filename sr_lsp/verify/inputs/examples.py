"""Calls that someone wrote down: in doctests and docstrings, at call sites, or by a model."""

import ast
import contextlib
import re
from collections.abc import Iterator
from typing import Any

from sr_lsp.sandbox.worker.values import recipe_for
from sr_lsp.syntax.module import Function, compile_quietly
from sr_lsp.syntax.scopes import parameters

_MOST_CALLS, _LONGEST_CALL = 40, 1500


def written_calls(text: str, function: Function, skipped: int) -> Iterator[dict[str, Any]]:
    """The literal arguments of each call in the text, by parameter. `skipped` counts `self`."""
    positional = [each.arg for each in (*function.args.posonlyargs, *function.args.args)][skipped:]
    names = {each.arg for each in parameters(function.args)}
    for match in list(re.finditer(rf"(?<!def )\b{re.escape(function.name)}\(", text))[:_MOST_CALLS]:
        if not (call := _call_at(text[match.start() : match.start() + _LONGEST_CALL])):
            continue
        given = dict(zip(positional, call.args, strict=False))
        given |= {each.arg: each.value for each in call.keywords if each.arg and each.arg in names}
        recipes = {}
        for name, node in given.items():
            with contextlib.suppress(ValueError, TypeError):
                recipes[name] = recipe_for(ast.literal_eval(node))
        if recipes:
            yield recipes


def _call_at(text: str) -> ast.Call | None:
    for closing in re.finditer(r"\)", text):
        candidate = text[: closing.end()]
        if candidate.count("(") <= candidate.count(")") or "'" in candidate or '"' in candidate:
            with contextlib.suppress(SyntaxError, ValueError):
                call = compile_quietly(candidate, ast.PyCF_ONLY_AST).body[0].value
                return call if isinstance(call, ast.Call) else None
    return None
