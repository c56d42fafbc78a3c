"""The time that each of some lines takes."""

from __future__ import annotations

import collections
from time import perf_counter  # Before the clock is replaced.
from types import FrameType
from typing import Any


class Tracer:
    """Time spent outside the lines goes to the line that made the call."""

    def __init__(self, path: str, lines: range) -> None:
        self._path, self._lines = path, lines
        self._stack, self._since = [0], perf_counter()
        self.runs: collections.Counter[int] = collections.Counter()
        self.events: collections.Counter[int] = collections.Counter()
        self.spent: dict[int, float] = collections.defaultdict(float)

    def on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        is_inside = code.co_firstlineno in self._lines or code.co_name == "<module>"
        is_ours = is_inside and code.co_filename == self._path
        return self._on_event(frame, event, None) if is_ours else None

    def _on_event(self, frame: FrameType, event: str, _: Any) -> Any:
        now, current = perf_counter(), self._stack[-1]
        self.spent[current] += now - self._since
        self.events[current] += 1
        if event == "call":
            self._stack.append(current)
        elif event == "return":
            self._stack.pop()
        elif event == "line":
            line = self._stack[-1] = frame.f_lineno if frame.f_lineno in self._lines else 0
            self.runs[line] += 1
        self._since = perf_counter()
        return self._on_event
