"""The verdicts on one changed file: each function that it touched, and then all the rest."""

from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from sr_lsp.checks.differential import DoesNotCompileError, Plan, compare_by_running
from sr_lsp.checks.evidence import Basis, Evidence, Verdict, unverified
from sr_lsp.checks.tree import clashes, importing, interface, moving, paper
from sr_lsp.checks.tree.functions import Judge, worst
from sr_lsp.checks.tree.pair import Pair
from sr_lsp.checks.tree.source import EFFECTS, MAIN
from sr_lsp.checks.tree.symbols import Symbol
from sr_lsp.project.paths import shown_name
from sr_lsp.syntax.units import require_shallow, unit_of


def touched(judge: Judge, path: Path) -> list[Symbol]:
    """The functions to check. Raises InputError if the change is too deeply nested to follow."""
    pair = judge.pair
    edited = [each for each in pair.old.symbols(path) if pair.is_edited(each)]
    for symbol in edited:
        for tree, each in ((pair.old, symbol), (pair.new, pair.successor(symbol))):
            if each and not tree[each.path].owner(each.name):
                for node in tree[each.path].parts.get(each.name, ()):
                    require_shallow(unit_of(tree[each.path].module, [node]))
    functions = [each for each in pair.old.symbols(path) if pair.old[path].function(each.name)]
    return [] if _is_script(judge, path) else list(filter(judge.is_touched, functions))


def _is_script(judge: Judge, path: Path) -> bool:
    pair, place = judge.pair, judge.pair.place(path)
    exists = pair.old.snapshot.has(path) and pair.new.snapshot.has(place)
    return exists and judge.checker(path, place).script


async def verdicts(judge: Judge, path: Path) -> AsyncIterator[tuple[Symbol, Evidence]]:
    """By the old name. Raises InputError as `touched` does."""
    pair, place, was_imported = judge.pair, judge.pair.place(path), False
    for symbol in touched(judge, path):
        evidence = await judge.begin(symbol)
        after = pair.successor(symbol)
        was_imported |= bool(evidence.runs and after and after.path == place)
        yield symbol, evidence
    found = [each async for each in _for_others(judge, path)]
    if _is_script(judge, path):
        found += [await _as_program(judge, path)]
    elif pair.old.snapshot.has(path):
        found += interface.breaks(pair, path)
        found += interface.unseen_users(pair, path, judge.is_test)
        found += [each async for each in _top_level(judge, path, was_imported=was_imported)]
    if found:
        evidence = worst(found)
        if path != place:
            moved = f"It was {shown_name(path)}. Code outside the project may import it from there."
            evidence = replace(evidence, notes=(moved, *evidence.notes))
        yield Symbol(path), evidence


async def _as_program(judge: Judge, path: Path) -> Evidence:
    pair, place = judge.pair, judge.pair.place(path)
    proof = path == place and not any(map(pair.rebound, pair.old.symbols(path)))
    modules = pair.old[path].module, pair.new[place].module
    try:
        return await judge.checker(path, place).between(
            *modules, Plan(as_program=True), proof=proof
        )
    except DoesNotCompileError as error:
        return Evidence(Verdict.DIFFERENT, f"{error}.")


async def _top_level(judge: Judge, path: Path, *, was_imported: bool) -> AsyncIterator[Evidence]:
    pair, place, main = judge.pair, judge.pair.place(path), Symbol(path, MAIN)
    if not pair.new.snapshot.has(place):
        if {EFFECTS, MAIN} & pair.old[path].parts.keys() or path.stem == "__init__":
            yield unverified("It is gone, with what it did when imported or run.")
        return
    for evidence in importing.unseen_changes(pair, path):
        yield evidence
    checker = judge.checker(path, place)
    if met := list(clashes.among_members(pair.old, pair.new, path)):
        modules, plan = (pair.old[path].module, pair.new[place].module), Plan(clashes=met)
        site = checker.site
        yield await compare_by_running(site, *modules, plan) if site else unverified(met[0].cause)
    if pair.is_edited(main) and MAIN in pair.old[path].parts:
        yield await judge.run(main)
    for old, new in paper.docstring_edits(pair, path):
        if read := paper.on_paper(checker, old, new):
            yield read
    for other in importing.new_circles(pair, path):
        evidence = await _imported(judge, other)
        yield replace(evidence, cause=f"In {shown_name(other)}: {evidence.cause}")
    must_look = importing.has_to_be_looked_at(pair, path)
    has_lost = not all(map(pair.by_name, pair.old.symbols(path)))
    must_load = not was_imported and (has_lost or importing.loads_otherwise(pair, path))
    if path == place and (must_look or must_load) and _loads_the_same(judge, path, must_look):
        yield Evidence(Verdict.PROVED, "Importing it does what it did.", basis=Basis.FLOW)
    elif must_look or must_load or path != place:
        yield await _imported(judge, path)


