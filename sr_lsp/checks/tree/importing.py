"""Import a file in both trees, and compare what that leaves behind."""

import ast
import asyncio
from collections.abc import Iterator
from pathlib import Path

from sr_lsp.checks.compare import difference, unsteady
from sr_lsp.checks.differential import unloadable
from sr_lsp.checks.evidence import Evidence, Verdict, differs, unverified
from sr_lsp.checks.gated import gated
from sr_lsp.checks.site import Site
from sr_lsp.checks.tree.interface import is_public
from sr_lsp.checks.tree.pair import Pair
from sr_lsp.checks.tree.source import EFFECTS, MAIN, shape
from sr_lsp.checks.tree.symbols import OUTSIDE, Symbol, Tree
from sr_lsp.sandbox.worker.protocol import Case
from sr_lsp.syntax.module import Function, walk

_BY_HAND = "Check it by hand, or with your tests."


def loads_otherwise(pair: Pair, path: Path) -> bool:
    """Whether importing it does anything new, besides defining functions."""

    def outline(tree: Tree, place: Path) -> list[object]:
        source = tree[place]
        defined = (e for each in source.version.functions.values() for e in each.decorator_list)
        classes = (e for name in source.parts if source.owner(name) for e in source.own_nodes(name))
        values = (e for name in source.parts if source.is_value(name) for e in source.parts[name])
        loaded = [e.spelled for e in tree.imports(place) if not _is_local(tree, place, e.node)]
        return [loaded, shape([*defined, *classes, *values], inside=False)]

    place = pair.place(path)
    return place != path or outline(pair.old, path) != outline(pair.new, place)


def _is_local(tree: Tree, path: Path, node: ast.AST) -> bool:
    return any(isinstance(each, Function) for each in tree[path].module.ancestors(node))


def changed_values(pair: Pair, path: Path) -> list[str]:
    """The public names of the file that may stand for another value now."""
    old, place = pair.old, pair.place(path)
    found = [
        each.name
        for each in old.symbols(path)
        if old[path].is_value(each.name) and each.name not in (EFFECTS, MAIN)
        if pair.differs(each) and pair.by_name(each) and _is_shown(old, each)
    ]
    for name in old[path].module.scopes.module.bindings:
        before, after = old.member(Symbol(path), name), pair.new.member(Symbol(place), name)
        is_own = before and before.name and before.path not in (path, OUTSIDE)
        if is_own and after and name[0] != "_" and not pair.means_the_same(before, after):
            found.append(name)
    return found


def _is_shown(tree: Tree, symbol: Symbol) -> bool:
    is_about_the_file = symbol.name.startswith("__") or symbol.last_name == "__slots__"
    return not is_about_the_file and is_public(tree, symbol)


def added_members(pair: Pair, path: Path) -> Iterator[tuple[str, Symbol]]:
    """By the name that each would have had."""
    for owner in (each for each in pair.old.symbols(path) if pair.old[path].owner(each.name)):
        after = pair.successor(owner)
        homes = [after, *filter(pair.is_fresh, pair.new.bases(after))] if after else []
        for each in (e for home in homes for e in pair.new.symbols(home.path) if e.owner == home):
            had = pair.old.member(owner, each.last_name)
            if not (had and pair.successor(had) == each):
                yield f"{owner.name}.{each.last_name}", each


