"""Watch each call that a test makes of the unit, and leave all that the test sees as it is."""

from __future__ import annotations

import contextlib
import dis
import inspect
import io
import json
import logging
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import Any, TypedDict

from .bench import Bench
from .observe import Observer
from .protocol import Observation, Report
from .trial import summary

_MOST_CALLS, _LARGEST_CALL, _LONGEST_FILE = 50, 60_000, 100_000
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_UNTOUCHED = ("_pytest", "django.db.models.query", "sqlalchemy", "asyncio", "threading", "logging")
"""To look into their objects would run a query, or show the test run itself."""


class Call(TypedDict):
    function: str
    receiver: str | None
    given: dict[str, Observation]
    report: Report


class _Onlooker(Observer):
    """It uses nothing up, and calls nothing."""

    def see(self, value: Any, place: str, depth: int = 0) -> Observation:
        kind, mock = type(value), sys.modules.get("unittest.mock")
        if mock and issubclass(kind, mock.NonCallableMock):
            calls = [tuple(each) for each in value.mock_calls]
            plain = [(name, given, dict(sorted(named.items()))) for name, given, named in calls]
            own = {k: v for k, v in vars(value).items() if k[0] != "_" and k != "method_calls"}
            return ["Mock", self._fields({**own, "calls": plain}, place, depth + 2)]
        is_lazy = issubclass(kind, Iterator) and not issubclass(kind, io.IOBase)
        is_closure = inspect.isfunction(value) and "<" in value.__qualname__
        if is_lazy or is_closure or str(kind.__module__).startswith(_UNTOUCHED):
            self.saw_everything &= not place.startswith("result")
            return ["value", "<not looked into>"]
        return super().see(value, place, depth)


class Witness:
    """Only the outermost call is watched: how the unit calls itself is its own affair."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.running: _Watch | None = None
        self._watches: dict[FrameType, _Watch] = {}
        self._calls: list[Call] = []
        self._left = self._room = 0
        self._is_raced = False
        sys.addaudithook(self._audit)

    def begin(self, room: int) -> None:
        """`room` is for this test's calls, in bytes."""
        self._left, self._room, self._is_raced = _MOST_CALLS, room, False

    def end(self) -> list[Call]:
        """A generator that the test left unfinished counts as far as it got."""
        for frame in list(self._watches):
            self.finish(frame)
        self._left, calls, self._calls = 0, self._calls, []
        return [] if self._is_raced else calls  # What they show would depend on the scheduler.

    def note_thread(self) -> None:
        """Threads may work for a call on the main thread. For any other call they are rivals."""
        own = self.running.thread if self.running else threading.current_thread()
        self._is_raced |= own not in (threading.current_thread(), threading.main_thread())

    def enter(self, frame: FrameType, function: str, arguments: dict[str, Any]) -> None:
        self.note_thread()
        if self.running or self._left <= 0 or self._room <= 0:
            return
        self._left -= 1
        with contextlib.suppress(Exception):
            self._watches[frame] = watch = _Watch(self, function, arguments)
            watch.resume()
            frame.f_trace, frame.f_trace_lines = watch.trace, False
            sys.settrace(self._on_call)

    def finish(self, frame: FrameType) -> None:
        watch = self._watches.pop(frame)
        watch.pause()
        if not self._watches:
            sys.settrace(None)
        with contextlib.suppress(Exception):
            call = watch.call(frame)
            if (size := len(json.dumps(call))) < min(_LARGEST_CALL, self._room):
                self._room -= size
                self._calls.append(call)

    def is_watching(self, frame: FrameType) -> bool:
        return frame in self._watches

    def _on_call(self, frame: FrameType, *_: object) -> Any:
        if watch := self._watches.get(frame):
            watch.resume()
        return watch and watch.trace

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and self.running and not isinstance(details[0], int):
            path, _, flags = details
            if flags & (os.O_WRONLY | os.O_RDWR):
                self.running.written[os.path.abspath(os.fsdecode(path))] = None


