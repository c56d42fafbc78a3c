"""Which files the checked code reads, apart from Python's and its libraries' own.

The parent works out which of them are private, and keeps what they hold out of all that it sends.
"""

from __future__ import annotations

import contextlib
import os
import sys
import sysconfig
from typing import Any

_SYSTEM = ("/sys/", "/usr/share/", "/etc/ssl/certs/", "/proc/cpuinfo", "/proc/meminfo")
_LIBRARIES = {"site-packages", "dist-packages"}
_MOST_AT_ONCE = 5000


class Reads:
    def __init__(self, scratch: str, root: str) -> None:
        folders = (scratch, sysconfig.get_paths()["stdlib"], os.path.dirname(__file__))
        self._passed = (*_SYSTEM, *(os.path.realpath(each) + os.sep for each in folders))
        self._root = os.path.realpath(root) + os.sep
        self._seen: set[str] = set()
        self._new: list[str] = []
        sys.addaudithook(self._hook)

    def take(self) -> list[str]:
        """Those since the last call."""
        taken, self._new = self._new[:_MOST_AT_ONCE], self._new[_MOST_AT_ONCE:]
        return taken

    def add(self, paths: list[str]) -> None:
        """Those that a child has read."""
        self._new += paths

    def _hook(self, event: str, arguments: tuple[Any, ...]) -> None:
        is_listing = event in ("os.listdir", "os.scandir")
        if not (is_listing or event in ("open", "sqlite3.connect")):
            return
        with contextlib.suppress(TypeError, ValueError, OSError):  # A descriptor, or no path.
            name = os.fsdecode(arguments[0])
            if event == "sqlite3.connect":
                name = name.removeprefix("file:").partition("?")[0]
            if (path := os.path.abspath(name)) not in self._seen:
                self._seen.add(path)
                self._note(path, is_listing)

    def _note(self, path: str, is_listing: bool) -> None:
        if path.endswith(("/statm", "/mime.types")) or _LIBRARIES & set(path.split(os.sep)):
            return
        if path.endswith(".pyc") and "__pycache__" in path:
            folder, name = os.path.split(path)  # pytest's have a longer name than Python's.
            path = os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
        real = os.path.realpath(path)
        # Imports and pytest list the project's folders, and those on the import path.
        if is_listing and (path in sys.path or (real + os.sep).startswith(self._root)):
            return
        if not (real + os.sep).startswith(self._passed):
            self._new.append(real)
