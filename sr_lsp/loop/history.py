"""The iterations of a run. Number 0 holds the original."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from sr_lsp.base.finding import Finding
from sr_lsp.config.rubric import Way
from sr_lsp.loop.critique import Critique
from sr_lsp.loop.dialogue import Usage
from sr_lsp.loop.task import Candidate, D


@dataclass(frozen=True)
class Attempt:
    number: int
    usage: Usage
    """From the start of the run to the end of this attempt."""
    way: Way | None = None
    instruction: str = ""
    """What the user asked of it."""


@dataclass(frozen=True)
class Accepted(Generic[D]):
    attempt: Attempt
    candidate: Candidate[D]
    score: float
    critique: Critique | None = None

    @property
    def number(self) -> int:
        return self.attempt.number

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The measured ones, until it has its critique."""
        return (self.critique or self.candidate).findings


@dataclass(frozen=True)
class Rejected(Generic[D]):
    attempt: Attempt
    reasons: tuple[str, ...]
    candidate: Candidate[D] | None = None
    """What the reply made, if it got as far as being checked."""
    unusable: str = ""
    """What was wrong with a reply that could not even be read. It completes "Its reply ..."."""


Iteration = Accepted[D] | Rejected[D]


class History(Generic[D]):
    def __init__(self, on_change: Callable[[Iteration[D]], None] = lambda _: None) -> None:
        self.iterations: list[Iteration[D]] = []
        self._on_change = on_change

    def __len__(self) -> int:
        return len(self.iterations)

    def put(self, iteration: Iteration[D], *, quietly: bool = False) -> None:
        """Add an iteration, or replace the one with its number."""
        number = iteration.attempt.number
        self.iterations[number : number + 1] = [iteration]
        if not quietly:
            self._on_change(iteration)

    @property
    def accepted(self) -> list[Accepted[D]]:
        return [each for each in self.iterations if isinstance(each, Accepted)]

    @property
    def original(self) -> Accepted[D]:
        return self.accepted[0]

    @property
    def newest(self) -> Accepted[D]:
        """The last that was accepted."""
        return self.accepted[-1]

    @property
    def last(self) -> Iteration[D]:
        return self.iterations[-1]

    @property
    def fresh_objection(self) -> str:
        """The last attempt's, if it is the first to have met one."""
        doubted = [each for each in self.accepted if each.candidate.objection]
        return doubted[0].candidate.objection if doubted and doubted[0] is self.last else ""

    def written_in_review(self, version: Accepted[D]) -> str:
        """The next version, if it came with this one's critique and has not been tried."""
        return version.critique.revision if version.critique and version is self.last else ""

    def is_a_repeat(self, last: Iteration[D]) -> bool:
        """Whether an attempt gave the same version, or the same mistake, as an earlier one."""
        earlier = self.iterations[: last.attempt.number]
        if last.candidate:
            alike = (each.candidate for each in earlier if type(each) is type(last))
            return any(each and each.text == last.candidate.text for each in alike)
        assert isinstance(last, Rejected)
        refusals = (e.reasons if isinstance(e, Rejected) else e.candidate.dropped for e in earlier)
        return not last.unusable and last.reasons in refusals
