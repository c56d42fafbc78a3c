"""The loop's decisions, for a model whose opinion is not trusted."""

from sr_lsp.config.rubric import Way
from sr_lsp.loop.budget import StopReason
from sr_lsp.loop.history import Accepted, History, Rejected
from sr_lsp.loop.policy import Policy
from sr_lsp.loop.task import D


class GuidedPolicy(Policy[D]):
    def is_over(self, history: History[D]) -> StopReason | None:
        if reason := super().is_over(history):
            return reason
        last, newest = history.last, history.newest
        if self.profile.starts_afresh and isinstance(last, Rejected) and not last.unusable:
            # It seldom improves on its own success.
            return StopReason.NO_IMPROVEMENT if self.best(history).number else None
        # Where only a measured gain counts and none is left, another critique is only a wait.
        is_measured = self.profile.needs_measured_gain and not newest.candidate.has_won
        if not is_measured or newest.critique or not newest.number or self.way(history, newest):
            return None
        is_enough = self.measured(newest) >= self.rubric.stop.threshold
        return StopReason.THRESHOLD if is_enough else StopReason.NO_IMPROVEMENT

    def wants_feedback(self, history: History[D]) -> bool:
        """Where edits were refused, a critic would only repeat itself. They are the feedback."""
        newest = history.newest
        was_refused = self.profile.guided and bool(newest.candidate.dropped)
        has_edits_to_redo = was_refused and self.way(history, newest) == "edits"
        has_read_it = self.profile.choosing and history.original.critique
        return super().wants_feedback(history) and not (has_edits_to_redo or has_read_it)

    def is_satisfied(self, history: History[D]) -> StopReason | None:
        """Where the measures pick what is on offer, the model's opinion ends nothing."""
        is_open = self.profile.choosing and self.way(history, self.parent(history))
        return None if is_open else super().is_satisfied(history)

    def way(self, history: History[D], parent: Accepted[D]) -> Way | None:
        if history.written_in_review(parent):
            return "edits"
        if not self.profile.choosing:
            return super().way(history, parent)
        # Names, then a docstring, then moves, and each only once.
        tried = [each.attempt.way for each in history.iterations[1:]]
        has_named = bool(history.original.critique and history.original.critique.revision)
        if "rewrite" in tried:
            return None
        if len(tried) == has_named and self.task.edit_schema(parent.candidate):
            return "edits"
        wanting = (name for name, score in parent.candidate.measured.items() if score < 1)
        ways = {self.rubric.aspects[each].way for each in wanting} & {*self.profile.ways}
        return "rewrite" if "rewrite" in ways else None

    def wanting(self, iteration: Accepted[D]) -> set[str]:
        """It rewrites only for a measured fault."""
        if iteration.critique and not self.profile.needs_measured_gain:
            return super().wanting(iteration)
        candidate = iteration.candidate
        return {each.aspect for each in candidate.findings} | {
            aspect
            for aspect, score in candidate.measured.items()
            if score < 1 and self.rubric.aspects[aspect].way == "edits"
        }

    def best(self, history: History[D]) -> Accepted[D]:
        """Where it chooses, each iteration only adds to the last what was weighed beforehand."""
        if not self.profile.choosing or history.original.candidate.outright is not None:
            return super().best(history)
        return next(
            e for e in history.accepted if e.candidate.text == history.newest.candidate.text
        )

    def beats(self, iteration: Accepted[D], original: Accepted[D]) -> bool:
        candidate = iteration.candidate
        is_settled = (
            candidate.outright is not None or candidate.is_valid > original.candidate.is_valid
        )
        needs_gain = self.profile.needs_measured_gain and not is_settled
        has_gain = self.measured(iteration) > self.measured(original)
        return super().beats(iteration, original) and (has_gain or not needs_gain)
