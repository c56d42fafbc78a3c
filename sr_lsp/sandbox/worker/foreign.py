"""ctypes under the guard. Libraries look up functions as they are imported, which does no harm.

So a look-up succeeds, and what it gives stops the call.
"""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable
from typing import Any

_HARMLESS = re.compile(r"Py|Get[A-Z]|Is[A-Z]|\w*Console|CommandLineToArgv|LocalFree")
"""The interpreter's own, and those of Windows that by their names only ask, or use the console."""


def is_harmless(name: object) -> bool:
    return bool(_HARMLESS.match(str(name)))


def stop_foreign_calls(stop: Callable[[], None]) -> None:
    look_up = ctypes.CDLL.__getitem__

    def function(library: ctypes.CDLL, name: str) -> Any:
        return look_up(library, name) if is_harmless(name) else lambda *_, **__: stop()

    ctypes.CDLL.__getitem__ = function  # type: ignore[method-assign]
