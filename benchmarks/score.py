"""`sr-lsp score` on one core, beside libcst and radon in the same run.

python benchmarks/score.py [FOLDER]      by default, the standard library
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

SCORE = [sys.executable, "-m", "sr_lsp", "score", "--format", "json"]
LIBCST = """
import sys, libcst
from libcst.metadata import MetadataWrapper, ScopeProvider
for path in sys.argv[1:]:
    try:
        module = libcst.parse_module(open(path, "rb").read())
        MetadataWrapper(module, unsafe_skip_copy=True).resolve(ScopeProvider)
    except Exception:
        pass
"""


def measured(*command: str | Path) -> tuple[float, float, str]:
    """Seconds, peak megabytes, and the output."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - began
        output.seek(0)
        return seconds, usage.ru_maxrss / 1000, output.read()


def growth(scratch: Path) -> None:
    """It goes first: a child's peak memory is never less than its parent's."""
    usual = Path(sysconfig.get_path("stdlib"), "argparse.py").read_text()
    costs = []
    for copies in (0, 1, 10):
        (scratch / "sized.py").write_text(usual * copies)
        costs.append(measured(*SCORE, scratch / "sized.py")[:2])
    for at, name in enumerate(("time", "memory")):
        empty, one, ten = (each[at] for each in costs)
        print(f"{name} at ten times the size: {(ten - empty) / (one - empty):.1f} times")


def main(folder: Path, scratch: Path) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["XDG_CACHE_HOME"] = str(scratch)
    measured(*SCORE, __file__)  # Builds the word index.
    growth(scratch)
    first, _, output = measured(*SCORE, folder)
    files = json.loads(output)["files"]
    paths = [each["path"] for each in files]
    print(f"{len(files)} files in {first:.0f} s. Unreadable:", flush=True)
    print(*(each["error"] for each in files if "error" in each), sep="\n")

    second, radon = (
        measured(*SCORE, folder)[0],
        measured(sys.executable, "-m", "radon", "cc", *paths)[0],
    )
    print(f"second run {second:.2f} s, radon cc {radon:.1f} s: {second / radon:.3f}", flush=True)

    theirs = measured(sys.executable, "-c", LIBCST, *paths)[0]
    print(f"first run {first:.0f} s, libcst with scopes {theirs:.0f} s: {first / theirs:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made:
        main(Path(sys.argv[1] if sys.argv[1:] else sysconfig.get_path("stdlib")), Path(made))
