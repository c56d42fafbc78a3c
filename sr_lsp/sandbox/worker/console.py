"""The standard streams and the working folder of one run."""

from __future__ import annotations

import contextlib
import logging
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

_MOST_FILES = 50
_NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


class Console:
    """Redirects the descriptors themselves, so `open(0)` and native writes are covered too."""

    def __init__(self, scratch: str) -> None:
        self.folder = Path(scratch, "work")
        self.folder.mkdir(exist_ok=True)
        os.environ.update(HOME=str(self.folder), USERPROFILE=str(self.folder))
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        self._files = [os.open(Path(scratch, name), flags) for name in ("in", "out", "err")]
        self.last_descriptor = max(self._files)
        self.logged: list[Any] = []
        self.temporary = ""
        """A folder to empty for each run, so that no temporary name is taken."""
        self.begin("")

    def record_logging(self, is_own: Callable[[str], bool]) -> None:
        """Not by their formats, which hold line numbers and times. Libraries may chatter."""

        def handle(_logger: logging.Logger, record: logging.LogRecord) -> None:
            if record.levelno < logging.INFO and not is_own(record.pathname):
                return
            try:
                message = record.getMessage()
            except (TypeError, ValueError):
                message = str(record.msg)
            if extra := {k: v for k, v in vars(record).items() if k not in usual}:
                message += f" {dict(sorted(extra.items()))}"
            if record.exc_info and record.exc_info[0]:
                message += f", with the traceback of a {record.exc_info[0].__name__}"
            self.logged.append([f"{record.name} {record.levelname}", message])

        def warn(
            message: Any, category: Any = None, stacklevel: int = 1, *_: Any, **__: Any
        ) -> None:
            frame: Any = sys._getframe(1)
            if is_own(frame.f_code.co_filename):
                for _level in range(stacklevel - 1):
                    frame = frame.f_back or frame
                kind = type(message) if isinstance(message, Warning) else category or UserWarning
                blame = "" if is_own(frame.f_code.co_filename) else ", blaming the caller"
                self.logged.append([kind.__name__, f"{message}{blame}"])

        usual = {*vars(logging.makeLogRecord({})), "message"}
        logging.Logger.handle = handle  # type: ignore[method-assign, assignment]
        logging.getLogger().setLevel(logging.DEBUG)
        warnings.warn = warn

    def begin(self, stdin: str) -> None:
        with contextlib.suppress(OSError, ValueError):
            _flush()  # What a run that was cut short has left must not come out in this one.
        _empty(os.fspath(self.folder))
        os.chdir(self.folder)
        if self.temporary:
            _empty(self.temporary)
            tempfile.tempdir = self.temporary
        self.logged = []
        for number, file in enumerate(self._files):
            if os.fstat(file).st_size:
                os.ftruncate(file, 0)
            os.dup2(file, number)
        os.write(0, _NO_BYTE.sub("?", stdin).encode(errors="surrogateescape"))
        os.lseek(0, 0, os.SEEK_SET)
        # As Python opens its own streams.
        options: dict[str, Any] = dict(encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: C408
        sys.stdin = open(0, newline=None if os.name == "nt" else "\n", **options)  # noqa: SIM115
        for name, number in (("stdout", 1), ("stderr", 2)):
            # The same object as at import, if it is still usable: modules keep references to it.
            stream = getattr(sys, f"__{name}__")
            setattr(sys, name, open(number, "w", **options) if stream.closed else stream)  # noqa: SIM115

    def written(self, number: int) -> str:
        _flush()
        file = self._files[number]
        size = os.fstat(file).st_size
        os.lseek(file, 0, os.SEEK_SET)
        return os.read(file, size).decode(errors="backslashreplace") if size else ""

    def files(self) -> dict[str, str]:
        if not self.folder.is_dir():
            return {".": "(gone)"}
        if not os.listdir(self.folder):
            return {}
        paths = [e for e in sorted(self.folder.rglob("*")) if not _is_a_journal(e)][:_MOST_FILES]
        return {path.relative_to(self.folder).as_posix(): _content(path) for path in paths}


def _is_a_journal(path: Path) -> bool:
    """Of SQLite's. It has random bytes, and what it means shows in its database."""
    stem, _, end = path.name.rpartition("-")
    return end in ("wal", "shm", "journal") and _is_a_database(path.parent / stem)


def _is_a_database(path: Path) -> bool:
    is_possible = "sqlite3" in sys.modules and path.is_file()
    return is_possible and path.read_bytes().startswith(b"SQLite format 3\0")


def _content(path: Path) -> str:
    if _is_a_database(path):
        sqlite = sys.modules["sqlite3"]
        with contextlib.suppress(sqlite.Error):  # It is locked or damaged, and its bytes must do.
            connection = sqlite.connect(path, timeout=0)
            with contextlib.closing(connection):
                return "\n".join(connection.iterdump())
    return path.read_bytes().decode(errors="backslashreplace") if path.is_file() else "(a folder)"


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        if not getattr(stream, "closed", True):
            stream.flush()


def _empty(folder: str) -> None:
    """The last run may have removed the folder, put a file in its place, or locked a part of it."""
    if os.path.islink(folder) or not os.path.isdir(folder):
        if os.path.lexists(folder):
            os.remove(folder)
        os.mkdir(folder)
    os.chmod(folder, 0o700)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _empty(entry.path)
            os.rmdir(entry.path)
        else:
            os.remove(entry.path)