def unseen_changes(pair: Pair, path: Path) -> Iterator[Evidence]:
    """Those that neither importing the file nor calling its functions would show."""
    old, effects = pair.old[path], Symbol(path, EFFECTS)
    if pair.is_edited(effects) or pair.rebound(effects):
        cause = "A statement that runs on import has changed, and not all that it does can be seen."
        yield unverified(cause, _BY_HAND)
    loaded = {each.symbol for each in pair.new.imports(pair.place(path))}
    for use in pair.old.imports(path):
        binding = old.module.scopes.binding_of(use.node)
        is_unused = binding and all(each.binds for each in binding.uses)
        is_dropped = use.symbol and pair.successor(use.symbol) not in loaded
        if is_unused and is_dropped and use.symbol and _acts(pair.old, use.symbol):
            yield unverified(
                f"`{use.spelled}` is gone, and may have registered something.", _BY_HAND
            )
    for name, member in added_members(pair, path):
        is_field = pair.new[member.path].is_value(member.name) and name.split(".")[-1][0] != "_"
        if name.endswith("__") or (is_field and _is_read_whole(pair.new, member.owner)):
            yield unverified(f"`{name}` is new, and may change what its class does.", _BY_HAND)
    for symbol in pair.old.symbols(path):
        if (after := pair.successor(symbol)) and _is_read_whole(pair.old, symbol):
            before, now = _fields(pair.old, symbol), _fields(pair.new, after)
            if [e for e in before if e in now] != [e for e in now if e in before]:
                yield unverified(f"The fields of `{symbol.name}` are in another order.", _BY_HAND)
    for name in changed_values(pair, path):
        symbol = Symbol(path, name)
        has_code = any(isinstance(each, ast.Lambda) for each in walk(old.parts.get(name, ())))
        if has_code or _is_read_whole(pair.old, symbol.owner):
            yield unverified(f"`{name}` has changed, and its value does not show how.", _BY_HAND)


def _acts(tree: Tree, module: Symbol) -> bool:
    source = tree[module.path]
    parts = (e for each in source.parts.values() for e in each)
    registers = any(getattr(e, "decorator_list", ()) or getattr(e, "bases", ()) for e in parts)
    return not module.name and (EFFECTS in source.parts or registers)


def _is_read_whole(tree: Tree, symbol: Symbol) -> bool:
    """Whether a decorator or a library's base may make fields of the class's attributes."""
    node = tree[symbol.path].owner(symbol.name)
    if not node or node.decorator_list or node.keywords:
        return bool(node)
    bases = (each for each in tree.bases(symbol) if each != symbol)
    return any("." in e.name if e.path == OUTSIDE else _is_read_whole(tree, e) for e in bases)


def _fields(tree: Tree, owner: Symbol) -> list[str]:
    members = (each for each in tree.symbols(owner.path) if each.owner == owner)
    return [each.last_name for each in members if tree[owner.path].is_value(each.name)]


async def compare_imports(pair: Pair, path: Path, site: Site | None) -> Evidence:
    if not site:
        return unverified("Not run, and its top-level code has changed.", "Allow running.")
    return gated(await _imports_compared(pair, path, site), site.sandbox.gate)


async def _imports_compared(pair: Pair, path: Path, site: Site) -> Evidence:
    old, new = pair.old[path].module, pair.new[pair.place(path)].module
    async with (
        site.old.worker(old, as_program=False) as before,
        site.worker(new, as_program=False) as after,
    ):
        failures = await asyncio.gather(before.start(), after.start(), return_exceptions=True)
        if evidence := unloadable(site, before, after, *failures):
            return evidence
        names = changed_values(pair, path)
        case = Case(globals=names, only_look=True)
        first, again, last = [(await e.run([case], 10**6, 5))[0] for e in (before, before, after)]
        added = [name for name, _ in added_members(pair, path)]
        (inherited,) = await before.run([Case(globals=added, only_look=True)], 10**6, 5)
    if first["status"] == "returned" and (shown := difference(first, last, unsteady(first, again))):
        return differs(shown.on("importing the file"))
    if first["status"] != "returned" or first["partial"] or unsteady(first, again):
        return unverified(f"The values of `{'`, `'.join(names)}` cannot be compared in full.")
    for name, value in inherited.get("seen", {}).get("globals", {}).items():
        if value is not None:
            return unverified(f"`{name}` is new, and hides what the class inherited.", _BY_HAND)
    return Evidence(Verdict.TESTED, "It imports as it did, and its public values are the same.")
