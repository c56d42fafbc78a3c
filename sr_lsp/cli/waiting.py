"""Say what a long check is at, on standard error."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Iterator

from sr_lsp.base.text import printable
from sr_lsp.engine.verify import UNDER_WAY

_SECONDS = 3.5


@contextlib.contextmanager
def progress() -> Iterator[threading.Lock]:
    """On a thread, since parsing blocks the event loop. Gives what to hold while printing."""
    steps, is_over, lock = list[str](), threading.Event(), threading.Lock()
    start = time.monotonic()

    def tell() -> None:
        while not is_over.wait(_SECONDS):
            what = "; ".join(dict.fromkeys(steps[:])) or "reading the code"
            with lock:
                print(printable(f"[{time.monotonic() - start:.0f} s] {what}"), file=sys.stderr)

    token, thread = UNDER_WAY.set(steps), threading.Thread(target=tell, daemon=True)
    thread.start()
    try:
        yield lock
    finally:
        is_over.set()
        thread.join()
        UNDER_WAY.reset(token)
