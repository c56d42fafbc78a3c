"""Whether two runs behaved alike, and the words for it if they did not."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import repeat

from sr_lsp.checks.evidence import Counterexample
from sr_lsp.checks.render import observed
from sr_lsp.sandbox.worker.protocol import Observation, Report

_LAST_DIGITS = 1e-9
"""How far two floats may be apart, as a share of their size, and differ only by rounding."""
_ENDINGS = {"slow": "does not finish", "crashed": "crashes the interpreter"}


@dataclass(frozen=True)
class Difference:
    aspect: str
    old: str
    new: str
    hangs: bool = False
    is_rounding: bool = False
    """Whether only the last digits of floats differ."""

    def on(self, given: str) -> Counterexample:
        return Counterexample(given, self.aspect, self.old, self.new)


def ended_well(program: Report) -> bool:
    return program["status"] == "returned" and program["seen"]["result"] == ["exit status", 0]


def unsteady(one: Report, again: Report) -> set[str]:
    """The aspects in which the original disagrees with itself."""
    first, second = one.get("seen", {}), again.get("seen", {})
    return {each for each in first | second if not alike(first.get(each), second.get(each))}


def difference(old: Report, new: Report, ignoring: Collection[str] = ()) -> Difference | None:
    if not (exact := _difference(old, new, ignoring, 0)):
        return None
    return real_difference(old, new, ignoring) or replace(exact, is_rounding=True)


def real_difference(old: Report, new: Report, ignoring: Collection[str] = ()) -> Difference | None:
    """One that is more than rounding."""
    return _difference(old, new, ignoring, _LAST_DIGITS)


def _difference(
    old: Report, new: Report, ignoring: Collection[str], tolerance: float
) -> Difference | None:
    if new["status"] not in ("returned", "raised"):
        return Difference("result", _outcome(old), _outcome(new), hangs=new["status"] == "slow")
    before, after = old["seen"], new["seen"]
    aspects = [*before, *(each for each in after if each not in before)]
    if old["status"] == new["status"] == "raised":
        if not (old["on_purpose"] and new["on_purpose"]):
            # The wording of an error that Python raises, and how far the work got, are incidental.
            aspects = ["result"]
        elif old["why"] != new["why"] and "result" not in ignoring:
            return Difference("result", _outcome(old), _outcome(new))
    for aspect in sorted(aspects, key=lambda each: each != "result"):
        if aspect not in ignoring and not alike(before.get(aspect), after.get(aspect), tolerance):
            if aspect == "result":
                return Difference(aspect, _outcome(old), _outcome(new))
            return _narrowed(aspect, before.get(aspect), after.get(aspect), tolerance)
    return None


def alike(old: Observation, new: Observation, tolerance: float = 0) -> bool:
    if type(old) is not type(new):
        return False
    if isinstance(old, float):
        both_nan = math.isnan(old) and math.isnan(new)
        return both_nan or math.isclose(old, new, rel_tol=tolerance)
    if isinstance(old, list):
        match old, new:
            case ["closure", dict(before)], ["closure", dict(after)] if (
                before.keys() != after.keys()
            ):
                return True  # Other code holds other things, and only running it can tell.
        return len(old) == len(new) and all(map(alike, old, new, repeat(tolerance)))
    if isinstance(old, dict):
        return old.keys() == new.keys() and all(alike(old[key], new[key], tolerance) for key in old)
    return bool(old == new)


def _narrowed(aspect: str, old: Observation, new: Observation, tolerance: float) -> Difference:
    if aspect in ("arguments", "globals", "files"):
        old, new, absent = old or {}, new or {}, ["absent"]
        pairs = {name: (old.get(name, absent), new.get(name, absent)) for name in old | new}
        name = next(name for name, (was, now) in pairs.items() if not alike(was, now, tolerance))
        return Difference(f"`{name}` afterwards", observed(old.get(name)), observed(new.get(name)))
    if aspect in ("calls", "log"):
        old, new = ("; ".join(map(observed, each or ())) or "none" for each in (old, new))
        return Difference(aspect, old, new)
    return Difference(aspect, observed(old or ""), observed(new or ""))


def _outcome(report: Report) -> str:
    status = report["status"]
    if status == "returned":
        return observed(report["seen"]["result"])
    if status in _ENDINGS:
        return _ENDINGS[status]
    return f"tries to {report['why']}" if status == "blocked" else f"raises {report.get('why')}"
