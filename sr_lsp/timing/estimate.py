"""A speed-up from paired samples, by methods that assume nothing about the noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import median

LEAST_GAIN, SIGNIFICANCE = 1.03, 0.05
FEWEST_PAIRS = 6
_WIDEST_FOR_A_TIE, _PLAIN_TO_SEE = 1.15, 1.25


class Speed(StrEnum):
    FASTER = "faster"
    SLOWER = "slower"
    NO_DIFFERENCE = "no-difference"


@dataclass(frozen=True)
class Estimate:
    size: int
    old_seconds: float
    new_seconds: float
    speedup: float
    """The median of the pairs' ratios."""
    low: float
    high: float
    """A confidence interval for it, of 95% or more."""
    p: float
    """From a two-sided sign test."""
    pairs: int

    @property
    def verdict(self) -> Speed:
        if self.p < SIGNIFICANCE and self.speedup >= LEAST_GAIN:
            return Speed.FASTER
        if self.p < SIGNIFICANCE and self.speedup <= 1 / LEAST_GAIN:
            return Speed.SLOWER
        return Speed.NO_DIFFERENCE

    @property
    def is_plain_to_see(self) -> bool:
        return self.low > _PLAIN_TO_SEE or self.high < 1 / _PLAIN_TO_SEE

    @property
    def is_noisy(self) -> bool:
        """Whether a real difference could be hiding in the interval."""
        is_wide = max(self.high, 1 / self.low) > _WIDEST_FOR_A_TIE
        return is_wide and self.verdict is Speed.NO_DIFFERENCE


def estimate(size: int, pairs: Sequence[tuple[float, float]]) -> Estimate:
    """Each pair is the original's seconds and the candidate's. Six are the fewest that can tell."""
    ratios, count = sorted(old / new for old, new in pairs), len(pairs)
    fewer = min(sum(1 for each in ratios if each >= 1), sum(1 for each in ratios if each <= 1))
    outside = max((k for k in range(count) if _p_value(k, count) < SIGNIFICANCE), default=0)
    old, new = (median(side) for side in zip(*pairs, strict=True))
    low, high = ratios[outside], ratios[-1 - outside]
    return Estimate(size, old, new, median(ratios), low, high, _p_value(fewer, count), count)


def _p_value(fewer: int, count: int) -> float:
    """The probability that a fair coin shows either face this rarely."""
    return min(1.0, 2 * sum(math.comb(count, k) for k in range(fewer + 1)) / (1 << count))
