"""The processor time of `sr-lsp verify` beside another checkout's, and its longest silence.

    python benchmarks/check_time.py PAIRS.jsonl PEER_FOLDER COUNT

PAIRS is as for real_reach.py. The two take turns on a seeded sample, with their default settings.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

from proof_reach import Row, pairs_of, path_of, versions

VERDICTS = {0: "passed", 1: "different", 3: "unverified"}


class Run(NamedTuple):
    seconds: float
    silence: float
    status: int


def run(source: Path, pair: Row, new: Path) -> Run:
    command = [sys.executable, "-P", "-m", "sr_lsp", "verify", path_of(pair), new]
    command += ["--python", Path(pair["root"], ".venv/bin/python")]
    variables = os.environ | {"PYTHONPATH": str(source), "PYTHONUNBUFFERED": "1"}
    start, last, silence = sum(os.times()[2:4]), time.monotonic(), 0.0
    with subprocess.Popen(
        command, cwd=pair["root"], env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        for _ in process.stdout or ():
            silence, last = max(silence, time.monotonic() - last), time.monotonic()
    return Run(sum(os.times()[2:4]) - start, silence, process.returncode)


def main(pairs_file: Path, peer: Path, count: int) -> None:
    pairs = pairs_of(pairs_file, pairs_file.with_name("copies.jsonl"))
    runs: dict[str, list[Run]] = {"ours": [], "peer": []}
    with tempfile.TemporaryDirectory() as folder:
        for pair in random.Random(0).sample(pairs, count):
            (new := Path(folder, "new.py")).write_text(versions(pair)[1].text, "utf-8")
            runs["ours"].append(run(Path(__file__).resolve().parents[1], pair, new))
            runs["peer"].append(run(peer.resolve(), pair, new))
            print(pair["id"], *(f"{k} {v[-1].seconds:.1f} s" for k, v in runs.items()), flush=True)
    medians = {name: median(each.seconds for each in found) for name, found in runs.items()}
    for name, found in runs.items():
        verdicts = dict(Counter(VERDICTS.get(each.status, "failed") for each in found))
        silence = max(each.silence for each in found)
        print(f"{name}: median {medians[name]:.1f} s, silent for {silence:.1f} s, {verdicts}")
    print(f"ratio: {medians['ours'] / medians['peer']:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
