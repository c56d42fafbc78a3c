"""Time against size for both versions, as inline SVG with logarithmic axes."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

from sr_lsp.base.figures import duration
from sr_lsp.engine.schema import PointJson

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 640, 300, 64, 570, 14, 256
_MOST_TICKS = 7
_SIDES: dict[Literal["old_seconds", "new_seconds"], str] = {
    "old_seconds": "before",
    "new_seconds": "after",
}


def plot(curve: Sequence[PointJson]) -> str:
    if len(curve) < 2:
        return ""
    times = [point[side] for point in curve for side in _SIDES]
    low, high = 10 ** math.floor(math.log10(min(times))), 10 ** math.ceil(math.log10(max(times)))
    x = _scale(curve[0]["size"], curve[-1]["size"], _LEFT, _RIGHT)
    y = _scale(low, max(high, 10 * low), _BOTTOM, _TOP)
    parts = []
    for seconds in _decades(low, high):
        label = duration(seconds).replace("1.00", "1")
        parts.append(f'<path class="grid" d="M{_LEFT} {y(seconds)}H{_RIGHT}"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y(seconds) + 4}" text-anchor="end">{label}</text>')
    for size in _decades(curve[0]["size"], curve[-1]["size"]) or [each["size"] for each in curve]:
        parts.append(f'<path class="grid" d="M{x(size)} {_TOP}V{_BOTTOM}"/>')
        label = f"{size:,.0f}" if size < 1e7 else f"{size:.0e}".replace("+", "")
        parts.append(f'<text x="{x(size)}" y="{_BOTTOM + 18}" text-anchor="middle">{label}</text>')
    middle = (_LEFT + _RIGHT) / 2
    parts.append(f'<text x="{middle}" y="{_HEIGHT - 6}" text-anchor="middle">size n</text>')
    slower = "before" if curve[-1]["old_seconds"] >= curve[-1]["new_seconds"] else "after"
    for side, name in _SIDES.items():
        spots = [(x(point["size"]), y(point[side])) for point in curve]
        line = " ".join(f"{across},{down}" for across, down in spots)
        dots = "".join(
            f'<circle cx="{across}" cy="{down}" r="3.5">'
            f"<title>n = {point['size']:,}: {duration(point[side])}</title></circle>"
            for (across, down), point in zip(spots, curve, strict=True)
        )
        height = spots[-1][1] + (-2 if name == slower else 12)
        label = f'<text x="{_RIGHT + 10}" y="{height}">{name}</text>'
        parts.append(f'<g class="{name}"><polyline points="{line}"/>{dots}{label}</g>')
    described = 'role="img" aria-label="Time against size, before and after"'
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" {described}>{"".join(parts)}</svg>'


def _scale(low: float, high: float, start: int, end: int) -> Callable[[float], float]:
    return lambda value: round(start + (end - start) * math.log(value / low, high / low), 1)


def _decades(low: float, high: float) -> list[float]:
    powers = range(math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9) + 1)
    return [float(f"1e{power}") for power in powers[:: 1 + len(powers) // _MOST_TICKS]]
