"""Whether two runs behaved alike, and the words for it if they did not."""

import math
import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from sr_lsp.checks.evidence import Counterexample
from sr_lsp.checks.render import observed
from sr_lsp.sandbox.worker.protocol import Observation, Report

_LAST_DIGITS = 1e-12
"""How far two floats may be apart, as a share of their size, and differ only by rounding."""
_ENDINGS = {"slow": "does not finish", "crashed": "crashes the interpreter"}
_BY_NAME = ("arguments", "globals", "files", "variables", "answers")
_WORDS = re.compile(r"[\w=-]{32,}|\w+|\W")
"""A long token is one word, or its random dashes would be taken for its form."""
WHOLLY = "all of "
"""Before the name of an aspect in which nothing is left that could be compared."""


class Weight(Enum):
    REAL = auto()
    ROUNDING = auto()
    PRIVATE = auto()


@dataclass(frozen=True)
class Difference:
    aspect: str
    old: str
    new: str
    hangs: bool = False
    weight: Weight = Weight.REAL
    private: tuple[str, ...] = ()
    """The private attributes that differ, if nothing else does."""

    def on(self, given: str) -> Counterexample:
        return Counterexample(given, self.aspect, self.old, self.new)


def ended_well(program: Report) -> bool:
    return program["status"] == "returned" and program["seen"]["result"] == ["exit status", 0]


def is_comparable(old: Report, new: Report) -> bool:
    """Not if a scene gave the new version another call, or none. That is its caller's affair."""
    if "entry" not in old or "seen" not in new:
        return True
    likeness = _Likeness(sees_private=False)
    return "entry" in new and likeness.holds(old["entry"], new["entry"], is_own=True)


def difference(old: Report, new: Report, receiver: str | None = None) -> Difference | None:
    """`receiver` is the argument whose private attributes are the code's own affair."""
    if not is_comparable(old, new):
        return None
    if new["status"] not in ("returned", "raised"):
        return Difference("result", _outcome(old), _outcome(new), hangs=new["status"] == "slow")
    if _as_text(old) == _as_text(new):
        return None
    if not (exact := _Likeness().first_difference(old, new)):
        return None
    public = _Likeness(_LAST_DIGITS, sees_private=False, receiver=receiver)
    if real := public.first_difference(old, new):
        return real
    if public.passed_over:
        return replace(exact, weight=Weight.PRIVATE, private=tuple(sorted(public.passed_over)))
    return replace(exact, weight=Weight.ROUNDING)


def _as_text(report: Report) -> tuple[object, ...]:
    """Far quicker to compare than its parts, and it too tells 1 from 1.0 and True."""
    return report["status"], report.get("why"), repr(report["seen"])


def real_difference(old: Report, new: Report) -> Difference | None:
    found = difference(old, new)
    return found if found and found.weight is Weight.REAL else None


def steadied(old: Report, again: Report, new: Report, unsteady: set[str]) -> Report:
    """The new run, made to agree with the old in just those parts where the old one varies.

    Their aspects are added to `unsteady`.
    """
    if not ("seen" in old and "seen" in again and "seen" in new):
        return new
    first, second, seen = old["seen"], again["seen"], dict(new["seen"])
    for aspect in first | second:
        one, other = first.get(aspect), second.get(aspect)
        if not _Likeness().holds(one, other):
            seen[aspect] = _agreeing(one, other, seen.get(aspect))
            unsteady |= {aspect, WHOLLY + aspect} if _is_all_loose(one, other) else {aspect}
    why: str = _agreeing(old.get("why"), again.get("why"), new.get("why"))
    return new | {"seen": seen, "why": why} if why else new | {"seen": seen}


def _agreeing(one: Observation, other: Observation, new: Observation) -> Observation:
    three = one, other, new
    if _Likeness().holds(one, other):
        return new
    if all(isinstance(each, str) for each in three):
        return "".join(_agreeing_parts(*map(_WORDS.findall, three)))
    if all(isinstance(each, list) for each in three) and len(one) == len(other):
        return [*map(_agreeing, one, other, new)] if len(new) == len(one) else new
    if all(isinstance(each, dict) for each in three) and one.keys() == other.keys():
        return {k: _agreeing(one[k], other[k], v) if k in one else v for k, v in new.items()}
    return one


