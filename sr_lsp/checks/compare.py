"""Whether two runs behaved alike, and the words for it if they did not."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from sr_lsp.checks.evidence import Counterexample
from sr_lsp.checks.render import observed
from sr_lsp.sandbox.worker.protocol import Observation, Report

_RELATIVE, _ABSOLUTE = 1e-9, 1e-12
"""How far two floats may be apart."""
_ENDINGS = {"slow": "does not finish", "crashed": "crashes the interpreter"}


@dataclass(frozen=True)
class Difference:
    aspect: str
    old: str
    new: str
    hangs: bool = False

    def on(self, given: str) -> Counterexample:
        return Counterexample(given, self.aspect, self.old, self.new)


def ended_well(program: Report) -> bool:
    return program["status"] == "returned" and program["seen"]["result"] == ["exit status", 0]


def unsteady(one: Report, again: Report) -> set[str]:
    """The aspects in which the original disagrees with itself."""
    first, second = one.get("seen", {}), again.get("seen", {})
    return {each for each in first | second if not alike(first.get(each), second.get(each))}


def difference(old: Report, new: Report, ignoring: Collection[str] = ()) -> Difference | None:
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
        if aspect not in ignoring and not alike(before.get(aspect), after.get(aspect)):
            if aspect == "result":
                return Difference(aspect, _outcome(old), _outcome(new))
            return _narrowed(aspect, before.get(aspect), after.get(aspect))
    return None


def alike(old: Observation, new: Observation) -> bool:
    if type(old) is not type(new):
        return False
    if isinstance(old, float):
        both_nan = math.isnan(old) and math.isnan(new)
        return both_nan or math.isclose(old, new, rel_tol=_RELATIVE, abs_tol=_ABSOLUTE)
    if isinstance(old, list):
        match old, new:
            case ["closure", dict(before)], ["closure", dict(after)] if (
                before.keys() != after.keys()
            ):
                return True  # Other code holds other things, and only running it can tell.
        return len(old) == len(new) and all(map(alike, old, new))
    if isinstance(old, dict):
        return old.keys() == new.keys() and all(alike(old[key], new[key]) for key in old)
    return bool(old == new)


def _narrowed(aspect: str, old: Observation, new: Observation) -> Difference:
    if aspect in ("arguments", "globals", "files"):
        old, new, absent = old or {}, new or {}, ["absent"]
        name = next(k for k in old | new if not alike(old.get(k, absent), new.get(k, absent)))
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
