"""From a line profile and the syntax to findings, and to the rubric's lessons that fit them."""

import ast
from collections import defaultdict

from sr_lsp.loop.critique import Finding
from sr_lsp.loop.replies import fenced
from sr_lsp.metrics.cost import costly_patterns, loop_depth
from sr_lsp.rubric import Rubric
from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.module import Function, walk
from sr_lsp.syntax.units import Unit
from sr_lsp.text import Lines, Span
from sr_lsp.timing.profile import LineProfile

_HOT, _WARM, _MOST_HOT_LINES = 0.2, 0.05, 3


def findings(unit: Unit, profile: LineProfile, aspect: str) -> list[Finding]:
    """The hot lines, and the suspect syntax that the profile bears out."""
    suspects: dict[int, str] = {}
    for pattern in costly_patterns(unit):
        if profile.share_of(pattern.node) >= _WARM:
            suspects.setdefault(pattern.node.lineno - 1, f"{pattern.problem} {pattern.fix}")
    hot = [each for at, each in enumerate(profile.lines) if each.share >= _HOT or not at]
    problems = {
        each.line: f"{each.share:.0%} of the time; runs {_times(each.runs)}{profile.at_size}."
        for each in hot[:_MOST_HOT_LINES]
    }
    text, found = dedented(unit), []
    lines = Lines(text)
    for line in problems | suspects:
        written = lines[line - unit.first].rstrip()
        start = lines.start(line - unit.first)
        span = Span(start + len(written) - len(written.lstrip()), start + len(written))
        problem, fix = problems.get(line, ""), suspects.get(line, "")
        found.append(Finding(aspect, span, span.of(text), problem or fix, problem and fix, True))
    return found


def lessons(unit: Unit, profile: LineProfile | None, rubric: Rubric) -> list[str]:
    """The best fit first: a cause counts by the share of the time that its lines take."""

    def share(node: ast.expr | ast.stmt) -> float:
        return profile.share_of(node) if profile else 1.0

    weights: dict[str, float] = defaultdict(float)
    for pattern in costly_patterns(unit):
        weights[pattern.cause] += share(pattern.node)
    # Any loop suggests something, but less surely than a known pattern does.
    for loop in (each for each in walk(unit.statements) if isinstance(each, ast.For | ast.While)):
        cause, weight = _cause_of_loop(unit, loop, profile)
        weights[cause] = max(weights[cause], weight * share(loop))
    return [
        f"{lesson.advice} For example,\n{fenced(lesson.slow.strip())}\n"
        f"becomes\n{fenced(lesson.fast.strip())}"
        for cause, weight in sorted(weights.items(), key=lambda each: -each[1])
        if weight >= _WARM and (lesson := rubric.lessons.get(cause))
    ]


def _cause_of_loop(
    unit: Unit, loop: ast.For | ast.While, profile: LineProfile | None
) -> tuple[str, float]:
    if profile and "rows" in profile.workload.family.base:
        return "query-per-row", 1.0
    if not any(isinstance(each, Function) for each in unit.module.ancestors(loop)):
        return "top-level-loop", 0.5
    return ("nested-search", 0.3) if loop_depth(unit.module, loop) else ("plain-loop", 0.2)


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"
