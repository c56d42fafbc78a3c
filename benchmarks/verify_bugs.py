"""The verifier on HumanEvalFix's bugs and on equivalent copies. No model, and no dataset tests.

    python benchmarks/verify_bugs.py DATA_FOLDER cases|bugs|stripped|equivalent|crosshair [STEP]

`cases` reads behaviour.toml in the folder, and the rest bugs.jsonl, taking every STEP-th row.
`crosshair` runs `crosshair diffbehavior` beside us, and needs `pip install crosshair-tool`.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from equivalents import equivalent, without_hints

from sr_lsp.checks.changes import Version
from sr_lsp.checks.differential import Plan
from sr_lsp.config.settings import Settings
from sr_lsp.engine.checker import checker_for
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module

Pair = tuple[str, str | None, str, str, tuple[str, ...]]
"""A label, the function, both versions, and the verdicts that are right."""


def pairs(folder: Path, kind: str) -> Iterator[Pair]:
    if kind == "cases":
        for case in tomllib.loads((folder / "behaviour.toml").read_text("utf-8"))["case"]:
            right = ("proved", "tested") if case["expect"] == "same" else (case["expect"],)
            yield case["name"], case.get("function"), case["before"], case["after"], right
        return
    for row in map(json.loads, (folder / "bugs.jsonl").read_text("utf-8").strip().split("\n")):
        old, new, right = row["correct"], row["buggy"], ("different",)
        if kind == "stripped":
            old, new = without_hints(old), without_hints(new)
        elif kind == "equivalent":
            module = Module(old)
            new, right = equivalent(module, Version(module).functions[row["function"]]), ("tested",)
        yield row["id"], row["function"], old, new, right


def crosshair_differs(function: str, old: str, new: str, folder: Path) -> bool:
    """With its default limits, and a minute at most."""
    (folder / "before.py").write_text(old, "utf-8")
    (folder / "after.py").write_text(new, "utf-8")
    command = [
        sys.executable,
        "-B",
        "-m",
        "crosshair",
        "diffbehavior",
        f"before.{function}",
        f"after.{function}",
    ]
    try:
        return (
            "Given:"
            in subprocess.run(
                command, cwd=folder, capture_output=True, text=True, timeout=60
            ).stdout
        )
    except subprocess.TimeoutExpired:
        return False


def main(data: Path, kind: str, step: int) -> None:
    verdicts: Counter[str] = Counter()
    ours, theirs, right_count = [], [], 0
    for label, function, old, new, right in list(pairs(data, kind))[::step]:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "sample.py")
            checker = checker_for(path, Settings(), Snapshot.around(path), script=not function)
            started = time.perf_counter()
            evidence = asyncio.run(
                checker.between(
                    Module(old),
                    Module(new),
                    Plan(function, not function),
                    proof=kind != "equivalent",
                )
            )
            ours.append(time.perf_counter() - started)
            if kind == "crosshair" and function:
                found = crosshair_differs(function, old, new, Path(scratch))
                theirs.append((found, time.perf_counter() - started - ours[-1]))
        verdicts[evidence.verdict.value] += 1
        right_count += evidence.verdict in right
        if evidence.verdict not in right:
            print(
                f"{label} {function}: {evidence.verdict}. {evidence.reason[:200]}",
                *evidence.notes,
                flush=True,
            )
    print(
        f"{kind}: {right_count} of {len(ours)} right {dict(verdicts)}, median {median(ours):.2f} s"
    )
    if theirs:
        seconds = median(each for _, each in theirs)
        print(
            f"crosshair: {sum(found for found, _ in theirs)} found, median {seconds:.2f} s;",
            f"ours takes {median(ours) / seconds:.2f} of that",
        )


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 1)