def _agreeing_parts(one: list[str], other: list[str], new: list[str]) -> list[str]:
    if len(one) != len(other):
        return one
    if len(new) != len(one):
        return new
    return [now if was == again else was for was, again, now in zip(one, other, new, strict=True)]


def _is_all_loose(one: Observation, other: Observation) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        words = _WORDS.findall(one), _WORDS.findall(other)
        return len(words[0]) != len(words[1]) or len(words[0]) == 1
    is_alike_in_form = isinstance(one, list) and isinstance(other, list) and len(one) == len(other)
    if is_alike_in_form and len(one) == 2 and isinstance(one[0], str) and one[0] == other[0]:
        return _is_all_loose(one[1], other[1])
    if is_alike_in_form:
        return not any(map(_Likeness().holds, one, other))
    return not (isinstance(one, dict) and isinstance(other, dict))


@dataclass
class _Likeness:
    tolerance: float = 0
    sees_private: bool = True
    receiver: str | None = None
    passed_over: set[str] = field(default_factory=set)

    def first_difference(self, old: Report, new: Report) -> Difference | None:
        before, after = old["seen"], new["seen"]
        aspects = [*before, *(each for each in after if each not in before)]
        if old["status"] == new["status"] == "raised":
            # The wording of an error that Python raises is incidental.
            if not (old["on_purpose"] and new["on_purpose"]):
                aspects = [each for each in aspects if each != "exception"]
            elif old["why"] != new["why"]:
                return Difference("result", _outcome(old), _outcome(new))
        for aspect in sorted(aspects, key=lambda each: (each != "calls", each != "result")):
            was, now = before.get(aspect), after.get(aspect)
            if aspect in _BY_NAME:
                if found := self._by_name(was or {}, now or {}, is_state=aspect == "arguments"):
                    return found
            elif not self.holds(was, now):
                if aspect == "result":
                    return Difference(aspect, _outcome(old), _outcome(new))
                return _narrowed(aspect, was, now)
        return None

    def _by_name(self, old: Observation, new: Observation, *, is_state: bool) -> Difference | None:
        for name in old | new:
            was, now = old.get(name, ["value", "absent"]), new.get(name, ["value", "absent"])
            if not self.holds(was, now, is_own=is_state and name == self.receiver):
                return Difference(f"`{name}` afterwards", observed(was), observed(now))
        return None

    def holds(self, old: Observation, new: Observation, *, is_own: bool = False) -> bool:
        if type(old) is not type(new):
            return False
        if isinstance(old, float):
            if self.tolerance and math.isclose(old, new, rel_tol=self.tolerance):
                return True
            return repr(old) == repr(new)
        if isinstance(old, list):
            pairs = zip(old, new, strict=False)
            return len(old) == len(new) and all(self.holds(*each, is_own=is_own) for each in pairs)
        if isinstance(old, dict):
            return all(self._field_holds(name, old, new, is_own) for name in old | new)
        return bool(old == new)

    def _field_holds(self, name: str, old: Observation, new: Observation, is_own: bool) -> bool:
        is_in_both = name in old and name in new
        if is_in_both and self.holds(old[name], new[name]):
            return True
        is_private = re.match(r"_(?!_)", name) and not self.sees_private
        if is_private and (is_own or not is_in_both):
            self.passed_over.add(name)
            return True
        return False


def _narrowed(aspect: str, old: Observation, new: Observation) -> Difference:
    if aspect in ("calls", "later calls", "log"):
        old, new = old or [], new or []
        same = next((at for at, each in enumerate(old) if new[at : at + 1] != [each]), len(old))
        lead = "...; " if same > 1 else ""
        start = max(same - 1, 0)
        shown = ("; ".join(map(observed, each[start : start + 5])) for each in (old, new))
        was, now = (lead + each if each else "none" for each in shown)
    else:
        was, now = (observed("" if each is None else each) for each in (old, new))
    return Difference(aspect, was, now)


def _outcome(report: Report) -> str:
    status = report["status"]
    if status == "returned":
        return observed(report["seen"]["result"])
    if status in _ENDINGS:
        return _ENDINGS[status]
    return f"tries to {report['why']}" if status == "blocked" else f"raises {report.get('why')}"
