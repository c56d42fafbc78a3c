"""What a rewrite has moved to import time."""

import math
from dataclasses import replace

from sr_lsp.base.figures import duration
from sr_lsp.timing.estimate import Speed
from sr_lsp.timing.timing import Timing

_LEAST_SECONDS, _LEAST_BYTES, _NOISE = 0.002, 2**20, 0.2
"""An import is measured only once in each race, so less than these may be chance."""


def with_import_time(timing: Timing, calls_a_run: int) -> Timing:
    """A gain that a whole run's calls cannot pay for is none."""
    old, new = timing.importing
    saved = timing.large.old_seconds - timing.large.new_seconds
    if timing.verdict is not Speed.FASTER or new - old < _LEAST_SECONDS + _NOISE * old:
        return timing
    needed = math.ceil((new - old) / max(saved, 1e-9))
    remark = f"Importing takes {duration(new - old)} longer, which {needed:,} calls would pay for."
    if 0 < calls_a_run < needed:
        remark += f" The run makes {calls_a_run:,}."
        timing = replace(timing, verdict=Speed.NO_DIFFERENCE)
    return replace(timing, remarks=(*timing.remarks, remark))


def with_import_memory(peak: tuple[int, int], old: int, new: int) -> tuple[int, int]:
    is_more = new - old > _LEAST_BYTES + _NOISE * old
    return (peak[0], peak[1] + new - old) if is_more else peak
