"""A verdict for each part of a file that has changed."""

import ast
import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

from sr_lsp.base.text import Replacement, apply, unix_newlines
from sr_lsp.checks.changes import Version, affected_functions
from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import DoesNotCompileError, Plan
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.syntax.module import InvalidSyntaxError, Module
from sr_lsp.syntax.units import unit_of


async def changed_parts(
    checker: Checker, old: Module, new: Module
) -> AsyncIterator[tuple[str, Evidence]]:
    """Each function that both have, and the file as a whole if more than those has changed."""
    if old.plain == new.plain:
        return
    before, after = Version(old), Version(new)
    affected = affected_functions(before, after)
    shared = [name for name in before.functions if name in after.functions]
    names = [e for e in shared if e in affected or _text(before, e) != _text(after, e)]
    # A property's getter and its setter share a name, and are checked with the whole.
    is_shared = any(len(before.namesakes(name)) > 1 for name in names)
    parts = {name: Plan(name) for name in names if not (checker.script or is_shared)}
    gone = before.functions.keys() - after.functions.keys()
    if checker.script or is_shared or gone or _top_level(before) - _top_level(after):
        parts["<module>"] = Plan(as_program=checker.script)
    for name, plan in parts.items():
        try:
            evidence = await _proved_alone(checker, before, after, name) if plan.function else None
            yield name, evidence or await checker.between(old, new, plan)
        except DoesNotCompileError as error:
            yield name, Evidence(Verdict.DIFFERENT, f"{error}.")


async def _proved_alone(checker: Checker, old: Version, new: Version, name: str) -> Evidence | None:
    """A proof is about a whole file, which the other changes would spoil."""
    span, text = unit_of(old.module, [old.functions[name]]).span, _text(new, name)
    if text != _text(old, name):
        with contextlib.suppress(InvalidSyntaxError):
            alone = Module(apply(old.module.text, [Replacement(span, f"{text}\n")]), name)
            evidence = await replace(checker, site=None).between(old.module, alone, Plan(name))
            return evidence if evidence.verdict is Verdict.PROVED else None
    return None


def _text(version: Version, name: str) -> str:
    return unix_newlines(unit_of(version.module, [version.functions[name]]).text).rstrip()


def _top_level(version: Version) -> set[str]:
    # The statements inside a block are listed by themselves.
    inert = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.If, ast.Try, ast.With)
    return {ast.dump(e) for e in version.loose if not isinstance(e, inert)}
