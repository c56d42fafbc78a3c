"""The arms of the experiment. Each gives the file as it would be after each of its iterations."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sr_lsp.base.errors import ContextOverflowError, UnusableRepliesError
from sr_lsp.engine import refinement as engine
from sr_lsp.evaluate import ablations
from sr_lsp.evaluate.baselines import Baseline, Feedback, prompts_for
from sr_lsp.evaluate.judge import Judge
from sr_lsp.loop.ranking import best_of
from sr_lsp.model.chat import Model

_MOST_SAMPLES = 20


@dataclass(frozen=True)
class Trial:
    job: engine.Job
    model: Model
    blind_judge: Judge
    """It has none of the dataset's tests."""
    our_tokens: int
    """What our loop spent on this problem, less those that the server had cached."""

    @property
    def baseline(self) -> Baseline:
        return Baseline(self.job.unit, self.model, prompts_for(self.job.rubric.name))


@dataclass(frozen=True)
class Attempt:
    versions: list[str] = field(default_factory=list)
    run: dict[str, Any] | None = None
    """Our loop's own account."""


async def _direct(trial: Trial) -> Attempt:
    with contextlib.suppress(ContextOverflowError):
        return Attempt([await trial.baseline.direct()])
    return Attempt()


async def _best_of_n(trial: Trial) -> Attempt:
    """Direct requests until our loop's tokens are spent. Our own checks and measures choose."""
    baseline, merits = trial.baseline, dict[str, tuple[bool, float]]()
    with contextlib.suppress(ContextOverflowError):
        for seed in range(_MOST_SAMPLES):
            if (text := await baseline.direct(seed)) not in merits:
                merits[text] = await trial.blind_judge.merit(text)
            if baseline.usage.computed_tokens >= trial.our_tokens:
                break
    return Attempt([max(merits, key=merits.__getitem__)] if merits else [])


async def _paper(trial: Trial, feedback: Feedback = "specific", *, history: bool = True) -> Attempt:
    stop = engine.within_limits(trial.job.rubric, trial.job.settings).stop
    return Attempt(await trial.baseline.loop(stop, feedback, history=history))


async def _ours(trial: Trial, wrap: engine.Wrapper | None = None) -> Attempt:
    job = trial.job
    try:
        result = await engine.Refinement(job, lambda _: None, wrap).run(trial.model)
    except (UnusableRepliesError, ContextOverflowError):
        return Attempt()
    iterations, profile = result.outcome.iterations, job.rubric.profiles[job.settings.profile_name]
    leaders = (best_of(iterations[:end], job.rubric, profile) for end in range(2, len(iterations)))
    versions = [each.candidate.draft.draft.text for each in leaders if each.candidate]
    final = result.proposal.draft.text if result.proposal else job.unit.module.text
    return Attempt([*versions, final], result.as_json())


async def _ours_without_measurements(trial: Trial) -> Attempt:
    job = replace(trial.job, rubric=ablations.led_by_the_critic(trial.job.rubric))
    return await _ours(replace(trial, job=job), ablations.WithoutMeasurements)


async def _ours_without_edits(trial: Trial) -> Attempt:
    rubric = ablations.without_typed_edits(trial.job.rubric, trial.baseline.prompts)
    return await _ours(replace(trial, job=replace(trial.job, rubric=rubric)))


ARMS: dict[str, Callable[[Trial], Awaitable[Attempt]]] = {
    "direct": _direct,
    "paper": _paper,
    "ours": _ours,
    "best-of-n": _best_of_n,
    "paper-generic-feedback": partial(_paper, feedback="generic"),
    "paper-no-feedback": partial(_paper, feedback="none"),
    "paper-no-history": partial(_paper, history=False),
    "ours-no-measurements": _ours_without_measurements,
    "ours-no-counterexamples": partial(_ours, wrap=ablations.WithoutCounterexamples),
    "ours-no-edits": _ours_without_edits,
}
"""In the order in which they run: best-of-n needs to know what ours spent."""
