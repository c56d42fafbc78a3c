"""Standard input that is made up as a script asks for it, in the form that each read expects."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from .protocol import StdinPlan

_MOST_LINES, _LARGEST_COUNT = 60, 200


class LazyStdin:
    def __init__(self, plan: StdinPlan, path: str, seed: int) -> None:
        self._plan, self._path, self._rng = plan, path, random.Random(seed)
        self._counts: list[int] = []
        self._style = self._rng.choice(["tiny", "tiny", "small", "small", "wide", "constants"])
        self._alphabet = self._rng.choice(
            [*plan["alphabets"], *plan["alphabets"], "ab", "abcxyz", "0123456789"]
        )
        self._offset = self._rng.choice(plan["offsets"])
        self._has_ended = False
        self.typed: list[str] = []
        self.buffer = _Bytes(self)

    def readline(self, _limit: int = -1) -> str:
        if len(self.typed) >= _MOST_LINES:
            # A loop that reads to the end stops here. One that goes on was promised more lines.
            if self._has_ended:
                raise EOFError
            self._has_ended = True
            return ""
        kind, count = self._form()
        if count == "many":
            count = self._size()
        tokens = [self._token(kind) for _ in range(count)]
        if len(self._counts) < 3 and count <= 4:
            self._counts += [
                int(each) for each in tokens if each.isdigit() and 0 < int(each) <= _LARGEST_COUNT
            ]
        self.typed.append(" ".join(tokens) + "\n")
        return self.typed[-1]

    def readlines(self) -> list[str]:
        return [self.readline() for _ in range(self._size())]

    def read(self) -> str:
        return self.readline() if self._form()[1] not in ("many", 1) else "".join(self.readlines())

    def __iter__(self) -> Iterator[str]:
        return iter(self.readlines())

    def __enter__(self) -> LazyStdin:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def _form(self) -> tuple[str, Any]:
        """A helper such as `ints = lambda: ...` gives the kind, and its caller the number."""
        kind = count = None
        frame: FrameType | None = sys._getframe()
        while frame:
            if frame.f_code.co_filename == self._path:
                kind_here, count_here = self._plan["lines"].get(str(frame.f_lineno), (None, None))
                kind = kind or kind_here
                count = (count_here or count) if count in (None, "many") else count
            frame = frame.f_back
        return kind or "any", count or 1

    def _size(self) -> int:
        if not self._counts:
            return self._rng.randint(1, 6)
        first = self._counts[0] + self._offset
        return first if first and self._rng.random() < 0.6 else self._rng.choice(self._counts)

    def _token(self, kind: str) -> str:
        rng = self._rng
        if kind == "any" and not self._alphabet.isdigit():
            words = self._plan["words"]
            if words and rng.random() < 0.3:
                return "".join(rng.choices(words, k=rng.choice([1, 1, 2, 3])))
            return "".join(rng.choices(self._alphabet, k=self._size()))
        if kind == "float" and rng.random() < 0.5:
            return str(rng.randint(0, 400) / 8)
        if self._style == "constants" and self._plan["numbers"] and rng.random() < 0.6:
            return str(rng.choice(self._plan["numbers"]) + rng.choice([-1, 0, 0, 1]))
        if not self._counts:
            return str(rng.randint(1, 40 if self._style == "wide" else 6))
        limits = {"tiny": (1, min(self._counts)), "wide": (1, 100)}
        return str(rng.randint(*limits.get(self._style, (0, 6))))


class _Bytes:
    def __init__(self, stdin: LazyStdin) -> None:
        self.readline = lambda: stdin.readline().encode()
        self.read = lambda: stdin.read().encode()
        self.readlines = lambda: [line.encode() for line in stdin.readlines()]
