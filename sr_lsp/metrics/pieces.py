"""A unit as the pieces that are read one at a time. A tiny helper is read as part of its caller.

So cutting code into shreds moves nothing out of the piece that it came from.
"""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sr_lsp.metrics.cognitive import Break, breaks
from sr_lsp.metrics.structure import bodies, is_elif, statement_count
from sr_lsp.syntax.module import Function, Module, last_name
from sr_lsp.syntax.units import Unit, blocks_in, whole_file

FEW_SHREDS = 3
"""So many tiny helpers may each be there for its name."""
_TINY = 2
_SMALL = 3
"""Statements, besides a last `return`. Small helpers are shreds where there are more than a few."""


@dataclass(frozen=True, eq=False)
class Piece:
    function: Function | None
    """None for the code outside the functions."""
    body: Sequence[ast.stmt]
    shreds: dict[ast.AST, Function]
    """By the one call of each."""

    @property
    def name(self) -> str:
        return name_of(self.function)

    @cached_property
    def size(self) -> int:
        moved = (max(0, statement_count(each.body) - 1) for each in self.shreds.values())
        return statement_count(self.body) + sum(moved)

    @cached_property
    def breaks(self) -> list[Break]:
        return list(breaks(self.body, self.shreds))

    @property
    def complexity(self) -> int:
        return sum(each.points for each in self.breaks)


@lru_cache(maxsize=4)  # Each measure asks in turn.
def pieces(unit: Unit, original: Unit) -> list[Piece]:
    new, own = added_functions(unit, original), unit.functions
    helpers = {each for each in own if each in new or each.name.startswith("_")}
    found = [
        Piece(function, body, _shreds_of(unit.module, function, helpers.__contains__))
        if function and len(own) > 1
        else Piece(function, body, {})
        for function, body in bodies(unit)
    ]
    folded = {each for piece in found for each in piece.shreds.values()}
    return [each for each in found if each.function not in folded]


class WithShreds(Unit):
    """A function, with the tiny helpers that it has elsewhere in its file."""

    @cached_property
    def functions(self) -> list[Function]:
        own = Unit(self.module, self.span).functions
        shreds = _shreds_of(self.module, own[0], lambda each: each.name.startswith("_"))
        return [*dict.fromkeys([*own, *shreds.values()])]


def name_of(function: Function | None) -> str:
    return f"`{function.name}`" if function else "This code"


def added_functions(unit: Unit, original: Unit) -> list[Function]:
    known = {each.name for each in original.functions}
    return [each for each in unit.functions if each.name not in known]


def unused_functions(unit: Unit, original: Unit) -> list[Function]:
    """The added ones that nothing names. One that takes a lost one's place was only renamed."""
    added = added_functions(unit, original)
    if len(unit.functions) <= len(original.functions):
        return []
    return [each for each in added if not _mentions(unit.module)[0][each.name]]


def _shreds_of(
    module: Module, function: Function, is_helper: Callable[[Function], bool]
) -> dict[ast.AST, Function]:
    """Only a private or a new function is a helper: others may have callers in other files."""

    def reached(limit: int) -> Iterator[tuple[ast.AST, Function]]:
        pending = [function]
        while pending:
            for call, each in _single_calls(module).get(pending.pop(), {}).items():
                if each is not function and is_helper(each) and _work_in(each) <= limit:
                    yield call, each
                    pending.append(each)

    small = dict(reached(_SMALL))
    return small if len(small) > FEW_SHREDS else dict(reached(_TINY))


def _work_in(function: Function) -> int:
    count = statement_count(function.body)
    return count - 1 if isinstance(function.body[-1], ast.Return) else count


@lru_cache(maxsize=2)
def _single_calls(module: Module) -> dict[Function | None, dict[ast.AST, Function]]:
    """For each function, its calls of the small functions that nothing else in the file names."""
    functions = whole_file(module).functions
    defined = Counter(each.name for each in functions)
    small = {
        each.name: each
        for each in functions
        if defined[each.name] == 1 and not each.name.endswith("__") and _work_in(each) <= _SMALL
    }
    found: dict[Function | None, dict[ast.AST, Function]] = {}
    if small:
        mentions, calls = _mentions(module)
        for name in (each for each in small if mentions[each] == 1 and each in calls):
            call, caller = calls[name]
            found.setdefault(caller, {})[call] = small[name]
    return found


@lru_cache(maxsize=2)
def _mentions(module: Module) -> tuple[Counter[str], dict[str, tuple[ast.Call, Function | None]]]:
    """How often each name is used, and a call of it with the function that makes the call."""
    mentions, calls = Counter[str](), {}
    pending: list[tuple[ast.AST, Function | None]] = [(module.tree, None)]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, ast.Name | ast.Attribute):
            mentions[last_name(node)] += 1
        elif isinstance(node, ast.Call):
            calls[last_name(node.func)] = node, owner
        owner = node if isinstance(node, Function) else owner
        pending += [(each, owner) for each in ast.iter_child_nodes(node)]
    return mentions, calls


def heaviest(
    body: Sequence[ast.stmt], lines: Iterable[tuple[int, int]]
) -> tuple[ast.stmt, int] | None:
    """The block to move out, with its weight: the heaviest that leaves a quarter behind.

    `lines` gives the weights, each with its line. No block of under a fifth is worth naming.
    """
    weights = Counter[int]()
    for line, weight in lines:
        weights[line] += weight
    total, pending, found = weights.total(), list(body), []
    while pending:
        node = pending.pop()
        if isinstance(node, Function | ast.ClassDef) or not blocks_in(node):
            continue
        weight = sum(weights[each] for each in range(node.lineno, (node.end_lineno or 0) + 1))
        # An `if` with an `else` is named by its first line, which may head the lighter way.
        is_a_chain = isinstance(node, ast.If) and bool(node.orelse)
        if weight > 0.75 * total or is_a_chain:
            pending += _blocks_inside(node)
        elif weight >= 0.2 * total:
            found.append((node, weight))
    return max(found, key=lambda each: (each[1], -each[0].lineno), default=None)


def _blocks_inside(node: ast.stmt) -> Iterator[ast.stmt]:
    """The rest of a chain of `elif` is no block that could be moved."""
    while isinstance(node, ast.If) and node.orelse and is_elif(node, node.orelse[0]):
        yield from node.body
        node = node.orelse[0]
    yield from (each for block in blocks_in(node) for each in block)
