"""What one measure makes of a unit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_MOST_NAMED = 5


@dataclass(frozen=True)
class Reading:
    score: float
    """From 0 to 1."""
    figure: str
    """What was measured, in words and a number."""
    raised: Sequence[str] = ()
    lowered: Sequence[str] = ()
    """Sentences. A score under 1 has at least one."""


def listed(items: Iterable[str]) -> str:
    *first, last = found = list(dict.fromkeys(items))
    if len(found) > _MOST_NAMED:
        first, last = found[: _MOST_NAMED - 1], f"{len(found) - _MOST_NAMED + 1} more"
    return f"{', '.join(first)} and {last}" if first else last


def on_lines(lines: Sequence[int]) -> str:
    """They count from 0."""
    return f"{'lines' if len(lines) > 1 else 'line'} {listed(str(each + 1) for each in lines)}"
