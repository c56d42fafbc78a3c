"""Any task, with the user's own validator as a further check whose words go to the model."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Generic

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Span, printable
from sr_lsp.config.rubric import Rubric, Way
from sr_lsp.loop.critique import Finding
from sr_lsp.loop.task import Candidate, D, RejectedError, Task
from sr_lsp.model.chat import Schema

Validator = Callable[[str], Awaitable[str]]
"""Gives what is wrong with a text, or nothing."""

_SECONDS = 120
_LONGEST_COMPLAINT = 1500


class Validated(Generic[D]):
    def __init__(
        self, task: Task[D], rubric: Rubric, validator: Validator, text_of: Callable[[D], str]
    ) -> None:
        self._task, self._validator, self._text_of = task, validator, text_of
        self._aspect = max(rubric.aspects, key=lambda name: rubric.aspects[name].way == "rewrite")
        self.context = task.context

    async def original(self) -> Candidate[D]:
        return await self._validated(await self._task.original())

    def edit_schema(self, current: Candidate[D]) -> Schema | None:
        return self._task.edit_schema(current)

    async def with_examples(self, candidate: Candidate[D], reply: str) -> Candidate[D]:
        return await self._validated(await self._task.with_examples(candidate, reply))

    async def revise(self, current: Candidate[D], way: Way, reply: str) -> Candidate[D]:
        candidate = await self._validated(await self._task.revise(current, way, reply))
        if current.is_valid and not candidate.is_valid:
            raise RejectedError(candidate.faults[-1].problem, candidate=candidate)
        return candidate

    async def _validated(self, candidate: Candidate[D]) -> Candidate[D]:
        if not (complaint := await self._validator(self._text_of(candidate.draft))):
            return candidate
        said = f"The validator says: {printable(complaint.strip())[:_LONGEST_COMPLAINT]}"
        fault = Finding(self._aspect, Span(0, 0), "", said, "", measured=True)
        report = f"{candidate.report}\n{said}".strip()
        return replace(candidate, faults=(*candidate.faults, fault), report=report, is_valid=False)


def command_validator(command: Sequence[str], folder: Path) -> Validator:
    """The command reads the text. If it exits with a failure, its output is the complaint."""

    async def validate(text: str) -> str:
        pipe = asyncio.subprocess.PIPE
        variables = {k: v for k, v in os.environ.items() if not k.startswith("SR_LSP_")}
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=pipe,
                stdout=pipe,
                stderr=asyncio.subprocess.STDOUT,
                cwd=folder,
                env=variables,
            )
        except OSError as error:
            raise InputError(
                f"The validator {command[0]} does not start: {error.strerror}. Correct validators "
                "in your settings."
            ) from error
        try:
            output, _ = await asyncio.wait_for(
                process.communicate(text.encode(errors="replace")), _SECONDS
            )
        except TimeoutError:
            return f"It did not finish in {_SECONDS} s."
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        said = output.decode(errors="replace").replace("\r", "").strip()
        return (said or f"It exits with {process.returncode}.") if process.returncode else ""

    return validate
