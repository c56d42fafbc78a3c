"""How long a five-line function takes to reach its first request, in a large file and a small one.

    python benchmarks/large_file.py [LINES]

The figure is the processor time of `sr-lsp refine`, from its start until a scripted server in this
process gets the request. Each is the least of three runs, made by turns.
"""

import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.scripted import PASS, ScriptedServer

ROUNDS = 3
FUNCTION = """
def total_{number}({first}prices):
    t = {number}
    for p in prices:
        t += round(p * 2)  # Each is sold as a pair.
    return t
"""


def source(shape: str, lines: int) -> str:
    first = "self, " if shape == "one class" else ""
    text = "".join(FUNCTION.format(number=at, first=first) for at in range(lines // 6))
    return "class Till:" + text.replace("\n", "\n    ").rstrip() + "\n" if first else text


def seconds(server: ScriptedServer, shape: str, lines: int) -> float:
    times, started = [], threading.Event()

    def answer(_: dict[str, Any]) -> str:
        started.wait()
        times.append(sum(psutil.Process(process.pid).cpu_times()[:4]))
        process.terminate()
        return PASS

    server.answer = answer
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pyproject.toml").touch()
        Path(folder, "a.py").write_text(source(shape, lines))
        target = f"a.py::{'Till.' if shape == 'one class' else ''}total_{lines // 12}"
        command = [sys.executable, "-m", "sr_lsp", "refine", target, "--base-url", server.url]
        quiet, environment = subprocess.DEVNULL, os.environ | {"XDG_CONFIG_HOME": folder}
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=quiet, stderr=quiet)
        started.set()
        process.wait()
    if not times:
        sys.exit(f"{shape}: status {process.returncode}, and no request.")
    return float(times[0])


def main(lines: int = 60_000) -> None:
    with ScriptedServer() as server:
        for shape in ("functions", "one class"):
            rounds = [[seconds(server, shape, each) for each in (60, lines)] for _ in range(ROUNDS)]
            small, large = map(min, zip(*rounds, strict=True))
            print(
                f"{shape}, 60 and {lines:,} lines: {small:.2f} and {large:.2f} s "
                f"({large / small:.2f} times)",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
