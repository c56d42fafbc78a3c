"""The loop's decisions. Each depends on the history alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic

from sr_lsp.base.text import differences
from sr_lsp.config.rubric import Profile, Rubric, Way
from sr_lsp.loop.budget import StopReason
from sr_lsp.loop.critique import Critique
from sr_lsp.loop.history import Accepted, History
from sr_lsp.loop.task import Candidate, D, Task


@dataclass(frozen=True)
class Policy(Generic[D]):
    task: Task[D]
    rubric: Rubric
    profile: Profile

    def is_over(self, history: History[D]) -> StopReason | None:
        """Whether the last attempt ends the run, with no need of another critique."""
        if history.is_a_repeat(history.last):
            return None if self.way(history, self.parent(history)) else StopReason.REPEATED
        newest = history.newest
        if newest.critique or not newest.candidate.has_won or history.fresh_objection:
            return None
        if newest.score >= self.rubric.stop.threshold:
            return StopReason.THRESHOLD
        return None if newest is self.best(history) else StopReason.NO_IMPROVEMENT

    def wants_feedback(self, history: History[D]) -> bool:
        """After an attempt that failed, the critique that it had still stands."""
        return not (history.newest.critique or history.fresh_objection)

    def is_satisfied(self, history: History[D]) -> StopReason | None:
        """Neither the critic's PASS nor a high score counts while the measures find fault."""
        newest = history.newest
        candidate = newest.candidate
        # However fast code is, some line of it is the hottest.
        is_faulty = bool(candidate.findings) and not candidate.has_won
        if not newest.critique or not candidate.is_valid or is_faulty:
            return None
        if newest.critique.passed:
            return StopReason.PASS
        return StopReason.THRESHOLD if newest.score >= self.rubric.stop.threshold else None

    def parent(self, history: History[D]) -> Accepted[D]:
        """The one to go on from: the newest, unless its critique put it no higher than another."""
        if not history.newest.critique:
            return history.newest
        return max((each for each in history.accepted if each.critique), key=_standing)

    def way(self, history: History[D], parent: Accepted[D]) -> Way | None:
        """The profile's first way that can do something about the parent's faults."""
        if history.fresh_objection:
            return "rewrite"
        useful = {self.rubric.aspects[each].way for each in self.wanting(parent)}
        useful -= _spent_ways(history)
        if "edits" in useful and not self.task.edit_schema(parent.candidate):
            useful.remove("edits")
        return next((way for way in self.profile.ways if way in useful), None)

    def wanting(self, iteration: Accepted[D]) -> set[str]:
        """The aspects to work on."""
        return {finding.aspect for finding in iteration.findings} or set(self.rubric.aspects)

    def best(self, history: History[D]) -> Accepted[D]:
        """Of those that clearly beat the original, the best that the model reached.

        One that could not be checked may win, since its checked hunks can be taken alone.
        """
        original, *later = history.accepted

        def rank(iteration: Accepted[D]) -> tuple[bool, float, bool, int]:
            candidate = iteration.candidate
            changes = differences(original.candidate.text, candidate.text)
            size = sum(len(each.text) + each.span.end - each.span.start for each in changes)
            # A mended version wins unless it is clearly worse.
            score = iteration.score - (self.rubric.stop.min_gain if candidate.objection else 0)
            return candidate.is_valid, round(score, 3), candidate.passed_checks, -size

        return max((e for e in later if self.beats(e, original)), key=rank, default=original)

    def score(self, candidate: Candidate[D], critique: Critique | None) -> float:
        if candidate.outright is not None:
            return candidate.outright
        judged = critique.scores if critique else {}
        return weighted_score(self.rubric, self.profile.judge_weight, candidate.measured, judged)

    def measured(self, iteration: Accepted[D]) -> float:
        return weighted_score(self.rubric, 0, iteration.candidate.measured, {})

    def beats(self, iteration: Accepted[D], original: Accepted[D]) -> bool:
        if iteration.candidate.is_valid and not original.candidate.is_valid:
            return True
        # A loss on one measure is weighed in the score. Only a failed check is a veto.
        return iteration.score >= original.score + self.rubric.stop.min_gain


def weighted_score(
    rubric: Rubric, judge_weight: float, measured: Mapping[str, float], judged: Mapping[str, int]
) -> float:
    """From 0 to 1. An aspect that has only one kind of score rests on that one."""
    total = 0.0
    for name, aspect in rubric.aspects.items():
        opinion = (
            (judged[name] - 1) / (aspect.scale - 1) if name in judged else measured.get(name, 0)
        )
        total += aspect.weight * (
            judge_weight * opinion + (1 - judge_weight) * measured.get(name, opinion)
        )
    return total / sum(aspect.weight for aspect in rubric.aspects.values())


def _standing(iteration: Accepted[D]) -> tuple[bool, float]:
    return iteration.candidate.is_valid, iteration.score


def _spent_ways(history: History[D]) -> set[Way | None]:
    """Those that repeated themselves, or gained nothing on a valid version."""
    spent = {each.attempt.way for each in history.iterations if history.is_a_repeat(each)}
    leader = history.original
    for iteration in (each for each in history.accepted[1:] if each.critique):
        if _standing(iteration) > _standing(leader):
            leader = iteration
        elif leader.candidate.is_valid:
            spent.add(iteration.attempt.way)
    return spent
