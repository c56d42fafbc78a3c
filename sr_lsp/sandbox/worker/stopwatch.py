"""Time calls of the subject. Each gets a fresh copy of the input and finds the caches empty."""

from __future__ import annotations

import collections
import contextlib
import functools
import gc
import itertools
import pickle
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .bench import Bench
from .caches import Caches
from .calling import alarm, as_main, finished, run_to_its_end, spread
from .framework import is_query
from .guard import Blocked
from .probes import OutOfSteps
from .protocol import HEARD, SET_UP_SECONDS, Case, Extras, Time, Timed, scene_of
from .scenes import Live, Play, recorded
from .surface import Reviser
from .values import Builder
from .world import WORLD

Call = Callable[[], Any]
_MOST_CALLS, _MOST_YIELDS = 300, 10**6
_NEEDS_NO_WARM_UP = 0.15
"""Seconds. Beside a call this long, what the first call pays for is lost in the noise."""

# Taken before `Determinism` stops the clock. Of the two, only this one is fine enough everywhere.
_wall = time.perf_counter
_HAS_FINE_CPU_CLOCK = len({time.thread_time() for _ in range(20)}) > 10


def time_cases(bench: Bench, request: Time) -> Iterator[Timed]:
    """For each case: "timed" with the seconds that a call takes, or a status that says why not."""
    caches = Caches(bench.subject.module)
    for case in request["cases"]:
        if "function" in case:
            bench.function(case)  # While the collector can still find it.
    gc.freeze()
    if "warm_up" in request:
        _Stopwatch(bench, caches, request["warm_up"], SET_UP_SECONDS).report({})
    for case in request["cases"]:
        yield _Stopwatch(bench, caches, case, request["seconds"]).report(request)


class _Stopwatch:
    def __init__(self, bench: Bench, caches: Caches, case: Case, limit: float) -> None:
        self._bench, self._caches, self._case, self._limit = bench, caches, case, limit
        self._copy: bytes | None = None

    def report(self, wanted: Extras) -> Timed:
        try:
            seconds = self._typical(wanted.get("budget", 0))
            report: Timed = {"status": "timed", "seconds": seconds}
            self._limit = 1 + 40 * seconds
            if wanted.get("memory"):
                report["bytes"] = self._peak_memory()
            if lines := wanted.get("lines"):
                report["lines"] = self._profile(range(*lines), seconds)
            return report
        except OutOfSteps:
            return {"status": "slow"}
        except (Exception, SystemExit, Blocked):
            return {"status": "raised"}

    def _typical(self, budget: float) -> float:
        if (first := self._once()) > _NEEDS_NO_WARM_UP:
            return first
        until, times = _wall() + budget, [self._once()]
        while len(times) < _MOST_CALLS and _wall() < until:
            times.append(self._once())
        return statistics.median(times)

    def _once(self) -> float:
        """Processor time where that is less, so that waiting for a core does not count."""
        with self._prepared() as call:
            process, thread = time.process_time(), time.thread_time()
            started = _wall()
            result = call()
            if type(result) not in _PLAIN:
                _consume(result)
            elapsed = _wall() - started
            busy = max(time.thread_time() - thread, time.process_time() - process)
        return max(1e-8, min(elapsed, busy) if _HAS_FINE_CPU_CLOCK else elapsed)

    def _peak_memory(self) -> int:
        with self._prepared() as call:
            tracemalloc.start()
            try:
                _consume(call())
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    def _profile(self, lines: range, seconds: float) -> list[tuple[int, int, float]]:
        """For each line, how often it runs and for how long, less what the tracing itself costs."""
        tracer = _Tracer(self._bench.subject.path, lines)
        with self._prepared() as call:
            sys.settrace(tracer.on_call)
            try:
                _consume(call())
            finally:
                sys.settrace(None)
        tracer.spent.pop(0, None)
        excess = max(0, sum(tracer.spent.values()) - seconds)
        overhead = excess / max(1, sum(tracer.events.values()))
        return [
            (line, tracer.runs[line], max(0, spent - overhead * tracer.events[line]))
            for line, spent in tracer.spent.items()
        ]

    @contextlib.contextmanager
    def _prepared(self) -> Iterator[Call]:
        bench, case = self._bench, self._case
        bench.begin(case)
        with contextlib.ExitStack() as stack:
            if "function" in case:
                if "rows" in case:
                    stack.enter_context(bench.rows.lent(case["rows"], case["seed"]))
                positional, keywords = spread(case["layout"], self._arguments())
                function = bench.function(case)
                call: Call = functools.partial(function, *positional, **keywords)
                self._caches.clear()
            else:
                namespace = stack.enter_context(as_main(bench.subject, case.get("argv", [])))
                call = functools.partial(self._run_program, namespace)
            gc.collect(1)
            stack.enter_context(alarm(self._limit))
            yield call

    def _run_program(self, namespace: dict[str, Any]) -> None:
        try:
            run_to_its_end(self._bench.subject.code, namespace)
        except SystemExit as exit:
            if exit.code:
                raise
        if not sys.stdout.closed:
            sys.stdout.flush()

    def _builder(self) -> Builder:
        """Of a scene it has only the arguments: what the code patches is undone by then."""
        scene, found = scene_of(self._case), list[Live]()
        if "file" in scene:
            found.append(recorded(scene, self._bench.subject))
            WORLD.heard.update(found[0].get(HEARD, {}))
        elif scene:

            def take(number: int, live: Live, _: bool) -> bool:
                found.append(live)
                return number == scene["call"]

            Play(scene, self._bench.subject).run(self._bench.function(self._case), take)
        return Reviser(found[-1], scene["was"], scene["names"]) if scene else Builder()

    def _arguments(self) -> Any:
        """Unpickling is the quickest way to a copy. These bytes never leave this process."""
        if self._copy:
            return pickle.loads(self._copy)
        builder = self._builder()
        passed = {k: builder.build(v, k) for k, v in self._case["arguments"].items()}
        if self._copy is None:
            self._copy = b""
            if not (
                "rows" in self._case
                or scene_of(self._case)
                or WORLD.roots
                or self._bench.console.files()
            ):
                with contextlib.suppress(Exception):
                    self._copy = pickle.dumps(passed)
        return passed


class _Tracer:
    """Time spent outside the lines goes to the line that made the call."""

    def __init__(self, path: str, lines: range) -> None:
        self._path, self._lines = path, lines
        self._stack, self._since = [0], _wall()
        self.runs: collections.Counter[int] = collections.Counter()
        self.events: collections.Counter[int] = collections.Counter()
        self.spent: dict[int, float] = collections.defaultdict(float)

    def on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        is_inside = code.co_firstlineno in self._lines or code.co_name == "<module>"
        is_ours = is_inside and code.co_filename == self._path
        return self._on_event(frame, event, None) if is_ours else None

    def _on_event(self, frame: FrameType, event: str, _: Any) -> Any:
        now, current = _wall(), self._stack[-1]
        self.spent[current] += now - self._since
        self.events[current] += 1
        if event == "call":
            self._stack.append(current)
        elif event == "return":
            self._stack.pop()
        elif event == "line":
            line = self._stack[-1] = frame.f_lineno if frame.f_lineno in self._lines else 0
            self.runs[line] += 1
        self._since = _wall()
        return self._on_event


_PLAIN = {type(None), bool, int, float, str, list, tuple, dict, set}


def _consume(result: Any) -> None:
    """Work that a result has put off, as a generator or a query set does, is still its work."""
    result = finished(result)
    if isinstance(result, Iterator) or is_query(result):
        collections.deque(itertools.islice(result, _MOST_YIELDS), maxlen=0)