class _Watch:
    def __init__(self, witness: Witness, function: str, arguments: dict[str, Any]) -> None:
        self._witness, self._bench = witness, witness.bench
        self._function, self._arguments = function, arguments
        self._given = self._each_of(arguments)
        self._results = _Onlooker(self._bench.scratch)
        self._report: Report = {"status": "returned", "seen": {"result": ["value", "unfinished"]}}
        self._said: dict[str, list[Any]] = {"output": [], "error output": [], "log": []}
        self._hits: set[int] = set()
        self._undo = contextlib.ExitStack()
        self._error: Any = None
        self._error_at, self._is_logging = -1, False
        self.written: dict[str, None] = {}
        self.thread = threading.current_thread()

    def _each_of(self, values: dict[str, Any]) -> dict[str, Observation]:
        return {k: _Onlooker(self._bench.scratch).see(v, k) for k, v in values.items()}

    def resume(self) -> None:
        if self._witness.running:
            return
        self._replace(self._witness, "running", self)
        self.thread = threading.current_thread()
        self._replace(self._bench.coverage, "hits", self._hits)
        for aspect, stream in (("output", sys.stdout), ("error output", sys.stderr)):
            if isinstance(stream, io.IOBase):
                self._listen(stream, self._said[aspect])
        self._listen_to_logs()

    def pause(self) -> None:
        self._undo.close()

    def _replace(self, owner: Any, name: str, value: Any) -> None:
        if name in vars(owner):
            self._undo.callback(setattr, owner, name, vars(owner)[name])
        else:
            self._undo.callback(delattr, owner, name)
        setattr(owner, name, value)

    def _listen(self, stream: Any, said: list[Any]) -> None:
        def write(text: str, real: Any = stream.write) -> Any:
            self._witness.note_thread()
            if not self._is_logging:
                said.append(str(text))
            return real(text)

        self._replace(stream, "write", write)

    def _listen_to_logs(self) -> None:
        """At every level, and not by their formats, which hold line numbers and times."""
        is_enabled, real_handle = logging.Logger.isEnabledFor, logging.Logger.handle
        real_warn, is_own, log = warnings.warn, self._bench.subject.is_own, self._said["log"]

        def handle(logger: logging.Logger, record: logging.LogRecord) -> None:
            self._witness.note_thread()
            if record.levelno >= logging.INFO or is_own(record.pathname):
                with contextlib.suppress(TypeError, ValueError):
                    trace = ", with a traceback" if record.exc_info else ""
                    log.append([f"{record.name} {record.levelname}", record.getMessage() + trace])
            if is_enabled(logger, record.levelno):
                self._is_logging = True
                try:
                    real_handle(logger, record)
                finally:
                    self._is_logging = False

        def warn(message: Any, category: Any = None, stacklevel: int = 1, **more: Any) -> None:
            if is_own(sys._getframe(1).f_code.co_filename):
                kind = type(message) if isinstance(message, Warning) else category or UserWarning
                log.append([kind.__name__, str(message)])
            real_warn(message, category, stacklevel + 1, **more)

        self._replace(logging.Logger, "isEnabledFor", lambda *_: True)
        self._replace(logging.Logger, "handle", handle)
        if inspect.isbuiltin(real_warn):  # Otherwise the test has put its own there.
            self._replace(warnings, "warn", warn)

    def trace(self, frame: FrameType, event: str, value: Any) -> Any:
        if event == "exception":
            self._error, self._error_at = value[1], frame.f_lasti
        elif event == "return" and self._witness.is_watching(frame):
            self.pause()
            try:
                is_over = self._leave(frame, value)
            except Exception:
                is_over, self._results.saw_everything = True, False
            if is_over:
                self._witness.finish(frame)
        return self.trace

    def _leave(self, frame: FrameType, value: Any) -> bool:
        """Whether for good. Python reports a yield and an exception as a return too."""
        code, seen, see = frame.f_code, self._report["seen"], self._results.see
        step = dis.opname[code.co_code[frame.f_lasti]]
        if step.startswith("RETURN"):
            seen["result"] = see(value, "result")
            return True
        is_raising = self._error_at == frame.f_lasti or step.startswith(("RERAISE", "RAISE"))
        if code.co_flags & _SUSPENDS and not (is_raising and value is None):
            self._error_at = -1
            if code.co_flags & inspect.CO_GENERATOR:
                seen.setdefault("what it yields", []).append(see(value, "result"))
            self._results.saw_everything &= not code.co_flags & inspect.CO_ASYNC_GENERATOR
            return False
        error, coverage = self._error, self._bench.coverage
        if isinstance(error, GeneratorExit):
            return True
        is_meant = coverage.last in self._bench.subject.raises
        seen["result"], seen["exception"] = ["raises", type(error).__name__], see(error, "error")
        self._report |= {"status": "raised", "on_purpose": is_meant}
        self._report["why"] = self._results.text(summary(error))
        self._report["broke_at"] = [] if is_meant else [coverage.last, coverage.statement]
        return True

    def call(self, frame: FrameType) -> Call:
        text, said, seen = self._results.text, self._said, self._report["seen"]
        shared = {k: v for k, v in frame.f_globals.items() if _is_shared(k, v)}
        effects = {
            "output": text("".join(said["output"])),
            "error output": text("".join(said["error output"])),
            "log": [[level, text(message)] for level, message in said["log"]],
            "arguments": self._each_of(self._arguments),
            "globals": self._each_of(shared),
            "what it writes": [[text(e), text(_content(e))] for e in self.written],
        }
        seen.update({aspect: value for aspect, value in effects.items() if value})
        self._report |= {"hits": sorted(self._hits), "partial": not self._results.saw_everything}
        receiver = next((each for each in self._arguments if each in ("self", "cls")), None)
        return Call(
            function=self._function, receiver=receiver, given=self._given, report=self._report
        )


def _is_shared(name: str, value: Any) -> bool:
    """A public variable that may change, or a mock that a test has put in a global's place."""
    is_state = type(value) in (list, dict, set, int, bool) and not name.startswith("_")
    return (is_state and not name.isupper()) or type(value).__module__ == "unittest.mock"


def _content(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return file.read(_LONGEST_FILE).decode("latin-1")
