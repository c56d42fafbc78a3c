"""Pick calls of one function that stand for all of its calls, to time it in its real mix."""

from __future__ import annotations

from types import FrameType

_EVERY = 24
"""That many are all picked. After them the gaps grow, so a million calls give under 300."""


class Sampler:
    def __init__(self) -> None:
        self.due = 1
        """The number of the next call that it needs to see."""
        self._next, self._weighed, self._inner = 1, 0, 0

    def weight(self, number: int, frame: FrameType) -> int:
        """How many calls this one stands for. A recursive call is a part of the outermost one."""
        if number < self.due:
            return 0
        weight = 0
        if _is_inside_itself(frame):
            self._inner += 1
        elif (outer := number - self._inner) >= self._next:
            weight, self._weighed = outer - self._weighed, outer
            self._next = outer + 1 + outer // _EVERY
        self.due = number + 1 if self._inner else self._next
        return weight


def _is_inside_itself(frame: FrameType) -> bool:
    caller = frame.f_back
    while caller and caller.f_code is not frame.f_code:
        caller = caller.f_back
    return caller is not None
