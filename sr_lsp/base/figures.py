"""Numbers as people read them."""

from collections.abc import Iterable
from itertools import groupby


def duration(seconds: float) -> str:
    unit, name = next(
        (each for each in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= each[0]),
        (1e-9, "ns"),
    )
    return f"{figure(seconds / unit)} {name}"


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 2 else f"{number:.2f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count:,} {noun}s"


def lines_text(numbers: Iterable[int]) -> str:
    lines = sorted(set(numbers))
    runs = ([e for _, e in run] for _, run in groupby(enumerate(lines), lambda e: e[1] - e[0]))
    listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{'lines' if len(lines) > 1 else 'line'} {listed}"
