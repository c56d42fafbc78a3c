"""The loop: FEEDBACK, then stop or REFINE, and again."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Generic

from sr_lsp.base.errors import ModelError, UnusableRepliesError
from sr_lsp.config.rubric import Profile, Rubric, Turn, Way, fill
from sr_lsp.loop.critique import Critique, read_critique
from sr_lsp.loop.dialogue import Dialogue, Question, Usage
from sr_lsp.loop.naming import with_names
from sr_lsp.loop.questions import Questions
from sr_lsp.loop.ranking import Iteration, best_of, weighted_score
from sr_lsp.loop.replies import BadReplyError
from sr_lsp.loop.task import Candidate, D, RejectedError, Task
from sr_lsp.model.chat import Model


class StopReason(StrEnum):
    PASS = "pass"
    THRESHOLD = "threshold"
    NO_IMPROVEMENT = "no-improvement"
    REPEATED = "repeated-candidate"
    MAX_ITERATIONS = "max-iterations"
    TOKEN_BUDGET = "token-budget"
    TIME_BUDGET = "time-budget"
    NOTHING_TO_GAIN = "nothing-to-gain"
    MODEL_ERROR = "model-error"
    AS_ASKED = "as-asked"


@dataclass(frozen=True)
class Writing:
    """A piece of a reply has arrived. Empty text marks the start of a call."""

    stage: str
    text: str


@dataclass(frozen=True)
class Checked(Generic[D]):
    """An iteration has its candidate and measures, or has failed."""

    iteration: Iteration[D]


@dataclass(frozen=True)
class Critiqued(Generic[D]):
    iteration: Iteration[D]


@dataclass(frozen=True)
class Outcome(Generic[D]):
    iterations: list[Iteration[D]]
    best: Iteration[D]
    stop_reason: StopReason
    usage: Usage
    error: str | None
    """What went wrong, if the model failed after it had given something worth keeping."""


class SelfRefine(Generic[D]):
    def __init__(
        self,
        task: Task[D],
        model: Model,
        rubric: Rubric,
        profile: Profile,
        on_event: Callable[[Writing | Checked[D] | Critiqued[D]], None],
        candidates: int = 1,
    ) -> None:
        self._questions = Questions(task, rubric, profile, candidates)
        self._task, self._model, self._rubric, self._profile = task, model, rubric, profile
        self._emit = on_event
        aspects = "\n".join(
            f"- {name} (1 to {each.scale}): {each.question}"
            for name, each in rubric.aspects.items()
        )
        self._dialogue = Dialogue(
            model,
            profile,
            fill(
                profile.system,
                {"aspects": aspects, "task": rubric.task * (rubric.kind == "python")},
            ),
            lambda stage, text: on_event(Writing(stage, text)),
        )
        self._iterations: list[Iteration[D]] = []
        self._spent_ways: set[Way] = set()
        self._bad_replies: list[str] = []

    async def first_draft(
        self, read: Callable[[str], Awaitable[None]], example: Turn | None
    ) -> None:
        """INIT, for a task that starts from nothing."""
        try:
            await self._dialogue.ask(self._questions.first_draft(example), read)
        except BadReplyError as error:
            raise self._unusable(str(error)) from error

    async def run(self) -> Outcome[D]:
        self._record(candidate=await self._task.original())
        error = None
        try:
            async with asyncio.timeout(None) as self._deadline:
                reason = await self._iterate()
        except TimeoutError:
            reason = StopReason.TIME_BUDGET
        except ModelError as failure:
            if self._best.number == 0:
                raise
            reason, error = StopReason.MODEL_ERROR, str(failure)
        if self._bad_replies and len(self._bad_replies) == len(self._iterations) - 1:
            raise self._unusable(self._bad_replies[-1])
        return self._outcome(self._best, reason, error)

    async def critique(self) -> Outcome[D]:
        """FEEDBACK alone."""
        original = self._record(candidate=await self._task.original())
        try:
            await self._feedback(original)
        except BadReplyError as error:
            raise self._unusable(str(error)) from error
        return self._outcome(original, StopReason.AS_ASKED)

    async def follow(self, model: Model, instruction: str, start: int = 0) -> Outcome[D]:
        """Rewrite an iteration as the user asks. What passes the checks wins, at any score."""
        self._dialogue.resume(model)
        if not self._iterations:
            self._record(candidate=await self._task.original())
        parent, rejection = self._iterations[start], ""
        assert parent.candidate
        for _ in range(self._rubric.stop.max_iterations):
            question = self._questions.instructed(parent.candidate, instruction, rejection)
            try:
                latest = await self._refine(parent, "rewrite", question, instruction)
            except BadReplyError as error:
                latest = self._record(failure=(f"The reply {error}.",), instruction=instruction)
            if self._repeats(latest):
                return self._outcome(parent, StopReason.REPEATED)
            if latest.candidate:
                return self._outcome(latest, StopReason.AS_ASKED)
            rejection = " ".join(latest.failure)
        return self._outcome(parent, StopReason.MAX_ITERATIONS)

    def _outcome(
        self, best: Iteration[D], reason: StopReason, error: str | None = None
    ) -> Outcome[D]:
        self._dialogue.usage.seconds = self._dialogue.seconds
        return Outcome(self._iterations, best, reason, self._dialogue.usage, error)

    def _unusable(self, fault: str) -> UnusableRepliesError:
        return UnusableRepliesError(
            f"{self._model.name} gave no usable answer: its reply {fault}. Try a stronger model."
        )

    async def _iterate(self) -> StopReason:
        self._parent = self._iterations[0]
        if self._parent.candidate and self._parent.candidate.nothing_to_gain:
            return StopReason.NOTHING_TO_GAIN
        while True:
            try:
                reason = await self._critique_and_refine()
            except BadReplyError as error:
                if reason := self._out_of_iterations():
                    return reason
                self._bad_replies.append(str(error))
                self._record(failure=(f"The reply {error}.",))
            if not self._iterations[-1].candidate:
                reason = reason or self._out_of_iterations()
            if reason := reason or self._out_of_budget():
                return reason
            self._arm_deadline()

    async def _critique_and_refine(self) -> StopReason | None:
        """One iteration. After one that failed, the critique that it had still stands."""
        if not self._parent.critique and not self._has_edits_to_redo(self._parent):
            if reason := self._nothing_left_to_measure(self._parent):
                return reason
            await self._feedback(self._parent)
            if reason := self._satisfied(self._parent):
                return reason
            self._parent = self._next_parent(self._parent)
        if reason := self._out_of_iterations():
            return reason
        if not (way := self._way(self._parent)):
            return StopReason.NO_IMPROVEMENT
        if self._best.number and (reason := self._out_of_budget()):
            return reason
        latest = await self._refine(self._parent, way, self._revision(self._parent, way))
        if latest.candidate:
            self._parent = latest
        elif self._profile.starts_afresh and self._best.number:
            return StopReason.NO_IMPROVEMENT
        return StopReason.REPEATED if self._repeats(latest) else None

    async def _feedback(self, iteration: Iteration[D]) -> None:
        candidate = iteration.candidate
        assert candidate

        async def read(answer: str) -> Critique:
            return read_critique(answer, self._rubric, candidate.faults, candidate.text)

        critique = await self._dialogue.ask(self._questions.critique(candidate), read)
        if candidate.naming:
            naming, template = candidate.naming(), self._profile.naming
            critique = await with_names(critique, naming, self._dialogue, template)
        iteration.critique = critique
        iteration.score = self._score(candidate, iteration.critique)
        self._emit(Critiqued(iteration))

    def _revision(self, parent: Iteration[D], way: Way) -> Question | str:
        """The question to ask, or its answer if the critique already holds that."""
        last = self._iterations[-1]
        if way == "edits" and last is parent and parent.critique and parent.critique.edits:
            return parent.critique.edits
        return self._questions.revision(parent, last, way)

    async def _refine(
        self, parent: Iteration[D], way: Way, revision: Question | str, instruction: str = ""
    ) -> Iteration[D]:
        assert parent.candidate
        revise = partial(self._task.revise, parent.candidate, way)

        def merit(candidate: Candidate[D]) -> float:
            return candidate.passed_checks + self._score(candidate, parent.critique)

        try:
            if isinstance(revision, str):
                candidate = await revise(revision)
            else:
                candidate = await self._dialogue.ask(revision, revise, merit)
            candidate = await self._with_examples(candidate)
        except RejectedError as rejection:
            return self._record(
                way, failure=rejection.reasons, refused=rejection.candidate, instruction=instruction
            )
        # Until it has its own critique, a candidate is judged as its parent was.
        judged_as = parent.critique or self._iterations[0].critique
        return self._record(way, candidate, judged_as=judged_as, instruction=instruction)

    async def _with_examples(self, candidate: Candidate[D]) -> Candidate[D]:
        """The model's word is no evidence, but inputs that it suggests can be run."""
        if candidate.needs_examples and self._profile.inputs:
            with contextlib.suppress(BadReplyError):
                return await self._dialogue.ask(
                    self._questions.inputs(candidate),
                    lambda answer: self._task.with_examples(candidate, answer),
                )
        return candidate

    def _record(
        self,
        way: str = "",
        candidate: Candidate[D] | None = None,
        failure: tuple[str, ...] = (),
        judged_as: Critique | None = None,
        refused: Candidate[D] | None = None,
        instruction: str = "",
    ) -> Iteration[D]:
        usage = self._dialogue.usage
        iteration = Iteration(
            len(self._iterations),
            self._dialogue.seconds,
            way,
            candidate,
            failure,
            refused,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            instruction=instruction,
        )
        if candidate:
            iteration.score = self._score(candidate, judged_as)
        self._iterations.append(iteration)
        self._emit(Checked(iteration))
        return iteration

    def _score(self, candidate: Candidate[D], critique: Critique | None) -> float:
        if candidate.score is not None:
            return candidate.score
        judged = critique.scores if critique else {}
        return weighted_score(self._rubric, self._profile.judge_weight, candidate.measured, judged)

    @property
    def _best(self) -> Iteration[D]:
        return best_of(self._iterations, self._rubric, self._profile)

    def _satisfied(self, iteration: Iteration[D]) -> StopReason | None:
        """Neither the critic's PASS nor a high score counts while the measures show faults."""
        assert iteration.candidate and iteration.critique
        # However fast code is, some line of it is the hottest.
        has_won_a_race = bool(iteration.candidate.score)
        if not iteration.candidate.is_valid or (iteration.candidate.faults and not has_won_a_race):
            return None
        if iteration.critique.passed:
            return StopReason.PASS
        return StopReason.THRESHOLD if iteration.score >= self._rubric.stop.threshold else None

    def _has_edits_to_redo(self, latest: Iteration[D]) -> bool:
        """A guided critic would only repeat itself. The refusals are the feedback."""
        assert latest.candidate
        return (
            self._profile.guided and bool(latest.candidate.dropped) and self._way(latest) == "edits"
        )

    def _nothing_left_to_measure(self, latest: Iteration[D]) -> StopReason | None:
        """Where only a measured gain counts and none is left, another critique is only a wait."""
        assert latest.candidate
        if latest.number and latest.candidate.score:
            if latest.score >= self._rubric.stop.threshold:
                return StopReason.THRESHOLD
            return None if latest is self._best else StopReason.NO_IMPROVEMENT
        if not (self._profile.needs_measured_gain and latest.number) or self._way(latest):
            return None
        measured = weighted_score(self._rubric, 0, latest.candidate.measured, {})
        reached = measured >= self._rubric.stop.threshold
        return StopReason.THRESHOLD if reached else StopReason.NO_IMPROVEMENT

    def _next_parent(self, latest: Iteration[D]) -> Iteration[D]:
        """The latest if it gained. If not, the best before it goes on.

        That way of refining is then spent, unless nothing is valid yet.
        """
        earlier = [each for each in self._iterations if each.critique and each is not latest]
        leader = max(earlier, key=_standing, default=None)
        if not leader or _standing(latest) > _standing(leader):
            return latest
        if _standing(leader)[0]:
            self._spent_ways |= {way for way in self._profile.ways if way == latest.way}
        return leader

    def _way(self, iteration: Iteration[D]) -> Way | None:
        """The profile's first way that can do something about the critique.

        A model whose opinion is not trusted rewrites only for a measured fault.
        """
        candidate, critique = iteration.candidate, iteration.critique
        assert candidate
        if self._profile.needs_measured_gain or not critique:
            wanting = {fault.aspect for fault in candidate.faults} | {
                aspect
                for aspect, score in candidate.measured.items()
                if score < 1 and self._rubric.aspects[aspect].way == "edits"
            }
        else:
            wanting = {finding.aspect for finding in critique.findings} or set(self._rubric.aspects)
        useful = {self._rubric.aspects[aspect].way for aspect in wanting} - self._spent_ways
        if "edits" in useful and not self._task.edit_schema(candidate):
            useful.remove("edits")
        return next((way for way in self._profile.ways if way in useful), None)

    def _repeats(self, latest: Iteration[D]) -> bool:
        earlier = self._iterations[:-1]
        if latest.refused:
            return any(e.refused and e.refused.text == latest.refused.text for e in earlier)
        if not latest.candidate:
            refusals = (
                each.candidate.dropped if each.candidate else each.failure for each in earlier
            )
            return latest.failure in refusals
        return any(e.candidate and e.candidate.text == latest.candidate.text for e in earlier)

    def _out_of_iterations(self) -> StopReason | None:
        spent = len(self._iterations) > self._rubric.stop.max_iterations
        return StopReason.MAX_ITERATIONS if spent else None

    def _out_of_budget(self) -> StopReason | None:
        usage, stop = self._dialogue.usage, self._rubric.stop
        if usage.tokens >= stop.max_tokens:
            return StopReason.TOKEN_BUDGET
        return StopReason.TIME_BUDGET if self._dialogue.seconds >= stop.max_seconds else None

    def _arm_deadline(self) -> None:
        """Once there is something to propose, the time budget may cut a call short."""
        left = self._rubric.stop.max_seconds - self._dialogue.seconds
        now = asyncio.get_running_loop().time()
        self._deadline.reschedule(now + left if self._best.number else None)


def _standing(iteration: Iteration[D]) -> tuple[bool, float]:
    return bool(iteration.candidate and iteration.candidate.is_valid), iteration.score
