"""What a run may spend, and the reasons for which it ends."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sr_lsp.config.rubric import Stop
from sr_lsp.loop.dialogue import Usage
from sr_lsp.loop.history import History, Rejected


class StopReason(StrEnum):
    PASS = "pass"
    THRESHOLD = "threshold"
    SETTLED = "settled"
    NO_IMPROVEMENT = "no-improvement"
    REPEATED = "repeated-candidate"
    MAX_ITERATIONS = "max-iterations"
    TOKEN_BUDGET = "token-budget"
    TIME_BUDGET = "time-budget"
    NOTHING_TO_GAIN = "nothing-to-gain"
    MODEL_ERROR = "model-error"
    AS_ASKED = "as-asked"


@dataclass(frozen=True)
class Budget:
    """While there is nothing to propose, an iteration that has begun may finish."""

    limits: Stop
    usage: Callable[[], Usage]
    """Its seconds are those spent waiting for the model. Checking takes none of them."""

    def before_feedback(self, history: History[Any]) -> StopReason | None:
        """The last candidate still gets its critique, which scores it."""
        if len(history) == 1:
            return None
        is_rejected = isinstance(history.last, Rejected)
        return (self.iterations(history) if is_rejected else None) or self._spent()

    def before_refining(self, history: History[Any], *, has_gain: bool) -> StopReason | None:
        return self.iterations(history) or (self._spent() if has_gain else None)

    def seconds_left(self, *, has_gain: bool) -> float | None:
        return self.limits.max_seconds - self.usage().seconds if has_gain else None

    def iterations(self, history: History[Any]) -> StopReason | None:
        return StopReason.MAX_ITERATIONS if len(history) > self.limits.max_iterations else None

    def _spent(self) -> StopReason | None:
        usage = self.usage()
        if usage.tokens >= self.limits.max_tokens:
            return StopReason.TOKEN_BUDGET
        return StopReason.TIME_BUDGET if usage.seconds >= self.limits.max_seconds else None
