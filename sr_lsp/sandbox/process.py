"""The parent's end of a worker. All that it sends back is untrusted, bounded JSON."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, overload

from sr_lsp.project.gate.gate import Gate
from sr_lsp.sandbox.interpreter import environment
from sr_lsp.sandbox.worker import protocol

T = TypeVar("T")
GUARD_ONLY = "the in-process guard only"
_BOOT = Path(__file__).with_name("worker") / "boot.py"
_IMPORT_SECONDS, _LAST_RESORT_SECONDS = 60, 30
_LONGEST_LINE, _MOST_BYTES = 2**22, 2**31
_SEATBELT = """(version 1) (allow default) (deny network*) (deny file-write*)
(allow file-write* (subpath (param "SCRATCH")) (literal "/dev/null"))"""


@dataclass(frozen=True)
class Sandbox:
    python: str
    variables: Mapping[str, str] = field(default_factory=dict)
    setup_module: str | None = None
    allow_native: bool = False
    system_isolation: bool = True
    gate: Gate = field(default_factory=Gate, compare=False, repr=False)
    """It is told all that the workers are given and read."""
    test_command: str | None = None
    test_seconds: float = 60


class CannotRunError(Exception):
    """The worker could not load the code, or could not do what it was asked."""

    def __init__(self, cause: str, *, syntax: bool = False) -> None:
        super().__init__(cause)
        self.syntax = syntax


async def side_by_side(*requests: Awaitable[T]) -> list[T]:
    """If one fails, the others still end first: a worker cannot be read by two at once."""
    answers = []
    for each in await asyncio.gather(*requests, return_exceptions=True):
        if isinstance(each, BaseException):
            raise each
        answers.append(each)
    return answers


class Worker:
    def __init__(self, sandbox: Sandbox, subject: protocol.SubjectOptions) -> None:
        self._sandbox, self._subject = sandbox, subject
        self.scratch = os.path.realpath(tempfile.mkdtemp(prefix="sr-lsp-"))
        self._process: asyncio.subprocess.Process | None = None
        self._held = contextlib.ExitStack()
        self.ready: protocol.Ready = {}
        self.remembered: dict[bytes, bytes] = {}
        """For its users: what it has answered, packed, by a digest of the request."""

    async def __aenter__(self) -> "Worker":
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self._stop()
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)

    @property
    def gate(self) -> Gate:
        return self._sandbox.gate

    @property
    def isolation(self) -> str:
        return str(self.ready.get("isolation") or GUARD_ONLY)

    @property
    def is_reusable(self) -> bool:
        return bool(self._process and self._process.returncode is None)

    async def start(self) -> None:
        """Nothing, if it is running."""
        if self._process:
            return
        sandbox = self._sandbox
        command, isolation = [sandbox.python, str(_BOOT)], ""
        if sandbox.system_isolation and sys.platform == "darwin" and shutil.which("sandbox-exec"):
            isolation = "sandbox-exec"
            command = [isolation, "-D", f"SCRATCH={self.scratch}", "-p", _SEATBELT, *command]
        try:
            self._process = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                cwd=self.scratch,
                env=environment(self.scratch, sandbox.variables),
                limit=_LONGEST_LINE,
                start_new_session=True,
            )
        except OSError as error:
            raise CannotRunError(f"{sandbox.python} does not start: {error.strerror}") from error
        self._hold(self._process.pid)
        options: protocol.Options = {
            "subject": self._subject,
            "scratch": self.scratch,
            "isolation": isolation,
            "use_kernel": sandbox.system_isolation,
            "allow_native": sandbox.allow_native,
            "setup_module": sandbox.setup_module,
        }
        sandbox.gate.ledger.admit(f"{sandbox.python} {self._subject['path']}")
        sandbox.gate.ledger.admit(self._subject["source"])
        sandbox.gate.ledger.note_read(self._subject["changes"])
        self._write(options)
        try:
            ended = f"the process ended; {sandbox.python} must be Python 3.9 or newer"
            self.ready = await self._read(_IMPORT_SECONDS) or protocol.Ready(error=ended)
        except TimeoutError:
            self.ready = {"error": f"it takes more than {_IMPORT_SECONDS} s"}
        if "error" in self.ready:
            await self._stop()
            cause = sandbox.gate.observed(str(self.ready["error"]))
            raise CannotRunError(cause, syntax=bool(self.ready.get("syntax")))

    def _hold(self, process_id: int) -> None:
        """On Linux the worker limits its own memory, and ends with its parent."""
        if sys.platform == "win32":
            from sr_lsp.sandbox.job import Job

            with contextlib.suppress(OSError):  # It has ended already, and is asked why.
                self._held.callback(Job(process_id, _MOST_BYTES).close)
        elif sys.platform == "darwin":
            from sr_lsp.sandbox.watchdog import watch_memory

            self._held.callback(asyncio.create_task(watch_memory(process_id, _MOST_BYTES)).cancel)

    @overload
    async def ask(self, request: protocol.Describe, seconds: float) -> protocol.Description: ...
    @overload
    async def ask(self, request: protocol.Evaluate, seconds: float) -> protocol.Evaluated: ...
    @overload
    async def ask(self, request: protocol.RunCommand, seconds: float) -> protocol.Commanded: ...
    async def ask(self, request: protocol.Request, seconds: float) -> Any:
        answers, timed_out = await self._exchange(request, seconds)
        if not answers:
            raise CannotRunError(f"the run was {'too slow' if timed_out else 'cut short'}")
        if "error" in answers[0]:
            raise CannotRunError(self._sandbox.gate.observed(str(answers[0]["error"])))
        return answers[0]

    async def stream(self, request: protocol.RunTests, patience: float) -> AsyncIterator[Any]:
        """Each answer as it comes, from a new worker. Raises TimeoutError if it falls silent."""
        from sr_lsp.sandbox.watchdog import until_idle

        await self.start()
        assert self._process
        self._write(request)
        idle = asyncio.create_task(until_idle(self._process.pid))
        try:
            while True:
                reading = asyncio.create_task(self._read(patience))
                try:
                    await asyncio.wait([reading, idle], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    is_silent = reading.cancel()
                if is_silent:
                    await asyncio.wait([reading])
                    raise TimeoutError
                if not (answer := reading.result()) or "end" in answer:
                    return
                yield answer
        finally:
            idle.cancel()

    async def run(
        self,
        cases: list[protocol.Case],
        steps: int,
        seconds: float,
        *,
        stop_at_failure: bool = False,
        outside: Collection[str] = (),
    ) -> list[protocol.Report]:
        """A report for each case. They share one process, until a case hangs or crashes it."""
        request = protocol.Run(
            do="run",
            cases=cases,
            seconds=seconds,
            steps=steps,
            stop_at_failure=stop_at_failure,
            outside=list(outside),
        )
        # The worker counts its own processor time, so the clock is only a last resort.
        patience = 3 * seconds + _LAST_RESORT_SECONDS
        return await self._for_each(request, patience, stop_at_failure)

    async def time(self, request: protocol.Time) -> list[protocol.Timed]:
        return await self._for_each(
            request, 1 + 3 * request["seconds"] + protocol.SET_UP_SECONDS, False
        )

    async def _for_each(
        self, request: protocol.Run | protocol.Time, patience: float, may_stop: bool
    ) -> list[Any]:
        cases, rest, reports = request["cases"], request.copy(), list[Any]()
        while len(reports) < len(cases):
            rest["cases"] = cases[len(reports) :]
            answers, timed_out = await self._exchange(rest, patience)
            reports += [each if "status" in each else {"status": "crashed"} for each in answers]
            if may_stop and answers and reports[-1]["status"] == "slow":
                break
            if len(reports) < len(cases):
                reports.append({"status": "slow" if timed_out else "crashed"})
                if may_stop:
                    break
        return reports[: len(cases)]

    async def _exchange(self, request: protocol.Request, patience: float) -> tuple[list[Any], bool]:
        """The answers, and whether time ran out before there were more."""
        await self.start()
        assert self._process
        self._write(request)
        answers, timed_out = [], False
        try:
            while (answer := await self._read(patience)) and "end" not in answer:
                answers.append(answer)
            if answer and hasattr(signal, "SIGVTALRM"):
                timed_out = answer["end"] == signal.SIGVTALRM
        except TimeoutError:
            answer, timed_out = await self._interrupt(), True
        if not answer or answer.get("is_spent"):
            await self._stop()
        return answers, timed_out

    async def _interrupt(self) -> Any:
        """Have the worker kill the fork that hangs, so that its imports are not lost."""
        if self._process and self.ready["forks"]:
            with contextlib.suppress(TimeoutError, ProcessLookupError):
                self._process.send_signal(signal.SIGUSR1)
                while answer := await self._read(5):
                    if "end" in answer:
                        return answer
        return None

    def _write(self, message: protocol.Options | protocol.Request) -> None:
        assert self._process and self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")

    async def _read(self, seconds: float) -> Any:
        assert self._process and self._process.stdout
        try:
            async with asyncio.timeout(seconds):
                answer = json.loads(await self._process.stdout.readline())
                while isinstance(answer, dict) and isinstance(answer.get("read"), list):
                    self._sandbox.gate.ledger.note_read(map(str, answer["read"]))
                    answer = json.loads(await self._process.stdout.readline())
        except (ValueError, RecursionError):
            return None
        return answer if isinstance(answer, dict) else None

    async def _stop(self) -> None:
        process, self._process = self._process, None
        self._held.close()
        if not process:
            return
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()
        await process.communicate()
