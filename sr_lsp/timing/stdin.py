"""Grow a program's standard input, keeping the format and whatever holds in every sample."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from sr_lsp.sandbox.worker.protocol import Case
from sr_lsp.timing import layouts
from sr_lsp.timing.arguments import grown_text
from sr_lsp.timing.family import Family
from sr_lsp.timing.layouts import Count, Layout, Lines, Part, Place, Reading, is_integer, value_of

_MOST_VALUES, _LARGEST_NUMBER = 60_000, 10**12


def families(cases: Sequence[Case]) -> Iterator[Family]:
    if fit := layouts.best_layout([case["stdin"] for case in cases]):
        layout, readings = fit
        counted = tuple(dict.fromkeys(count.place for part in layout for count in part.counts))
        for base in sorted(readings, key=lambda each: -sum(map(len, each)))[:3]:
            loose = [
                (at, column)
                for at, part in enumerate(layout)
                if not part.counts
                for column in range(len(base[at][0]))
                if (at, column) not in counted
            ]
            groups = [(), tuple(loose), *((each,) for each in loose[:4])]
            for group in dict.fromkeys(groups):
                if counted or group:
                    grower = _Grower(layout, readings, base, (*counted, *group))
                    make = functools.partial(grower.case, cases[0])
                    yield Family(grower.description, make, grower.largest, cases[0])
    if not (fit and any(part.counts for part in fit[0])):
        # It may read to the end of its input, however long that is.
        longest = max(cases, key=lambda case: len(case["stdin"]))
        make = functools.partial(_more_lines, longest)
        yield Family("n lines of standard input", make, _MOST_VALUES // 4, longest)
    for case in cases[:8]:
        yield Family.of_one(f"standard input {case['stdin'][:40]!r}", case)


def _more_lines(case: Case, size: int, seed: int) -> Case:
    lines = Random(seed).choices(case["stdin"].splitlines() or [""], k=size)
    return case | {"stdin": "\n".join(lines) + "\n"}


@dataclass(frozen=True)
class _Grower:
    layout: Layout
    readings: list[Reading]
    base: Reading
    growing: tuple[Place, ...]

    @property
    def description(self) -> str:
        lines = []
        for at, part in enumerate(self.layout):
            tokens = self.base[at][0] if not part.counts else []
            grown = ["n" if is_integer(each) else "n letters" for each in tokens]
            line = " ".join(
                grown[k] if (at, k) in self.growing else e for k, e in enumerate(tokens)
            )
            line = "n values" if part.width else "n letters" if part.letters else line
            block = f"n lines of {line}" if line else "n lines"
            lines.append(block if part.rows else line)
        return f"standard input of the form {' / '.join(lines)}"

    @property
    def largest(self) -> int:
        if any(len(part.counts) > 1 for part in self.layout):
            return math.isqrt(_MOST_VALUES)
        has_text = not all(is_integer(self.base[at][0][column]) for at, column in self.growing)
        is_long = has_text or any(part.counts for part in self.layout)
        return _MOST_VALUES // 3 if is_long else _LARGEST_NUMBER

    def case(self, template: Case, size: int, seed: int) -> Case:
        rng = Random(seed)
        made: Reading = []
        for at, part in enumerate(self.layout):
            if part.counts:
                made.append(self._block(at, part, made, size, rng))
            else:
                made.append(
                    [[self._plain((at, k), size, rng) for k in range(len(self.base[at][0]))]]
                )
        text = "".join(" ".join(line) + "\n" for lines in made for line in lines)
        return template | {"stdin": text}

    def _plain(self, place: Place, size: int, rng: Random) -> str:
        token = self.base[place[0]][0][place[1]]
        if place not in self.growing:
            return token
        if not is_integer(token):
            return grown_text(token, "mixed", size, rng)
        if any(count.place == place for part in self.layout for count in part.counts):
            return str(size)
        numbers = (value_of(Count(each), self.base) or 0 for each in self.growing)
        scaled = size * int(token) // max(1, *map(abs, numbers))
        return str(scaled - rng.randint(0, abs(scaled) // 50) or token)

    def _block(self, at: int, part: Part, made: Reading, size: int, rng: Random) -> Lines:
        rows = (value_of(part.rows, made) or 0) if part.rows else 1
        seen = [(reading[at], self._bound(reading)) for reading in self.readings if reading[at]]
        lines = [line for each, _ in seen for line in each]
        if not lines:
            return []
        if part.letters:
            letters = "".join(line[0] for line in lines)
            return [[grown_text(letters, "mixed", size, rng)] for _ in range(rows)]
        if part.width:
            samples = [(line, bound) for each, bound in seen for line in each]
            width = value_of(part.width, made) or 0
            return [_column(samples, width, size, rng) for _ in range(rows)]
        if len(set(map(len, lines))) > 1:
            return rng.choices(lines, k=rows)
        columns = [
            _column([([line[k] for line in each], bound) for each, bound in seen], rows, size, rng)
            for k in range(len(lines[0]))
        ]
        grown = [list(line) for line in zip(*columns, strict=True)]
        return _as_pairs(grown, seen, part, rng)

    def _bound(self, reading: Reading) -> int:
        counts = [Count(each.place) for part in self.layout for each in part.counts]
        return max(value_of(each, reading) or 0 for each in counts)


def _column(samples: list[tuple[list[str], int]], count: int, size: int, rng: Random) -> list[str]:
    """Each sample is some values, and the size of the input that they were in."""
    tokens = [token for values, _ in samples for token in values]
    if not all(map(is_integer, tokens)):
        if len(set(tokens)) * 2 <= len(tokens) or not all(map(str.isalpha, tokens)):
            return rng.choices(tokens, k=count)
        letters = "".join(tokens)
        return [
            grown_text(letters, "mixed", len(each), rng) for each in rng.choices(tokens, k=count)
        ]
    runs = [([int(each) for each in values], bound) for values, bound in samples if values]
    low, high = min(map(int, tokens), default=0), max(map(int, tokens), default=0)
    telling = [values for values, _ in runs if len(values) > 2]
    if low >= 0 and high > 2 and all(max(values) <= bound for values, bound in runs):
        low = min(low, 1)
        high = size - 1 + low  # They are positions, and grow with the input.
    if telling and all(len(set(values)) == len(values) for values, _ in runs):
        drawn = rng.sample(range(low, max(min(high, 10**18) + 1, low + count)), count)
    else:
        drawn = [rng.randint(low, high) for _ in range(count)]
    if telling and all(values == sorted(values) for values in telling):
        drawn.sort()
    return list(map(str, drawn))


def _as_pairs(grown: Lines, seen: list[tuple[Lines, int]], part: Part, rng: Random) -> Lines:
    """Lines that start with two positions: the edges of a tree, or ranges that run upwards."""
    starts = [(line[:2], bound) for lines, bound in seen for line in lines]
    if not all(len(pair) == 2 and all(map(is_integer, pair)) for pair, _ in starts):
        return grown
    pairs = [(int(first), int(second), bound) for (first, second), bound in starts]
    is_one_short = part.rows and part.rows.offset
    if is_one_short and all(0 < min(each) <= max(each) == each[2] for each in pairs):
        return [[str(rng.randint(1, k + 1)), str(k + 2), *line[2:]] for k, line in enumerate(grown)]
    if all(first <= second for first, second, _ in pairs):
        return [[*sorted(line[:2], key=int), *line[2:]] for line in grown]
    return grown
