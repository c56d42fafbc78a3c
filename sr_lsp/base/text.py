"""Positions, replacements and diffs. An offset counts code points; lines count from 0."""

import difflib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_TOKEN = re.compile(r"\w+|\r\n|.", re.DOTALL)
_UNIT_SIZES = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_CONTEXT = 3
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True, order=True)
class Span:
    start: int
    end: int

    def contains(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def moved(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)


@dataclass(frozen=True)
class Replacement:
    span: Span
    text: str

    @property
    def growth(self) -> int:
        return len(self.text) - (self.span.end - self.span.start)


def insertion(offset: int, text: str) -> Replacement:
    return Replacement(Span(offset, offset), text)


def split_lines(text: str) -> list[str]:
    """Split as Python and LSP do. `str.splitlines` also splits at form feeds and U+2028."""
    return _LINE.findall(text)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t\f"))].rpartition("\f")[2]


def printable(text: str) -> str:
    """Replace the characters with which text could steer a terminal or reorder a display."""
    return _CONTROLS.sub("\ufffd", text)


class Lines:
    """The one place where columns are converted between UTF-8, UTF-16 and code points."""

    def __init__(self, text: str) -> None:
        self._lines = split_lines(text)
        if not text or text[-1] in "\r\n":
            self._lines.append("")
        self._starts = list(accumulate(map(len, self._lines), initial=0))

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, line: int) -> str:
        return self._lines[line]

    def start(self, line: int) -> int:
        return self._starts[min(line, len(self))]

    def span(self, first: int, last: int) -> Span:
        """Whole lines, `last` and its line end included."""
        return Span(self.start(first), self.start(last + 1))

    def line_of(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), len(self)) - 1

    def offset(self, line: int, column: int, encoding: str = "utf-32") -> int:
        if line >= len(self):
            return self._starts[-1]
        content = self._lines[line].rstrip("\r\n")
        if content.isascii():
            return self._starts[line] + min(column, len(content))
        codec, size = _UNIT_SIZES[encoding]
        before = content.encode(codec, "replace")[: column * size]
        return self._starts[line] + len(before.decode(codec, "ignore"))

    def position(self, offset: int, encoding: str = "utf-32") -> tuple[int, int]:
        line = self.line_of(offset)
        codec, size = _UNIT_SIZES[encoding]
        before = self._lines[line][: offset - self._starts[line]]
        return line, len(before.encode(codec, "replace")) // size

    def newline_near(self, line: int) -> str:
        """The line end that a new line should have next to this one."""
        for neighbour in reversed(self._lines[max(line - 2, 0) : line + 1]):
            if ending := neighbour[len(neighbour.rstrip("\r\n")) :]:
                return ending
        return "\n"


def apply(text: str, replacements: Iterable[Replacement]) -> str:
    """Make all replacements at once. Insertions at one offset keep their order."""
    pieces: list[str] = []
    done = 0
    for replacement in sorted(replacements, key=lambda each: each.span):
        if replacement.span.start < done:
            raise ValueError(f"overlapping replacements at offset {replacement.span.start}")
        pieces += text[done : replacement.span.start], replacement.text
        done = replacement.span.end
    return "".join(pieces) + text[done:]


def follow(span: Span, replacements: Iterable[Replacement]) -> Span | None:
    """Where a span's text lies after the replacements, or None if one of them touched it."""
    shift = 0
    for replacement in replacements:
        if replacement.span.end <= span.start:
            shift += replacement.growth
        elif replacement.span.start < span.end:
            return None
    return Span(span.start + shift, span.end + shift)


def stretch(span: Span, replacements: Sequence[Replacement]) -> Span:
    """A span of whole lines after the replacements, with whatever they put in or at its start."""
    before = sum(each.growth for each in replacements if each.span.start < span.start)
    upto = sum(each.growth for each in replacements if each.span.start < span.end)
    return Span(span.start + before, span.end + upto)


def differences(old: str, new: str) -> list[Replacement]:
    """Small replacements that turn `old` into `new`: by line, then by word."""
    found = []
    for block in line_differences(old, new):
        old_lines, new_lines = split_lines(block.span.of(old)), split_lines(block.text)
        if len(old_lines) != len(new_lines):
            found.append(block)
            continue
        offset = block.span.start
        for before, after in zip(old_lines, new_lines, strict=True):
            found += _differences(_TOKEN.findall(before), _TOKEN.findall(after), offset)
            offset += len(before)
    return found


def line_differences(old: str, new: str) -> list[Replacement]:
    return _differences(split_lines(old), split_lines(new), 0)


def differences_around(span: Span, old: str, new: str) -> list[Replacement]:
    """`differences` that leave a span of whole lines alone, if its text is plainly still there.

    A diff may otherwise match one of its lines with a like one that was added next to it.
    """
    changes, kept = differences(old, new), span.of(old)
    if follow(span, changes) or not old.count(kept) == new.count(kept) == 1:
        return changes
    head, _, tail = new.partition(kept)
    if head[-1:] not in "\r\n":
        return changes
    below = differences(old[span.end :], tail)
    return [
        *differences(old[: span.start], head),
        *(Replacement(each.span.moved(span.end), each.text) for each in below),
    ]


def changed_span(old: str, new: str) -> Span:
    """The one span of `old` outside which both texts are the same."""
    limit = min(len(old), len(new))
    head = bisect_left(range(1, limit + 1), True, key=lambda size: not new.startswith(old[:size]))
    sizes = range(1, limit - head + 1)
    tail = bisect_left(sizes, True, key=lambda size: not new.endswith(old[-size:]))
    return Span(head, len(old) - tail)


def _differences(old: list[str], new: list[str], offset: int) -> list[Replacement]:
    # The shared head and tail are cut off first: difflib is quadratic in what it is given.
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    offset += sum(map(len, old[:head]))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    starts = list(accumulate(map(len, old), initial=offset))
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    return [
        Replacement(Span(starts[old_from], starts[old_to]), "".join(new[new_from:new_to]))
        for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes()
        if tag != "equal"
    ]


def _shared(left: list[str], right: list[str]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))


class _Context(str):
    """Equal only to itself. Paired with a like line, it would leave a hunk without context."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def unified_diff(old: str, new: str, path: str) -> str:
    """A patch in the form that `git apply` takes, for which only a line feed ends a line."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
    old_name, new_name = [_as_git_spells(f"{side}/{path.lstrip('/')}") for side in "ab"]
    # difflib gets only what differs, and its context. The line numbers are then put right.
    same = _shared(before, after)
    head, tail = max(same - _CONTEXT, 0), _shared(before[same:][::-1], after[same:][::-1])
    opening = [*map(_Context, before[head:same])]
    ending = [*map(_Context, before[len(before) - tail :][:_CONTEXT])]
    before, after = ([*opening, *e[same : len(e) - tail], *ending] for e in (before, after))
    lines = (
        re.sub(r"(?<= [-+])\d+", lambda at: str(int(at[0]) + head), e) if e[0] == "@" else e
        for e in difflib.unified_diff(before, after, old_name, new_name, n=_CONTEXT)
    )
    return "".join(e if e.endswith("\n") else e + "\n\\ No newline at end of file\n" for e in lines)


def _as_git_spells(name: str) -> str:
    if name.isprintable() and not re.search(r'["\\]', name):
        return name + ("\t" if " " in name else "")
    data = name.encode("utf-8", "surrogateescape")
    quoted = (chr(e) if 32 <= e < 127 and e not in b'"\\' else f"\\{e:03o}" for e in data)
    return f'"{"".join(quoted)}"'
