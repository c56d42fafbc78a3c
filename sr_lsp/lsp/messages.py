"""The plain data that passes between the server and its workshop."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from sr_lsp.base.text import Span

Purpose = Literal["refine", "critique", "fix"]


@dataclass(frozen=True)
class Order:
    """What the user asked for, in a frozen copy of the document."""

    purpose: Purpose
    text: str
    path: Path
    selection: Span
    task: str
    instruction: str
    """The user's own words, or the message of the finding that is to be fixed."""
    settings: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Mark:
    """A finding, where its text stands."""

    span: Span
    aspect: str
    message: str
    task: str
    source: Literal["live", "measure", "critic"]


@dataclass(frozen=True)
class HunkView:
    number: int
    title: str
    why: str
    verdict: str
    reason: str
    interface: bool
    spans: list[Span]
    """What it changes, in the proposed text."""


@dataclass(frozen=True)
class IterationView:
    number: int
    title: str
    passing: bool
    lines: list[str]
    html: str


@dataclass(frozen=True)
class ProposalView:
    iteration: int
    label: str
    """The verdict, and the speed-up if there is one."""
    evidence: list[str]
    text: str
    """The document with the hunks that are not yet settled."""
    hunks: list[HunkView]


@dataclass(frozen=True)
class View:
    """A run, as it relates to one text of its document."""

    name: str
    stale: bool
    has_proposal: bool
    proposal: ProposalView | None
    """None also while it is stale."""
    iterations: list[IterationView]
    summary: str
    """The model, the cost, and why it stopped."""


class Front(Protocol):
    """What the workshop needs from the server."""

    async def ask(self, question: str, choices: Sequence[str]) -> str | None: ...

    def warn(self, message: str) -> None: ...

    def on_progress(self, run: str, message: str, percentage: int | None) -> None: ...

    def on_iteration(self, run: str, marks: list[Mark]) -> None: ...
