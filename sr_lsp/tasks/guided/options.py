"""The moves that a small model may choose from: each is proved, and improves the measures."""

import ast
import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Verdict
from sr_lsp.config.rubric import Rubric
from sr_lsp.loop.policy import weighted_score
from sr_lsp.metrics.measures import aspect_scores
from sr_lsp.syntax.additions import additions, as_one
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.moves.catalog import moved, moves_in
from sr_lsp.syntax.moves.move import Change, Kind, Move
from sr_lsp.syntax.scopes import parameters
from sr_lsp.syntax.units import Unit

_IN_PLACE: tuple[Kind, ...] = ("guard", "merge", "comprehension", "simplify")
_MOST_OFFERED, _MOST_PARAMETERS, _FEWEST_LIFTED = 3, 4, 3
_COST_OF_A_HELPER, _COST_OF_A_PARAMETER, _WORTH_OF_A_LIFT = 0.01, 0.01, 0.001
"""In the score, which runs from 0 to 1. The last is for each line that nests less deeply."""


@dataclass(frozen=True)
class Option:
    move: Move
    title: str
    gain: float


def options_in(
    unit: Unit, original: Unit, rubric: Rubric, checker: Checker, but: Collection[str] = ()
) -> list[Option]:
    """The best few, `but` for some titles. Code is made flat before any of it is moved out."""
    for kinds in (_IN_PLACE, ("extract",)):
        gaining = sorted(_gaining(unit, original, rubric, kinds), key=lambda each: -each[0].gain)
        found: list[Option] = []
        for option, after in (each for each in gaining if each[0].title not in but):
            # Two stretches that overlap are one choice, and the measures know which is better.
            if any(_overlap(option.move, each.move) for each in found):
                continue
            if checker.on_paper(unit.module, after.module).verdict is Verdict.PROVED:
                found.append(option)
            if len(found) == _MOST_OFFERED:
                break
        if found:
            return found
    return []


def _overlap(one: Move, other: Move) -> bool:
    return one.first <= other.last and other.first <= one.last


def _gaining(
    unit: Unit, original: Unit, rubric: Rubric, kinds: Collection[Kind]
) -> Iterator[tuple[Option, Unit]]:
    def score(version: Unit) -> float:
        whole = as_one(version, additions(original, version))
        return weighted_score(rubric, 0, aspect_scores(whole, original, rubric), {})

    before = score(unit)
    for move, change in moves_in(unit, kinds).items():
        with contextlib.suppress(RefusedError):
            after = moved(unit, move)
            given = max(map(len, _parameters_of_new(unit, after)), default=0)
            if given > _MOST_PARAMETERS or _adds_a_negation(unit, change):
                continue
            if (gain := score(after) - before) >= 0:
                if move.kind == "extract":
                    gain -= _COST_OF_A_HELPER + _COST_OF_A_PARAMETER * given
                elif len(change.lifts) >= _FEWEST_LIFTED:
                    gain += _WORTH_OF_A_LIFT * len(change.lifts)
            if gain > 0:
                yield Option(move, change.title.partition(" as `")[0], gain), after


def _parameters_of_new(before: Unit, after: Unit) -> Iterator[list[ast.arg]]:
    known = {each.name for each in before.functions}
    functions = as_one(after, additions(before, after)).functions
    return (parameters(each.args) for each in functions if each.name not in known)


def _adds_a_negation(unit: Unit, change: Change) -> bool:
    """A proof needs `not (a < b)` where a person would write `a >= b`, and no measure sees that."""
    written = "".join(each.text for each in change.replacements)
    replaced = "".join(each.span.of(unit.module.text) for each in change.replacements)
    return written.count("not (") > replaced.count("not (")
