"""How the cost of `refine --write` grows with the number of functions, as ratios in one run.

    python benchmarks/growth.py [SMALL LARGE]

A scripted server, in this process, asks for two renames and a docstring in each function. The
figures are those of the command and its children. Each is the least of three runs, made by turns.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.scripted import PASS, ScriptedServer, critique

ROUNDS = 3
FUNCTION = """
def total_{number}(prices):
    t = {number}
    for p in prices:
        t += p * 2
    return t

"""
EDITS = {"renames": {"t": "doubled_sum", "p": "price"}}
METHOD = FUNCTION.replace("(prices)", "(self, prices)").replace("\n", "\n    ").rstrip() + "\n"


def answer(request: dict[str, Any]) -> str:
    said = json.dumps(request["messages"])
    if "doubled_sum" in said:
        return PASS
    if "extractions" not in request["messages"][-1]["content"]:
        return critique(findings=[("t += p * 2", "naming")])
    name = re.findall(r"def (total_\d+)", said)[0]
    return json.dumps(EDITS | {"docstrings": {name: "Add up twice each price, from a base."}})


def files(shape: str, count: int) -> dict[str, str]:
    if shape == "many files":
        return {f"part_{at}.py": FUNCTION.format(number=at) for at in range(count)}
    if shape == "one class":
        return {"a.py": "class Till:" + "".join(METHOD.format(number=at) for at in range(count))}
    return {"a.py": "".join(FUNCTION.format(number=at) for at in range(count))}


def cost(url: str, shape: str, count: int) -> tuple[float, float]:
    """Processor seconds, and the peak in megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        project, written = Path(folder, "project"), files(shape, count)
        project.mkdir()
        for name, text in {**written, "pyproject.toml": ""}.items():
            (project / name).write_text(text)
        target = "." if len(written) > 1 else "a.py"
        command = [sys.executable, "-m", "sr_lsp", "refine", target, "--write", "--base-url", url]
        quiet = subprocess.DEVNULL
        environment = os.environ | {"XDG_CONFIG_HOME": folder}
        process = subprocess.Popen(
            command, cwd=project, env=environment, stdout=quiet, stderr=quiet
        )
        _, status, usage = os.wait4(process.pid, 0)
        text = "".join((project / name).read_text() for name in written)
    done = text.count("return doubled_sum"), text.count("Add up twice")
    if status or done != (count, count):
        sys.exit(f"{shape}: status {status}, with {done} of {count} functions refined.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(small: int = 15, large: int = 150) -> None:
    with ScriptedServer() as server:
        server.answer = answer
        for shape in ("one file", "one class", "many files"):
            rounds = [[cost(server.url, shape, e) for e in (small, large)] for _ in range(ROUNDS)]
            (time, memory), (more_time, more_memory) = (
                map(min, zip(*runs, strict=True)) for runs in zip(*rounds, strict=True)
            )
            print(
                f"{shape}, {small} and {large} functions: "
                f"{time:.1f} and {more_time:.1f} s ({more_time / time:.1f} times), "
                f"{memory:.0f} and {more_memory:.0f} MB ({more_memory / memory:.2f} times)",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
