"""Rename every local of installed packages through the typed edits, and run their own tests.

    pip install --target packages --no-deps networkx toolz jsonschema
    python benchmarks/renames.py packages networkx toolz jsonschema

The packages are copied first. Their tests are not edited.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from sr_lsp.checks.proof.compiled import obstacle_to_proof
from sr_lsp.project.files import read_source
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError, Rename
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.reflection import name_reader
from sr_lsp.syntax.rename import rename
from sr_lsp.syntax.units import whole_file


def rename_all(path: Path, counts: Counter[str]) -> None:
    source = read_source(path)
    unit, edits = whole_file(Module(source.text, path.name)), []
    for number, local in enumerate(unit.variables):
        if local.scope.kind in ("module", "class") or "parameter" in local.kinds:
            continue
        try:
            rename(unit.module, local, new := f"renamed_{number}")
        except RefusedError:
            counts["refused"] += 1
            continue
        if name_reader(unit.module, local.scope):
            counts["would be unverified"] += 1
        else:
            edits.append(Rename(local.address, new))
    draft = Draft(unit, unit, tuple(edits))
    counts["renamed"] += len(edits)
    if obstacle := obstacle_to_proof(unit.module, draft.unit.module, script=False):
        print(f"  {path.name} is not proved: {obstacle}")
    source.write(draft.text)


def outcomes(folder: Path, package: str) -> Counter[str]:
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "-q",
        "-rA",
        "--continue-on-collection-errors",
        package,
    ]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return Counter(re.findall(r"(?m)^(?:PASSED|FAILED|ERROR) \S+", output))


def main(source: Path, package: str, folder: Path) -> None:
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.pyc"), dirs_exist_ok=True)
    before, counts = outcomes(folder, package), Counter[str]()
    for path in sorted((folder / package).rglob("*.py")):
        if "tests" not in path.parts:
            rename_all(path, counts)
    after = outcomes(folder, package)
    print(package, dict(counts), dict(Counter(each.split()[0] for each in after.elements())))
    print("  outcomes that changed:", sorted(after - before) or sorted(before - after), flush=True)


if __name__ == "__main__":
    for name in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(sys.argv[1]), name, Path(scratch))
