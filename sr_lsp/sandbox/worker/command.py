"""Run a whole command in the enclosure, where the project's files have the texts under test."""

from __future__ import annotations

import hashlib
import os
import subprocess
from time import perf_counter  # Before the clock is replaced.

from .bench import Bench
from .kernel import Kernel
from .memory import peak_bytes
from .protocol import Commanded, Failure, RunCommand


def run_command(bench: Bench, request: RunCommand, kernel: Kernel | None) -> Commanded | Failure:
    if not kernel or kernel.obstacle:
        return {"error": kernel.obstacle if kernel else "only Linux can confine a whole command"}
    bench.guard.enclosed(kernel.writable)
    started, variables = perf_counter(), {**os.environ, **request["variables"]}
    try:
        status = subprocess.call(request["words"], cwd=request["folder"], env=variables)
    except OSError as error:
        return {"error": f"{request['words'][0]} does not start there ({error.strerror})"}
    return {
        "status": status,
        "seconds": perf_counter() - started,
        "peak_bytes": peak_bytes(of_children=True),
        "output": hashlib.sha256(bench.console.written(1).encode()).hexdigest(),
        "complaint": bench.console.written(2).strip().rpartition("\n")[2][:300],
    }
