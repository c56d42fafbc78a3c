"""Score iterations, and pick the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from sr_lsp.config.rubric import Profile, Rubric
from sr_lsp.loop.critique import Critique, Finding
from sr_lsp.loop.task import Candidate, D


@dataclass
class Iteration(Generic[D]):
    """Number 0 holds the original."""

    number: int
    seconds: float
    """From the start of the run to this iteration's candidate or failure."""
    way: str = ""
    candidate: Candidate[D] | None = None
    failure: tuple[str, ...] = ()
    """Why there is no candidate."""
    refused: Candidate[D] | None = None
    """What the reply made, if it got as far as being checked."""
    critique: Critique | None = None
    score: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    """Counted up to the same moment as `seconds`."""
    instruction: str = ""
    """What the user asked of it."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The measured ones, until it has its critique."""
        if self.critique and self.candidate:
            return self.critique.findings
        return self.candidate.faults if self.candidate else ()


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


def best_of(iterations: Sequence[Iteration[D]], rubric: Rubric, profile: Profile) -> Iteration[D]:
    """Of those that clearly beat the original: by checks, then score, then the smaller change."""
    original, *later = iterations

    def measured(iteration: Iteration[D]) -> float:
        assert iteration.candidate
        return weighted_score(rubric, 0, iteration.candidate.measured, {})

    def gains(iteration: Iteration[D]) -> bool:
        if not iteration.candidate:
            return False
        if iteration.candidate.is_valid and original.candidate and not original.candidate.is_valid:
            return True
        if iteration.score < original.score + rubric.stop.min_gain:
            return False
        if iteration.candidate.score is not None:
            return True
        # With no verdict to go by, an opinion must not make up for a measured loss.
        if rubric.kind == "text" and measured(iteration) < measured(original):
            return False
        return not profile.needs_measured_gain or measured(iteration) > measured(original)

    def rank(iteration: Iteration[D]) -> tuple[Any, ...]:
        assert iteration.candidate
        candidate = iteration.candidate
        return (
            candidate.passed_checks,
            candidate.is_valid,
            round(iteration.score, 3),
            -candidate.distance,
        )

    return max(filter(gains, later), key=rank, default=original)
