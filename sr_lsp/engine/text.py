"""The job of writing or improving a text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Span
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.settings import Settings
from sr_lsp.config.tables import nearest
from sr_lsp.engine.events import Tell
from sr_lsp.engine.job import Job, Setup
from sr_lsp.engine.results import iteration_json
from sr_lsp.engine.schema import IterationJson, Looped, Ran
from sr_lsp.loop.history import Accepted, History, Iteration
from sr_lsp.loop.quotes import relocated
from sr_lsp.loop.task import Task
from sr_lsp.proposal.proposal import Excerpt, Proposal, TextProposal
from sr_lsp.tasks.text import TextTask, example_turns
from sr_lsp.tasks.validated import Validated, Validator, command_validator


class Solved(Ran):
    answer: str
    """The number that the output, a program, prints."""


@dataclass(frozen=True)
class TextJob(Job[str, Ran]):
    given: Mapping[str, str]
    draft: str = ""
    """With none, the model writes the first."""
    validator: Validator | None = None
    folder: Path = Path()
    """Where the settings' validator command runs."""
    selection: Excerpt | None = None
    """Where a document has the draft."""

    def __post_init__(self) -> None:
        rubric = self.rubric
        rubric.require("text")
        fields = rubric.fields
        if unknown := self.given.keys() - fields:
            name = min(unknown)
            cure = nearest(name, fields) if fields else "It takes only a draft."
            raise InputError(f"{rubric.name} has no field {name}. {cure}")
        if rubric.input and not self.given.get(rubric.input, "").strip():
            raise InputError(f"{rubric.name} needs its {rubric.input}. Give it as the input.")
        if not (rubric.input or self.draft.strip()):
            raise InputError(f"{rubric.name} improves a draft. Give it one.")
        if self.runs_code_of and self.settings.no_run:
            raise InputError(
                f"{rubric.name} has to run the model's program, and may not. "
                "Allow running, and turn no-run off."
            )

    @property
    def name(self) -> str:
        return "the selection"

    @property
    def excerpt(self) -> Excerpt:
        return self.selection or Excerpt(self.draft, Span(0, len(self.draft)))

    @property
    def runs_code_of(self) -> Path | None:
        return self.folder if "program" in self.rubric.measures else None

    def public(self, told: Ran) -> Ran:
        """The output is what the user asked for, so it is whole, as a patch is."""
        return super().public(told) | {"output": told["output"]}

    @cached_property
    def _task(self) -> TextTask:
        given = self.rubric.defaults | dict(self.given)
        return TextTask(self.limited, self.profile, given, self.draft)

    async def set_up(self, tell: Tell) -> Setup[str]:
        rubric, profile = self.limited, self.profile
        self.gate.ledger.admit("\n".join(self.given.values()))
        task: Task[str] = self._task
        command = self.settings.validator_for(rubric.name)
        if validator := self.validator or (
            command_validator(command, self.folder, self.gate) if command else None
        ):
            task = Validated(task, rubric, validator, lambda text: f"{text}\n")
        # The task puts the rubric's `task` in its context, and `init` in its opening.
        examples = (*example_turns(rubric, profile), *profile.examples)
        profile = replace(profile, init="", examples=examples)
        return Setup(task, replace(rubric, task=""), profile)

    async def propose(self, history: History[str], chosen: Accepted[str]) -> Proposal | None:
        why = next((each.message for each in history.original.findings), "")
        return TextProposal.of(self.excerpt, chosen.candidate.text, self.name, why)

    def place_of(self, finding: Finding, version: Accepted[str]) -> Span | None:
        whole = self.excerpt.span
        text = whole.of(self.excerpt.document)
        if finding.quote and (span := relocated(finding, version.candidate.text, text)):
            return span.moved(whole.start)
        return None if version.number else whole

    def iteration_json(self, iteration: Iteration[str]) -> IterationJson:
        told = iteration_json(iteration)
        told["text"] = iteration.candidate.text if iteration.candidate else None
        return told

    def result_json(
        self, looped: Looped, setup: Setup[str], history: History[str], proposal: Proposal | None
    ) -> Ran:
        first = history.original.candidate
        best = history.iterations[looped["best_iteration"]].candidate
        assert best
        ran: Ran = {
            **looped,
            "input": dict(self.given),
            "first": first.text,
            "output": best.text,
            "changed": best.text != first.text,
            "valid": best.is_valid,
        }
        answer = self._task.answers.get(best.text)
        return Solved(**ran, answer=answer) if answer else ran


def text_job(
    rubric: Rubric, settings: Settings, fields: str | Mapping[str, Any], draft: str = ""
) -> TextJob:
    """A plain text fills the rubric's input, or is the draft if it has none."""
    if not isinstance(fields, str):
        return TextJob(rubric, settings, {name: _words(e) for name, e in fields.items()}, draft)
    if rubric.input:
        return TextJob(rubric, settings, {rubric.input: fields}, draft)
    return TextJob(rubric, settings, {}, draft or fields)


def _words(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
