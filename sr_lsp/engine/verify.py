"""The way in for comparing two files that anyone wrote."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import DoesNotCompileError, Plan
from sr_lsp.checks.evidence import Evidence
from sr_lsp.checks.given import example_calls, stdin_samples
from sr_lsp.config.settings import Settings
from sr_lsp.engine.refinement import checker_for, time_both
from sr_lsp.engine.results import evidence_json, timing_json
from sr_lsp.project.files import read_source
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import find_root, import_root, shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Function, Module
from sr_lsp.syntax.units import is_script, named
from sr_lsp.timing.timing import Timing


@dataclass(frozen=True)
class Comparison:
    old: Path
    new: Path
    function: str | None = None
    time: bool = False
    script: bool = False
    stdin_dir: str | None = None
    examples: Sequence[str] = ()


@dataclass(frozen=True)
class Compared:
    checker: Checker
    evidence: Evidence
    timing: Timing | None

    def as_json(self) -> dict[str, Any]:
        return evidence_json(self.evidence) | {"timing": timing_json(self.timing)}


async def compare(wanted: Comparison, settings_near: Callable[[Path], Settings]) -> Compared:
    paths = wanted.old, wanted.new
    old, new = (Module(read_source(path).text, shown_name(path)) for path in paths)
    # One of the two is often a loose copy. Both are run in the place of the one that has a home.
    home = max(
        paths,
        key=lambda path: (
            import_root(path) != path.absolute().parent,
            bool(find_root(path.parent)),
        ),
    )
    script = (
        wanted.script
        or bool(wanted.stdin_dir)
        or is_script(old, Neighbours(Snapshot.around(home), home))
    )
    scope = replace(
        _scope(wanted, old, script), examples=example_calls(list(wanted.examples), [old])
    )
    checker = checker_for(home, settings_near(home), script=script)
    try:
        evidence = await checker.between(old, new, scope)
    except DoesNotCompileError as error:
        raise InputError(
            f"{new.name}: {error}. Use syntax that the project's Python has."
        ) from error
    if wanted.time:
        return Compared(checker, *await time_both(checker, old, new, scope, evidence))
    return Compared(checker, evidence, None)


def _scope(wanted: Comparison, old: Module, script: bool) -> Plan:
    if wanted.function:
        unit = named(old, wanted.function)
        if not isinstance(unit.statements[0], Function):
            raise InputError(
                f"{unit.name} is a class. Name one of its methods, or drop --function."
            )
        # A script with no `__main__` guard cannot be imported to call one function of it.
        if not script or "__main__" in old.text:
            return Plan(function=unit.name)
    return Plan(as_program=script, stdin=stdin_samples(wanted.stdin_dir))
