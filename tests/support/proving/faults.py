"""Provers with one fault each, made by patching a copy of the source. The product has no hooks."""

import contextlib
import importlib
import shutil
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tests.support.proving.judge import ROOT
from tests.support.proving.programs import CASES

PROVER = ROOT / "sr_lsp" / "checks" / "proof"
COPY = "faulty_proof"


@dataclass(frozen=True)
class Fault:
    name: str
    file: str
    old: str
    new: str


FAULTS = tuple(
    Fault(**each)
    for each in tomllib.loads((CASES / "faults.toml").read_text(encoding="utf-8"))["fault"]
)


def patched(fault):
    source = (PROVER / fault.file).read_text(encoding="utf-8")
    if source.count(fault.old) != 1:
        raise LookupError(
            f"{fault.file} has changed: say in faults.toml where {fault.name!r} goes."
        )
    return source.replace(fault.old, fault.new)


@contextlib.contextmanager
def planted(fault):
    """Gives the faulty `obstacle_to_flow`."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, COPY)
        shutil.copytree(PROVER, copy, ignore=shutil.ignore_patterns("__pycache__"))
        (copy / fault.file).write_text(patched(fault), encoding="utf-8")
        for path in copy.rglob("*.py"):
            source = path.read_text(encoding="utf-8")
            path.write_text(source.replace("sr_lsp.checks.proof", COPY), encoding="utf-8")
        sys.path.insert(0, folder)
        try:
            yield importlib.import_module(f"{COPY}.flow").obstacle_to_flow
        finally:
            sys.path.remove(folder)
            for name in [each for each in sys.modules if each.partition(".")[0] == COPY]:
                del sys.modules[name]
