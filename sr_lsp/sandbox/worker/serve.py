"""The worker's main loop: confine itself, import the subject once, then fork for each request."""

from __future__ import annotations

import ast
import contextlib
import importlib.util
import json
import os
import platform
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import cast

from . import memory
from .bench import Bench
from .calling import alarm
from .command import run_command
from .guard import Blocked, Guard
from .kernel import Kernel
from .probes import OutOfSteps
from .protocol import (
    ENCLOSED,
    SET_UP_SECONDS,
    Answer,
    Options,
    Read,
    Ready,
    Report,
    Request,
    scene_of,
)
from .reads import Reads
from .scenes import import_for
from .stopwatch import time_cases
from .subject import Subject
from .suite import run_tests
from .trial import summary
from .world import WORLD

_LARGEST_FILE, _LONGEST_ANSWER = 2**24, 2**21


class _Worker:
    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._answers = os.fdopen(os.dup(1), "w", newline="\n")
        self._kernel = Kernel() if Kernel.is_present() else None
        self._child = 0

    def serve(self) -> None:
        options: Options = json.loads(self._requests.readline())
        self._reads = Reads(options["scratch"], options["subject"]["root"])
        ready = self._start(options)
        self._forks = forks = ready["forks"] = hasattr(os, "fork") and threading.active_count() == 1
        self._send(ready)
        if forks:
            signal.signal(signal.SIGUSR1, self._kill_child)
        while "error" not in ready and (line := self._requests.readline()):
            request = json.loads(line)
            status = self._in_a_fork(request) if forks else self._answer(request)
            may_renew = not hasattr(os, "fork") and _leaves_libraries_alone(request)
            is_spent = not (forks or (may_renew and self._bench.renewed()))
            self._send({"end": status, "is_spent": is_spent})
            if is_spent:
                break

    def _start(self, options: Options) -> Ready:
        scratch, isolation = options["scratch"], options["isolation"]
        if self._kernel:
            self._kernel.die_with_parent()
            if options["use_kernel"] and self._kernel.confine(scratch, options["subject"]):
                isolation = "Landlock and seccomp"
        ready: Ready = {"isolation": isolation, "python": sys.version.split()[0]}
        is_a_command = options["subject"]["mode"] == "command"
        memory.limit("RLIMIT_FSIZE", memory.EXTRA if is_a_command else _LARGEST_FILE)
        memory.limit("RLIMIT_CORE", 0)
        memory.limit("RLIMIT_AS", 8 * memory.EXTRA)
        warnings.simplefilter("ignore")
        if os.name == "nt":  # It starts a process the first time, and pandas asks on import.
            platform.uname()
        guard = Guard(scratch, allow_native=bool(isolation) or options["allow_native"])
        guard.allow_sqlite |= bool(options["subject"]["framework"])
        try:
            subject = Subject(options["subject"])
        except SyntaxError as error:
            return {**ready, "error": f"{error.msg} (line {error.lineno})", "syntax": True}
        self._bench = bench = Bench(subject, guard, scratch)
        imports, mode = subject.options["imports"], subject.options["mode"]
        ready["missing"] = [name for name in imports if not _is_installed(name)]
        started, resident = time.process_time(), memory.peak_bytes()
        try:
            if mode not in ENCLOSED:
                subject.prepare(options["setup_module"], scratch)
                bench.console.record_logging(subject.is_own)
                if mode == "import":
                    bench.load()
                    bench.determinism.freeze_dates_in(subject.own_modules())
                for name in imports if mode == "program" else ():
                    with contextlib.suppress(ImportError):
                        importlib.import_module(name)
                bench.determinism.freeze_later_imports()
        except BaseException as error:
            cause = f"it tries to {guard.blocked}"[:400] if guard.blocked else summary(error, 400)
            return {**ready, "error": cause}
        ready["import_seconds"] = time.process_time() - started
        ready["import_bytes"] = memory.peak_bytes() - resident
        hits, output = sorted(bench.coverage.hits), bench.console.written(1)[:2000]
        ready |= {"outside": bench.outside.replaced, "events": WORLD.events}
        WORLD.is_importing = False
        if mode not in ENCLOSED:
            bench.console.temporary = os.path.join(scratch, "tmp")
        return {**ready, "hits": hits, "output": output, "module": subject.name}

    def _in_a_fork(self, request: Request) -> int:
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

    def _answer(self, request: Request) -> int:
        self._bench.guard.is_off = True
        if request["do"] != "command":
            # Not of addresses, since each thread reserves tens of megabytes that it never uses.
            memory.limit("RLIMIT_DATA", memory.in_use() + memory.EXTRA)
        # Tests and commands keep to the time that the request gives them.
        if request["do"] not in ENCLOSED and self._forks:
            memory.limit("RLIMIT_CPU", 120)
        self._bench.guard.is_off = False
        try:
            for answer in self._answers_to(request):
                self._send(answer)
        except Exception as error:
            self._send({"error": summary(error, 400)})
        return 0

    def _answers_to(self, request: Request) -> Iterator[Answer]:
        bench = self._bench
        if request["do"] == "describe":
            yield bench.subject.describe(request)
        elif request["do"] == "evaluate":
            yield {"arguments": bench.subject.evaluate(request["expressions"])}
        elif request["do"] == "time":
            yield from time_cases(bench, request)
        elif request["do"] == "tests":
            run_tests(bench, request, self._send, self._kernel)
        elif request["do"] == "command":
            yield run_command(bench, request, self._kernel)
        else:
            for reference in request["outside"]:
                bench.outside.replace(reference)
            for case in request["cases"]:
                run = partial(bench.run, case, request["steps"], request["seconds"])
                code = scene_of(case).get("code")
                yield (report := self._apart(code, run) if code else run())
                if report["status"] == "slow" and request["stop_at_failure"]:
                    return

    def _apart(self, code: str, run: Callable[[], Report]) -> Report:
        """In a process of its own, since set-up code may patch anything and leave it so."""
        bench = self._bench
        with contextlib.suppress(Blocked, OutOfSteps), alarm(4 * SET_UP_SECONDS):
            import_for(ast.parse(code), vars(bench.subject.module))
        bench.determinism.freeze_dates_in(bench.subject.own_modules())
        if not self._forks:
            return run()
        bench.guard.is_off = True
        taken, given = os.pipe()
        if not (child := os.fork()):
            try:
                if self._kernel:
                    self._kernel.die_with_parent()
                with os.fdopen(given, "w") as pipe:
                    json.dump([run(), self._reads.take()], pipe)
            finally:
                os._exit(0)
        os.close(given)
        with os.fdopen(taken, "rb") as pipe:
            text, status = pipe.read(), os.waitpid(child, 0)[1]
        bench.guard.is_off = False
        with contextlib.suppress(ValueError):
            report, read = json.loads(text)
            self._reads.add(read)
            return cast(Report, report)
        return {"status": "slow" if status == signal.SIGVTALRM else "crashed"}

    def _send(self, answer: Answer) -> None:
        if paths := self._reads.take():
            self._answers.write(json.dumps(Read(read=paths)) + "\n")
        line = json.dumps(answer)
        if len(line) > _LONGEST_ANSWER:
            line = json.dumps({"status": "unobservable", "why": "too large", "error": "too large"})
        self._answers.write(line + "\n")
        self._answers.flush()


def _leaves_libraries_alone(request: Request) -> bool:
    """Tests, scripts and set-up code may patch anything."""
    if request["do"] in ("run", "time"):
        cases = [e for case in request["cases"] for e, _ in case.get("mix") or [(case, 1)]]
        return not any("code" in scene_of(each) for each in cases)
    return request["do"] == "describe"


def _is_installed(name: str) -> bool:
    try:
        return importlib.util.find_spec(name.partition(".")[0]) is not None
    except ValueError:
        return True


def main() -> None:
    try:
        _Worker().serve()
    finally:
        os._exit(0)  # Neither the user's threads nor their exit handlers get to run on.
