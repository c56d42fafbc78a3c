"""Judge each difference on an unusual input by who could pass that input."""

import ast
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from sr_lsp.checks.callers import Mention, Passes, mentions
from sr_lsp.checks.changes import Version
from sr_lsp.checks.differential import Plan, compare_by_running
from sr_lsp.checks.evidence import Caveat, Evidence, Verdict, differs, unverified
from sr_lsp.checks.inputs.unusual import Oddity
from sr_lsp.checks.site import Site
from sr_lsp.config.settings import forbids_running
from sr_lsp.project.neighbours import is_test
from sr_lsp.syntax.module import Function, Module, last_name
from sr_lsp.syntax.units import reads_its_input

_MOST_CALLERS = 6
_CALLER_DEPTH = 2
"""How far up an unusual input is followed: to callers, and to theirs."""
RunCaller = Callable[[Mention], Awaitable[Evidence]]
"""Compares the code around a mention, with each version of the function behind it."""


async def compare_with_callers(
    site: Site, old: Module, new: Module, plan: Plan, depth: int = _CALLER_DEPTH
) -> Evidence:
    async def run(mention: Mention) -> Evidence:
        functions = Version(mention.module).functions.items()
        name = next((name for name, each in functions if each is mention.caller), None)
        around = Plan(name, as_program=not name and reads_its_input(mention.module))
        if not depth or (mention.module is old and name not in Version(new).functions):
            return unverified("Its caller was not run.")
        if mention.module is old:
            return await compare_with_callers(site, old, new, around, depth - 1)
        there = site.beside(mention.path, old.text, new.text)
        return await compare_with_callers(there, mention.module, mention.module, around, depth - 1)

    return await _judged(await compare_by_running(site, old, new, plan), site, old, run)


async def _judged(evidence: Evidence, site: Site, old: Module, run: RunCaller) -> Evidence:
    """`different` if a caller shows it, and otherwise with the caveats closed that can be."""
    if not (runs := evidence.runs) or evidence.verdict is Verdict.DIFFERENT:
        return evidence
    caveats, suspects = [], list[tuple[Passes, Mention]]()
    for caveat in runs.caveats:
        if caveat.oddity:
            uses = _Uses.of(caveat.function, caveat.oddity, site, old)
            caveat = uses.ruling(caveat, caveat.oddity)
            suspects += ((passes, each) for each, passes in uses.passing.items() if passes)
        caveats.append(caveat)
    # The project's tests have been run already.
    likeliest = (e for _, e in sorted(suspects, key=lambda e: -e[0]) if not is_test(e.path))
    one_in_each = {
        (each.path, each.caller): each for each in likeliest if not forbids_running(each.path)
    }
    for mention in [*one_in_each.values()][:_MOST_CALLERS]:
        if example := (there := await run(mention)).counterexample:
            found = differs(example, runs, there.basis)
            return replace(found, cause=f"Its caller at {mention.place} shows it. {found.cause}")
    return replace(evidence, runs=replace(runs, caveats=tuple(caveats)))


@dataclass(frozen=True)
class _Uses:
    passing: dict[Mention, Passes]
    are_all_in_sight: bool

    @classmethod
    def of(cls, name: str, oddity: Oddity, site: Site, old: Module) -> "_Uses":
        version = Version(old)
        function = next(v for k, v in version.functions.items() if version.name_of(k) == name)
        owner = old.parents[function]
        is_method = isinstance(owner, ast.ClassDef) and not _is_static(function)
        called_as = name.split(".")[-2 if name.endswith(".__init__") else -1]
        found = mentions(called_as, {site.old.path.resolve(): old}, site.old.snapshot)
        passing = {
            each: each.passes(oddity, function, is_method)
            for each in found
            if each.caller is not function
        }
        is_private = called_as.startswith("_") and not called_as.endswith("__")
        return cls(passing, is_private and bool(passing) and not function.decorator_list)

    def ruling(self, caveat: Caveat, oddity: Oddity) -> Caveat:
        if suspect := next((k for k, v in self.passing.items() if v is Passes.PLAINLY), None):
            return replace(caveat, words=f"{caveat.words}, which {suspect.place} may pass")
        if oddity.hinted is False:
            why = "its hint rules out"
        elif self.are_all_in_sight and not any(self.passing.values()):
            why = "none of its callers passes"
        else:
            return caveat
        return replace(caveat, words=f"{caveat.words}, which {why}", is_open=False)


def _is_static(function: Function) -> bool:
    return "staticmethod" in map(last_name, function.decorator_list)
