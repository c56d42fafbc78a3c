"""The in-process guard: an audit hook that stops Python code from reaching outside the sandbox.

It guards against accidents, not attacks, and cannot see what native code does.
"""

from __future__ import annotations

import errno
import os
import sys
import sysconfig
from typing import Any

from .foreign import is_harmless, stop_foreign_calls

_EVENTS = {
    "use the network": """socket.connect socket.bind socket.sendto socket.sendmsg
        socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr""",
    "start a process": """subprocess.Popen os.system os.exec os.posix_spawn os.spawn os.startfile
        os.fork os.forkpty _winapi.CreateProcess""",
    "signal a process": "os.kill os.killpg",
    "change its limits": "resource.setrlimit resource.prlimit",
    "edit the registry": "winreg.SetValue winreg.DeleteKey winreg.DeleteValue",
}
STARTS_A_PROCESS = frozenset(_EVENTS["start a process"].split())
_FORBIDDEN = {event: deed for deed, events in _EVENTS.items() for event in events.split()}
_PATHS_WRITTEN: dict[str, tuple[tuple[int, int | None], ...]] = {
    # event: for each path among its arguments, its place and that of the folder it is relative to
    **dict.fromkeys(("os.remove", "os.rmdir"), ((0, 1),)),
    **dict.fromkeys(("os.mkdir", "os.chmod"), ((0, 2),)),
    **dict.fromkeys(("os.chown", "os.utime"), ((0, 3),)),
    **dict.fromkeys(("os.rename", "os.link"), ((0, 2), (1, 3))),
    **dict.fromkeys(("os.truncate", "os.setxattr", "os.removexattr"), ((0, None),)),
    "os.symlink": ((1, 2),),
    "shutil.rmtree": ((0, None),),
}
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_PURE_PACKAGES = {
    *("numpy", "pandas", "scipy", "markupsafe", "pydantic_core", "yaml", "regex", "orjson"),
    *("charset_normalizer", "simplejson", "msgpack", "wrapt", "bottleneck", "numexpr", "coverage"),
}
_IMPURE_STANDARD = {"_dbm", "_gdbm", "_tkinter", "nis", "syslog"}


class Blocked(BaseException):
    """Not an Exception, so that the code's own handlers do not hide it."""

    event = ""


class Guard:
    def __init__(self, scratch: str, allow_native: bool) -> None:
        self.blocked: str | None = None
        """The first thing that was stopped since this was last cleared."""
        self.first: Blocked | None = None
        self.is_off = False
        """Set while the worker itself forks, sets limits or clears the scratch folder."""
        self.reserved = range(0)
        """The worker's own descriptors, which a made-up number could name."""
        self.allow_sqlite = allow_native
        self._writable: tuple[str, ...] = (os.path.join(os.path.realpath(scratch), ""),)
        self._permitted: tuple[str, ...] = ()
        self._allow_native = allow_native
        self._standard = os.path.dirname(os.path.realpath(sysconfig.get_paths()["stdlib"]))
        if not allow_native:
            stop_foreign_calls(lambda: self._stop(_native("ctypes"), "ctypes.call"))
        sys.addaudithook(self._hook)

    def enclosed(self, folders: list[str]) -> None:
        """The kernel keeps processes in, and writes to these folders go to a copy."""
        self._writable += tuple(os.path.join(each, "") for each in folders)
        self._permitted = ("start a process", "signal a process")

    def _hook(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_off and (reason := self._objection(event, arguments)):
            if event == "socket.bind" and arguments[1][1:2] == (0,):
                # A probe, as of urllib3's for IPv6 on import. It is refused as a kernel would.
                raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))
            self._stop(reason, event)

    def _stop(self, reason: str, event: str) -> None:
        self.blocked = self.blocked or reason
        blocked = Blocked(reason)
        blocked.event = event
        self.first = self.first or blocked
        raise blocked

    def _objection(self, event: str, arguments: tuple[Any, ...]) -> str | None:
        if event in _FORBIDDEN:
            deed = _FORBIDDEN[event]
            return None if deed in self._permitted or _is_loopback_pair(event) else deed
        if event == "open" and isinstance(arguments[0], int) and arguments[0] in self.reserved:
            return "open a descriptor that is not its own"
        if event == "open":
            return self._write(arguments[0], None) if arguments[2] & _WRITE_FLAGS else None
        if event in _PATHS_WRITTEN:
            objections = (
                self._write(arguments[path], None if folder is None else arguments[folder])
                for path, folder in _PATHS_WRITTEN[event]
            )
            return next(filter(None, objections), None)
        if event == "sqlite3.connect":
            database = os.fsdecode(arguments[0])
            if not self.allow_sqlite:
                return _native("sqlite3")
            is_in_memory = database in ("", ":memory:") or "mode=memory" in database
            return None if is_in_memory else self._write(database.replace("file:", "", 1), None)
        return None if self._allow_native else self._native_code(event, arguments)

    def _native_code(self, event: str, arguments: tuple[Any, ...]) -> str | None:
        if event == "import" and arguments[1]:
            name, path = arguments[0], os.path.realpath(arguments[1])
            is_standard = "site-packages" not in path and path.startswith(self._standard)
            is_pure = is_standard and name not in _IMPURE_STANDARD
            return None if is_pure or name.partition(".")[0] in _PURE_PACKAGES else _native(name)
        if event == "ctypes.dlsym" and not is_harmless(arguments[1]):
            return _native("ctypes")
        return None

    def _write(self, path: Any, folder: int | None) -> str | None:
        if isinstance(path, int):
            return None
        path = os.fsdecode(path)
        if folder is not None and folder >= 0 and not os.path.isabs(path):
            if not os.path.isdir("/proc/self/fd"):
                return None  # Only shutil.rmtree does this, and its root has been checked.
            path = os.path.join(f"/proc/self/fd/{folder}", path)
        real = os.path.realpath(path)
        if (real + os.sep).startswith(self._writable) or _is_null(path):
            return None
        return f"write to {path}"


def _is_null(path: str) -> bool:
    return os.path.normcase(os.path.abspath(path)) == os.path.abspath(os.devnull)


def _native(name: str) -> str:
    return f"use the native code of {name}, which this system cannot isolate (see allow-native)"


def _is_loopback_pair(event: str) -> bool:
    """On Windows, asyncio's `socketpair` is made by connecting a socket to another."""
    return event.startswith("socket.") and "socketpair" in sys._getframe(3).f_code.co_name
