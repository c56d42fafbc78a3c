"""The way in for a rubric that is about text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.settings import Settings
from sr_lsp.config.tables import nearest
from sr_lsp.engine.refinement import within_limits
from sr_lsp.engine.saved import RunLog
from sr_lsp.loop.account import outcome_json, shared_iteration_json
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.run import Checked, Critiqued, Outcome, SelfRefine, Writing
from sr_lsp.loop.task import Task
from sr_lsp.model.chat import Model
from sr_lsp.tasks.text import TextTask, example_turns, first_example
from sr_lsp.tasks.validated import Validated, Validator, command_validator

TextEvent = Writing | Checked[str] | Critiqued[str]


@dataclass(frozen=True)
class TextJob:
    rubric: Rubric
    settings: Settings
    given: Mapping[str, str]
    draft: str = ""
    """With none, the model writes the first."""
    validator: Validator | None = None
    folder: Path = Path()
    """Where the settings' validator command runs."""

    def __post_init__(self) -> None:
        rubric = self.rubric
        rubric.require("text")
        fields = rubric.fields
        for name in self.given.keys() - fields:
            cure = nearest(name, fields) if fields else "It takes only a draft."
            raise InputError(f"{rubric.name} has no field {name}. {cure}")
        if rubric.input and not self.given.get(rubric.input, "").strip():
            raise InputError(f"{rubric.name} needs its {rubric.input}. Give it as the input.")
        if not (rubric.input or self.draft.strip()):
            raise InputError(f"{rubric.name} improves a draft. Give it one.")
        if "program" in rubric.measures and self.settings.no_run:
            raise InputError(f"{rubric.name} has to run the model's program. Turn no-run off.")


def job_for(
    rubric: Rubric, settings: Settings, fields: str | Mapping[str, Any], draft: str = ""
) -> TextJob:
    """A plain text fills the rubric's input, or is the draft if it has none."""
    if not isinstance(fields, str):
        return TextJob(
            rubric, settings, {name: _words(each) for name, each in fields.items()}, draft
        )
    if rubric.input:
        return TextJob(rubric, settings, {rubric.input: fields}, draft)
    return TextJob(rubric, settings, {}, draft or fields)


class TextRefinement:
    """One conversation about a text. `follow` continues it."""

    def __init__(self, job: TextJob, model: Model, on_event: Callable[[TextEvent], None]) -> None:
        rubric = within_limits(job.rubric, job.settings)
        profile = rubric.profiles[job.settings.profile_name]
        self._job, self._example = job, first_example(rubric, profile)
        profile = replace(profile, examples=(*example_turns(rubric, profile), *profile.examples))
        self.log = RunLog(job.settings, rubric.name)
        self._task = TextTask(rubric, rubric.defaults | dict(job.given), job.draft)
        task: Task[str] = self._task
        command = job.settings.validator_for(rubric.name)
        if validator := job.validator or (
            command_validator(command, job.folder) if command else None
        ):
            task = Validated(task, rubric, validator, lambda text: f"{text}\n")
        candidates, self._model_name = job.settings.candidates or 1, model.name
        self._loop = SelfRefine(
            task, self.log.recording(model), rubric, profile, on_event, candidates
        )

    async def run(self) -> dict[str, Any]:
        if not self._job.draft:
            await self._loop.first_draft(self._task.start_from, self._example)
        return self._result(await self._loop.run())

    async def critique(self) -> dict[str, Any]:
        return self._result(await self._loop.critique())

    async def follow(self, model: Model, instruction: str, start: int) -> dict[str, Any]:
        return self._result(await self._loop.follow(self.log.recording(model), instruction, start))

    def _result(self, outcome: Outcome[str]) -> dict[str, Any]:
        first, best = outcome.iterations[0].candidate, outcome.best.candidate
        assert first and best
        result = {
            "task": self._job.rubric.name,
            "model": self._model_name,
            "input": dict(self._job.given),
            "first": first.text,
            "output": best.text,
            "changed": best.text != first.text,
            "valid": best.is_valid,
            "iterations": [text_iteration_json(each) for each in outcome.iterations],
            **outcome_json(outcome),
        }
        self.log.finished(lambda: result)
        return result


def text_iteration_json(iteration: Iteration[str]) -> dict[str, Any]:
    made = iteration.candidate or iteration.refused
    return shared_iteration_json(iteration) | {"text": made.text if made else None}


def _words(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
