"""What the loop works on, and what it needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sr_lsp.base.finding import Finding
from sr_lsp.config.rubric import Lesson, Turn, Way
from sr_lsp.model.chat import Schema

D = TypeVar("D")
"""The task's own form of the work."""
AskForInputs = Callable[[str, str, Callable[[str], Awaitable[str]]], Awaitable[str]]
"""Given why inputs are needed, the request for them, and how to read the answer."""
INPUT_TOKENS = 1500


@dataclass(frozen=True)
class Candidate(Generic[D]):
    """A version of the work that the task has checked and measured."""

    work: D
    text: str
    """As the model sees it."""
    measured: Mapping[str, float]
    """From 0 to 1, for each aspect that has measures."""
    findings: tuple[Finding, ...]
    report: str
    """The measurements, in words for the prompt."""
    passed_checks: bool = True
    objection: str = ""
    """A doubt that its checks raised and did not settle. The model gets one chance to mend it."""
    doubt: str = ""
    """Where its proof failed, if nothing else has checked it, in words that ask for a mend."""
    is_valid: bool = True
    """Whether it meets the rubric's own checks and the user's validator. An original may not."""
    dropped: tuple[str, ...] = ()
    """The parts of the model's reply that were left out, each with the reason."""
    way: Way | None = None
    """How the reply made it, if not in the way that was asked for."""
    outright: float | None = None
    """Its score, where one measurement such as a race settles that and no opinion counts."""

    @property
    def has_won(self) -> bool:
        return self.outright is not None and self.outright > 0


@dataclass(frozen=True)
class Advice:
    """What may help with a rewrite of a candidate."""

    lessons: tuple[Lesson, ...] = ()
    """The best fit first."""
    piece: str = ""
    """The part that the rewrite may be limited to."""


@dataclass(frozen=True)
class Question:
    stage: str
    prompt: str
    schema: Schema | None
    max_tokens: int
    subject: str
    """The work that the question is about."""
    shows_work: bool = False
    replies: int = 1
    least_temperature: float = 0
    demonstration: Turn | None = None
    """With one, the question is asked apart from the conversation, after this exchange alone."""
    is_terse: bool = False
    """It asks for a name or scores alone, which may be the same as an example's and be right."""
    stop: str | None = None
    """Text at which the reply may end."""
    wants_odds: bool = False


class RejectedError(Exception):
    """A reply was understood, but what it makes must not be proposed."""

    def __init__(self, *reasons: str, candidate: Candidate[Any] | None = None) -> None:
        super().__init__("; ".join(reasons))
        self.reasons, self.candidate = reasons, candidate


class Task(ABC, Generic[D]):
    context: str = ""
    """What the model needs to see besides the work itself."""
    opening: Question | None = None
    """The paper's INIT, if there is no original until the model has written one."""

    @abstractmethod
    async def original(self, reply: str = "") -> Candidate[D]:
        """The reply is the answer to `opening`."""

    @abstractmethod
    async def revise(self, current: Candidate[D], way: Way, reply: str) -> Candidate[D]:
        """Raises BadReplyError if the reply cannot be read, RejectedError if it is wrong."""

    def nothing_to_gain(self, original: Candidate[D]) -> str:
        """Why no model need be asked, if the measurements show that."""
        return ""

    def edit_schema(self, current: Candidate[D]) -> Schema | None:
        """The typed edits on offer, or None if there are none to make."""
        return None

    def advice(self, current: Candidate[D]) -> Advice:
        return Advice()

    def unreached(self, candidate: Candidate[D]) -> str:
        """Why its checks fell short, if inputs from the model could help."""
        return ""

    async def with_inputs(self, candidate: Candidate[D], ask: AskForInputs) -> Candidate[D]:
        """Check again, on inputs that the model makes. May raise RejectedError."""
        return candidate

    async def failure(self, call: str, raises: str) -> str:
        """How that code fails on the original, if it is run and does raise that exception."""
        return ""

    async def confirmed(self, candidate: Candidate[D]) -> Candidate[D]:
        """A last check of the one that is to be proposed. May raise RejectedError."""
        return candidate


class Wrapped(Task[D]):
    """Another task, with something done to each candidate that it makes."""

    def __init__(self, inner: Task[D]) -> None:
        self.inner, self.context, self.opening = inner, inner.context, inner.opening

    async def adjusted(self, candidate: Candidate[D]) -> Candidate[D]:
        return candidate

    async def original(self, reply: str = "") -> Candidate[D]:
        return await self.adjusted(await self.inner.original(reply))

    async def revise(self, current: Candidate[D], way: Way, reply: str) -> Candidate[D]:
        return await self.adjusted(await self.inner.revise(current, way, reply))

    async def with_inputs(self, candidate: Candidate[D], ask: AskForInputs) -> Candidate[D]:
        return await self.adjusted(await self.inner.with_inputs(candidate, ask))

    async def confirmed(self, candidate: Candidate[D]) -> Candidate[D]:
        return await self.inner.confirmed(candidate)

    async def failure(self, call: str, raises: str) -> str:
        return await self.inner.failure(call, raises)

    def nothing_to_gain(self, original: Candidate[D]) -> str:
        return self.inner.nothing_to_gain(original)

    def edit_schema(self, current: Candidate[D]) -> Schema | None:
        return self.inner.edit_schema(current)

    def advice(self, current: Candidate[D]) -> Advice:
        return self.inner.advice(current)

    def unreached(self, candidate: Candidate[D]) -> str:
        return self.inner.unreached(candidate)
