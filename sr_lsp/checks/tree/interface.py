"""What the rest of the project, and code outside it, can no longer find or call as it did."""

import ast
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from sr_lsp.checks import static
from sr_lsp.checks.evidence import Evidence, unverified
from sr_lsp.checks.tree.pair import Pair
from sr_lsp.checks.tree.source import EFFECTS, MAIN, shape
from sr_lsp.checks.tree.symbols import OUTSIDE, Reference, Symbol, Tree
from sr_lsp.project.paths import shown_name
from sr_lsp.syntax.module import last_name

_PLAIN_DECORATORS = {
    *("staticmethod", "classmethod", "property", "cached_property", "setter", "getter", "deleter"),
    *("cache", "lru_cache", "contextmanager", "asynccontextmanager", "wraps", "overload"),
    *("dataclass", "total_ordering", "final", "abstractmethod"),
}
"""Any other may hand the definition to a framework, which calls it by no name."""


def is_public(tree: Tree, symbol: Symbol) -> bool:
    """Whether it may have users that are not in sight."""
    source, name = tree[symbol.path], symbol.last_name
    parts = source.parts.get(symbol.name, ())
    decorators = {last_name(e) for part in parts for e in getattr(part, "decorator_list", ())}
    if decorators - _PLAIN_DECORATORS:
        return True
    if symbol.owner.name:
        return not _is_private(name)
    if not (_is_private(name) or is_private_module(tree, symbol.path)):
        return True
    return any(
        tree.member(Symbol(path), each) == symbol
        for path in tree.mentioning([name, "import *"])
        for each in {*_offered(tree, path), *([name] if _takes_all(tree, path, name) else [])}
    )


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("_")


def is_private_module(tree: Tree, path: Path) -> bool:
    return any(map(_is_private, tree.layout.parts(path)))


def _takes_all(tree: Tree, path: Path, name: str) -> bool:
    has_star = "*" in tree[path].module.scopes.module.bindings
    return has_star and not _is_private(name) and not is_private_module(tree, path)


def _offered(tree: Tree, path: Path) -> set[str]:
    """The names that a public module passes on from others."""
    if is_private_module(tree, path):
        return set()
    source = tree[path]
    if source.exported is not None:
        return source.exported
    names = (
        e.asname or e.name for e in _aliases(tree, path) if e.asname == e.name or _is_hub(path)
    )
    found = ((name, tree.member(Symbol(path), name)) for name in names if not _is_private(name))
    return {name for name, each in found if each and each.name and each.path != OUTSIDE}


def _is_hub(path: Path) -> bool:
    return path.stem == "__init__"


def _aliases(tree: Tree, path: Path) -> list[ast.alias]:
    return [each.node for each in tree.imports(path) if isinstance(each.node, ast.alias)]


def breaks(pair: Pair, path: Path) -> Iterator[Evidence]:
    """Of one changed file. Functions that are still there are judged one by one."""
    old, place = pair.old, pair.place(path)
    for symbol in old.symbols(path):
        is_lost = symbol.name not in (EFFECTS, MAIN, "__all__") and not pair.by_name(symbol)
        is_outermost = not symbol.owner.name or pair.successor(symbol.owner)
        if is_lost and is_outermost and _is_missed(pair, symbol):
            after = pair.successor(symbol)
            gone = f", and is now `{after.name}` in {shown_name(after.path)}" if after else ""
            if symbol.last_name.strip("_"):
                yield static.interface_differs(f"`{symbol.name}` is missing{gone}")
            else:  # Such a name is given to what is only ever called through its decorator.
                yield unverified(f"`{symbol.name}` is gone, with what its decorator did.")
        elif old[path].owner(symbol.name) and (after := pair.successor(symbol)):
            yield from _class_changes(pair, symbol, after)
    for name in sorted(_offered(old, path)):
        if old.member(Symbol(path), name) and not pair.new.member(Symbol(place), name):
            yield static.interface_differs(f"`{name}` is no longer exported")


def _is_missed(pair: Pair, symbol: Symbol) -> bool:
    source = pair.old[symbol.path]
    if not symbol.owner.name and is_public(pair.old, symbol) and source.is_value(symbol.name):
        # A name that only a loop or a fallback import left behind was never on offer.
        return any(isinstance(e, ast.Assign | ast.AnnAssign) for e in source.parts[symbol.name])
    return is_public(pair.old, symbol)


def _class_changes(pair: Pair, symbol: Symbol, after: Symbol) -> Iterator[Evidence]:
    old, new = pair.old[symbol.path].owner(symbol.name), pair.new[after.path].owner(after.name)
    if not (old and new):
        yield unverified(f"`{symbol.name}` is no longer a class of the project's own.")
        return
    before = [*map(pair.successor, _ancestors(pair.old, symbol))]
    now = _ancestors(pair.new, after)
    # A base that is new in the project holds what has moved there, and that is followed.
    kept = [each for each in now if each in before or not pair.is_fresh(each)]
    computed = [[e for e in node.bases if isinstance(e, ast.Call)] for node in (old, new)]
    if [each for each in before if each] != kept or shape(computed[0]) != shape(computed[1]):
        change = f"changes the bases of `{symbol.name}`"
        is_seen = is_public(pair.old, symbol) and not {*before} - {None} <= {*now}
        yield static.interface_differs(f"it {change}") if is_seen else unverified(f"It {change}.")
    elif shape([*old.decorator_list, *old.keywords]) != shape([*new.decorator_list, *new.keywords]):
        yield unverified(f"The decorators or keywords of `{symbol.name}` have changed.")


