"""Self-Refine: FEEDBACK, then stop or REFINE, and again. It returns the best, not the last."""

from dataclasses import dataclass, replace
from typing import Generic

from sr_lsp.base.errors import ModelError
from sr_lsp.loop.budget import Budget, StopReason
from sr_lsp.loop.history import Accepted, History, Rejected
from sr_lsp.loop.policy import Policy
from sr_lsp.loop.steps import Steps
from sr_lsp.loop.task import D, RejectedError


async def self_refine(
    history: History[D], steps: Steps[D], policy: Policy[D], budget: Budget
) -> StopReason:
    """Add iterations to a history that holds the original, until there is a reason to stop."""
    while not (reason := policy.is_over(history) or budget.before_feedback(history)):
        with steps.dialogue.within(budget.seconds_left(has_gain=_has_gain(history, policy))):
            if policy.wants_feedback(history):
                critiqued = await steps.feedback(history)
                if isinstance(critiqued, Rejected) and (reason := budget.iterations(history)):
                    break
                history.put(critiqued)
                if isinstance(critiqued, Rejected):
                    continue
            reason = policy.is_satisfied(history)
            reason = reason or budget.before_refining(history, has_gain=_has_gain(history, policy))
            parent = policy.parent(history)
            if reason or not (way := policy.way(history, parent)):
                break
            history.put(await steps.refine(history, parent, way))
    return reason or StopReason.NO_IMPROVEMENT


@dataclass(frozen=True)
class Outcome(Generic[D]):
    best: Accepted[D]
    reason: StopReason
    detail: str = ""
    """Why there was nothing to gain, or how the model failed after it had given something."""


async def run(
    history: History[D], steps: Steps[D], policy: Policy[D], budget: Budget
) -> Outcome[D]:
    """`self_refine`, keeping what was gained if time runs out or the model fails."""
    if why := policy.task.nothing_to_gain(history.original.candidate):
        return Outcome(history.original, StopReason.NOTHING_TO_GAIN, why)
    detail = ""
    try:
        reason = await self_refine(history, steps, policy, budget)
    except TimeoutError:
        reason = StopReason.TIME_BUDGET
    except ModelError as error:
        if not _has_gain(history, policy):
            raise
        reason, detail = StopReason.MODEL_ERROR, str(error)
    faults = [e.unusable if isinstance(e, Rejected) else "" for e in history.iterations[1:]]
    if faults and all(faults):
        raise steps.unusable(faults[-1])
    while not (best := await _confirmed(history, policy, policy.best(history))):
        continue  # The next best gets its chance.
    return Outcome(best, reason, detail)


async def critique(history: History[D], steps: Steps[D]) -> Outcome[D]:
    """FEEDBACK alone."""
    if isinstance(critiqued := await steps.feedback(history), Rejected):
        raise steps.unusable(critiqued.unusable)
    history.put(critiqued)
    return Outcome(critiqued, StopReason.AS_ASKED)


async def follow(
    history: History[D], steps: Steps[D], policy: Policy[D], parent: Accepted[D], instruction: str
) -> Outcome[D]:
    """Rewrite an iteration as the user asks. What passes the checks wins, at any score."""
    rejection = ""
    for _ in range(policy.rubric.stop.max_iterations):
        history.put(latest := await steps.follow(history, parent, instruction, rejection))
        if history.is_a_repeat(latest):
            return Outcome(parent, StopReason.REPEATED)
        if isinstance(latest, Accepted):
            return Outcome(await _confirmed(history, policy, latest) or parent, StopReason.AS_ASKED)
        rejection = " ".join(latest.reasons)
    return Outcome(parent, StopReason.MAX_ITERATIONS)


def _has_gain(history: History[D], policy: Policy[D]) -> bool:
    return policy.best(history) is not history.original


async def _confirmed(
    history: History[D], policy: Policy[D], chosen: Accepted[D]
) -> Accepted[D] | None:
    try:
        chosen = replace(chosen, candidate=await policy.task.confirmed(chosen.candidate))
    except RejectedError as error:
        history.put(Rejected(chosen.attempt, error.reasons, error.candidate), quietly=True)
        return None
    history.put(chosen, quietly=True)
    return chosen
