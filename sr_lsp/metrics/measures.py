"""The figures reported for a unit, and the scores from 0 to 1 that a rubric can weigh."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from sr_lsp.base.text import split_lines
from sr_lsp.config.rubric import Rubric
from sr_lsp.metrics import structure
from sr_lsp.metrics.comments import has_informative_docstring, is_informative
from sr_lsp.metrics.contract import contracts
from sr_lsp.metrics.conventions import is_conventional
from sr_lsp.metrics.cost import costly_patterns
from sr_lsp.metrics.names import is_meaningful
from sr_lsp.syntax.module import Function, first_line, last_line
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit

NESTING_LIMIT = 4
COMPLEXITY_LIMIT = 20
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


def measure(unit: Unit) -> Measures:
    names = {variable.name for variable in unit.variables}
    clear = [name for name in names if is_meaningful(name)]
    bodies = [body for _, body in structure.bodies(unit)]
    return Measures(
        meaningful_variable_ratio=len(clear) / len(names) if names else None,
        comments_per_line=len(unit.comments) / max(_filled_lines(unit.text), 1),
        function_units=len(unit.functions),
        complexity=max(map(structure.complexity, bodies)),
        nesting=max(map(structure.nesting, bodies)),
    )


def aspect_scores(unit: Unit, original: Unit, rubric: Rubric) -> dict[str, float]:
    """From 0 to 1, for each aspect that has measures."""
    return {
        name: fmean(
            SCORES[each](unit, original, target) for each, target in aspect.measures.items()
        )
        for name, aspect in rubric.aspects.items()
        if aspect.measures
    }


def unclear_variables(unit: Unit, original: Unit | None = None) -> list[Binding]:
    """The variables whose names would stop a reader.

    One that was unclear in the original stays so, however good its neighbours have become.
    """
    known = (
        {each.address for each in unclear_variables(original)}
        if original and original is not unit
        else set()
    )
    return [
        variable
        for variable in unit.variables
        if not is_meaningful(variable.name)
        and (variable.address in known or not is_conventional(unit.module, variable))
    ]


def unexplained(unit: Unit) -> list[Function]:
    """The involved functions that nothing explains."""
    return [each for each, _ in _involved(unit) if each and not _explanations(unit, each)]


def _involved(unit: Unit) -> list[tuple[Function | None, list[ast.stmt]]]:
    return [
        (function, body)
        for function, body in structure.bodies(unit)
        if structure.complexity(body) > _SELF_EVIDENT_COMPLEXITY
    ]


def _naming(unit: Unit, original: Unit, target: float) -> float:
    # Counted against the original's variables, so that adding well-named ones gains nothing.
    unclear = unclear_variables(unit, original)
    tolerated = {each.name for each in unit.variables if not is_meaningful(each.name)}
    tolerated -= {each.name for each in unclear}
    penalty = (len(unclear) + 0.1 * len(tolerated)) / max(len(original.variables), 1)
    return max(0.0, min(1.0, (1 - penalty) / target))


def _documentation(unit: Unit, original: Unit, target: float) -> float:
    """Explanations per statement of involved code, up to the target. Simple code needs none."""
    scores = [
        min(1.0, _explanations(unit, function) / max(1, target * structure.statement_count(body)))
        for function, body in _involved(unit)
    ]
    return sum(scores) / len(scores) if scores else 1.0


def _explanations(unit: Unit, function: Function | None) -> float:
    owner: Function | ast.Module = function or ast.Module(unit.statements, [])
    if has_informative_docstring(owner):
        return float("inf")
    lines = range(first_line(function) - 2, last_line(function) + 1) if function else unit.lines
    comments = unit.module.comments_on(lines)
    return len({each.text for each in comments if is_informative(unit.module, each)})


def _at_most(figure: Callable[[list[ast.stmt]], int]) -> Callable[[Unit, Unit, float], float]:
    def score(unit: Unit, original: Unit, target: float) -> float:
        worst = max(figure(body) for _, body in structure.bodies(unit))
        return 1.0 if worst <= target else target / worst

    return score


def _waste(unit: Unit, original: Unit, target: float) -> float:
    return 1 / (1 + max(0.0, len(list(costly_patterns(unit))) - target))


def _true_docstrings(unit: Unit, original: Unit, target: float) -> float:
    shares = [
        1 - (len(each.missing) + len(each.untrue)) / (1 + len(each.needed) + len(each.untrue))
        if each.docstring
        else 0
        for each in contracts(unit)
    ]
    return min(1.0, fmean(shares or [1]) / target)


def _filled_lines(text: str) -> int:
    return len([line for line in split_lines(text) if line.strip()])


SCORES: dict[str, Callable[[Unit, Unit, float], float]] = {
    "meaningful-names": _naming,
    "comments": _documentation,
    # Function units score by shortening the longest piece, so a wrapper earns nothing.
    "function-length": _at_most(structure.statement_count),
    "complexity": _at_most(structure.complexity),
    "nesting": _at_most(structure.nesting),
    "costly-patterns": _waste,
    "docstring": _true_docstrings,
}
"""By the name that rubrics use: (unit, the original unit, the rubric's target) -> score."""
