"""Run a command under py-spy, which reads its stacks from outside and so needs nothing of it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.base.foreground import as_in_a_shell, cannot_start, run_in_foreground
from sr_lsp.sandbox.startup import STARTUP, with_startup

Frame = tuple[str, int]
"""A file, and a line from 1."""
_LAUNCHER, _RATE, _INTERRUPTED = Path(__file__).with_name("launcher.py"), 100, 130
_ONLY_WAITS = (
    *("/threading.py", "/queue.py", "/selectors.py", "/concurrent/futures/thread.py"),
    *("/multiprocessing/connection.py", "/multiprocessing/popen_fork.py"),
    *("/multiprocessing/synchronize.py", "/multiprocessing/resource_tracker.py"),
    STARTUP.as_posix(),
)
"""A thread in one of these waits for another's work, which has samples of its own."""


@dataclass(frozen=True)
class Sampled:
    status: int
    seconds: float
    stacks: Counter[tuple[Frame, ...]]
    """How often each was seen. The outermost frame comes first."""
    flame_graph: dict[str, Any]
    """In speedscope's format."""


def sampled(command: Sequence[str], *, shows_output: bool) -> Sampled:
    """It runs outside the sandbox, as the user typed it."""
    spy = shutil.which("py-spy", path=sysconfig.get_path("scripts")) or shutil.which("py-spy")
    if not spy:
        raise InputError("The profiler is not installed beside sr-lsp. Run `pip install py-spy`.")
    with tempfile.TemporaryDirectory(prefix="sr-lsp-") as folder:
        stacks, ending, started = Path(folder, "stacks"), Path(folder, "ending"), time.monotonic()
        flags = "--subprocesses", "--idle", "--full-filenames", "--format=speedscope"
        output = "show" if shows_output else "drop"
        launch = sys.executable, "-I", "-S", str(_LAUNCHER), str(ending), output, *command
        run_in_foreground(
            [spy, "record", *flags, f"--rate={_RATE}", f"--output={stacks}", "--", *launch],
            stdout=subprocess.DEVNULL,
            env=os.environ | with_startup(_SR_PROFILED="", RUST_LOG="error"),
        )
        ended = {"status": _INTERRUPTED, "seconds": time.monotonic() - started}
        ended = json.loads(ending.read_text()) if ending.exists() else ended
        if "error" in ended:
            raise cannot_start(command[0], str(ended["error"]))
        if not (stacks.exists() or (ending.exists() and ended["seconds"] < 1)):
            raise InputError(
                "py-spy could not read the program, as it says above. On macOS it needs sudo, and "
                "in a container the capability SYS_PTRACE."
            )
        graph = json.loads(stacks.read_bytes()) if stacks.exists() else {"profiles": []}
    return Sampled(
        as_in_a_shell(int(ended["status"])), ended["seconds"], _without_waits(graph), graph
    )


def _without_waits(graph: dict[str, Any]) -> Counter[tuple[Frame, ...]]:
    """The graph loses them too."""
    found = Counter[tuple[Frame, ...]]()
    listed = graph.get("shared", {}).get("frames", ())
    frames = [((each["file"] or "").replace("\\", "/"), each["line"] or 0) for each in listed]
    for thread in graph["profiles"]:
        kept = []
        for numbers, weight in zip(thread["samples"], thread["weights"], strict=True):
            stack = tuple(frames[each] for each in numbers if frames[each][0])
            if stack and Path(stack[0][0]) != _LAUNCHER and not stack[-1][0].endswith(_ONLY_WAITS):
                found[stack] += 1
                kept.append((numbers, weight))
        thread["samples"], thread["weights"] = [e for e, _ in kept], [e for _, e in kept]
    graph["profiles"] = [each for each in graph["profiles"] if each["samples"]]
    return found