def _loads_the_same(judge: Judge, path: Path, must_look: bool) -> bool:
    pair = judge.pair
    if not must_look and moving.only_lost_functions(pair, path):
        return True
    modules = pair.old[path].module, pair.new[path].module
    is_proved = judge.checker(path, path).on_paper(*modules).verdict is Verdict.PROVED
    return is_proved and not importing.changed_values(pair, path)


async def _imported(judge: Judge, path: Path) -> Evidence:
    site = judge.checker(path, judge.pair.place(path)).site
    try:
        return await importing.compare_imports(judge.pair, path, site)
    except DoesNotCompileError as error:
        return Evidence(Verdict.DIFFERENT, f"{error}.")


async def _for_others(judge: Judge, path: Path) -> AsyncIterator[Evidence]:
    """Code that was not touched is not to blame, so what befalls it counts against this file."""
    pair = judge.pair
    words = _changed_names(pair, path)
    found = list(interface.names_in_text(pair, path)) if pair.old.snapshot.has(path) else []
    users: list[Symbol] = []
    for user in dict.fromkeys([path, *pair.old.mentioning(words)]):
        found += interface.stale_uses(pair, path, user)
        if not judge.is_test(user):
            users += (e for e in pair.old.symbols(user) if _is_affected(judge, e, path, words))
    for evidence in found:
        yield evidence
    if any(each.verdict is Verdict.DIFFERENT for each in found):
        return
    for other in dict.fromkeys(each.path for each in users if each.path not in pair.places):
        if importing.changed_values(pair, other):
            yield await _imported(judge, other)
        for evidence in importing.unseen_changes(pair, other):
            yield replace(evidence, cause=f"In {shown_name(other)}: {evidence.cause}")
    runnable = [
        each
        for each in _with_their_users(judge, users)
        if each.name == MAIN
        or pair.old[each.path].function(each.name)
        or judge.checker(each.path, pair.place(each.path)).script
    ]
    if runnable:
        yield await judge.of_users(runnable, frozenset())


def _with_their_users(judge: Judge, users: list[Symbol]) -> list[Symbol]:
    """A value that is made from a changed one passes the change on."""
    pair, found = judge.pair, list(users)
    for each in found:
        if pair.old[each.path].is_value(each.name) and each.name not in (MAIN, EFFECTS):
            further = (e for e in pair.users(each) if e not in found and not judge.is_test(e.path))
            found += [user for user in further if _is_untouched(judge, user)]
    return found


def _is_untouched(judge: Judge, symbol: Symbol) -> bool:
    is_function = judge.pair.old[symbol.path].function(symbol.name)
    return bool(judge.pair.successor(symbol)) and not (is_function and judge.is_touched(symbol))


def _is_affected(judge: Judge, symbol: Symbol, path: Path, words: set[str]) -> bool:
    rebound = judge.pair.rebound(symbol)
    is_ours = symbol.path == path or any(words & {*e.spelled.split(".")} for e in rebound)
    return bool(rebound) and is_ours and _is_untouched(judge, symbol)


def _changed_names(pair: Pair, path: Path) -> set[str]:
    """The words by which other files may reach something that is gone from here, or is another."""
    old, new, place = pair.old, pair.new, pair.place(path)
    names = {*old[path].module.scopes.module.bindings, *new[place].module.scopes.module.bindings}
    for each in (*old.imports(path), *new.imports(place)):
        if each.symbol and each.spelled.endswith("*"):
            names |= {*old[each.symbol.path].parts, *new[each.symbol.path].parts}
    meanings = (
        (e, old.member(Symbol(path), e), new.member(Symbol(path), e)) for e in names - {"*"}
    )
    found = {e for e, was, now in meanings if was and not pair.means_the_same(was, now)}
    found |= {
        each.last_name for each in old.symbols(path) if each.owner.name and pair.differs(each)
    }
    found |= {e.last_name for e in old.symbols(path) if e.owner.name and not pair.by_name(e)}
    if old.mentioning(["import *"]):
        found |= {e.name for e in new.symbols(place) if pair.is_fresh(e) and not e.owner.name}
    if old.snapshot.has(path) != new.snapshot.has(path):
        found |= {path.parent.name if path.stem == "__init__" else path.stem}
    if not old.snapshot.has(path):
        found |= new[path].parts.keys()
    return found
