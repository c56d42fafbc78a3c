"""Time calls of the subject. Each pass over a case's calls finds the caches empty."""

from __future__ import annotations

import collections
import contextlib
import gc
import itertools
import sys
import tracemalloc
from collections.abc import Iterator
from statistics import median
from time import perf_counter, process_time, thread_time  # Before the clock is replaced.
from typing import Any

from .bench import Bench
from .caches import Caches
from .calling import alarm, finished
from .framework import is_query
from .fresh import Call, Fresh
from .guard import Blocked
from .probes import OutOfSteps
from .protocol import SET_UP_SECONDS, Case, Extras, Time, Timed
from .tracer import Tracer

_MOST_PASSES, _PASSES_AT_ONCE, _MOST_YIELDS = 600, 40, 10**6
_NEEDS_NO_WARM_UP = 0.15
"""Seconds. Beside a pass this long, what the first one pays for is lost in the noise."""
_SELDOM_INTERRUPTED, _LONGEST_TRACE = 50e-6, 4
_HAS_FINE_CPU_CLOCK = len({thread_time() for _ in range(20)}) > 10
_READING_THE_CLOCK = median(-perf_counter() + perf_counter() for _ in range(200))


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
        self._bench, self._caches, self._limit = bench, caches, limit
        self._making = 0.0
        mix = case.get("mix") or [(case, 1.0)]
        self._inputs = [Fresh(bench, each) for each, _ in mix]
        self._shares = [weight / sum(e for _, e in mix) for _, weight in mix]

    def report(self, wanted: Extras) -> Timed:
        try:
            times = self._typical(wanted.get("budget", 0))
            seconds = sum(each * share for each, share in zip(times, self._shares))
            report: Timed = {"status": "timed", "seconds": seconds}
            report["seconds_a_pass"] = self._making + sum(times)
            self._limit = 1 + 40 * max(times)
            if wanted.get("memory"):
                report["bytes"] = self._peak_memory(self._inputs[times.index(max(times))])
            if lines := wanted.get("lines"):
                report["lines"] = self._profile(range(*lines), times)
            return report
        except OutOfSteps:
            return {"status": "slow"}
        except (Exception, SystemExit, Blocked):
            return {"status": "raised"}

    def _typical(self, budget: float) -> list[float]:
        """For each input."""
        started = perf_counter()
        if sum(first := self._one_by_one()) > _NEEDS_NO_WARM_UP:
            return first
        at_once = min(_PASSES_AT_ONCE, 1 + int(budget / (perf_counter() - started)))
        is_short = max(first) < 20 * _SELDOM_INTERRUPTED or len(first) > 1
        in_a_row = is_short and all(each.is_self_contained for each in self._inputs)
        until, passes = perf_counter() + budget, list[list[float]]()
        while not passes or (len(passes) < _MOST_PASSES and perf_counter() < until):
            passes += self._in_a_row(at_once, first) if in_a_row else [self._one_by_one()]
        return [median(each) for each in zip(*passes)]

    def _one_by_one(self) -> list[float]:
        times: list[float] = []
        for each in self._inputs:
            with self._prepared([each], is_first=not times) as (call,):
                times.append(_of_a_long(call))
        return times

    def _in_a_row(self, count: int, first: list[float]) -> list[list[float]]:
        """With nothing between the calls, which would weigh more than a call of microseconds."""
        timers = [_of_a_long if each > _SELDOM_INTERRUPTED else _of_a_short for each in first]
        passes, has_caches = [], True
        with self._prepared(self._inputs * count) as calls:
            for start in range(0, len(calls), len(timers)):
                own = calls[start : start + len(timers)]
                passes.append([timer(call) for timer, call in zip(timers, own)])
                has_caches = has_caches and self._caches.clear()
        return passes

    def _peak_memory(self, given: Fresh) -> int:
        with self._prepared([given]) as (call,):
            tracemalloc.start()
            try:
                _consume(call())
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    def _profile(self, lines: range, times: list[float]) -> list[tuple[int, int, float]]:
        """For each line, its runs and its time in a typical call, less what tracing costs.

        A call that is too long to trace to its end has no counts.
        """
        runs: dict[int, float] = collections.defaultdict(float)
        spent: dict[int, float] = collections.defaultdict(float)
        self._limit = min(self._limit, _LONGEST_TRACE)
        for given, share, seconds in zip(self._inputs, self._shares, times):
            tracer, is_whole = Tracer(self._bench.subject.path, lines), False
            with contextlib.suppress(OutOfSteps), self._prepared([given]) as (call,):
                sys.settrace(tracer.on_call)
                try:
                    _consume(call())
                    is_whole = True
                finally:
                    sys.settrace(None)
            tracer.spent.pop(0, None)
            traced = sum(tracer.spent.values())
            overhead = max(0, traced - seconds) / max(1, sum(tracer.events.values()))
            for line, taken in tracer.spent.items():
                if is_whole:
                    own = taken - overhead * tracer.events[line]
                    runs[line] += share * tracer.runs[line]
                else:
                    own = taken * seconds / traced
                spent[line] += share * max(0, own)
        return [(line, round(runs[line]), each) for line, each in spent.items()]

    @contextlib.contextmanager
    def _prepared(self, inputs: list[Fresh], *, is_first: bool = True) -> Iterator[list[Call]]:
        self._bench.begin(inputs[0].case)
        with contextlib.ExitStack() as stack:
            started = perf_counter()
            calls = [each.call(stack) for each in inputs]
            self._making = (perf_counter() - started) * len(self._inputs) / len(inputs)
            if is_first and "function" in inputs[0].case:
                self._caches.clear()
            gc.collect(1)
            with alarm(self._limit * max(1, len(inputs) // len(self._inputs))):
                yield calls


def _of_a_short(call: Call) -> float:
    started = perf_counter()
    if type(result := call()) not in _PLAIN and _is_deferred(result):
        _consume(result)
    del result
    return max(1e-8, perf_counter() - started - _READING_THE_CLOCK)


def _of_a_long(call: Call) -> float:
    """Processor time where that is less, so that waiting for a core does not count."""
    process, thread = process_time(), thread_time()
    elapsed = _of_a_short(call)
    busy = max(thread_time() - thread, process_time() - process)
    return max(1e-8, min(elapsed, busy)) if _HAS_FINE_CPU_CLOCK else elapsed


_PLAIN: set[type] = {type(None), bool, int, float, str, list, tuple, dict, set}


def _is_deferred(result: Any) -> bool:
    """A type that is not is remembered, since to ask takes longer than a short call."""
    traits = ("__next__", "__await__", "__anext__", "__enter__", "__aenter__")
    if is_query(result) or any(hasattr(type(result), each) for each in traits):
        return True
    _PLAIN.add(type(result))
    return False


def _consume(result: Any) -> None:
    """Work that a result has put off, as a generator or a query set does, is still its work."""
    result = finished(result)
    if isinstance(result, Iterator) or is_query(result):
        collections.deque(itertools.islice(result, _MOST_YIELDS), maxlen=0)
