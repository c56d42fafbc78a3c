"""The verifier on functions of real packages, with the packages' own tests left out. Resumable.

    python benchmarks/verify_packages.py OUT.jsonl KIND COUNT PACKAGE_FOLDER...

Functions of five lines or more are drawn by a fixed seed, the same number from each package.
KIND: `equivalent` checks each against a copy that means the same.
`with-tests` takes the OUT of `equivalent`, and tries its unverified ones again with those tests.
`mutants` keeps one mutant of each, if the package's own pytest tests kill it. It edits
the files while it does so: give it copies, whose tests pass.
"""

import asyncio
import json
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from equivalents import equivalent, mutants

from sr_lsp.checks.changes import Version
from sr_lsp.checks.differential import Plan
from sr_lsp.config.settings import Settings
from sr_lsp.engine.checker import checker_for
from sr_lsp.project.files import read_source
from sr_lsp.project.paths import project_of
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.walk import python_files
from sr_lsp.syntax.module import Function, Module, first_line, last_line


def drawn(package: Path) -> list[tuple[Path, Module, str, Function]]:
    found = []
    for path, _ in python_files(package):
        if not {"tests", "testapp", "migrations"} & set(path.relative_to(package).parts):
            module = Module(read_source(path).text)
            for name, node in Version(module).functions.items():
                if last_line(node) - first_line(node) >= 4 and name[-1] != "'":
                    found.append((path, module, name, node))
    random.Random(1).shuffle(found)
    return found


def is_killed(package: Path, path: Path, text: str) -> bool:
    """By the test files named after the module. A run that outlasts its limit shows nothing."""
    original, root = path.read_bytes(), project_of(path)
    tests = [str(each) for each in root.rglob(f"test_{path.stem}*.py")]
    command = [sys.executable, "-B", "-m", "pytest", "-xq", "-p", "no:cacheprovider", *tests]
    variables = os.environ | {"PYTHONPATH": str(package.parent)}
    try:
        path.write_text(text, "utf-8")
        run = subprocess.run(command, cwd=root, env=variables, capture_output=True, timeout=20)
        return run.returncode == 1
    except subprocess.TimeoutExpired:
        return False
    finally:
        path.write_bytes(original)


def changed(kind: str, package: Path, path: Path, module: Module, node: Function) -> str | None:
    """None where the function offers nothing to change, or the mutant survives."""
    if kind != "mutants":
        text = equivalent(module, node)
        return text if "_fresh" in text or text.count("not ") != module.text.count("not ") else None
    options = list(mutants(module, node))
    text = random.Random(node.lineno).choice(options) if options else ""
    return text if text and is_killed(package, path, text) else None


def checked(path: Path, module: Module, name: str, text: str, *, tests: bool) -> dict[str, Any]:
    settings = Settings(python=sys.executable, no_project_tests=not tests)
    checker = checker_for(path, settings, Snapshot.around(path), script=False)
    started = time.perf_counter()
    evidence = asyncio.run(checker.between(module, Module(text), Plan(name), proof=False))
    seconds = time.perf_counter() - started
    return {"verdict": evidence.verdict.value, "reason": evidence.reason, "seconds": seconds}


def main(out: Path, kind: str, count: int, packages: list[Path]) -> None:
    out.touch()
    rows = {row["function"]: row for row in map(json.loads, out.read_text("utf-8").splitlines())}
    tests = kind == "with-tests"
    for index, package in enumerate(packages):
        wanted = (count + index) // len(packages)
        for path, module, name, node in drawn(package):
            label = f"{path.relative_to(package.parent)}::{name}"
            row = rows.get(label)
            if not row or (tests and row["verdict"] == "unverified" and not row["tests"]):
                row = {"package": package.name, "function": label, "verdict": None, "tests": tests}
                if text := changed(kind, package, path, module, node):
                    row |= checked(path, module, name, text, tests=tests)
                rows[label] = row
                with out.open("a", encoding="utf-8") as file:
                    print(json.dumps(row), file=file)
            if not (wanted := wanted - bool(row["verdict"])):
                break
    judged = [row for row in rows.values() if row["verdict"]]
    for name in [package.name for package in packages] + ["all"]:
        own = [row for row in judged if name in (row["package"], "all")]
        print(
            name,
            dict(Counter(row["verdict"] for row in own)),
            f"median {median(row['seconds'] for row in own):.1f} s",
        )
    kinds = r"No input reached|does not import|another result|cannot be built"
    kinds += r"|it raises \w+|too slow|tries to"
    reasons = (re.search(kinds, row["reason"]) for row in judged if row["verdict"] == "unverified")
    print("unverified:", Counter(match[0] if match else "other" for match in reasons).most_common())


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(
        Path(sys.argv[1]),
        sys.argv[2],
        int(sys.argv[3]),
        [Path(each).resolve() for each in sys.argv[4:]],
    )
