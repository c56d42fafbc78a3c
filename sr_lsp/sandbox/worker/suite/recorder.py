"""What is noted of each test and sent back, whichever runner runs it."""

from __future__ import annotations

import collections
import contextlib
import errno
import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Sequence
from os import _exit, times
from time import sleep  # Before the clock is replaced.
from typing import Any, TypeVar

from ..bench import Bench
from ..guard import STARTS_A_PROCESS
from ..values import recipe_for
from ..witness import Witness
from .messages import COMMAND, Message, Request, file_of
from .samples import Samples
from .survey import Survey
from .watchdog import Watchdog

T = TypeVar("T")
_MOST_RECORDED, _ROOM_EACH, _ROOM, _LEAST_ROOM = 60, 1_200_000, 12_000_000, 60_000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LEAST_TO_COLLECT, _MOST_CASES = 60, 200


class Recorder:
    def __init__(
        self, bench: Bench, request: Request, send: Callable[[Any], None], obstacle: str
    ) -> None:
        """`obstacle` is why tests may not start processes or write to the project, if so."""
        self.bench, self.request, self._send, self._obstacle = bench, request, send, obstacle
        self.root = bench.subject.options["root"]
        self.running: str | None = None
        self.has_plan = self._is_a_fork = self._entered = self._started_a_process = False
        self._witness, self._room, self._lock = Witness(bench), _ROOM, threading.Lock()
        self._arguments: dict[str, None] = {}
        self._sent = self._tries = 0
        self._wants_a_socket = False
        self._why, self._spent, self._since = "", 0.0, 0.0
        self._watchdog = Watchdog(self._give_up)
        self._rest()
        self.survey = Survey(self.root, bench.subject.is_own) if request["only"] is None else None
        self._samples = Samples(bench.subject.is_own, self.say) if request["samples"] else None
        bench.coverage.on_entry = self._on_entry
        sys.addaudithook(self._audit)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(self, "_is_a_fork", True))
        made_up_sleep = time.sleep
        # Another process keeps the real time.
        time.sleep = lambda s: (sleep if self._started_a_process else made_up_sleep)(s)

    def name(self, path: str, *parts: str) -> str:
        relative = os.path.relpath(os.path.realpath(path), self.root)
        return "::".join((relative.replace(os.sep, "/"), *parts))

    def plan(self, runner: str, tests: Sequence[tuple[str, T]]) -> list[tuple[str, T]]:
        """Those of the collected tests that are wanted, with the likeliest files first."""
        if self.running:  # A command, in which tests can be seen after all.
            self._witness.end()
            self.running = None
            self._rest()
        if self.survey:
            self.survey.outside_tests()
        self.has_plan, request, skip = True, self.request, set(self.request["skip"])
        only = None if request["only"] is None else set(request["only"])
        rank = {self.name(path): at for at, path in enumerate(request["targets"])}
        wanted = self._sample(tests) if only is None else [e for e in tests if e[0] in only]
        wanted = [e for e in wanted if e[0] not in skip and file_of(e[0]) not in skip]
        wanted.sort(key=lambda each: rank.get(file_of(each[0]), len(rank)))
        counts = collections.Counter(file_of(name) for name, _ in wanted)
        self.say({"kind": "plan", "runner": runner, "counts": counts})
        return wanted

    def _sample(self, tests: Sequence[tuple[str, T]]) -> list[tuple[str, T]]:
        """Thousands of cases of one test would take the time of all others, for a few paths."""
        cases: dict[str, list[str]] = {}
        for name, _ in tests:
            cases.setdefault(name.partition("[")[0], []).append(name)
        large = [each for each in cases.values() if len(each) > _MOST_CASES]
        kept = {e[at * len(e) // _MOST_CASES] for e in large for at in range(_MOST_CASES)}
        if left_out := {name for each in large for name in each} - kept:
            why = f"Of each test with more than {_MOST_CASES} cases, only that many were tried"
            self.say({"kind": "remark", "why": why})
        return [each for each in tests if each[0] not in left_out]

    def start(self, name: str) -> None:
        if self._spent > self.request["seconds"]:
            self.finish(out_of_time=True)
            _exit(0)  # What fixtures would clear away goes with the sandbox.
        self.say({"kind": "start", "name": name})
        self.running, self._why, self._since = name, "", _processor_time()
        self._entered = self._started_a_process = self._wants_a_socket = False
        self._watchdog.allow(self.request["seconds" if name == COMMAND else "seconds_each"])
        self.bench.guard.blocked = None
        self.bench.coverage.start(2**62)
        self.bench.determinism.reset(0, name)
        # The first tests must not leave the last ones unwatched.
        self._witness.begin(max(_LEAST_ROOM, min(_ROOM_EACH, self._room // 10)))

    def fail(self, how: str, why: str) -> None:
        self._why = self._why or f"{how} ({self.cause(why)})"

    def cause(self, otherwise: str) -> str:
        # The kernel refuses a socket before the guard sees what it is for.
        is_refused = self._wants_a_socket and f"[Errno {errno.EPERM}]" in otherwise
        if not (deed := self.bench.guard.blocked or ("use the network" if is_refused else "")):
            return " ".join(_COLOUR.sub("", otherwise)[:300].split()).removesuffix(":")
        is_local = deed.startswith(("start a process", f"write to {self.root}"))
        is_local |= deed.startswith("write to ") and not os.path.isabs(deed[len("write to ") :])
        since = f", which is not allowed here since {self._obstacle}"
        return f"it tries to {deed[:300]}{since if is_local and self._obstacle else ''}"

    def stop(self) -> None:
        calls, seconds = self._witness.end(), _processor_time() - self._since
        self._room -= len(json.dumps(calls))
        self._spent += seconds
        arguments = [json.loads(each) for each in list(self._arguments)[self._sent :]]
        self._sent += len(arguments)
        result: Message = {"kind": "result", "name": self.running or "", "why": self._why}
        result |= {"seconds": seconds, "calls": calls, "arguments": arguments}
        result |= {"entered": self._entered, "started_a_process": self._started_a_process}
        self.say(result | self._surveyed(is_test=True))
        self.running = None
        self._rest()

    def not_run(self, name: str, how: str, why: str) -> None:
        """Of a file or a class."""
        self.say({"kind": "not run", "name": name, "why": f"{how} ({self.cause(why)})"})
        self.bench.guard.blocked = None

    def finish(self, *, out_of_time: bool = False) -> None:
        self.say({"kind": "finished", "out_of_time": out_of_time, **self._surveyed(is_test=False)})

    def say(self, message: Message) -> None:
        if not self._is_a_fork:
            with self._lock:
                self._send(message)

    def _surveyed(self, *, is_test: bool) -> Message:
        started = self._started_a_process
        return self.survey.report(is_test=is_test, started_a_process=started) if self.survey else {}

    def _rest(self) -> None:
        self._watchdog.allow(max(_LEAST_TO_COLLECT, self.request["seconds"]))

    def _give_up(self, why: str) -> None:
        seconds = _processor_time() - self._since
        self.say({"kind": "stuck", "why": why, "seconds": seconds})
        _exit(0)

    def _on_entry(self, function: str, arguments: dict[str, Any]) -> None:
        self._entered = True
        if self._samples:
            self._samples.enter(sys._getframe(2), function, arguments)
            return
        if len(self._arguments) < _MOST_RECORDED and self._tries < 20 * _MOST_RECORDED:
            self._tries += 1
            with contextlib.suppress(Exception):
                recipes = {name: recipe_for(value) for name, value in arguments.items()}
                self._arguments[json.dumps([function, recipes])] = None
        self._witness.enter(sys._getframe(2), function, arguments)

    def _audit(self, event: str, _: object) -> None:
        if event in STARTS_A_PROCESS:
            self._started_a_process = not self._obstacle
        elif event == "socket.__new__":
            self._wants_a_socket = True


def _processor_time() -> float:
    """With that of the processes that have ended."""
    return sum(times()[:4])
