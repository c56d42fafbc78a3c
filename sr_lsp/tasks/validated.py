"""Any task, with the user's own validator as a further check whose words go to the model."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Span, printable
from sr_lsp.config.rubric import Rubric, Way
from sr_lsp.loop.task import Candidate, D, RejectedError, Task, Wrapped
from sr_lsp.project.gate.gate import Gate

Validator = Callable[[str], Awaitable[str]]
"""Gives what is wrong with a text, or nothing."""

_SECONDS = 120
_LONGEST_COMPLAINT = 1500


class Validated(Wrapped[D]):
    def __init__(
        self, task: Task[D], rubric: Rubric, validator: Validator, text_of: Callable[[D], str]
    ) -> None:
        super().__init__(task)
        self._validator, self._text_of = validator, text_of
        self._aspect = max(rubric.aspects, key=lambda name: rubric.aspects[name].way == "rewrite")

    async def revise(self, current: Candidate[D], way: Way, reply: str) -> Candidate[D]:
        candidate = await super().revise(current, way, reply)
        if current.is_valid and not candidate.is_valid:
            raise RejectedError(candidate.findings[-1].problem, candidate=candidate)
        return candidate

    async def adjusted(self, candidate: Candidate[D]) -> Candidate[D]:
        if not (complaint := await self._validator(self._text_of(candidate.work))):
            return candidate
        said = f"The validator says: {printable(complaint.strip())[:_LONGEST_COMPLAINT]}"
        finding = Finding(self._aspect, Span(0, 0), said, "")
        report = f"{candidate.report}\n{said}".strip()
        return replace(
            candidate, findings=(*candidate.findings, finding), report=report, is_valid=False
        )


def command_validator(command: Sequence[str], folder: Path, gate: Gate) -> Validator:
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
        if not process.returncode:
            return ""
        gate.ledger.admit(text)
        return gate.said(said, folder) or f"It exits with {process.returncode}."

    return validate
