"""Isolation by the Linux kernel, which also binds native code: Landlock and seccomp."""

from __future__ import annotations

import ctypes
import errno
import os
import platform
import struct
import sys

from .enclosure import Enclosure, keep_open
from .protocol import ENCLOSED, SubjectOptions

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_SET_PDEATHSIG, _SET_SECCOMP, _SET_NO_NEW_PRIVS = 1, 22, 38
_WRITE_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 13, 1 << 14
_MAKE_AND_REMOVE = sum(1 << bit for bit in range(4, 13))
_SCOPE_SIGNALS = 1 << 1

_CALLS = {
    # name: its number on x86_64, and on aarch64
    "socket": (41, 198),
    "connect": (42, 203),
    "execve": (59, 221),
    "execveat": (322, 281),
    "ptrace": (101, 117),
    "process_vm_writev": (311, 271),
    "io_uring_setup": (425, 425),
    "setsid": (112, 157),
    "setpgid": (109, 154),
    "truncate": (76, 45),
    "add_key": (248, 217),
    "keyctl": (250, 219),
}
_SAFE_IF_ENCLOSED = ("execve", "execveat", "setsid", "setpgid", "truncate")
_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _DENY = 0x7FFF0000, 0x00050000 | errno.EPERM
_X32_CALLS = 0x40000000


class Kernel:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._prctl, self._syscall = self._libc.prctl, self._libc.syscall
        self.writable: list[str] = []
        """The folders beside the scratch folder, if it is in an enclosure."""
        self.obstacle = "the kernel's isolation is not in force"
        """Why it is in none. Empty if it is."""

    @staticmethod
    def is_present() -> bool:
        is_64_bit = sys.maxsize > 2**32
        return sys.platform == "linux" and is_64_bit and platform.machine() in _ARCHITECTURES

    def die_with_parent(self) -> None:
        self._control(_SET_PDEATHSIG, 9)

    def confine(self, scratch: str, subject: SubjectOptions | None = None) -> bool:
        """Forbid sockets, new programs, and writes outside `scratch`. Says whether all took.

        The project's tests get an enclosure where there can be one, and may start programs in it.
        """
        if self._control(_SET_NO_NEW_PRIVS, 1):
            return False
        if subject and subject["mode"] in ENCLOSED and self._landlock_version() >= 1:
            enclosure = Enclosure(self._libc, scratch, subject)
            self.obstacle = enclosure.obstacle()
            if not self.obstacle:
                enclosure.enter()
                self.writable = enclosure.writable
        is_confined = self._limit_writes(scratch) & self._filter_calls()
        if self.writable:  # Only now: Landlock would keep the worker's death from an earlier fork.
            keep_open(self.die_with_parent)
        if not (is_confined or self.obstacle):
            self.obstacle = "the kernel's isolation is not in force"
        return is_confined

    def _landlock_version(self) -> int:
        return self._call(_CREATE_RULESET, None, 0, 1)

    def _control(self, option: int, first: int, second: int = 0) -> int:
        return int(self._prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))

    def _call(self, number: int, *arguments: bytes | int | None) -> int:
        wide = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
        return int(self._syscall(ctypes.c_long(number), *wide))

    def _limit_writes(self, scratch: str) -> bool:
        version = self._landlock_version()
        if version < 1:
            return False
        on_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
        writes = on_files | _MAKE_AND_REMOVE | (_REFER if version >= 2 else 0)
        handled = struct.pack("QQQ", writes, 0, _SCOPE_SIGNALS if version >= 6 else 0)
        ruleset = self._call(_CREATE_RULESET, handled, len(handled), 0)
        rules = dict.fromkeys((scratch, *self.writable), writes) | {os.devnull: on_files}
        for path, allowed in rules.items():
            descriptor = os.open(path, os.O_PATH)
            self._call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
            os.close(descriptor)
        return self._call(_RESTRICT_SELF, ruleset, 0) == 0

    def _filter_calls(self) -> bool:
        column, architecture = _ARCHITECTURES[platform.machine()]
        deny = (_RETURN, 0, 0, _DENY)
        program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), deny]
        program += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32_CALLS), deny]
        for name, numbers in _CALLS.items():
            if self.obstacle or name not in _SAFE_IF_ENCLOSED:
                program += [(_IF_EQUAL, 0, 1, numbers[column]), deny]
        program.append((_RETURN, 0, 0, _ALLOW))
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *op) for op in program))
        header = ctypes.create_string_buffer(
            struct.pack("HP", len(program), ctypes.addressof(code))
        )
        return self._control(_SET_SECCOMP, 2, ctypes.addressof(header)) == 0
