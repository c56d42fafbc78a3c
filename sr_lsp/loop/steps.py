"""The steps that need the model. Each gives an iteration, and leaves the history as it is."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from sr_lsp.base.errors import UnusableRepliesError
from sr_lsp.config.rubric import Way
from sr_lsp.loop.critique import Critique, read_critique
from sr_lsp.loop.dialogue import Dialogue
from sr_lsp.loop.history import Accepted, Attempt, History, Iteration, Rejected
from sr_lsp.loop.policy import Policy
from sr_lsp.loop.prompts import Prompts
from sr_lsp.loop.replies import BadReplyError
from sr_lsp.loop.task import Candidate, D, Question, RejectedError, Task

T = TypeVar("T")


@dataclass(frozen=True)
class Steps(Generic[D]):
    task: Task[D]
    dialogue: Dialogue
    prompts: Prompts[D]
    policy: Policy[D]

    async def original(self) -> Accepted[D]:
        task = self.task
        try:
            candidate = await (
                self.ask(task.opening, task.original) if task.opening else task.original()
            )
        except BadReplyError as error:
            raise self.unusable(str(error)) from error
        return Accepted(
            Attempt(0, self.dialogue.usage), candidate, self.policy.score(candidate, None)
        )

    async def feedback(self, history: History[D]) -> Iteration[D]:
        """The newest iteration with its critique. A critique that is no use costs an iteration."""
        newest = history.newest
        try:
            critique = await self.critique(newest)
        except BadReplyError as error:
            return _unread(Attempt(len(history), self.dialogue.usage), error)
        return replace(
            newest, critique=critique, score=self.policy.score(newest.candidate, critique)
        )

    async def refine(self, history: History[D], parent: Accepted[D], way: Way) -> Iteration[D]:
        if reply := history.written_in_review(parent):
            revised = self.task.revise(parent.candidate, way, reply)
            return await self.attempt(history, parent, way, revised)
        question = self.prompts.revision(parent, history.last, way)
        return await self.attempt(history, parent, way, self._revised(question, parent, way))

    async def follow(
        self, history: History[D], parent: Accepted[D], instruction: str, rejection: str
    ) -> Iteration[D]:
        question = self.prompts.instructed(parent.candidate, instruction, rejection)
        revised = self._revised(question, parent, "rewrite")
        return await self.attempt(history, parent, "rewrite", revised, instruction)

    def unusable(self, fault: str) -> UnusableRepliesError:
        return UnusableRepliesError(
            f"{self.dialogue.model.name} gave no usable answer: its reply {fault}. "
            "Try a stronger model.",
            cure="model",
        )

    async def ask(
        self,
        question: Question,
        read: Callable[[str], Awaitable[T]],
        merit: Callable[[T], float] = lambda _: 0,
    ) -> T:
        return await self.dialogue.ask(question, read, merit)

    async def critique(self, iteration: Accepted[D]) -> Critique:
        candidate = iteration.candidate

        async def read(answer: str) -> Critique:
            return read_critique(answer, self.policy.rubric, candidate.findings, candidate.text)

        question = self.prompts.critique(candidate, is_a_revision=bool(iteration.number))
        critique = await self.ask(question, read)
        if not (iteration.number and self.prompts.reviews):
            critique = replace(critique, revision="")
        bugs = [
            replace(each, failure=await self.task.failure(each.call, each.raises))
            for each in critique.bugs
        ]
        return replace(critique, bugs=tuple(bugs))

    async def attempt(
        self,
        history: History[D],
        parent: Accepted[D],
        way: Way,
        revised: Awaitable[Candidate[D]],
        instruction: str = "",
    ) -> Iteration[D]:
        def now() -> Attempt:
            return Attempt(len(history), self.dialogue.usage, way, instruction)

        try:
            candidate = await self._with_inputs(await revised)
        except RejectedError as error:
            return Rejected(now(), error.reasons, error.candidate)
        except BadReplyError as error:
            return _unread(now(), error)
        way = candidate.way or way
        if candidate.text == parent.candidate.text:
            same = parent.critique and replace(parent.critique, is_inherited=True, revision="")
            return Accepted(now(), candidate, parent.score, same)
        # Until it has its own critique, a candidate is judged as its parent was.
        critiques = (each.critique for each in (parent, *history.accepted[::-1]))
        judged_as = next(filter(None, critiques), None)
        return Accepted(now(), candidate, self.policy.score(candidate, judged_as))

    async def _revised(self, question: Question, parent: Accepted[D], way: Way) -> Candidate[D]:
        def merit(candidate: Candidate[D]) -> float:
            score = self.policy.score(candidate, parent.critique)
            return score + 1 if candidate.passed_checks else score

        return await self.ask(question, partial(self.task.revise, parent.candidate, way), merit)

    async def _with_inputs(self, candidate: Candidate[D]) -> Candidate[D]:
        """The model's word is no evidence, but inputs that it suggests can be run."""

        async def ask(why: str, request: str, read: Callable[[str], Awaitable[str]]) -> str:
            return await self.ask(self.prompts.inputs(candidate, why, request), read)

        if self.policy.profile.inputs and self.task.unreached(candidate):
            return await self.task.with_inputs(candidate, ask)
        return candidate


def _unread(attempt: Attempt, error: BadReplyError) -> Rejected[D]:
    return Rejected(attempt, (f"The reply {error}.",), unusable=str(error))
