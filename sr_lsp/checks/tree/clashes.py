"""New names that meet a name which other code of the project has, or takes from the file."""

import ast
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from sr_lsp.checks import names
from sr_lsp.checks.tree.source import Source
from sr_lsp.checks.tree.symbols import OUTSIDE, Symbol, Tree
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import shown_name
from sr_lsp.syntax.module import Definition, Function, Module, last_name, walk

_FEW_WORDS = 20
_SELVES = ("self", "cls")
_DEFINING = Definition | ast.Assign | ast.AnnAssign


@dataclass(frozen=True)
class Clash:
    name: str
    cause: str
    receiver: str = ""
    """The class, as `module:name`, on whose objects a call may show it."""
    family: tuple[str, ...] = ()
    """That class and its bases, as far as they are in the changed file."""


def trees_at(near: Neighbours, old: Module, new: Module) -> tuple[Tree, Tree, Path]:
    """The project with each version of the file in it, and the file's path there."""
    path = near.path
    parsed: dict[str, Source | None] = {each.text: Source(each) for each in (old, new)}
    before, after = (Tree(near.snapshot.overlaid({path: e.text}), parsed) for e in (old, new))
    return before, after, path


def new_members(old: Source, new: Source) -> list[str]:
    """Of the classes that both have, by qualified name."""
    added = (name for name in new.parts if name not in old.parts and not _is_mangled(name))
    return [name for name in added if old.owner(name.rpartition(".")[0])]


def _is_mangled(name: str) -> bool:
    return name.rpartition(".")[2].startswith("__") and not name.endswith("__")


def among_members(old: Tree, new: Tree, path: Path) -> Iterator[Clash]:
    for owner in old.symbols(path):
        if not (old[path].owner(owner.name) and new[path].owner(owner.name)):
            continue
        declared = _declared(new, owner) - _declared(old, owner)
        stored = _stored(new, owner) - _stored(old, owner) - _declared(old, owner)
        added = (e for e in declared | stored if not _is_mangled(e) and e != "__init__")
        # To find the heirs is to parse much of the project, and most new names are in none of it.
        if not (spelled := sorted(each for each in added if _spelling(old, old.paths(), {each}))):
            continue
        heirs = heirs_of(old, owner)
        for name in spelled:
            # To set an attribute that a base has is to use it, and the runs compare that.
            is_inherited = any(name in _held(old, each) for each in _lineage(old, owner))
            if name in declared or not is_inherited:
                yield from _of_member(old, new, owner, name, heirs)


def _of_member(
    old: Tree, new: Tree, owner: Symbol, name: str, heirs: list[Symbol]
) -> Iterator[Clash]:
    is_method = new[owner.path].function(f"{owner.name}.{name}")
    is_known = any(name in _held(old, e) for heir in heirs for e in _lineage(old, heir))
    seen = {owner} if not is_method and name in _stored(old, owner) else set()
    for heir in heirs:
        line = _lineage(old, heir)
        for other in (each for each in line if each not in seen):
            seen.add(other)
            where = "" if other.path == owner.path else f" in {shown_name(other.path)}"
            place = f"`{other.name}`{where}"
            still = _stored(new, other) if other == owner else _held(new, other)
            if name in _held(old, other) and name in still:
                cause = f"{place} already has a `{name}`, so one hides the other"
            elif not is_known and name in _asked_for(old, other):
                cause = f"{place} already looks for a `{name}`"
            else:
                continue
            yield Clash(
                name,
                f"`{owner.name}.{name}` is new, and {cause}.",
                f"{old.layout.module_name(heir.path)}:{heir.name}",
                tuple(each.name for each in line if each.path == owner.path),
            )


def _lineage(tree: Tree, owner: Symbol) -> list[Symbol]:
    found = [owner]
    for each in found:
        found += [e for e in tree.bases(each) if e not in found and e.path != OUTSIDE]
    return found


def heirs_of(tree: Tree, owner: Symbol) -> list[Symbol]:
    """The class itself first."""
    found, newest = [owner], {owner}
    while newest:
        words = {each.last_name for each in newest}
        paths = tree.mentioning(words) if len(words) < _FEW_WORDS else tree.paths()
        texts = ((path, tree.snapshot.text(path)) for path in paths)
        near = (path for path, text in texts if words.intersection(re.findall(r"\w+", text)))
        symbols = (each for path in near for each in tree.symbols(path))
        heirs = [each for each in symbols if newest.intersection(tree.bases(each))]
        newest = {*heirs} - {*found}
        found += [each for each in heirs if each in newest]
    return found


def _declared(tree: Tree, owner: Symbol) -> set[str]:
    return {each.last_name for each in tree.symbols(owner.path) if each.owner == owner}


