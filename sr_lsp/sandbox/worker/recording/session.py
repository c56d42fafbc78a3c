"""One process's recording: what it may spend, and the folder that it writes to.

It holds its own references to what it calls, since a test may replace those with mocks.
"""

from __future__ import annotations

import _thread
import atexit
import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from ..revival import ROWS
from .answers import Call, Ear
from .names import Names
from .rows import Rows
from .tapped import Tapped

_FIRST_SHARE, _LATER_SHARE, _GRACE = 0.33, 0.25, 0.25
"""Of the time so far, what copying may take: for a function's first call, and for others."""
_MOST_BYTES, _LARGEST_CALL, _LARGEST_SAMPLED = 2**28, 2**21, 2**25


Sampled = dict[str, list[str]]
"""By file, the functions whose calls are wanted in their real mix."""


class Session:
    def __init__(self, spool: str, is_own: Callable[[str], bool], sampled: Sampled) -> None:
        self._sampled = sampled
        self._spool, self._names, self.ear = spool + os.sep, Names(is_own), Ear(self.at_work)
        self._rows, self._tables = Rows(), set[str]()
        self._functions: dict[tuple[str, str], Tapped] = {}
        self._now, self._json = time.perf_counter, json.JSONEncoder().encode
        self._files = os.open, os.write, os.close
        self._lock, self._started = _thread.allocate_lock(), self._now()
        self._spent, self._written = 0.0, 0
        self._process = os.urandom(6).hex()
        atexit.register(self._save_counts)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forked)

    def tapped(self, home: tuple[str, str], signature: str, code: CodeType) -> Tapped:
        """The same one for a file that is imported twice. `home` is the file and its module."""
        file = home[0]
        if (file, signature) not in self._functions:
            self._functions[file, signature] = Tapped(self, home, signature, code)
        return self._functions[file, signature]

    def is_sampled(self, file: str, function: str) -> bool:
        return function in self._sampled.get(file, ())

    @contextlib.contextmanager
    def at_work(self, share: float = _FIRST_SHARE) -> Iterator[bool]:
        """Gives whether there is time, and nothing else is being copied."""
        started = self._now()
        has_time = self._spent < _GRACE + share * (started - self._started)
        if not (has_time and self._written < _MOST_BYTES and self._lock.acquire(False)):
            yield False
            return
        try:
            yield True
        finally:
            self._spent += self._now() - started
            self._lock.release()

    def open(self, arguments: dict[str, Any], tapped: Tapped, is_first: bool) -> Call | None:
        share, most = _FIRST_SHARE if is_first else _LATER_SHARE, _LARGEST_CALL
        if tapped.sampler:  # To leave calls out for lack of time would leave out the large ones.
            share, most = 1, _LARGEST_SAMPLED
        with self.at_work(share) as may:
            call = Call(arguments, self._names, tapped.code.co_names, most) if may else None
            with contextlib.suppress(Exception):
                if call and (rows := self._rows.now()):
                    call.tables = rows
                    call.keep(ROWS, [*rows])
        if call:
            self.ear.listen_for(call)
        return call

    def close(self, call: Call, tapped: Tapped, path: int) -> None:
        """It is written at once, as a server may be killed."""
        self.ear.stop_for(call)
        if call.is_wanted:
            self._written += len(data := call.data())
            name = f"{self._process}-{self._written}.call"
            kept = {
                "name": name,
                "path": f"{path:x}",
                "late": call.is_late,
                "weight": call.weight,
                "tables": [*call.tables],
            }
            with contextlib.suppress(Exception):
                self._write(name, data)
                for table in call.tables.keys() - self._tables:  # Most calls share most of them.
                    self._tables.add(table)
                    self._written += len(call.tables[table])
                    self._write(table, call.tables[table], os.O_CREAT)
                self._log([{**_counts(tapped), "kept": kept}])

    def _save_counts(self) -> None:
        with contextlib.suppress(Exception):
            self._log([_counts(each) for each in list(self._functions.values()) if each.calls])

    def _forked(self) -> None:
        self._lock, self._process = _thread.allocate_lock(), f"{self._process}.{os.getpid()}"
        for each in self._functions.values():
            each.forget_counts()

    def _log(self, lines: list[dict[str, Any]]) -> None:
        text = "".join(f"{self._json(each)}\n" for each in lines)
        self._write(f"{self._process}.jsonl", text.encode())

    def _write(self, name: str, data: bytes, how: int = os.O_CREAT | os.O_APPEND) -> None:
        start, write, close = self._files
        flags = os.O_WRONLY | how | getattr(os, "O_BINARY", 0)
        file = start(self._spool + name, flags, 0o600)
        try:
            write(file, data)
        finally:
            close(file)


def _counts(tapped: Tapped) -> dict[str, Any]:
    return {
        "file": tapped.file,
        "module": tapped.module,
        "function": tapped.name,
        "parameters": tapped.parameters,
        "calls": tapped.calls,
        "sizes": tapped.sizes,
        "paths": {f"{path:x}": count for path, count in list(tapped.paths.items())[:200]},
    }
