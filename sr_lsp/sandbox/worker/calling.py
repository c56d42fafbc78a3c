"""Call the subject as its callers would, within a limit of time."""

from __future__ import annotations

import contextlib
import inspect
import signal
import sys
import types
from collections.abc import Iterator
from typing import Any

from .probes import OutOfSteps
from .subject import Subject

_MOST_YIELDS = 200


def spread(layout: dict[str, str], passed: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """`layout` says how each parameter is passed: by position, as *, as **, or by which keyword."""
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
