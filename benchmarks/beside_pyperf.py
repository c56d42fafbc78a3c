"""Compare the speed-up that `sr-lsp verify --time` gives for some calls with pyperf's.

    python benchmarks/beside_pyperf.py OLD_FOLDER NEW_FOLDER FILE CALL...

Each folder holds a version of a package, in which only FILE differs. A call is written as the
file would write it. Both tools make its arguments beforehand. Install pyperf, and keep the machine
idle, since pyperf does not run the two versions by turns.
"""

import ast
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pyperf


def hoisted(call: str, set_up: list[str]) -> str:
    """The call, with its object and arguments made by lines that are added to `set_up`."""
    node = ast.parse(call, mode="eval").body

    def name_for(value: ast.expr) -> ast.Name:
        set_up.append(f"_given{len(set_up)} = {ast.unparse(value)}")
        return ast.Name(f"_given{len(set_up) - 1}")

    if isinstance(callee := getattr(node, "func", node), ast.Attribute):
        callee.value = name_for(callee.value)
    if isinstance(node, ast.Call):
        node.args = [*map(name_for, node.args)]
    return ast.unparse(node)


def by_pyperf(folder: Path, file: Path, calls: list[str]) -> float:
    module = ".".join(file.with_suffix("").parts)
    set_up = [f"import {module} as _subject", "globals().update(vars(_subject))"]
    statements = [hoisted(each, set_up) for each in calls]
    with tempfile.TemporaryDirectory() as scratch:
        out, first = Path(scratch, "out.json"), f"import sys; sys.path.insert(0, {str(folder)!r})"
        command = [sys.executable, "-m", "pyperf", "timeit", "--fast", "--quiet", "-o", out]
        command += ["--setup", "; ".join([first, *set_up]), *statements]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return pyperf.Benchmark.load(str(out)).median()


def by_sr_lsp(old: Path, new: Path, calls: list[str]) -> list[dict]:
    command = [sys.executable, "-m", "sr_lsp", "verify", old, new, "--time", "--no-project-tests"]
    command += ["--format=json", *(f"--example={each}" for each in calls)]
    told = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    return [each["timing"] for each in (told, *told.get("functions", ())) if each.get("timing")]


def main(old: Path, new: Path, file: Path, calls: list[str]) -> None:
    theirs = by_pyperf(old, file, calls) / by_pyperf(new, file, calls)
    print(f"pyperf: {theirs:.2f}")
    for each in by_sr_lsp(old / file, new / file, calls):
        ours, how = each["speedup"], f"{each['verdict']}, on {each['workload']}"
        print(f"sr-lsp: {ours:.2f}, which is {ours / theirs:.2f} of that ({how})")


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    before, after, path, *given = sys.argv[1:]
    main(Path(before).absolute(), Path(after).absolute(), Path(path), given)
