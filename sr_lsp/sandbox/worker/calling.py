"""Call the subject as its callers would, within a limit of time."""

from __future__ import annotations

import contextlib
import inspect
import signal
import sys
import threading
import types
from collections.abc import Iterator
from typing import Any

from .probes import OutOfSteps
from .subject import Subject

_MOST_YIELDS = 200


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


def finished(result: Any) -> Any:
    """What a coroutine gives when awaited, or a context manager when entered."""
    if inspect.iscoroutine(result) or inspect.isasyncgen(result):
        return _awaited(result)
    if isinstance(result, contextlib._GeneratorContextManager):
        with result as entered:
            return entered
    return result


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
        yield
        return

    def ring(*_: object) -> None:
        raise OutOfSteps

    signal.signal(signal.SIGPROF, ring)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _awaited(pending: Any) -> Any:
    import asyncio

    async def finish() -> Any:
        if inspect.iscoroutine(pending):
            return await pending
        items = []
        async for item in pending:
            items.append(item)
            if len(items) >= _MOST_YIELDS:
                break
        return items

    real_sleep = asyncio.sleep
    vars(asyncio)["sleep"] = lambda delay, result=None: real_sleep(0, result)
    try:
        return asyncio.run(finish())
    finally:
        vars(asyncio)["sleep"] = real_sleep
