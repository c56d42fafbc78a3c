"""What the loop works on, and what it needs from a task."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from sr_lsp.config.rubric import Lesson, Way
from sr_lsp.loop.critique import Finding
from sr_lsp.model.chat import Schema

D = TypeVar("D")


@dataclass(frozen=True)
class Unclear:
    """A name to be put right, where it is used, and what those uses show of its value."""

    key: str
    name: str
    lines: str
    role: str
    is_fault: bool


class Naming(Protocol):
    """One pass over a candidate's unclear names."""

    taken: dict[str, str]

    def __iter__(self) -> Iterator[Unclear]: ...

    def takes(self, unclear: Unclear, name: str) -> bool:
        """Whether the name passes the guards. If so, it is in place from now on."""


@dataclass(frozen=True)
class Candidate(Generic[D]):
    """A version of the work that the task has checked and measured."""

    draft: D
    text: str
    """As the model sees it."""
    measured: Mapping[str, float]
    """From 0 to 1, for each aspect that has measures."""
    faults: tuple[Finding, ...]
    report: str
    """The measurements, in words for the prompt."""
    passed_checks: bool = True
    is_valid: bool = True
    """Whether it meets the rubric's own checks and the user's validator. An original may not."""
    needs_examples: str = ""
    """Why its checks fell short, if inputs from the model could help."""
    distance: int = 0
    """The size of its difference from the original."""
    dropped: tuple[str, ...] = ()
    """The parts of the model's reply that were left out, each with the reason."""
    score: float | None = None
    """From 0 to 1, where one measurement settles it and no opinion counts."""
    lessons: tuple[Lesson, ...] = ()
    """Worked examples that may help with a rewrite of this, the best fit first."""
    piece: str = ""
    """The part of it that a rewrite may be limited to."""
    nothing_to_gain: str = ""
    """Why no model need be asked, if the measurements show that."""
    naming: Callable[[], Naming] | None = None
    """Set if the critic is to go through its names one by one."""


class RejectedError(Exception):
    """A reply was understood, but what it makes must not be proposed."""

    def __init__(self, *reasons: str, candidate: Candidate[Any] | None = None) -> None:
        super().__init__("; ".join(reasons))
        self.reasons, self.candidate = reasons, candidate


class Task(Protocol[D]):
    context: str
    """What the model needs to see besides the work itself."""

    async def original(self) -> Candidate[D]: ...

    def edit_schema(self, current: Candidate[D]) -> Schema | None:
        """The typed edits on offer, or None if there are none to make."""

    async def with_examples(self, candidate: Candidate[D], reply: str) -> Candidate[D]:
        """Check again, on the inputs that the reply suggests. May raise RejectedError."""

    async def revise(self, current: Candidate[D], way: Way, reply: str) -> Candidate[D]:
        """Raises BadReplyError if the reply cannot be read, RejectedError if it is wrong."""
