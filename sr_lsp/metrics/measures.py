"""The figures reported for a unit, and the scores from 0 to 1 that a rubric can weigh."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from sr_lsp.config.rubric import Rubric
from sr_lsp.metrics import readability, structure
from sr_lsp.metrics.cognitive import cognitive_complexity
from sr_lsp.metrics.comments import has_informative_docstring, is_informative
from sr_lsp.metrics.contract import contracts
from sr_lsp.metrics.cost import costly_patterns
from sr_lsp.metrics.pieces import name_of
from sr_lsp.metrics.reading import Reading, listed
from sr_lsp.syntax.module import Function, first_line, last_line
from sr_lsp.syntax.units import Unit

Score = Callable[[Unit, Unit, float], Reading]
"""Of a unit, given the original unit and the rubric's target."""
_SELF_EVIDENT_COMPLEXITY = 7
"""Up to here, code with clear names needs no comment."""


@dataclass(frozen=True)
class Measures:
    """The first three are the Self-Refine paper's. A ratio is None where there are no variables."""

    meaningful_variable_ratio: float | None
    comments_per_line: float
    function_units: int
    complexity: int
    nesting: int
    cognitive_complexity: int


def measure(unit: Unit) -> Measures:
    bodies = [body for _, body in structure.bodies(unit)]
    return Measures(
        meaningful_variable_ratio=readability.meaningful_ratio(unit),
        comments_per_line=readability.comment_ratio(unit),
        function_units=len(unit.functions),
        complexity=max(map(structure.complexity, bodies)),
        nesting=max(map(structure.nesting, bodies)),
        cognitive_complexity=max(map(cognitive_complexity, bodies)),
    )


def readings(unit: Unit, original: Unit, rubric: Rubric) -> dict[str, dict[str, Reading]]:
    """For each aspect that has measures, by the name of each."""
    return {
        name: {each: SCORES[each](unit, original, aim) for each, aim in aspect.measures.items()}
        for name, aspect in rubric.aspects.items()
        if aspect.measures
    }


def aspect_scores(unit: Unit, original: Unit, rubric: Rubric) -> dict[str, float]:
    """From 0 to 1, for each aspect that has measures."""
    found = readings(unit, original, rubric)
    return {name: fmean(e.score for e in each.values()) for name, each in found.items()}


def unexplained(unit: Unit) -> list[Function]:
    """The involved functions that nothing explains."""
    return [each for each, _ in _involved(unit) if each and not _explanations(unit, each)]


def _involved(unit: Unit) -> list[tuple[Function | None, list[ast.stmt]]]:
    return [
        (function, body)
        for function, body in structure.bodies(unit)
        if structure.complexity(body) > _SELF_EVIDENT_COMPLEXITY
    ]


def _documentation(unit: Unit, original: Unit, target: float) -> Reading:
    """Explanations per statement of involved code, up to the target. Simple code needs none."""
    scores = {
        function: min(
            1, _explanations(unit, function) / max(1, target * structure.statement_count(body))
        )
        for function, body in _involved(unit)
    }
    wanting = [name_of(function) for function, score in scores.items() if score < 1]
    return Reading(
        fmean(scores.values() or [1]),
        f"unexplained functions {len(wanting)}",
        lowered=[f"Too little explained: {listed(wanting)}."] if wanting else [],
    )


def _explanations(unit: Unit, function: Function | None) -> float:
    owner: Function | ast.Module = function or ast.Module(unit.statements, [])
    if has_informative_docstring(owner):
        return float("inf")
    lines = range(first_line(function) - 2, last_line(function) + 1) if function else unit.lines
    comments = unit.module.comments_on(lines)
    return len({each.text for each in comments if is_informative(unit.module, each)})


def _at_most(label: str, figure: Callable[[list[ast.stmt]], int]) -> Score:
    def score(unit: Unit, original: Unit, target: float) -> Reading:
        figures = {function: figure(body) for function, body in structure.bodies(unit)}
        worst = max(figures.values())
        over = [name_of(function) for function, each in figures.items() if each > target]
        lowered = [f"The {label} is over {target:g}: {listed(over)}."] if over else []
        return Reading(target / worst if over else 1.0, f"{label} {worst}", lowered=lowered)

    return score


def _waste(unit: Unit, original: Unit, target: float) -> Reading:
    found = [each.problem for each in costly_patterns(unit)]
    score = 1 / (1 + max(0.0, len(found) - target))
    return Reading(score, f"costly patterns {len(found)}", lowered=[*dict.fromkeys(found)])


def _true_docstrings(unit: Unit, original: Unit, target: float) -> Reading:
    found = contracts(unit)
    shares = [
        1 - (len(each.missing) + len(each.untrue)) / (1 + len(each.needed) + len(each.untrue))
        if each.docstring
        else 0
        for each in found
    ]
    share, complaints = fmean(shares or [1]), [each.complaint for each in found if each.complaint]
    return Reading(min(1.0, share / target), f"true docstrings {share:.2f}", lowered=complaints)


SCORES: dict[str, Score] = {
    "meaningful-names": readability.meaningful_names,
    "comments-per-line": readability.comments_per_line,
    "function-units": readability.function_units,
    "cognitive-complexity": readability.cognitive_complexity,
    "comments": _documentation,
    "function-length": _at_most("length", structure.statement_count),
    "complexity": _at_most("complexity", structure.complexity),
    "nesting": _at_most("nesting", structure.nesting),
    "costly-patterns": _waste,
    "docstring": _true_docstrings,
}
"""By the name that rubrics use."""
