"""A request from an editor, and how its review stands. Plain data, with no need of the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sr_lsp.base.cells import Cell
from sr_lsp.base.text import Span
from sr_lsp.engine.schema import EvidenceJson, HunkSummary, IterationJson, Looped, MeasuresJson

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
    buffers: Mapping[Path, str] = field(default_factory=dict)
    """The other Python files that are open, saved or not."""
    cell: Cell | None = None
    """If the document is one of a notebook's. Then `text` is its Python."""


@dataclass(frozen=True)
class Offered:
    """A hunk. Its `line` is in the document as it is now, and `checked` covers what it needs."""

    hunk: HunkSummary
    spans: list[Span]
    """What it changes, in the text of the offer."""


@dataclass(frozen=True)
class Offer:
    """What is left of a proposal."""

    iteration: int
    evidence: EvidenceJson
    text: str
    """The document with the hunks that are not yet settled."""
    hunks: list[Offered]
    rejected: list[Offered]
    unchecked: list[Span]
    """What no check covered, in that text."""
    measures: tuple[MeasuresJson, MeasuresJson] | None
    """Of code: before, and with the hunks that are not rejected."""
    left_out: list[int]
    """The lines of the syntax errors whose blocks were not checked."""


@dataclass(frozen=True)
class Status:
    """A review, as it relates to one text of its document."""

    name: str
    stale: bool
    has_proposal: bool
    offer: Offer | None
    """None also while it is stale."""
    iterations: list[IterationJson]
    result: Looped | None
    unmeasured: str | None
