"""Compare two files that anyone wrote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.checks.changes import Version, affected_functions
from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import DoesNotCompileError, Plan, unused
from sr_lsp.checks.evidence import Counterexample, Evidence, Verdict, differs
from sr_lsp.checks.given import example_codes, stdin_samples
from sr_lsp.checks.progress import UNDER_WAY as UNDER_WAY
from sr_lsp.checks.progress import doing
from sr_lsp.config.settings import Settings, SettingsNear
from sr_lsp.engine.checker import checker_for, timer_for
from sr_lsp.engine.events import Tell, ignore
from sr_lsp.engine.pinning import Checked
from sr_lsp.engine.results import evidence_json, timing_json
from sr_lsp.engine.schema import Verified
from sr_lsp.project.files import read_source
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import find_root, import_root, shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.syntax.module import Function, Module
from sr_lsp.syntax.units import TOO_DEEP, is_script, named, require_shallow, unit_of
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
    set_up: str | None = None
    ask_model: bool = False
    from_a_model: str = ""
    """Set-up code that is not the user's own."""


async def compare(
    wanted: Comparison, settings_near: SettingsNear, tell: Tell = ignore
) -> tuple[Verified, Checked]:
    paths = wanted.old, wanted.new
    # One of the two is often a loose copy. Both are run in the place of the one that has a home.
    home = max(
        paths,
        key=lambda path: (
            import_root(path) != path.absolute().parent,
            bool(find_root(path.parent)),
        ),
    )
    settings = replace(settings_near(home), no_run=any(settings_near(e).no_run for e in paths))
    snapshot = Snapshot.around(home, settings.ignore)
    old, new = (Module(read_source(path).text, shown_name(path)) for path in paths)
    return await compare_texts(wanted, (old, new), home, settings, snapshot, tell)


async def compare_texts(
    wanted: Comparison,
    versions: tuple[Module, Module],
    home: Path,
    settings: Settings,
    snapshot: Snapshot,
    tell: Tell = ignore,
) -> tuple[Verified, Checked]:
    """Both are run in the place of `home`."""
    _require_shallow_changes(*versions)
    old, new = versions
    is_one = not snapshot.cell and is_script(old, Neighbours(snapshot, home))
    script = wanted.script or bool(wanted.stdin_dir) or is_one
    examples = example_codes(wanted.examples, wanted.set_up)
    plan = replace(_plan(wanted, old, script), examples=examples, set_up=wanted.from_a_model)
    checker = checker_for(home, settings, snapshot, script=script)
    try:
        evidence = await checker.between(old, new, plan)
        if wanted.ask_model and evidence.verdict is Verdict.UNVERIFIED and evidence.runs:
            from sr_lsp.engine.asking import with_a_model  # Without it, no model's code is loaded.

            with doing("getting set-up code from the model"):
                evidence = await with_a_model(checker, (old, new), plan, evidence, settings, tell)
        elif not evidence.runs and evidence.verdict is not Verdict.DIFFERENT:
            idle = (unused(each, "no function was run") for each in plan.examples)
            evidence = replace(evidence, notes=(*evidence.notes, *idle))
    except DoesNotCompileError as error:
        raise InputError(
            f"{new.name}: {error}. Use syntax that the project's Python has."
        ) from error
    except RecursionError as error:
        raise InputError(f"{new.name} {TOO_DEEP}") from error
    timing = None
    if wanted.time and evidence.verdict is not Verdict.DIFFERENT:
        evidence, timing = await timed(checker, old, new, plan, evidence)
    return {**evidence_json(evidence), "timing": timing_json(timing)}, (checker, evidence)


def _require_shallow_changes(old: Module, new: Module) -> None:
    for one, other in ((old, new), (new, old)):
        for unit in (unit_of(one, [each]) for each in one.tree.body):
            if unit.text not in other.text:
                require_shallow(unit)


async def timed(
    checker: Checker, old: Module, new: Module, plan: Plan, evidence: Evidence
) -> tuple[Evidence, Timing | None]:
    """Large inputs may yet tell the two apart."""
    before, after = Version(old), Version(new)
    shared = [name for name in before.functions if name in after.functions]
    functions = [plan.function] if plan.function else affected_functions(before, after) or shared
    try:
        with doing("timing both versions"):
            found = await (await timer_for(checker, old, plan, functions)).measure(new)
    except CannotRunError as error:
        return replace(evidence, notes=(*evidence.notes, f"Not timed: {error}.")), None
    if isinstance(found, Counterexample):
        return differs(found, evidence.runs), None
    return evidence, found


def _plan(wanted: Comparison, old: Module, script: bool) -> Plan:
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
