"""Refusing a unit that is too large, with the parts of it that are not."""

import ast
from collections.abc import Callable, Iterator
from itertools import accumulate, islice

from sr_lsp.base import limits
from sr_lsp.base.errors import InputError
from sr_lsp.model.chat import estimate_tokens
from sr_lsp.syntax.module import Definition, first_line, last_line
from sr_lsp.syntax.units import Unit, blocks_in, require_shallow, select, unit_of

_OFFERED = 3
_PROMPT_TOKENS = 600


def require_workable(unit: Unit, context_tokens: int) -> None:
    subject = f"{unit.module.name}::{unit.name}"
    require_shallow(unit)
    if len(unit.lines) > limits.UNIT_LINES:
        raise InputError(
            f"{subject} has {len(unit.lines):,} lines, and the limit is {limits.UNIT_LINES:,}. "
            + smaller_parts(unit, context_tokens)
        )
    # The reply needs as much room as the code.
    if 2 * (tokens := estimate_tokens(unit.text)) > context_tokens:
        raise InputError(
            f"{subject} has about {tokens:,} tokens, too many for a context of "
            f"{context_tokens:,}. Set context-tokens if the model has more. "
            + smaller_parts(unit, context_tokens)
        )


def smaller_parts(unit: Unit, context_tokens: int) -> str:
    """An offer of the largest blocks that leave room for a critique and a rewrite."""
    room = min((context_tokens - _PROMPT_TOKENS) // 4, estimate_tokens(unit.text) // 2)
    costs = list(
        accumulate((estimate_tokens(unit.module.lines[at]) for at in unit.lines), initial=0)
    )

    def fits(first: ast.stmt, last: ast.stmt) -> bool:
        start, end = first_line(first) - unit.first, last_line(last) + 1 - unit.first
        return costs[end] - costs[start] <= room and end - start <= limits.UNIT_LINES

    parts = sorted(_parts(unit, unit.statements, fits), key=lambda part: -len(part.lines))
    selectable = (e for e in parts if select(unit.module, e.first, e.last).span == e.span)
    names = [_target(part) for part in islice(selectable, _OFFERED)]
    return f"These parts fit: {', '.join(names)}." if names else "Select less code."


def _parts(
    unit: Unit, block: list[ast.stmt], fits: Callable[[ast.stmt, ast.stmt], bool]
) -> Iterator[Unit]:
    """Each definition by itself, and the longest runs of other statements."""
    run: list[ast.stmt] = []
    for statement in block:
        if run and (isinstance(run[0], Definition) or not _extends(run, statement, fits)):
            yield unit_of(unit.module, run)
            run = []
        if fits(statement, statement):
            run.append(statement)
        else:
            for inner in blocks_in(statement):
                yield from _parts(unit, inner, fits)
    if run:
        yield unit_of(unit.module, run)


def _extends(
    run: list[ast.stmt], statement: ast.stmt, fits: Callable[[ast.stmt, ast.stmt], bool]
) -> bool:
    return not isinstance(statement, Definition) and fits(run[0], statement)


def _target(part: Unit) -> str:
    return f"{part.module.name}:{part.first + 1}-{part.last + 1}"
