"""Calls that someone wrote down in doctests, docstrings and call sites."""

import ast
import contextlib
import re
from collections.abc import Iterator

from sr_lsp.sandbox.worker.protocol import Recipes
from sr_lsp.sandbox.worker.values import recipe_for
from sr_lsp.syntax.module import Function, compile_quietly
from sr_lsp.syntax.scopes import parameters

_MOST_CALLS, _LONGEST_CALL = 40, 1500


def written_calls(text: str, function: Function, is_bound: bool) -> Iterator[Recipes]:
    """The literal arguments of each call in the text, by parameter."""
    for match in list(re.finditer(rf"(?<!def )\b{re.escape(function.name)}\(", text))[:_MOST_CALLS]:
        if not (call := _call_at(text[match.start() : match.start() + _LONGEST_CALL])):
            continue
        recipes = {}
        for name, node in by_parameter(call, function, is_bound).items():
            with contextlib.suppress(ValueError, TypeError):
                recipes[name] = recipe_for(ast.literal_eval(node))
        if recipes:
            yield recipes


def by_parameter(call: ast.Call, function: Function, is_bound: bool) -> dict[str, ast.expr]:
    listed = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    positional = listed[1:] if is_bound else listed
    names = {each.arg for each in parameters(function.args)}
    given = dict(zip(positional, call.args, strict=False))
    if function.args.vararg:
        given[function.args.vararg.arg] = ast.List(call.args[len(positional) :], ast.Load())
    return given | {e.arg: e.value for e in call.keywords if e.arg and e.arg in names}


def _whole_call(text: str) -> ast.Call | None:
    with contextlib.suppress(SyntaxError, ValueError):
        match compile_quietly(text.strip(), ast.PyCF_ONLY_AST).body:
            case [ast.Expr(value=ast.Call() as call)]:
                return call
    return None


def _call_at(text: str) -> ast.Call | None:
    for closing in re.finditer(r"\)", text):
        candidate = text[: closing.end()]
        may_be_whole = candidate.count("(") <= candidate.count(")") or re.search("['\"]", candidate)
        if may_be_whole and (call := _whole_call(candidate)):
            return call
    return None
