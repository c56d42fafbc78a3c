"""The worker's main loop: confine itself, import the subject once, then fork for each request.

Requests and answers are lines of JSON. Every request's answers end with {"end": exit status}.
"""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

from .guard import Guard
from .kernel import Kernel
from .stopwatch import time_cases
from .subject import Subject
from .suite import run_tests
from .trial import Bench

_EXTRA_MEMORY, _LARGEST_FILE, _LONGEST_ANSWER = 2**30, 2**24, 2**21


class _Worker:
    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._answers = os.fdopen(os.dup(1), "w")
        self._kernel = Kernel() if Kernel.is_present() else None
        self._child = 0

    def serve(self) -> None:
        options = json.loads(self._requests.readline())
        ready = self._start(options)
        forks = hasattr(os, "fork") and threading.active_count() == 1
        self._send({**ready, "forks": forks})
        if forks:
            signal.signal(signal.SIGUSR1, self._kill_child)
        while "error" not in ready and (line := self._requests.readline()):
            request = json.loads(line)
            self._send({"end": self._in_a_fork(request) if forks else self._answer(request)})
            if not forks:
                break

    def _start(self, options: dict[str, Any]) -> dict[str, Any]:
        scratch, isolation = options["scratch"], options["isolation"]
        if self._kernel:
            self._kernel.die_with_parent()
            if options["use_kernel"] and self._kernel.confine(scratch):
                isolation = "Landlock and seccomp"
        ready: dict[str, Any] = {"isolation": isolation, "python": sys.version.split()[0]}
        _limit("RLIMIT_FSIZE", _LARGEST_FILE)
        _limit("RLIMIT_CORE", 0)
        _limit("RLIMIT_AS", 8 * _EXTRA_MEMORY)
        warnings.simplefilter("ignore")
        guard = Guard(scratch, allow_native=bool(isolation) or options["allow_native"])
        guard.allow_sqlite |= bool(options["django"])
        try:
            subject = Subject(options)
        except SyntaxError as error:
            return {**ready, "error": f"{error.msg} (line {error.lineno})", "syntax": True}
        self._bench = bench = Bench(subject, guard, scratch)
        ready["missing"] = [name for name in options["imports"] if not _is_installed(name)]
        try:
            if options["mode"] != "tests":
                subject.prepare(scratch)
                bench.console.record_logging()
            if options["mode"] == "import":
                subject.load()
                bench.determinism.freeze_dates_in(subject.own_modules())
            elif options["mode"] == "program":
                for name in options["imports"]:
                    with contextlib.suppress(ImportError):
                        importlib.import_module(name)
            if options["mode"] != "tests":
                bench.determinism.freeze_later_imports()
        except BaseException as error:
            cause = (
                f"it tries to {guard.blocked}"
                if guard.blocked
                else f"{type(error).__name__}: {error}"
            )
            return {**ready, "error": cause[:400]}
        output = bench.console.written(1)[:2000]
        return {
            **ready,
            "hits": sorted(bench.coverage.hits),
            "output": output,
            "module": subject.name,
        }

    def _in_a_fork(self, request: dict[str, Any]) -> int:
        self._bench.guard.is_off = True
        self._child = os.fork()
        if not self._child:
            try:
                if self._kernel:
                    self._kernel.die_with_parent()
                self._answer(request)
            finally:
                os._exit(0)
        status = os.waitpid(self._child, 0)[1]
        self._child = 0
        return status

    def _kill_child(self, *_: object) -> None:
        if self._child:
            os.kill(self._child, signal.SIGKILL)

    def _answer(self, request: dict[str, Any]) -> int:
        self._bench.guard.is_off = True
        _limit("RLIMIT_AS", _memory_in_use() + _EXTRA_MEMORY)
        _limit("RLIMIT_CPU", 120)
        self._bench.guard.is_off = False
        try:
            for answer in self._answers_to(request):
                self._send(answer)
        except Exception as error:
            self._send({"error": f"{type(error).__name__}: {error}"[:400]})
        return 0

    def _answers_to(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        bench = self._bench
        if request["do"] == "describe":
            yield bench.subject.describe(request["function"], request["classes"], request["names"])
        elif request["do"] == "evaluate":
            yield {"arguments": bench.subject.evaluate(request["expressions"])}
        elif request["do"] == "time":
            yield from time_cases(bench, request)
        elif request["do"] == "tests":
            yield run_tests(bench, request["targets"], request["only"])
        else:
            for case in request["cases"]:
                yield (report := bench.run(case, request["steps"], request["seconds"]))
                if report["status"] == "slow" and request["stop_at_failure"]:
                    return

    def _send(self, answer: dict[str, Any]) -> None:
        line = json.dumps(answer)
        if len(line) > _LONGEST_ANSWER:
            line = json.dumps({"status": "unobservable", "why": "too large", "error": "too large"})
        self._answers.write(line + "\n")
        self._answers.flush()


def _is_installed(name: str) -> bool:
    try:
        return importlib.util.find_spec(name.partition(".")[0]) is not None
    except ValueError:
        return True


def _limit(name: str, value: int) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(getattr(resource, name), (value, value))


def _memory_in_use() -> int:
    with contextlib.suppress(OSError), open("/proc/self/statm") as status:
        return int(status.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    return 3 * _EXTRA_MEMORY


def main() -> None:
    try:
        _Worker().serve()
    finally:
        os._exit(0)  # Neither the user's threads nor their exit handlers get to run on.
