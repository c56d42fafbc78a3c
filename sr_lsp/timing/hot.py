"""From sampled stacks to the project's functions, each with the time that changing it could save.

That is its own time, and what it spends in libraries. What it spends in another function of the
project's goes to that one.
"""

import ast
import contextlib
import itertools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.testing import is_for_tests
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, function_units, select, whole_file
from sr_lsp.timing.sampling import Frame

_A_HELPER, _THE_CALLER, _MOST_LINES = 0.02, 0.8, 160
_LOOPS = (
    ast.For,
    ast.AsyncFor,
    ast.While,
    ast.GeneratorExp,
    ast.ListComp,
    ast.SetComp,
    ast.DictComp,
)


@dataclass(eq=False)
class Hot:
    """Each figure is a share of the run."""

    path: Path
    unit: Unit
    """A function, or the whole file for what is outside any."""
    total: float = 0
    """With the project's functions that it calls."""
    lines: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    """From 0."""
    calls: dict[tuple["Hot", int], float] = field(default_factory=lambda: defaultdict(float))
    """What it calls, and from which line."""
    is_top_level: bool = False

    @property
    def name(self) -> str:
        return "<module>" if self.is_top_level else self.unit.name

    @property
    def share(self) -> float:
        return sum(self.lines.values())


def ranked(stacks: Mapping[tuple[Frame, ...], int], snapshot: Snapshot) -> list[Hot]:
    own = {e for e in snapshot.paths() if not is_for_tests(e, snapshot.top)}
    made: list[Hot] = []

    @cache
    def in_file(name: str) -> list[Hot]:
        """The top level comes last."""
        if (path := Path(name).resolve()) in own:
            with contextlib.suppress(InputError):
                module = Module(snapshot.text(path), shown_name(path))
                found = [Hot(path, each) for each in function_units(module)]
                made.extend(found := [*found, Hot(path, whole_file(module), is_top_level=True)])
                return found
        return []

    @cache
    def place_of(frame: Frame) -> tuple[Hot, int] | None:
        line = max(frame[1] - 1, 0)
        return next(((each, line) for each in in_file(frame[0]) if line in each.unit.lines), None)

    whole = sum(stacks.values())
    for stack, count in stacks.items():
        places, share = [*filter(None, map(place_of, stack))], count / whole
        for hot in {hot for hot, _ in places}:
            hot.total += share
        for hot, line in places[-1:]:
            hot.lines[line] += share
        for (caller, line), (callee, _) in {*itertools.pairwise(places)}:
            caller.calls[callee, line] += share * (callee is not caller)
    return sorted((each for each in made if each.total), key=lambda e: (-e.share, -e.total))


def with_its_helpers(hot: Hot, every: list[Hot]) -> tuple[Unit, list[Hot]]:
    """As far as they are near it in its file, since a proposal edits one stretch of one file.

    For a function with no loop of its own, the cure is often to call it less. So then the loop that
    calls it comes too.
    """
    near = [each for each in every if each.path == hot.path and not each.is_top_level]
    group, unit = [hot], hot.unit

    def add(other: Hot) -> None:
        nonlocal unit
        first, last = min(unit.first, other.unit.first), max(unit.last, other.unit.last)
        wider = select(unit.module, first, last)
        if other not in group and len(wider.lines) <= _MOST_LINES:
            group.append(other)
            unit = wider

    has_a_loop = any(isinstance(each, _LOOPS) for each in ast.walk(hot.unit.statements[0]))
    for caller in () if has_a_loop else near:
        lines = {line: share for (callee, line), share in caller.calls.items() if callee is hot}
        if sum(e for at, e in lines.items() if _in_a_loop(caller, at)) >= _THE_CALLER * hot.total:
            add(caller)
    for member in group:
        for (callee, _), share in sorted(member.calls.items(), key=lambda each: -each[1]):
            if callee in near and share >= _A_HELPER:
                add(callee)
    return unit, group


def _in_a_loop(hot: Hot, line: int) -> bool:
    loops = (e for e in ast.walk(hot.unit.statements[0]) if isinstance(e, _LOOPS))
    return any(each.lineno - 1 <= line < (each.end_lineno or 0) for each in loops)
