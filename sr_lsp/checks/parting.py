"""Where two runs part, in words: the part of a value, the first call, the two tables."""

import re
from dataclasses import dataclass, replace
from itertools import zip_longest

from sr_lsp.checks.compare import real_difference
from sr_lsp.checks.evidence import Counterexample
from sr_lsp.checks.pair import Shown
from sr_lsp.checks.render import observed, table_text
from sr_lsp.sandbox.worker.protocol import Observation, Report

_SMALL, _CONTEXT = 60, 25
_INDEXED = ("list", "tuple", "deque", "iterator")
_ABSENT = ["value", "absent"]


@dataclass(frozen=True)
class Part:
    table: str
    """The aspect of a report that holds it."""
    name: str
    old: Observation
    new: Observation
    path: str = ""
    """The Python that leads to it from the whole."""

    @property
    def is_large(self) -> bool:
        texts = observed(self.old), observed(self.new)
        return max(map(len, texts)) > _SMALL or texts[0] == texts[1]

    def narrowed(self) -> "Part":
        for step, old, new in _members(self.old, self.new):
            if real_difference(_giving(old), _giving(new)):
                return replace(self, old=old, new=new, path=self.path + step).narrowed()
        return self


def part_of(shown: Shown) -> Part | None:
    """The whole of what differs."""
    aspect = shown.difference.aspect
    old, new = shown.old.get("seen", {}), shown.new.get("seen", {})
    if named := re.fullmatch("`(.+)` afterwards", aspect):
        for table in old | new:
            sides = [each.get(table, {}) for each in (old, new)]
            if all(isinstance(each, dict) for each in sides):
                was, now = (each.get(named[1], _ABSENT) for each in sides)
                if was != now:
                    return Part(table, named[1], was, now)
    if aspect not in old | new or shown.new["status"] not in ("returned", "raised"):
        return None
    name = "error" if aspect == "exception" else "result"
    return Part(aspect, name, old.get(aspect), new.get(aspect))


def described(shown: Shown, given: str) -> Counterexample:
    example, whole = shown.difference.on(given), part_of(shown)
    if not whole:
        return example
    if whole.table in ("calls", "later calls"):
        return _first_call(example, whole)
    if whole.table == "log" or whole.old is None or whole.new is None:
        return example
    inner = whole.narrowed()
    tables = [table_text(each) for each in (inner.old, inner.new)]
    if all(tables):
        example = replace(example, tables="Old:\n{}\nNew:\n{}".format(*tables))
        inner = _cell(inner)
    part = inner if whole.is_large else whole
    if part.path:
        example = replace(example, old=observed(part.old), new=observed(part.new))
    if isinstance(part.old, str) and isinstance(part.new, str) and part.is_large:
        old, new = _around_the_change(part.old, part.new)
        example = replace(example, old=old, new=new)
    return replace(example, summary=_summary(part))


def _summary(part: Part) -> str:
    place = f"`{part.name}{part.path}`"
    if later := re.fullmatch(r"then \d+: (.+)", part.table):
        return f"{f'{place} of ' if part.path else ''}the later call of `{later[1]}` differs"
    if part.table == "second result":
        return f"{place if part.path else 'the result'} differs when the call is made again"
    if part.table in ("files", "variables"):
        return f"the {part.table[:-1]} {place} differs afterwards"
    if part.table in ("result", "exception"):
        return f"{place} differs" if part.path else ""
    return f"{place} afterwards differs" if part.path and part.table != "database" else ""


def _first_call(example: Counterexample, part: Part) -> Counterexample:
    old, new = part.old or [], part.new or []
    pairs = enumerate(zip_longest(old, new))
    at, (was, now) = next(((at, e) for at, e in pairs if e[0] != e[1]), (0, (None, None)))
    if was and now and was[:2] == now[:2] and was not in new[at:] and now not in old[at:]:
        words = "is given other arguments" if was[0] == "call" else "is set to another value"
        summary = f"`{was[1]}` {words}"
        example = replace(example, old=observed(was), new=observed(now))
    elif was and old.count(was) > new.count(was):
        summary = f"{_event(was)} is lost"
    elif now and new.count(now) > old.count(now):
        summary = f"{_event(now)} is added"
    elif was and now:
        summary = f"{_event(now)} now comes before {_event(was)}"
    else:
        return example
    again = " after the first call has returned" if part.table == "later calls" else ""
    return replace(example, summary=summary + again)


def _event(event: Observation) -> str:
    text = observed(event)
    if event[0] == "call":
        return f"the call `{text if len(text) <= _SMALL else event[1] + '(...)'}`"
    return f"the {'write' if event[0] == 'write' else 'step'} `{text}`"


def _members(old: Observation, new: Observation) -> list[tuple[str, Observation, Observation]]:
    """None, unless the two have one type and one shape."""
    match old, new:
        case [str(kind), dict(was)], [other, dict(now)] if kind == other and "values" not in was:
            names = sorted(was.keys() & now.keys() - {"repr"}, key=lambda e: (e[0] == "_", e))
            steps = {"cause": ".__cause__"} if "args" in was else {}
            return [(steps.get(each, f".{each}"), was[each], now[each]) for each in names]
        case [str(kind), list(was)], [other, list(now)] if kind == other and len(was) == len(now):
            pairs = list(zip(was, now, strict=True))
            if kind in _INDEXED:
                return [(f"[{at}]", *each) for at, each in enumerate(pairs)]
            if kind.lower().endswith(("dict", "counter")) and all(a[0] == b[0] for a, b in pairs):
                return [(f"[{observed(a[0])}]", a[1], b[1]) for a, b in pairs]
    return []


def _cell(table: Part) -> Part:
    """The first thing in which two DataFrames differ."""
    old, new = table.old[1], table.new[1]
    for name in ("columns", "index"):
        if old[name] != new[name]:
            was, now = (each[name][1].get("values") for each in (old, new))
            sides = (was, now) if was != now else (old[name], new[name])
            return replace(table, path=f"{table.path}.{name}", old=sides[0], new=sides[1])
    names = old["columns"][1]["values"][1]
    for name, was, now in zip(names, old["values"][1], new["values"][1], strict=False):
        column = Part(table.table, table.name, was, now).narrowed()
        if column.path:
            return replace(column, path=f"{table.path}[{observed(name)}].iloc{column.path}")
    if old["dtypes"] == new["dtypes"]:
        return table
    return replace(table, path=f"{table.path}.dtypes", old=old["dtypes"], new=new["dtypes"])


def _around_the_change(old: str, new: str) -> tuple[str, str]:
    """Cut between words, so that the gate sees each one whole."""
    same = next((at for at, (a, b) in enumerate(zip_longest(old, new)) if a != b), 0)
    gaps = [each.end() for each in re.finditer(r"\s", old[: max(same - _CONTEXT, 0)])]
    start = gaps[-1] if gaps and same > _SMALL else 0
    lead = "..." if start else ""
    return lead + observed(old[start:]), lead + observed(new[start:])


def _giving(value: Observation) -> Report:
    return {"status": "returned", "seen": {"result": value}}
