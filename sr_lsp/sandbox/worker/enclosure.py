"""Linux namespaces in which tests may start processes, and write to what looks like the project.

Landlock alone would let `chmod` and `touch` change real files, and a daemon outlive the check. So
here every mount is read-only, and all processes end with the worker. The project keeps its path,
with a layer in memory over it that takes the writes and holds the texts under test. Any program
that reads the project then reads those, however it finds them.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import glob
import io
import os
import signal
import struct
import threading
import tokenize
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .protocol import SubjectOptions

_NEW_MOUNTS, _NEW_IPC, _NEW_USERS, _NEW_PIDS = 0x20000, 0x8000000, 0x10000000, 0x20000000
_SET_MOUNT, _HERE, _RECURSIVE = 442, -100, 0x8000
_READ_ONLY, _BIND, _PRIVATE = 1, 1 << 12, 1 << 18
_CAPABILITIES_VERSION = 0x20080522
_ROOM, _SHARED_MEMORY = "size=512m", "/dev/shm"


class Enclosure:
    def __init__(self, libc: Any, scratch: str, subject: SubjectOptions) -> None:
        self._libc, self._scratch = libc, scratch
        self._texts = {**subject["changes"], subject["path"]: subject["source"]}
        near = (next(filter(Path.is_dir, Path(each).parents)) for each in self._texts)
        folders = {Path(subject["root"]), *near}
        self._copied = sorted(str(e) for e in folders if not folders.intersection(e.parents))
        self.writable = [*self._copied, *filter(os.path.isdir, [_SHARED_MEMORY])]

    def obstacle(self) -> str:
        """Why it cannot be entered, if so. A fork tries, since there is no way back from half."""
        if threading.active_count() > 1:
            return "the interpreter starts with threads"
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                self.enter()
                os._exit(0)
            except Exception as error:
                is_foreign = getattr(error, "errno", 0) == errno.EOVERFLOW
                why = "the project's files belong to another user or group" if is_foreign else error
                os.write(writing, str(why).encode(errors="replace")[:300])
            finally:
                os._exit(1)
        os.close(writing)
        with open(reading, errors="replace") as pipe:
            said = pipe.read()
        return (said or "this system forbids user namespaces") if os.waitpid(child, 0)[1] else ""

    def enter(self) -> None:
        """The worker's later forks are inside, of which `keep_open` must make the first."""
        libc, user, group = self._libc, os.geteuid(), os.getegid()
        forbidden = "this system forbids user namespaces"
        _need(libc.unshare(_NEW_USERS | _NEW_MOUNTS | _NEW_PIDS | _NEW_IPC), forbidden)
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        try:
            for name, line in maps.items():
                Path("/proc/self", name).write_text(line)
        except OSError as error:
            raise OSError(f"{forbidden} ({error.strerror})") from error
        self._set_mount("/", _RECURSIVE, _READ_ONLY, 0, _PRIVATE)
        self._mount_all()
        for path, text in self._texts.items():
            _lay(Path(path), text)
        header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_VERSION, 0))
        _need(libc.capset(header, bytes(24)), "privileges cannot be dropped")

    def _mount_all(self) -> None:
        """By descriptors, since one folder may be inside another, or have a comma in its name."""
        scratch, *lowers = (os.open(each, os.O_PATH) for each in (self._scratch, *self._copied))
        self._mount("tmpfs", self._scratch, "tmpfs", options=_ROOM)
        os.chdir(self._scratch)
        if _SHARED_MEMORY in self.writable:
            self._mount("tmpfs", _SHARED_MEMORY, "tmpfs", options=_ROOM)
        for folder, lower in zip(self._copied, lowers):
            os.mkdir(f"upper{lower}")
            os.mkdir(f"work{lower}")
            layers = f"lowerdir=/proc/self/fd/{lower},upperdir=upper{lower},workdir=work{lower}"
            self._mount("overlay", folder, "overlay", options=f"{layers},userxattr")
        self._mount(f"/proc/self/fd/{scratch}", self._scratch, "", _BIND)
        self._set_mount(self._scratch, 0, 0, _READ_ONLY, 0)
        os.chdir(self._scratch)
        for each in (scratch, *lowers):
            os.close(each)

    def _mount(self, what: str, at: str, kind: str, flags: int = 0, options: str = "") -> None:
        names = map(os.fsencode, (what, at, kind))
        status = self._libc.mount(*names, ctypes.c_ulong(flags), options.encode())
        _need(status, f"this system cannot mount a layer over {at}")

    def _set_mount(self, path: str, flags: int, put: int, clear: int, propagation: int) -> None:
        change, wide = struct.pack("QQQQ", put, clear, propagation, 0), ctypes.c_long
        given = wide(_HERE), os.fsencode(path), wide(flags), change, wide(len(change))
        _need(self._libc.syscall(wide(_SET_MOUNT), *given), "this system forbids new mounts")


def keep_open(die_with_parent: Callable[[], None]) -> None:
    """The first process of a namespace takes all the others with it when it ends."""
    if not os.fork():
        try:
            die_with_parent()
            os.closerange(0, 64)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            while True:
                signal.pause()
        finally:
            os._exit(0)


def _need(status: int, otherwise: str) -> None:
    if status:
        raise OSError(f"{otherwise} ({os.strerror(ctypes.get_errno())})")


def _lay(path: Path, text: str | None) -> None:
    # Python trusts a cache if the size and the second of the last change are the same.
    for cache in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc"):
        cache.unlink()
    if text is None:
        path.unlink(missing_ok=True)
        for folder in (path.parent / "__pycache__", path.parent):
            with contextlib.suppress(OSError):  # Left empty, it would import as a namespace.
                folder.rmdir()
        return
    encoding, _ = tokenize.detect_encoding(io.BytesIO(text.encode()).readline)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.removeprefix("\ufeff").encode(encoding))
