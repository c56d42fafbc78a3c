"""Learn the format of a program's input from samples: which numbers say how much follows."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

Lines = list[list[str]]
Place = tuple[int, int]
"""A value on a plain line: the index of its part, and its column."""
_WIDEST_HEADER, _MOST_GUESSES, _MOST_PLAIN_LINES = 6, 300, 12


@dataclass(frozen=True)
class Count:
    place: Place
    offset: int = 0


@dataclass(frozen=True)
class Part:
    """A line, or a run of like lines. With no count, it is a plain line of single values."""

    rows: Count | None = None
    width: Count | None = None
    """The number of values on a line."""
    letters: Count | None = None
    """The length of a line's one word."""
    values: int = 0
    """The number of values on a plain line."""

    @property
    def counts(self) -> list[Count]:
        return [each for each in (self.rows, self.width, self.letters) if each]


Layout = tuple[Part, ...]
Reading = list[Lines]
"""A sample's lines, for each part."""


def is_integer(token: str) -> bool:
    return bool(re.fullmatch(r"0|-?[1-9][0-9]{0,30}", token))


def value_of(count: Count, reading: Reading) -> int | None:
    part, column = count.place
    token = "".join(reading[part][0][column : column + 1])
    return int(token) + count.offset if is_integer(token) else None


def best_layout(samples: Sequence[str]) -> tuple[Layout, list[Reading]] | None:
    """The one that fits the most samples and leaves the least unexplained, with its readings."""
    split = [[line.split() for line in text.strip().split("\n")] for text in samples]
    guesses = {
        layout: None
        for lines in sorted(split, key=len)[-4:]
        for layout in itertools.islice(_guesses(lines, (), []), _MOST_GUESSES)
    }
    fitted = [
        (layout, [reading for lines in split if (reading := _read(layout, lines))])
        for layout in guesses
    ]

    def merit(fit: tuple[Layout, list[Reading]]) -> tuple[int, ...]:
        layout, readings = fit
        counts = [count for part in layout for count in part.counts]
        plain = _plain_lines(layout)
        return len(readings), -plain, -len(layout), -sum(abs(each.offset) for each in counts)

    return max((each for each in fitted if each[1]), key=merit, default=None)


def _plain_lines(layout: Layout) -> int:
    return sum(1 for part in layout if not part.counts)


def _guesses(lines: Lines, layout: Layout, reading: Reading) -> Iterator[Layout]:
    if not lines:
        yield layout
        return
    counts = [
        Count((at, column), offset)
        for offset in (0, -1, 1)
        for at, part in reversed(list(enumerate(layout)))
        if not part.counts
        for column in range(min(len(reading[at][0]), _WIDEST_HEADER))
    ]
    first = lines[0]
    widths = [Part(width=each) for each in counts if value_of(each, reading) == len(first)]
    words = [
        Part(letters=each)
        for each in counts
        if len(first) == 1 and not each.offset and value_of(each, reading) == len(first[0]) > 1
    ]
    blocks = [
        Part(rows, shape.width, shape.letters)
        for rows in counts
        if rows.offset < 1 and (value_of(rows, reading) or 0) > 0
        for shape in (*words, *(each for each in widths if len(first) > 2), Part())
    ]
    plain = [Part(values=len(first))] if _plain_lines(layout) < _MOST_PLAIN_LINES else []
    for part in (*widths, *words, *blocks, *plain):
        if (taken := _take(part, lines, reading)) is not None:
            yield from _guesses(lines[len(taken) :], (*layout, part), [*reading, taken])


def _read(layout: Layout, lines: Lines) -> Reading | None:
    reading: Reading = []
    for part in layout:
        if (taken := _take(part, lines, reading)) is None:
            return None
        reading.append(taken)
        lines = lines[len(taken) :]
    return None if lines else reading


def _take(part: Part, lines: Lines, reading: Reading) -> Lines | None:
    rows = value_of(part.rows, reading) if part.rows else 1
    if rows is None or not 0 <= rows <= len(lines):
        return None
    for line in lines[:rows]:
        if part.width and value_of(part.width, reading) != len(line):
            return None
        if not part.counts and part.values != len(line):
            return None
        if part.letters and [value_of(part.letters, reading)] != list(map(len, line)):
            return None
    return lines[:rows]
