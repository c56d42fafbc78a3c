"""The arms of the experiment. Each gives the file as it would be after each of its iterations."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial

from sr_lsp.base.errors import ContextOverflowError, UnusableRepliesError
from sr_lsp.engine.code import CodeJob
from sr_lsp.engine.refinement import Refinement
from sr_lsp.engine.schema import Refined
from sr_lsp.evaluate import ablations
from sr_lsp.evaluate.baselines import Baseline, Feedback, prompts_for
from sr_lsp.evaluate.judge import Judge
from sr_lsp.loop.task import Task
from sr_lsp.model.chat import Model
from sr_lsp.model.gated import Gated
from sr_lsp.tasks.code import Code

_MOST_SAMPLES = 20


@dataclass(frozen=True)
class Trial:
    job: CodeJob
    model: Model
    blind_judge: Judge
    """It has none of the dataset's tests."""
    our_tokens: int
    """What our loop spent on this problem, less those that the server had cached."""

    @property
    def baseline(self) -> Baseline:
        model = Gated(self.model, self.job.gate)
        return Baseline(self.job.unit, model, prompts_for(self.job.rubric.name))


@dataclass(frozen=True)
class Attempt:
    versions: list[str] = field(default_factory=list)
    run: Refined | None = None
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
    stop = trial.job.limited.stop
    return Attempt(await trial.baseline.loop(stop, feedback, history=history))


async def _ours(trial: Trial, wrap: Callable[[Task[Code]], Task[Code]] | None = None) -> Attempt:
    """Its result is the hunks that are proved or tested, as no person is there to review others."""
    refinement = Refinement(replace(trial.job), wrap=wrap)  # A copy shares no other arm's verdicts.
    try:
        result = await refinement.run(trial.model)
    except (UnusableRepliesError, ContextOverflowError):
        return Attempt()
    accepted, versions = refinement.history.accepted, []
    for end in range(1, len(refinement.history) - 1):
        passing = (each for each in accepted if each.number <= end and each.candidate.passed_checks)
        versions.append(max(passing, key=lambda each: each.score).candidate.work.draft.text)
    final = result.document
    if proposal := result.proposal:
        checked = [each.number for each in proposal.hunks if each.evidence.is_settled]
        final = proposal.version(proposal.usable(checked)).document
    return Attempt([*versions, final], result.told)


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
