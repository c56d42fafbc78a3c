"""What a refinement works on. Code and text each supply a task, a proposal and a result."""

import contextlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Generic, Self, TypeVar

from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Lines, Span, line_differences, stretch
from sr_lsp.config.rubric import Profile, Rubric
from sr_lsp.config.settings import Settings
from sr_lsp.engine.events import Tell
from sr_lsp.engine.schema import IterationJson, Looped
from sr_lsp.loop.history import Accepted, History, Iteration
from sr_lsp.loop.task import D, Task
from sr_lsp.project.gate.gate import Gate
from sr_lsp.proposal.moves import carried
from sr_lsp.proposal.proposal import Excerpt, Proposal
from sr_lsp.syntax.edits import StaleError
from sr_lsp.tasks.edits.editor import Editor

J = TypeVar("J", bound=Looped)
"""The public form of a job's result."""


@dataclass(frozen=True)
class Setup(Generic[D]):
    task: Task[D]
    rubric: Rubric
    profile: Profile
    editor: Editor | None = None
    unmeasured: str = ""
    """Why nothing is timed, for a rubric that is about speed."""


@dataclass(frozen=True)
class Job(ABC, Generic[D, J]):
    """It is frozen, so a run never reads the live document or file."""

    rubric: Rubric
    settings: Settings

    @property
    def profile(self) -> Profile:
        return self.rubric.profiles[self.settings.profile_name]

    @property
    def limited(self) -> Rubric:
        """The rubric, with the limits that the settings and the profile put in place of its own."""
        stop, settings = self.rubric.stop, self.settings
        stop = replace(
            stop,
            threshold=self.profile.threshold or stop.threshold,
            max_iterations=settings.max_iterations or stop.max_iterations,
            max_seconds=settings.max_seconds or stop.max_seconds,
            max_tokens=settings.max_tokens or stop.max_tokens,
        )
        return replace(self.rubric, stop=stop)

    @cached_property
    def gate(self) -> Gate:
        gate = self._gate_of_its_runs() or Gate(self.settings)
        gate.ledger.admit(self.excerpt.document)
        return gate

    def _gate_of_its_runs(self) -> Gate | None:
        return None

    def public(self, told: J) -> J:
        return self.gate.data(told)

    def selection_in(self, text: str) -> Span:
        """The lines that the work has become, however it was edited."""
        old, span = self.excerpt.document, self.excerpt.span
        with contextlib.suppress(StaleError):
            return self.excerpt.found_in(text)[0]
        before, after, changes = Lines(old), Lines(text), line_differences(old, text)
        starts = (before.start(before.line_of(each)) for each in (span.start, span.end - 1))
        first, last = (after.line_of(carried(each, changes, old)) for each in starts)
        # What took the place of its last line may be longer than that.
        for change in (each for each in changes if each.span.start < span.end == each.span.end):
            last = max(last, after.line_of(stretch(span, changes).end - 1) if change.text else 0)
        return after.span(first, last)

    def without_running(self) -> Self:
        return replace(self, settings=replace(self.settings, no_run=True))

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def excerpt(self) -> Excerpt: ...

    @property
    @abstractmethod
    def runs_code_of(self) -> Path | None:
        """The project, if the job would run code."""

    async def trouble_running(self) -> str | None:
        return None

    def smaller_parts(self, context_tokens: int | None) -> str:
        """An offer of what would fit, when the work is too long for the model."""
        return ""

    def narrowed_to(self, finding: Span) -> Self | None:
        """A job that puts just that finding right with no instruction, if there is one."""
        return None

    @abstractmethod
    async def set_up(self, tell: Tell) -> Setup[D]: ...

    @abstractmethod
    async def propose(self, history: History[D], chosen: Accepted[D]) -> Proposal | None: ...

    async def carried_over(
        self, proposal: Proposal, text: str, pristine: str | None, instruction: str
    ) -> Proposal | None:
        """What a proposal has left to offer to a text in which the work itself has changed.

        `pristine` is that text without the accepted hunks, if the user changed nothing else in
        the work. The proposal may then overwrite them. `instruction` is the one that it followed.
        """
        return None

    @abstractmethod
    def place_of(self, finding: Finding, version: Accepted[D]) -> Span | None:
        """Of a finding about that version, in the document as the run began with it."""

    @abstractmethod
    def iteration_json(self, iteration: Iteration[D]) -> IterationJson: ...

    @abstractmethod
    def result_json(
        self, looped: Looped, setup: Setup[D], history: History[D], proposal: Proposal | None
    ) -> J: ...
