"""Standard input, for a server that reads it on a thread."""

import os
import sys
from typing import BinaryIO


def private_input() -> BinaryIO:
    """What others find there is empty.

    On Windows, a library that touches it while it is being read, as numpy does on import, hangs.
    """
    taken = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return taken
