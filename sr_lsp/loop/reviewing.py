"""The loop's decisions for a strong model on code: a whole revision, a review, little more."""

from functools import reduce

from sr_lsp.config.rubric import Way
from sr_lsp.loop.budget import StopReason
from sr_lsp.loop.history import Accepted, History
from sr_lsp.loop.policy import Policy
from sr_lsp.loop.task import D

_GOOD = 0.75
"""Of an aspect's scale: 4 out of 5."""


class ReviewingPolicy(Policy[D]):
    def is_over(self, history: History[D]) -> StopReason | None:
        if history.fresh_objection or not self._has_polished(history):
            return super().is_over(history)
        best = self.best(history)
        is_settled = best is history.last and not best.candidate.doubt
        return StopReason.SETTLED if is_settled else StopReason.NO_IMPROVEMENT

    def wants_feedback(self, history: History[D]) -> bool:
        return super().wants_feedback(history) and not self._has_polished(history)

    def is_satisfied(self, history: History[D]) -> StopReason | None:
        """The critic has seen what the measures say of a revision, and may overrule them."""
        newest = history.newest
        if history.written_in_review(self.parent(history)):
            return None
        critique = newest.critique
        is_passed = critique and critique.passed and not critique.is_inherited
        if is_passed and newest.number and newest.candidate.is_valid:
            return StopReason.PASS
        return super().is_satisfied(history)

    def parent(self, history: History[D]) -> Accepted[D]:
        if not history.newest.critique:
            return history.newest
        return reduce(self._preferred, (each for each in history.accepted if each.critique))

    def way(self, history: History[D], parent: Accepted[D]) -> Way | None:
        """Where typed edits are not on offer, or the model made none, a rewrite does their work."""
        if history.written_in_review(parent):
            return "rewrite"
        if way := super().way(history, parent):
            return way
        tried = history.iterations[parent.number + 1 :]
        is_untouched = all(
            isinstance(e, Accepted) and e.attempt.way == "edits" and history.is_a_repeat(e)
            for e in tried
        )
        has_no_edits = tried or not self.task.edit_schema(parent.candidate)
        return "rewrite" if self._can_rewrite and is_untouched and has_no_edits else None

    def best(self, history: History[D]) -> Accepted[D]:
        original, *later = history.accepted
        better = [each for each in later if self.beats(each, original)]
        return reduce(self._preferred, better) if better else original

    def _preferred(self, earlier: Accepted[D], later: Accepted[D]) -> Accepted[D]:
        """The later answers the earlier's review, so one wavering score does not sink it.

        Between one that is checked and one that is not, the other must be clearly better.
        """
        old, new = earlier.candidate, later.candidate
        if old.text == new.text:
            return earlier
        if old.is_valid != new.is_valid:
            return later if new.is_valid else earlier
        gain = later.score - earlier.score
        was_sound, is_sound = (not (each.doubt or each.objection) for each in (old, new))
        if earlier.number and was_sound != is_sound:
            return later if gain + (self._noise if is_sound else -self._noise) >= 0 else earlier
        return later if gain + (self._noise if earlier.number else 0) > 0 else earlier

    @property
    def _noise(self) -> float:
        """What one point of the critic's is worth, on the aspect where it is worth the most."""
        aspects = self.rubric.aspects.values()
        share = 1 if any(not each.measures for each in aspects) else self.profile.judge_weight
        most = max(each.weight / (each.scale - 1) for each in aspects)
        return share * most / sum(each.weight for each in aspects) + 1e-6

    @property
    def _can_rewrite(self) -> bool:
        return "rewrite" in self.profile.ways and bool(self.profile.rewrite)

    def _has_polished(self, history: History[D]) -> bool:
        """Whether a revision's review left only small points, and the model has answered it."""
        reviewed, critique = next(
            ((e, e.critique) for e in history.accepted[::-1] if e.critique), (None, None)
        )
        if not (reviewed and critique and reviewed.number and reviewed is not history.last):
            return False
        shares = ((critique.scores[k] - 1) / (top - 1) for k, top in critique.scales.items())
        return reviewed.candidate.is_valid and (critique.passed or min(shares) >= _GOOD)
