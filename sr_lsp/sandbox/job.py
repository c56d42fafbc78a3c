"""A Windows job object. Its processes end when its handle is closed, as it is at any exit."""

import ctypes
import struct
import sys

assert sys.platform == "win32"

_EXTENDED_LIMITS, _PROCESS_MEMORY, _KILL_ON_CLOSE = 9, 0x100, 0x2000
_MAY_ASSIGN = 0x0101
_LAYOUT = "qqINNINII6QNNNN"
"""Of JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""


class Job:
    def __init__(self, process_id: int, most_bytes: int) -> None:
        """What that process starts is in it too. Raises OSError."""
        self._system = system = ctypes.WinDLL("kernel32", use_last_error=True)
        system.CreateJobObjectW.restype = system.OpenProcess.restype = ctypes.c_void_p
        self._handle = ctypes.c_void_p(system.CreateJobObjectW(None, None))
        process = ctypes.c_void_p(system.OpenProcess(_MAY_ASSIGN, False, process_id))
        flags = _PROCESS_MEMORY | _KILL_ON_CLOSE
        limits = struct.pack(_LAYOUT, 0, 0, flags, *[0] * 12, most_bytes, 0, 0, 0)
        is_set = system.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, limits, len(limits))
        is_in = is_set and system.AssignProcessToJobObject(self._handle, process)
        error = ctypes.get_last_error()
        system.CloseHandle(process)
        if not is_in:
            self.close()
            raise ctypes.WinError(error)

    def close(self) -> None:
        self._system.CloseHandle(self._handle)
