"""From a line profile and the syntax to findings, and to the rubric's lessons that fit them."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Lines, Span
from sr_lsp.config.rubric import Lesson, Rubric
from sr_lsp.metrics.cost import costly_patterns, loop_depth
from sr_lsp.sandbox.worker.protocol import kind_of
from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.module import Function, last_name, walk
from sr_lsp.syntax.units import Unit
from sr_lsp.timing.profile import LineProfile

_HOT, _WARM, _MOST_HOT_LINES = 0.2, 0.05, 3
_Loop = ast.For | ast.While | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_ABOUT_LETTERS = {"ord", "chr", "isupper", "islower", "isalpha", "isdigit", "swapcase"}


def findings(unit: Unit, profile: LineProfile, aspect: str, advice: str) -> list[Finding]:
    """The hot lines, and the suspect syntax that the profile bears out, or failing that advice."""
    suspects: dict[int, str] = {}
    for pattern in costly_patterns(unit):
        if profile.share_of(pattern.node) >= _WARM:
            suspects.setdefault(pattern.node.lineno - 1, f"{pattern.problem} {pattern.fix}")
    hot = [each for at, each in enumerate(profile.lines) if each.share >= _HOT or not at]
    problems = {
        each.line: f"{each.share:.0%} of the time{_runs(each.runs, profile)}."
        for each in hot[:_MOST_HOT_LINES]
    }
    suspects = suspects or {each.line: advice for each in hot[:1]}
    text, found = dedented(unit), []
    lines = Lines(text)
    for line in problems | suspects:
        written = lines[line - unit.first].rstrip()
        start = lines.start(line - unit.first)
        span = Span(start + len(written) - len(written.lstrip()), start + len(written))
        problem, fix = problems.get(line, ""), suspects.get(line, "")
        found.append(Finding(aspect, span, problem or fix, problem and fix, span.of(text)))
    return found


def lessons(unit: Unit, profile: LineProfile | None, rubric: Rubric) -> list[Lesson]:
    """The best fit first: a cause counts by the share of the time that its lines take."""
    weights: dict[str, float] = defaultdict(float)
    has_rows = bool(profile and "rows" in profile.workload.family.base)
    causes = [(each.node, each.cause, 1.0) for each in costly_patterns(unit)]
    causes += [
        (node, *cause)
        for node in walk(unit.statements)
        if isinstance(node, _Loop)
        for cause in _causes_in(unit, node, has_rows=has_rows)
    ]
    if profile:
        causes += [(node, "membership", 1.0) for node in _searches_of_given_lists(unit, profile)]
    for node, cause, certainty in causes:
        share = profile.share_of(node) if profile else 1.0
        weights[cause] = max(weights[cause], certainty * share)
    if "plain-loop" in weights:  # For want of anything better.
        weights["plain-loop"] = max(weights["plain-loop"], _WARM)
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    return [
        rubric.lessons[each] for each in ranked if weights[each] >= _WARM and each in rubric.lessons
    ]


def _searches_of_given_lists(unit: Unit, profile: LineProfile) -> Iterator[ast.Compare]:
    """With no type hint, only the timed call shows that `in` goes through a list."""
    arguments = profile.workload.family.base.get("arguments", {})
    for node in walk(unit.statements):
        match node:
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.Name() as searched]):
                binding = unit.module.scopes.binding_of(searched)
                is_list = kind_of(arguments.get(searched.id)) in ("list", "tuple")
                is_as_given = binding and set(binding.kinds) == {"parameter"}
                if is_list and is_as_given and loop_depth(unit.module, node):
                    yield node


def _causes_in(unit: Unit, loop: ast.AST, *, has_rows: bool) -> Iterator[tuple[str, float]]:
    """What a loop may be doing badly. It is less sure than a known pattern, by the given factor."""
    inside = list(ast.walk(loop))
    calls = [each for each in inside if isinstance(each, ast.Call)]
    is_statement = isinstance(loop, ast.For | ast.While)
    if has_rows:
        yield "query-per-row", 1.0
    if is_statement and not any(isinstance(e, Function) for e in unit.module.ancestors(loop)):
        yield "top-level-loop", 0.6
    if any(_divides_by_a_variable(each) for each in inside):
        yield "divisors", 0.5
    if any(last_name(each) in ("min", "max") and len(each.args) == 2 for each in calls):
        yield "small-calls", 0.45
    if any(last_name(each) in _ABOUT_LETTERS for each in calls):
        yield "per-letter", 0.4
    if loop_depth(unit.module, loop):
        yield "nested-search", 0.3
    yield "plain-loop", 0.2


def _divides_by_a_variable(node: ast.AST) -> bool:
    match node:
        case ast.Compare(ast.BinOp(op=ast.Mod(), right=ast.Name()), _, [ast.Constant(value=0)]):
            return True
    return False


def _runs(count: int, profile: LineProfile) -> str:
    where = " in a call" if profile.workload.family.is_real else profile.at_size
    return f"; runs {'once' if count == 1 else f'{count:,} times'}{where}" if count else ""
