"""One conversation about a job, for code and text alike."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Generic

from sr_lsp.base.errors import ContextOverflowError, InputError
from sr_lsp.engine.approach import steps_for
from sr_lsp.engine.events import Iterated, Tell, Working, ignore
from sr_lsp.engine.job import J, Job, Setup
from sr_lsp.engine.results import looped_json
from sr_lsp.engine.saved import RunLog
from sr_lsp.loop import algorithm
from sr_lsp.loop.algorithm import Outcome
from sr_lsp.loop.budget import Budget
from sr_lsp.loop.dialogue import Usage
from sr_lsp.loop.history import Accepted, History
from sr_lsp.loop.steps import Steps
from sr_lsp.loop.task import D, Task
from sr_lsp.model.chat import Model
from sr_lsp.model.gated import Gated
from sr_lsp.proposal.proposal import Proposal


@dataclass(frozen=True)
class Result(Generic[J]):
    told: J
    proposal: Proposal | None
    log: RunLog
    document: str
    """With the whole proposal in it."""


class Refinement(Generic[D, J]):
    """It begins with any of its calls, and `follow` continues it. Cancelling stops the model."""

    def __init__(
        self, job: Job[D, J], tell: Tell = ignore, wrap: Callable[[Task[D]], Task[D]] | None = None
    ) -> None:
        """`wrap` lets an experiment take a part out of the task."""
        self.job, self._tell, self._wrap = job, tell, wrap
        self.history = History[D](
            lambda each: tell(Iterated(job.gate.data(job.iteration_json(each))))
        )
        self.log = RunLog(job.settings, job.rubric.name, job.gate)
        self._begun: tuple[Setup[D], Steps[D]] | None = None
        self._spent = Usage()

    def continued_as(self, job: Job[D, J]) -> "Refinement[D, J]":
        """With the iterations so far, for a job on the same original. The model starts afresh."""
        later = Refinement(job, self._tell, self._wrap)
        later.history.iterations = [*self.history.iterations]
        later._spent = self._begun[1].dialogue.spent if self._begun else self._spent
        for each in self.history.iterations:
            job.gate.ledger.admit(each.attempt.instruction)
        return later

    async def run(self, model: Model, instruction: str | None = None) -> Result[J]:
        """The whole loop, or else just what the user asks."""
        if instruction is not None:
            if not instruction.strip():
                raise InputError("The instruction is empty. Say what to change, or leave it out.")
            return await self.follow(model, instruction)

        def loop(steps: Steps[D]) -> Awaitable[Outcome[D]]:
            budget = Budget(steps.policy.rubric.stop, lambda: steps.dialogue.model_usage)
            return algorithm.run(self.history, steps, steps.policy, budget)

        return await self._result(model, loop)

    async def critique(self, model: Model) -> Result[J]:
        return await self._result(model, lambda steps: algorithm.critique(self.history, steps))

    async def follow(self, model: Model, instruction: str, start: int = 0) -> Result[J]:
        """Do as the user asks, to the iteration with that number."""

        self.job.gate.ledger.admit(instruction)

        def loop(steps: Steps[D]) -> Awaitable[Outcome[D]]:
            parent = self._accepted(start) if start else self.history.original
            return algorithm.follow(self.history, steps, steps.policy, parent, instruction)

        return await self._result(model, loop)

    async def propose(self, number: int) -> Proposal | None:
        chosen = self._accepted(number)
        if chosen.candidate.text == self.history.original.candidate.text:
            return None
        self._tell(Working("hunks"))
        return await self.job.propose(self.history, chosen)

    def _accepted(self, number: int) -> Accepted[D]:
        for each in self.history.accepted[1:]:
            if each.number == number:
                return each
        raise InputError(f"iteration {number} did not pass its checks. Pick another.")

    async def _result(
        self, model: Model, loop: Callable[[Steps[D]], Awaitable[Outcome[D]]]
    ) -> Result[J]:
        job, history = self.job, self.history
        try:
            setup, steps = await self._resumed(Gated(self.log.recording(model), job.gate))
            outcome = await loop(steps)
        except ContextOverflowError as error:
            offer = job.smaller_parts(error.context_tokens)
            raise ContextOverflowError(f"{error} {offer}".rstrip()) from None
        looped = looped_json(job.rubric.name, model.name, steps.dialogue.pause(), outcome, history)
        proposal = await self.propose(outcome.best.number) if outcome.best.number else None
        looped["iterations"] = [job.iteration_json(each) for each in history.iterations]
        looped["changed"] = proposal is not None
        told = job.public(job.result_json(looped, setup, history, proposal))
        self.log.finished(told)
        made = proposal.version(proposal.all) if proposal else job.excerpt
        return Result(told, proposal, self.log, made.document)

    async def _resumed(self, model: Model) -> tuple[Setup[D], Steps[D]]:
        if not self._begun:
            setup = await self.job.set_up(self._tell)
            setup = replace(setup, task=self._wrap(setup.task)) if self._wrap else setup
            steps = steps_for(setup, model, self.job.settings.candidates or 1, self._tell)
            steps.dialogue.spent = self._spent
            if not self.history.iterations:
                self.history.put(await steps.original())
            self._begun = setup, steps
        else:
            self._begun[1].dialogue.resume(model)
        return self._begun