def _ancestors(tree: Tree, symbol: Symbol) -> list[Symbol]:
    found = [symbol]
    for each in found:
        found += [base for base in tree.bases(each) if base not in found]
    return [each for each in found[1:] if each != Symbol(OUTSIDE, "object")]


def unseen_users(pair: Pair, path: Path, is_test: Callable[[Path], bool]) -> Iterator[Evidence]:
    """For a private name that is gone: text that may spell it, and heirs that override it."""
    new, place = pair.new, pair.place(path)
    for symbol in pair.old.symbols(path):
        name = symbol.last_name
        if pair.is_where_it_was(symbol) or is_public(pair.old, symbol) or name[0] == "<":
            continue
        users = [each for each in new.mentioning([name]) if not is_test(each)]
        for user in dict.fromkeys([place, *users]):
            source, shown = new[user], shown_name(user)
            is_near = user == place or path.stem in source.module.text or symbol.owner.name
            for text in source.strings if is_near and name[0] == "_" else ():
                start = re.split(r"[{%]", text)[0]
                is_prefix = user == place and len(start) > 1 and start.endswith("_")
                if text == name or (is_prefix and name.startswith(start)):
                    yield unverified(f"{shown} may reach `{symbol.name}` by the string {text!r}.")
            owner = pair.successor(symbol.owner) if symbol.owner.name else None
            for each in new.symbols(user) if owner else ():
                is_heir = each.last_name == name and owner in _ancestors(new, each.owner)
                if is_heir and not pair.is_edited(each):
                    yield unverified(f"`{each.name}` in {shown} overrides it as it was.")


def stale_uses(pair: Pair, path: Path, user: Path) -> Iterator[Evidence]:
    """What `user`, by its old path, found through the changed file and finds no longer."""
    old, new, place = pair.old, pair.new, pair.place(user)
    earlier = _all_uses(old, user)
    worked = {each.spelled: each.symbol for each in earlier if each.symbol}
    # One spelling may stand for two things, of which only one can be followed.
    unfollowed = Counter(each.spelled for each in earlier if not each.symbol)
    module = old.layout.module_name(path)
    is_gone = not (new.snapshot.has(path) or module in sys.stdlib_module_names)
    for use in _all_uses(new, place):
        if not use.symbol and unfollowed[use.spelled]:
            unfollowed[use.spelled] -= 1
            continue
        before = worked.get(use.spelled)
        # A module that is gone is taken for a library's, which only its name can tell from one.
        is_found = use.symbol and not (
            is_gone
            and use.symbol.path == OUTSIDE
            and f"{use.symbol.name}.".startswith(f"{module}.")
        )
        if (
            is_found
            or not before
            or before == use.symbol
            or not (user == path or _names(old, path, before, use))
        ):
            continue
        if _is_guarded(new, place, use.node) or "__getattr__" in new[pair.place(path)].parts:
            yield unverified(f"{shown_name(place)} still has `{use.spelled}`, which may be gone.")
        else:
            yield static.interface_differs(
                f"{shown_name(place)} still has `{use.spelled}`, which is no longer there"
            )


def _names(tree: Tree, path: Path, before: Symbol, use: Reference) -> bool:
    words = re.findall(r"\w+", use.spelled)
    return before.path == path or tree.member(Symbol(path), words[-1]) == before


def _all_uses(tree: Tree, path: Path) -> list[Reference]:
    return [*tree.imports(path), *(e for each in tree.symbols(path) for e in tree.references(each))]


def _is_guarded(tree: Tree, path: Path, node: ast.AST) -> bool:
    return any(isinstance(each, ast.Try) for each in tree[path].module.ancestors(node))


def names_in_text(pair: Pair, path: Path) -> Iterator[Evidence]:
    """Settings, entry points and strings that still spell an old dotted name."""
    module, snapshot = pair.old.layout.module_name(path), pair.new.snapshot
    if pair.new.snapshot.has(path) or pair.new.layout.find(path, module):
        symbols = (e for e in pair.old.symbols(path) if not (e.owner.name or pair.by_name(e)))
        lost = [rf"[.:]{re.escape(each.name)}\b" for each in symbols]
    else:
        lost = [r"[.:]\w" if "." not in module else r"\b"]
    if not lost:
        return
    pattern = re.compile(rf"(?<![\w./-]){re.escape(module)}(?!\.py\b)(?:{'|'.join(lost)})")
    for user in pair.new.mentioning([module]):
        if any(map(pattern.match, pair.new[user].strings)):
            yield _spelled(user, module)
    for user in snapshot.other_paths():
        if user.suffix not in (".md", ".rst") and pattern.search(snapshot.text(user)):
            yield _spelled(user, module)


def _spelled(user: Path, module: str) -> Evidence:
    cause = f"{shown_name(user)} still names `{module}`, or something that it no longer has."
    return unverified(cause, "Change it there too.")