def _nodes(tree: Tree, owner: Symbol) -> Iterator[ast.AST]:
    node = tree[owner.path].owner(owner.name)
    return walk(each for each in (node.body if node else ()) if isinstance(each, Function))


def _own_attributes(tree: Tree, owner: Symbol) -> Iterator[ast.Attribute]:
    found = (each for each in _nodes(tree, owner) if isinstance(each, ast.Attribute))
    return (each for each in found if last_name(each.value) in _SELVES)


def _stored(tree: Tree, owner: Symbol) -> set[str]:
    return {each.attr for each in _own_attributes(tree, owner) if isinstance(each.ctx, ast.Store)}


def _held(tree: Tree, owner: Symbol) -> set[str]:
    return _declared(tree, owner) | _stored(tree, owner)


def _asked_for(tree: Tree, owner: Symbol) -> set[object]:
    found: set[object] = {each.attr for each in _own_attributes(tree, owner)}
    for node in _nodes(tree, owner):
        match node:
            case ast.Call(func=ast.Name("getattr" | "hasattr"), args=[it, ast.Constant(name), *_]):
                if last_name(it) in _SELVES:
                    found.add(name)
    return found


def among_importers(old: Tree, new: Tree, path: Path) -> Iterator[Clash]:
    """Other files in which a name has come to mean something else, by a star import or not."""
    before, after = old[path].module, new[path].module
    changed = names.rebound(before, after) & names.binders(before).keys()
    added = {e for e in names.binders(after).keys() - names.binders(before).keys() if e != "*"}
    starring = set(_spelling(old, _importers(old, path, added), {"import"}, r"[\s\\]*\*"))
    for user in sorted(starring.union(_importers(old, path, changed))):
        module = old[user].module
        starred = (e for e in old.imports(user) if e.spelled.endswith("*"))
        if any(each.symbol == Symbol(path) for each in starred):
            listed = new[path].exported
            for name in sorted(added & module.scopes.module.bindings.keys()):
                is_taken = name[0] != "_" if listed is None else name in listed
                if is_taken and old.member(Symbol(user), name) != new.member(Symbol(path), name):
                    cause = f"`{name}` is new, and may hide the one that {shown_name(user)} uses."
                    yield Clash(name, cause)
        for name in sorted(changed & names.binders(after).keys() & _taken(old, user, path)):
            yield Clash(name, f"`{name}` is bound anew, and {shown_name(user)} takes it from here.")


def _importers(tree: Tree, path: Path, wanted: Set[str]) -> list[Path]:
    """The files that may take one of those names from it."""
    if not wanted:
        return []
    stem = path.parent.name if path.stem == "__init__" else path.stem
    return _spelling(tree, [e for e in tree.mentioning([stem]) if e != path], wanted)


def _spelling(tree: Tree, paths: list[Path], words: Set[str], then: str = r"\b") -> list[Path]:
    """Python normalizes names, so a file that is not ASCII may spell one in another way."""
    pattern = re.compile(rf"(?:{'|'.join(map(re.escape, words))}){then}")
    return [e for e in paths if pattern.search(normalize("NFKC", tree.snapshot.text(e)))]


def _taken(tree: Tree, user: Path, path: Path) -> set[str]:
    """The names that one file gets from another."""
    found, module = set(), tree[user].module
    for use in tree.imports(user):
        if not isinstance(alias := use.node, ast.alias):
            continue
        if use.symbol == Symbol(path) and alias.name == "*":
            found |= module.scopes.module.bindings.keys() - names.binders(module).keys()
        elif use.symbol == Symbol(path):
            spelled = (alias.asname or alias.name).rpartition(".")[2]
            nodes = (each for each in ast.walk(module.tree) if isinstance(each, ast.Attribute))
            found |= {each.attr for each in nodes if last_name(each.value) == spelled}
        elif tree.origin(user, alias) == Symbol(path):
            found.add(alias.name)
    return found


def lost_exports(old: Tree, new: Tree, path: Path) -> list[str]:
    """The names on offer that the file no longer binds, unless a star import or a hook does."""
    source = old[path]
    before = names.binders(source.module)
    if not (lost := before.keys() - names.binders(new[path].module).keys() - {"*"}):
        return []
    offered = {e for user in _importers(old, path, lost) for e in _taken(old, user, path)}
    offered |= source.exported or set()
    for name in (each for each in lost if not each.startswith("_")):
        node = source.module.scopes.module.bindings[name].definition.node
        meant = old.member(Symbol(path), name)
        is_passed_on = path.stem == "__init__" and meant and meant.path != OUTSIDE
        is_defined = any(isinstance(e, _DEFINING) for e in source.parts.get(name, ()))
        if is_defined or is_passed_on or (isinstance(node, ast.alias) and node.asname == node.name):
            offered.add(name)
    return sorted(lost & offered)
