"""The moves that a small model may choose from: each is proved, and improves the measures."""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass

from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Verdict
from sr_lsp.config.rubric import Rubric
from sr_lsp.metrics.measures import aspect_scores
from sr_lsp.syntax.additions import additions, as_one
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.moves.catalog import moved, moves_in
from sr_lsp.syntax.moves.move import Change, Kind, Move
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.guided.worth import worth_of

IN_PLACE: tuple[Kind, ...] = ("guard", "merge", "comprehension", "simplify")
_MOST_OFFERED, _AS_GOOD = 3, 0.9


@dataclass(frozen=True)
class Option:
    move: Move
    change: Change
    worth: float

    @property
    def title(self) -> str:
        return self.change.title.partition(" as `")[0]

    def is_a_rival_of(self, best: "Option") -> bool:
        """Whether only one of the two can be made, and nothing here tells which is better."""
        overlaps = self.move.first <= best.move.last and best.move.first <= self.move.last
        return overlaps and self.worth >= _AS_GOOD * best.worth


@dataclass(frozen=True)
class Options:
    original: Unit
    rubric: Rubric
    checker: Checker

    def best(self, unit: Unit, kinds: Collection[Kind], but: Collection[str] = ()) -> list[Option]:
        """The move of most worth, `but` for some titles, and its rivals."""
        listed = [
            Option(move, change, worth_of(move, change, unit, self.original))
            for move, change in moves_in(unit, kinds).items()
        ]
        before, found = self._structure(unit), list[Option]()
        for option in sorted(listed, key=lambda each: -each.worth):
            is_open = option.worth > 0 and option.title not in but and len(found) < _MOST_OFFERED
            is_wanted = is_open and (not found or option.is_a_rival_of(found[0]))
            if is_wanted and self._is_a_proved_gain(option, unit, before):
                found.append(option)
        return found

    def _is_a_proved_gain(self, option: Option, unit: Unit, before: float) -> bool:
        with contextlib.suppress(RefusedError):
            after = moved(unit, option.move)
            gain = self._structure(after) - before
            # No measure counts indentation as such.
            if gain > 0 or (gain == 0 and option.move.kind == "guard" and before < 1):
                return self.checker.on_paper(unit.module, after.module).verdict is Verdict.PROVED
        return False

    def _structure(self, version: Unit) -> float:
        """The lowest score of the aspects that only a rewrite can raise."""
        whole = as_one(version, additions(self.original, version))
        scores = aspect_scores(whole, self.original, self.rubric)
        return min(
            (scores[e] for e in scores if self.rubric.aspects[e].way == "rewrite"), default=1
        )
