"""Carrying places and changes from one text of a document to another."""

from collections.abc import Sequence

from sr_lsp.base.text import Replacement, apply, differences, split_lines


def carried(offset: int, changes: Sequence[Replacement], old: str) -> int:
    """Where a line starts after changes to whole lines. One that was replaced keeps its rank."""
    shift = 0
    for change in changes:
        if change.span.end <= offset:
            shift += change.growth
        elif change.span.start <= offset:
            rank, new = len(split_lines(old[change.span.start : offset])), split_lines(change.text)
            return change.span.start + shift + sum(map(len, new[:-1][:rank]))
    return offset + shift


def merged(base: str, one: str, other: str) -> str | None:
    """With the changes of both, or None if they change one place in two ways."""
    changes = dict.fromkeys([*differences(base, one), *differences(base, other)])
    if len({each.span for each in changes}) < len(changes):
        return None
    try:
        return apply(base, changes)
    except ValueError:
        return None
