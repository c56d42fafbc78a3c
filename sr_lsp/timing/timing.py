"""What a race showed, in figures and in words."""

from dataclasses import dataclass

from sr_lsp.base.figures import duration, figure
from sr_lsp.timing.estimate import Estimate, Speed

_MUCH_MORE_MEMORY, _NOTICEABLE_BYTES = 2, 100_000


@dataclass(frozen=True)
class Point:
    size: int
    old_seconds: float
    new_seconds: float


@dataclass(frozen=True)
class Timing:
    verdict: Speed
    workload: str
    large: Estimate
    small: Estimate | None = None
    curve: tuple[Point, ...] = ()
    peak_bytes: tuple[int, int] | None = None
    remarks: tuple[str, ...] = ()
    is_real: bool = False
    """Whether `workload` and `large` are of real calls. The curve is always of made-up ones."""
    grown: str = ""
    """The curve's input."""
    importing: tuple[float, float] = (0, 0)

    @property
    def summary(self) -> str:
        source = "Timed on" if self.is_real else "Made-up input:"
        return (
            f"{ratio_in_words(self.large, self.verdict)}: {self.times}. {source} {self.workload}."
        )

    @property
    def scaling(self) -> str:
        """What made-up input adds to real calls."""
        if not (self.is_real and self.curve[1:]):
            return ""
        last = self.curve[-1]
        times = f"{duration(last.old_seconds)} before and {duration(last.new_seconds)} after"
        return f"On made-up input, {times} at n = {last.size:,}: {self.grown}."

    @property
    def times(self) -> str:
        large = self.large
        where = ", for a call" if self.is_real else ""
        where = f" at n = {large.size:,}" if large.size > 1 else where
        return (
            f"{duration(large.old_seconds)} before and {duration(large.new_seconds)} after{where}"
        )

    def details(self) -> list[str]:
        lines = [self.scaling] if self.scaling else []
        if small := self.small:
            lines.append(f"At n = {small.size:,}: {ratio_in_words(small, small.verdict)}.")
        if self.peak_bytes:
            lines.append(
                "Peak memory: {} before, {} after.".format(*map(in_bytes, self.peak_bytes))
            )
        return lines

    def warnings(self, *, for_the_model: bool = False) -> list[str]:
        lines = list(self.remarks)
        if self.large.is_noisy and not for_the_model:
            lines.append("The machine is too noisy to tell. Try again when it is idle.")
        if self.verdict is Speed.FASTER and self.small and self.small.verdict is Speed.SLOWER:
            lines.append("It is slower on small inputs.")
        old, new = self.peak_bytes or (0, 0)
        if new > _MUCH_MORE_MEMORY * old + _NOTICEABLE_BYTES:
            lines.append("It uses much more memory.")
        return lines


def ratio_in_words(estimate: Estimate, verdict: Speed) -> str:
    ratios = estimate.speedup, estimate.low, estimate.high
    if verdict is Speed.SLOWER:
        ratios = 1 / estimate.speedup, 1 / estimate.high, 1 / estimate.low
    word = "as fast" if verdict is Speed.NO_DIFFERENCE else verdict.value
    return "{} times {word} (95% interval {} to {})".format(*map(figure, ratios), word=word)


def in_bytes(count: int) -> str:
    return f"{figure(count / 1e6)} MB" if count >= 1e6 else f"{figure(count / 1e3)} kB"
