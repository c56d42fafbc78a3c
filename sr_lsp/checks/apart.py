"""Run a function apart from all that it uses, for the paths that nothing else reaches.

Whatever both versions take from their module or their class gets a stand-in. That hides whether two
calls mean the same, so a difference counts only where the new code asks for nothing else.
"""

import ast
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass

from sr_lsp.checks.changes import Version, code_of
from sr_lsp.checks.names import rebound
from sr_lsp.checks.traces import events_of
from sr_lsp.sandbox.worker.protocol import Apart, Report
from sr_lsp.syntax.module import Function, last_name, walk

_SELVES = ("self", "cls")


def apart_from(old: Version, new: Version, function: str, *, is_wide: bool) -> Apart:
    """If it `is_wide`, the standard library and the data get stand-ins too."""
    kept = _changed_or_leading_to_it(old, new, function)
    while True:
        closed = {*old.binders, *new.binders} - kept
        before, after = (
            _Uses.of(each.reach_from(each.functions[function], but=closed), each, kept)
            for each in (old, new)
        )
        # A helper that was inlined somewhere, or is called in one more place, must run for real.
        counts = before.names + before.members, after.names + after.members
        uneven = {e for e in closed if counts[0][e] != counts[1][e]}
        if not (more := {e for e in uneven if _is_function(old, e) or _is_function(new, e)}):
            break
        kept |= more
    owner = old.name_of(function).rpartition(".")[0]
    shared = (before.names.keys() & after.names.keys()) - kept - {*owner.split(".")}
    return Apart(
        names=sorted(shared),
        members=sorted((before.members.keys() & after.members.keys()) - kept),
        is_wide=is_wide,
        acts=sorted(before.acts | after.acts),
        uneven=sorted(uneven - before.acts - after.acts),
        is_alike=before.asks == after.asks
        and after.words <= before.words
        # A test that is gone may have been for an answer that the real thing never gives.
        and after.tests >= before.tests,
    )


def _is_function(version: Version, name: str) -> bool:
    return any(isinstance(each, Function) for each in version.binders.get(name, ()))


def _changed_or_leading_to_it(old: Version, new: Version, function: str) -> set[str]:
    def texts(version: Version, name: str) -> list[object]:
        found = version.binders.get(name, ())
        return [code_of(each) if isinstance(each, Function) else ast.dump(each) for each in found]

    names = {*old.binders, *new.binders}
    reach = {each for side in (old, new) for each in side.reach(function)}
    near = {e for side in (old, new) for e in names if reach & {*side.binders.get(e, ())}}
    changed = {e for e in near if texts(old, e) != texts(new, e) and _is_own(old, new, e)}
    changed |= {old.functions[function].name, *rebound(old.module, new.module)}
    changed |= {getattr(each, "name", "") for each in (*old.beyond, *new.beyond)}
    edited = {each for name in changed for each in old.binders.get(name, ())}
    leads = (
        name
        for name in near - changed
        if any(edited.intersection(old.reach_from(each)) for each in old.binders.get(name, ()))
    )
    return changed | {*leads}


def _is_own(old: Version, new: Version, name: str) -> bool:
    """An import is the same, though the statement has gained or lost other names."""
    found = (each for side in (old, new) for each in side.binders.get(name, ()))
    return not all(isinstance(each, ast.Import | ast.ImportFrom) for each in found)


@dataclass(frozen=True)
class _Uses:
    names: Counter[str]
    """The globals that are read."""
    members: Counter[str]
    """The attributes of `self` that are read."""
    asks: Counter[object]
    """The calls whose answers are used, each by its form."""
    acts: set[str]
    """The names of the calls whose answers are dropped."""
    words: set[object]
    """Every attribute, and the form of every call."""
    tests: int
    """How many conditions and handlers there are."""

    @classmethod
    def of(cls, statements: list[ast.stmt], version: Version, kept: Set[str]) -> "_Uses":
        nodes = list(walk(_bodies(statements)))
        loads = [e for e in nodes if isinstance(getattr(e, "ctx", None), ast.Load)]
        attributes = [each for each in loads if isinstance(each, ast.Attribute)]
        calls = [e for e in nodes if isinstance(e, ast.Call) and last_name(e) not in kept]
        values = (each.value for each in nodes if isinstance(each, ast.Expr))
        dropped = {each.value if isinstance(each, ast.Await) else each for each in values}
        scopes = version.module.scopes
        return cls(
            Counter(
                each.id
                for each in loads
                if isinstance(each, ast.Name)
                and (binding := scopes.binding_of(each))
                and binding.scope.kind == "module"
            ),
            Counter(each.attr for each in attributes if last_name(each.value) in _SELVES),
            Counter(_form(each) for each in calls if each not in dropped),
            {last_name(each) for each in calls if each in dropped},
            {*map(_form, calls), *(each.attr for each in attributes)} - kept,
            sum(isinstance(each, ast.If | ast.IfExp | ast.ExceptHandler) for each in nodes)
            + sum(len(each.values) - 1 for each in nodes if isinstance(each, ast.BoolOp)),
        )


def _bodies(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    return (e for each in statements if isinstance(each, Function) for e in each.body)


def _form(call: ast.Call) -> object:
    return last_name(call), len(call.args), frozenset(each.arg for each in call.keywords)


def may_be_alike(apart: Apart, old: Report, new: Report, *, has_faults: bool) -> str | None:
    """Why the real things might not show the difference between these two runs."""
    if apart["is_wide"] or not apart["is_alike"]:
        return "with stand-ins for all that it uses, the two versions ask for other things"
    before, after = events_of(old), events_of(new)
    labels = [[str(each[1]) for each in events] for events in (before, after)]
    is_moved = before != after and sorted(map(repr, before)) == sorted(map(repr, after))
    if labels[0] == labels[1] and not is_moved:
        return None
    acts = [[e for e in each if e.rpartition(".")[2] in apart["acts"]] for each in labels]
    if acts[0] != acts[1] and not has_faults:
        return None
    # A question may be asked later, or outside a loop. Its answer then has another number.
    return "a call that may only ask a question is made at another point"
