"""The four verdicts, with what stands behind them."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    """From the strongest to the weakest."""

    PROVED = "proved"
    TESTED = "tested"
    UNVERIFIED = "unverified"
    DIFFERENT = "different"

    @property
    def passed(self) -> bool:
        return self in (Verdict.PROVED, Verdict.TESTED)


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    reason: str
    notes: tuple[str, ...] = ()
    """What a reviewer should know and that blocks nothing, such as a lost comment."""
