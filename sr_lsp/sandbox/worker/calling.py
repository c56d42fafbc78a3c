"""Call the subject as its callers would, within a limit of time."""

from __future__ import annotations

import contextlib
import inspect
import signal
import sys
import threading
import time
import types
from collections.abc import Iterator
from typing import Any

from .bell import ringing_after
from .probes import OutOfSteps
from .subject import Subject
from .world import WORLD

_MOST_YIELDS, _IDLE_SECONDS = 200, 0.002


def spread(layout: dict[str, str], passed: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    positional, keywords = [], {}
    for name, value in passed.items():
        how = layout[name]
        if how == "*":
            positional += value
        elif how == "**":
            keywords.update(value)
        elif how:
            keywords[how] = value
        else:
            positional.append(value)
    return positional, keywords


class BodyError(Exception):
    """Raised inside a `with` block."""


def finished(result: Any, stop: int = _MOST_YIELDS, *, throw: bool = False) -> Any:
    """What a coroutine gives when awaited, or a context manager when entered."""
    is_async_block = isinstance(result, contextlib._AsyncGeneratorContextManager)
    if inspect.iscoroutine(result) or inspect.isasyncgen(result) or is_async_block:
        return _awaited(result, stop, throw)
    if isinstance(result, contextlib._GeneratorContextManager):
        with result as entered:
            return _body(entered, throw)
        return "the error was swallowed"
    return result


def _body(entered: Any, throw: bool) -> Any:
    WORLD.record("act", "runs the block")
    if throw:
        raise BodyError
    return entered


@contextlib.contextmanager
def as_main(subject: Subject, arguments: list[str]) -> Iterator[dict[str, Any]]:
    """Gives a new namespace in which to run the subject as a program."""
    module = subject.module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(module).update(__file__=subject.path, __package__=subject.name.rpartition(".")[0])
    sys.argv = [subject.path, *arguments]
    limit = sys.getrecursionlimit()
    try:
        yield vars(module)
    finally:
        sys.setrecursionlimit(limit)
        # Its functions and its globals hold each other, which would keep its memory from the next.
        vars(module).clear()


def run_to_its_end(code: types.CodeType, namespace: dict[str, Any]) -> None:
    """As in Python, a program ends with its last thread. An error in one counts as its own."""
    earlier = set(threading.enumerate())
    failures: list[threading.ExceptHookArgs] = []
    threading.excepthook = failures.append
    try:
        exec(code, namespace)
    except SystemExit:
        _join_all_but(earlier)
        raise
    _join_all_but(earlier)
    for each in failures:
        if each.exc_value and each.exc_type is not SystemExit and each.thread not in earlier:
            raise each.exc_value


def _join_all_but(earlier: set[threading.Thread]) -> None:
    while running := [e for e in threading.enumerate() if e not in earlier and _ends_by_itself(e)]:
        running[0].join(0.01)  # The alarm can ring only between waits.


def _ends_by_itself(thread: threading.Thread) -> bool:
    """A pool's idle workers end only when Python does."""
    home = getattr(vars(thread).get("_target"), "__module__", "")
    return not thread.daemon and home != "concurrent.futures.thread"


@contextlib.contextmanager
def alarm(seconds: float) -> Iterator[None]:
    """For time spent outside the probed file. It counts processor time, so load cannot trip it."""
    if not hasattr(signal, "setitimer"):
        with ringing_after(seconds):
            yield
        return
    used = time.process_time()

    def ring(*_: object) -> None:
        raise OutOfSteps

    def ring_if_stuck(*_: object) -> None:
        nonlocal used
        before, used = used, time.process_time()
        if used - before < _IDLE_SECONDS:
            raise OutOfSteps

    signal.signal(signal.SIGPROF, ring)
    signal.signal(signal.SIGALRM, ring_if_stuck)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, 1 + 3 * seconds, 1 + 3 * seconds)
    # Native code heeds no handler. This signal has none, and so ends the process.
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.5 + 1.5 * seconds)
    try:
        yield
    finally:
        for timer in (signal.ITIMER_PROF, signal.ITIMER_REAL, signal.ITIMER_VIRTUAL):
            signal.setitimer(timer, 0)


def _awaited(pending: Any, stop: int, throw: bool) -> Any:
    import asyncio

    async def finish() -> Any:
        if inspect.iscoroutine(pending):
            return await pending
        if not inspect.isasyncgen(pending):
            async with pending as entered:
                return _body(entered, throw)
            return "the error was swallowed"
        items = []
        async for item in pending:
            items.append(item)
            if len(items) >= stop:
                break
        await pending.aclose()
        return items

    def sleep(delay: float, result: Any = None) -> Any:
        WORLD.sleep(delay)
        return real_sleep(0, result)

    real_sleep, vars(asyncio)["sleep"] = asyncio.sleep, sleep
    try:
        return asyncio.run(finish())
    finally:
        vars(asyncio)["sleep"] = real_sleep
        asyncio.set_event_loop_policy(None)  # So that a constructor can ask for a loop again.
