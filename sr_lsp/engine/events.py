"""What the engine tells a front end as it works, and what it may ask."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from sr_lsp.base.editor_words import editor_words
from sr_lsp.base.errors import Cure
from sr_lsp.engine.schema import IterationJson


@dataclass(frozen=True)
class Notice:
    text: str
    is_warning: bool = False
    cure: Cure | None = None

    @property
    def editor_message(self) -> str:
        return editor_words(self.text)


@dataclass(frozen=True)
class Preparing:
    """The model is being fetched or loaded."""

    stage: str
    done: int
    total: int
    """0 if it is not known."""


@dataclass(frozen=True)
class ModelReady:
    description: str


@dataclass(frozen=True)
class Begun:
    name: str
    task: str


@dataclass(frozen=True)
class Counted:
    """How far a run of several units has come."""

    done: int
    total: int
    tokens: int


@dataclass(frozen=True)
class Working:
    """Code is being run: a "profile", "check", "race", "confirm", or the check of the "hunks"."""

    stage: str


@dataclass(frozen=True)
class Writing:
    """A piece of a reply has arrived. Empty text marks the start of a call."""

    stage: str
    text: str


@dataclass(frozen=True)
class Iterated:
    """An iteration has been checked, or has now got its critique."""

    iteration: IterationJson


@dataclass(frozen=True)
class Proposed:
    """There are hunks to review, although the run goes on."""


Event = Notice | Preparing | ModelReady | Begun | Counted | Working | Writing | Iterated | Proposed
Tell = Callable[[Event], None]
Ask = Callable[[str, Sequence[str]], Awaitable[str | None]]
"""Puts a question, and gives the choice that was made, or None if it was dismissed."""


def ignore(event: Event) -> None:
    pass
