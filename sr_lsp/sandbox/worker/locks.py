"""When a real lock is held, as against the calls that are made and the changes to its owner."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

from .world import WORLD

LOCKS = (type(threading.Lock()), type(threading.RLock()))


@contextlib.contextmanager
def locks_watched(owners: list[Any], shared: Callable[[], Any]) -> Iterator[None]:
    """Those that the owners hold. `shared` gives the state that they may guard."""
    held = [
        (owner, name, lock)
        for owner in owners
        for name, lock in getattr(owner, "__dict__", {}).items()
        if type(lock) in LOCKS
    ]
    if not held:
        yield
        return
    state = _State(shared)
    for owner, name, lock in held:
        _put(owner, name, Watched(lock, state))
    state.note()
    try:
        yield
    finally:
        state.note()
        for owner, name, lock in held:
            _put(owner, name, lock)


def _put(owner: Any, name: str, value: Any) -> None:
    (setattr if isinstance(owner, type) else object.__setattr__)(owner, name, value)


class _State:
    def __init__(self, shared: Callable[[], Any]) -> None:
        self._shared = shared
        self._seen: Any = None

    def note(self) -> None:
        before, self._seen = self._seen, WORLD.see(self._shared())
        if before is not None and repr(before) != repr(self._seen):
            WORLD.record("act", "changes shared state")


class Watched:
    def __init__(self, lock: Any, state: _State) -> None:
        self._lock, self._state = lock, state

    def acquire(self, *given: Any, **named: Any) -> Any:
        self._state.note()
        WORLD.record("act", "takes a lock")
        return self._lock.acquire(*given, **named)

    def release(self, *_: object) -> None:
        self._state.note()
        WORLD.record("act", "releases a lock")
        self._lock.release()

    __enter__, __exit__ = acquire, release

    def __getattr__(self, name: str) -> Any:
        return getattr(self._lock, name)
