"""Which of the project's functions each test enters, and which of its files it reads."""

from __future__ import annotations

import functools
import os
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable
from types import CodeType, FrameType
from typing import Any

from .messages import A_FILE, A_MODULE, A_PROCESS, Message, Place

_TOOL = 4
"""An id for `sys.monitoring` that no debugger, profiler or coverage tool claims."""
_WORKER = os.path.dirname(os.path.dirname(__file__))
_LIBRARIES = {"site-packages", "dist-packages"}


class Survey:
    def __init__(self, root: str, is_own: Callable[[str], bool]) -> None:
        self._root, self._is_own = os.path.join(root, ""), is_own
        self._standard = sysconfig.get_paths()["stdlib"]
        self._entered: set[Place] = set()
        self._is_ours = functools.cache(self._is_of_the_project)
        self._trace = self._tracer()
        self._numbers: dict[Place, int] = {}
        self._read: set[str] = set()
        # What is installed shows in the times at which these last changed.
        outside = [each for each in sys.path if _LIBRARIES & set(each.split(os.sep))]
        self._shared: set[Place] = {(each, A_FILE) for each in (sys.executable, *outside)}
        self._reached: set[Place] = set()
        self._fixtures: dict[str, set[Place]] = {}
        self._monitoring: Any = getattr(sys, "monitoring", None)
        if monitoring := self._monitoring:
            monitoring.use_tool_id(_TOOL, "sr-lsp")
            monitoring.register_callback(_TOOL, monitoring.events.PY_START, self._on_start)
            monitoring.set_events(_TOOL, monitoring.events.PY_START)
        sys.addaudithook(self._audit)
        if hasattr(os, "register_at_fork"):  # Nothing is heard from a fork, which it would slow.
            os.register_at_fork(after_in_child=lambda: sys.settrace(None))
        self._listen()

    def outside_tests(self) -> None:
        self._shared |= self._taken()

    def fixture_starts(self) -> None:
        self._reached |= self._taken()

    def fixture_ends(self, name: str) -> None:
        """It runs once, and each test that uses it counts as reaching what it did."""
        self._fixtures.setdefault(name, set()).update(self._taken())

    def uses(self, fixtures: Iterable[str]) -> None:
        self._reached.update(*(self._fixtures.get(each, ()) for each in fixtures))

    def report(self, *, is_test: bool, started_a_process: bool = False) -> Message:
        reached, self._reached = self._reached | self._taken(), set()
        # A module is imported once, and a file may be read once, for all the tests to come.
        if not is_test or any(line == A_MODULE for _, line in reached):
            self._shared |= reached
        self._shared |= {(each, A_FILE) for each in self._read.copy()}
        self._read.clear()
        reached |= {("", A_PROCESS)} if started_a_process else set()
        shared, self._shared = self._shared, set()
        new = sorted((reached | shared).difference(self._numbers))
        self._numbers.update({place: at for at, place in enumerate(new, len(self._numbers))})
        numbers = (sorted(map(self._numbers.__getitem__, each)) for each in (reached, shared))
        return {"places": new, "reached": next(numbers), "shared": next(numbers)}

    def _taken(self) -> set[Place]:
        entered = self._entered.copy()
        self._entered -= entered
        self._listen()
        return entered

    def _is_of_the_project(self, path: str) -> bool:
        if path.startswith(("<", _WORKER)):
            return False
        is_foreign = path.startswith(self._standard) or _LIBRARIES & set(path.split(os.sep))
        return self._is_own(path) or not is_foreign

    def _listen(self) -> None:
        """Anew for each test, since one may put its own tracer in place."""
        if self._monitoring:
            self._monitoring.restart_events()
        else:
            sys.settrace(self._trace)
            threading.settrace(self._trace)

    def _on_start(self, code: CodeType, _offset: int) -> Any:
        self._note(code)
        return self._monitoring.DISABLE

    def _note(self, code: CodeType) -> None:
        if self._is_ours(code.co_filename):
            line = A_MODULE if code.co_name == "<module>" else code.co_firstlineno
            self._entered.add((code.co_filename, line))

    def _tracer(self) -> Callable[[FrameType, str, Any], None]:
        """It seldom asks for a frame's code, since that calls every audit hook."""
        foreign: set[object] = set()
        known: dict[tuple[object, int], Place] = {}
        entered = self._entered

        def trace(frame: FrameType, _event: str, _value: object) -> None:
            if (file := frame.f_globals.get("__file__")) in foreign:
                return
            if place := known.get((file, frame.f_lineno)):
                entered.add(place)
                return
            self._note(code := frame.f_code)
            if isinstance(file, str) and not self._is_ours(file):
                foreign.add(file)
            elif code.co_filename == file and code.co_name != "<module>":
                known[file, frame.f_lineno] = file, code.co_firstlineno

        return trace

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and isinstance(details[0], (str, os.PathLike)):
            path = os.path.abspath(os.fsdecode(details[0]))
            is_data = not (path.endswith(".py") or "__pycache__" in path or "-packages" in path)
            is_written = event == "open" and details[2] & os.O_WRONLY
            if is_data and not is_written and path.startswith(self._root):
                self._read.add(path)
