"""Import a file in both trees, and compare what that leaves behind."""

import ast
import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path

from sr_lsp.checks.compare import real_difference, steadied
from sr_lsp.checks.differential import unloadable
from sr_lsp.checks.evidence import Evidence, Verdict, differs, unverified
from sr_lsp.checks.gated import gated
from sr_lsp.checks.site import Site
from sr_lsp.checks.tree.interface import is_private_module, is_public
from sr_lsp.checks.tree.pair import Pair
from sr_lsp.checks.tree.source import EFFECTS, MAIN, Source, is_text, shape
from sr_lsp.checks.tree.symbols import OUTSIDE, Symbol, Tree
from sr_lsp.sandbox.worker.protocol import Case
from sr_lsp.syntax.module import Function, walk, walk_own
from sr_lsp.syntax.units import qualified_name

_COMPUTING = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.For | ast.If
_BY_HAND = "Check it by hand, or with your tests."


def loads_otherwise(pair: Pair, path: Path) -> bool:
    """Whether importing it does anything new, besides defining more functions."""
    old, new = pair.old[path], pair.new[pair.place(path)]
    added = [each for each in walk_own(new.module.tree.body) if _is_plain_addition(each, new, old)]
    return outline(old.module.tree.body) != outline(new.module.tree.body, added)


def outline(body: Sequence[ast.stmt], left_out: Sequence[ast.AST] = ()) -> list[object]:
    """Equal for statements that do the same on import."""
    nodes = (e for e in walk_own(body) if isinstance(e, ast.stmt) and e not in left_out)
    return [
        shape([e, *getattr(e, "decorator_list", ()), *getattr(e, "bases", ())], inside=False)
        for e in nodes
        if not is_text(e)
    ]


def _is_plain_addition(node: ast.AST, source: Source, old: Source) -> bool:
    if not isinstance(node, Function) or node.decorator_list:
        return False
    return qualified_name(source.module, node) not in old.parts


def _is_reordered(pair: Pair, path: Path) -> bool:
    """Then a statement may see other values than it did."""
    sources = pair.old[path], pair.new[pair.place(path)]
    before, after = (
        [shape([e], inside=False) for e in each.module.tree.body if isinstance(e, _COMPUTING)]
        for each in sources
    )
    return [e for e in before if e in after] != [e for e in after if e in before]


def new_circles(pair: Pair, path: Path) -> list[Path]:
    """The modules that it has come to import, and that import it. Who is first now matters."""
    place, found = pair.place(path), []
    for start in sorted(pair.new.loaded(place) - pair.old.loaded(path) - {place}):
        seen = [start]
        for each in seen:
            seen += sorted(pair.new.loaded(each).difference(seen))
        if place in seen and pair.old.source(start):
            found.append(start)
    return found


def changed_values(pair: Pair, path: Path) -> list[str]:
    """The public names of the file that may stand for another value now."""
    old, place = pair.old, pair.place(path)
    is_reordered = _is_reordered(pair, path)
    found = [
        each.name
        for each in old.symbols(path)
        if old[path].is_value(each.name) and each.name not in (EFFECTS, MAIN)
        if (pair.differs(each) or (is_reordered and not each.owner.name))
        and pair.by_name(each)
        and _is_shown(old, each)
    ]
    for name in old[path].module.scopes.module.bindings:
        before, after = old.member(Symbol(path), name), pair.new.member(Symbol(place), name)
        is_own = before and before.name and before.path not in (path, OUTSIDE)
        is_in_sight = name[0] != "_" and not is_private_module(old, path)
        if is_own and after and is_in_sight and not pair.means_the_same(before, after):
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
        if (has_code and pair.differs(symbol)) or _is_read_whole(pair.old, symbol.owner):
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


def _is_lost_member(pair: Pair, symbol: Symbol) -> bool:
    return bool(symbol.owner.name) and not pair.by_name(symbol)


def has_to_be_looked_at(pair: Pair, path: Path) -> bool:
    """Whether there is more to learn than that it imports."""
    heirs = (each.owner for each in pair.old.symbols(path) if _is_lost_member(pair, each))
    has_lost = any(map(pair.old.bases, heirs))
    has_gained = any(pair.new.bases(each.owner) for _, each in added_members(pair, path))
    return has_lost or has_gained or bool(changed_values(pair, path))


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
        lost = [each.name for each in pair.old.symbols(path) if _is_lost_member(pair, each)]
        (uncovered,) = await after.run([Case(globals=lost, only_look=True)], 10**6, 5)
    last = steadied(first, again, last, unsteady := set[str]())
    if first["status"] == "returned" and (shown := real_difference(first, last)):
        return differs(shown.on("importing the file"))
    if first["status"] != "returned" or first["partial"] or unsteady:
        return unverified(f"The values of `{'`, `'.join(names)}` cannot be compared in full.")
    for report, what in ((inherited, "is new, and hides"), (uncovered, "is gone, and uncovers")):
        for name, value in report.get("seen", {}).get("globals", {}).items():
            if value is not None:
                return unverified(f"`{name}` {what} what the class inherits.", _BY_HAND)
    return Evidence(Verdict.TESTED, "It imports as it did, and its public values are the same.")
