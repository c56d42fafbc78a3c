"""Compare `sr-lsp profile` with pyinstrument, and with the program's own time.

    python benchmarks/profiles.py PYTHON ARGUMENT...

Run it in the project's folder. pyinstrument must be importable by PYTHON, as through PYTHONPATH.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any


def timed(command: list[str]) -> tuple[float, bytes]:
    started = time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return time.perf_counter() - started, output


def charge(frame: dict[str, Any], owner: str, known: set[str], times: Counter[str]) -> None:
    """To the innermost function that is `known`, by its file's name and its own."""
    name = f"{Path(frame['file_path'] or '').name}:{frame['function']}"
    is_own = Path(frame["file_path"] or "/").resolve().is_relative_to(Path.cwd())
    owner = name if is_own and name in known else owner
    times[owner] += frame["time"] - sum(each["time"] for each in frame["children"])
    for each in frame["children"]:
        charge(each, owner, known, times)


def main(python: str, *arguments: str) -> None:
    alone, _ = timed([python, *arguments])
    profile = [sys.executable, "-P", "-m", "sr_lsp", "profile", "--format=json", "--"]
    profiled, output = timed([*profile, python, *arguments])
    ours = Counter[str]()
    for each in json.loads(output)["functions"]:
        ours[f"{Path(each['path']).name}:{each['function'].rpartition('.')[2]}"] += each["share"]
    with tempfile.TemporaryDirectory() as folder:
        flags = "--renderer=json", "--show-all", f"--outfile={folder}/stacks"
        timed([python, "-m", "pyinstrument", *flags, *arguments])
        root = json.loads(Path(folder, "stacks").read_bytes())["root_frame"]
    charge(root, "", {*ours}, theirs := Counter[str]())
    del theirs[""]
    for name, found, whole in (("sr-lsp", ours, 1), ("pyinstrument", theirs, root["time"])):
        print(f"{name:13}", ", ".join(f"{k} {v / whole:.0%}" for k, v in found.most_common(4)))
    print(f"{profiled / alone:.2f} times the program's own {alone:.1f} s, start-up included")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[2:] else sys.exit(__doc__)
