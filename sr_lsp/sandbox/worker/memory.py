"""What the process uses, and the limits on it."""

from __future__ import annotations

import contextlib
import os
import sys

EXTRA = 2**30
"""The memory that one request may take."""


def limit(name: str, value: int) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(getattr(resource, name), (value, value))


def in_use() -> int:
    """The bytes of its data and stacks."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError), open("/proc/self/statm") as status:
            return int(status.read().split()[5]) * os.sysconf("SC_PAGE_SIZE")
    return 3 * EXTRA


def peak_bytes(*, of_children: bool = False) -> int:
    """0 where the system does not say."""
    with contextlib.suppress(ImportError):
        import resource

        who = resource.RUSAGE_CHILDREN if of_children else resource.RUSAGE_SELF
        return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return 0
