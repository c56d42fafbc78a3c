"""Replies that are kept on disk, one to a file."""

import contextlib
import json
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from sr_lsp.model.chat import Model, Reply, Request


async def remembered(
    path: Path, model: Model, request: Request, on_text: Callable[[str], None]
) -> tuple[Reply, float]:
    """The reply that is kept there, or else a new one, with the seconds that it first took."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # Missing or damaged.
        kept = json.loads(path.read_text("utf-8"))
        return Reply(**kept["reply"]), kept["seconds"]
    started = time.monotonic()
    reply = await model.complete(request, on_text)
    seconds = time.monotonic() - started
    with contextlib.suppress(OSError):  # The run then goes on, but cannot resume.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        kept = {"version": 1, "reply": asdict(reply), "seconds": seconds}
        path.write_text(json.dumps(kept), "utf-8")
    return reply, seconds
