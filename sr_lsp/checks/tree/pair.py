"""Two trees: what became of each part of the old one, and whose meaning has changed with it."""

import ast
import copy
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path

from sr_lsp.checks import static
from sr_lsp.checks.names import under_a_new_star
from sr_lsp.checks.tree.source import EFFECTS, MAIN, shape
from sr_lsp.checks.tree.symbols import OUTSIDE, Reference, Symbol, Tree
from sr_lsp.sandbox.worker.probes import FILE_LINES
from sr_lsp.syntax.module import last_name, walk

_SAY_WHERE = {"__file__", "__name__", "__package__", "__spec__"}
_CALLED_UNNAMED = {"__init__", "__post_init__", "__call__"}


class Pair:
    def __init__(self, old: Tree, new: Tree, places: Mapping[Path, Path]) -> None:
        """`places` has each changed file but the tests, with its new path. Few have another."""
        self.old, self.new, self.places = old, new, places
        self.successor, self.rebound = cache(self._successor), cache(self._rebound)
        self._starred = cache(self._hidden_by_stars)
        self._differs: dict[Symbol, bool] = {}

    def place(self, path: Path) -> Path:
        return self.places.get(path, path)

    def _successor(self, symbol: Symbol) -> Symbol | None:
        if symbol.path not in self.places:
            return symbol
        return self.by_name(symbol) or self._lookalike(symbol)

    def by_name(self, symbol: Symbol) -> Symbol | None:
        """What its old name gives now, in its file or class wherever that has gone."""
        place = self.place(symbol.path)
        if not symbol.name:
            return Symbol(place) if self.new.snapshot.has(place) else None
        if symbol.name in (EFFECTS, MAIN):
            return Symbol(place, symbol.name)
        owner = self.successor(symbol.owner)
        return owner and self.new.member(owner, symbol.last_name)

    def _lookalike(self, symbol: Symbol) -> Symbol | None:
        """A new part with its name or its code."""
        if not symbol.name:
            return None
        is_member = bool(symbol.owner.name)
        owner = self.successor(symbol.owner) if is_member else None
        kind, body = _kind(self.old, symbol), _body(self.old, symbol)
        ranks = {
            each: (each.last_name.lstrip("_") == symbol.last_name.lstrip("_"), is_same)
            for each in self._fresh
            if (each.owner == owner if is_member else not each.owner.name)
            and _kind(self.new, each) == kind
            for is_same in [kind != "value" and _body(self.new, each) == body]
        }
        return max((e for e in ranks if any(ranks[e])), key=ranks.__getitem__, default=None)

    def is_fresh(self, symbol: Symbol) -> bool:
        return symbol in self._fresh

    @cached_property
    def _fresh(self) -> list[Symbol]:
        had = {(self.place(e.path), e.name) for e in self.old_symbols}
        return [e for e in self._new_symbols if e not in had and e.name not in (EFFECTS, MAIN)]

    @cached_property
    def old_symbols(self) -> list[Symbol]:
        return [each for path in self.places for each in self.old.symbols(path)]

    @cached_property
    def _new_symbols(self) -> list[Symbol]:
        return [e for path in dict.fromkeys(self.places.values()) for e in self.new.symbols(path)]

    def is_edited(self, symbol: Symbol) -> bool:
        """Whether its own code reads otherwise now."""
        if not (after := self.successor(symbol)):
            return True
        return _code(self.old, symbol) != _code(self.new, after)

    def differs(self, symbol: Symbol) -> bool:
        """Whether those who use it must be run, since it is gone or may be another value."""
        if symbol.path == OUTSIDE:
            return False
        if symbol not in self._differs:
            self._differs[symbol] = False  # A value may be made from itself.
            is_value = bool(symbol.name) and self.old[symbol.path].is_value(symbol.name)
            after = self.successor(symbol)
            self._differs[symbol] = (
                not after
                or (after.path == OUTSIDE and bool(symbol.name))
                or (is_value and (self.is_edited(symbol) or bool(self.rebound(symbol))))
                or (not is_value and _kind(self.old, symbol) != _kind(self.new, after))
            )
        return self._differs[symbol]

    def means_the_same(self, before: Symbol | None, after: Symbol | None) -> bool:
        if not before:
            return not after
        return self.successor(before) == after and not self.differs(before)

    def _rebound(self, symbol: Symbol) -> list[Reference]:
        """In the new code, the names that the old code had too, and that mean something else."""
        if not (after := self.successor(symbol)):
            return []
        meant = {each.spelled: each.symbol for each in self.old.references(symbol)}
        hidden = self._starred(symbol.path) if after.path == symbol.path in self.places else ()
        found = [
            each
            for each in self.new.references(after)
            if each.spelled in meant
            and (
                not self.means_the_same(meant[each.spelled], each.symbol)
                or each.spelled.partition(".")[0] in hidden
                or (each.spelled.partition(".")[0] in _SAY_WHERE and after.path != symbol.path)
            )
        ]
        for node in walk(self.new[after.path].own_nodes(after.name)):
            if isinstance(node, ast.Attribute):
                members = self._changed_members.get(node.attr, ())
                found += (Reference(node.attr, e, node) for e in members if self.sees(symbol, e))
        return found

    def _hidden_by_stars(self, path: Path) -> set[str]:
        """What a library's star import may hide. The project's own are followed name by name."""
        before, after = (
            {e.spelled for e in stars if e.symbol and e.symbol.path == OUTSIDE}
            for tree in (self.old, self.new)
            for stars in [(e for e in tree.imports(path) if e.spelled.endswith("*"))]
        )
        modules = self.old[path].module, self.new[path].module
        return under_a_new_star(*modules) if before != after else set()

    @cached_property
    def _changed_members(self) -> dict[str, list[Symbol]]:
        found: dict[str, list[Symbol]] = {}
        for each in self.old_symbols:
            is_value = self.old[each.path].is_value(each.name)
            if each.owner.name and (not self.by_name(each) or (is_value and self.is_edited(each))):
                found.setdefault(each.last_name, []).append(each)
        return found

    def sees(self, user: Symbol, member: Symbol) -> bool:
        """Whether `x.name` may mean this member there. What `x` is, only a run could tell."""
        return user.path == member.path or member.owner.last_name in self.old.snapshot.text(
            user.path
        )

    def users(self, symbol: Symbol) -> Iterator[Symbol]:
        """In the old tree."""
        for path in self.old.mentioning([symbol.last_name]):
            for each in self.old.symbols(path):
                if each != symbol and self.uses_of(self.old, each, symbol):
                    yield each

    def uses_of(self, tree: Tree, user: Symbol, symbol: Symbol) -> list[ast.AST]:
        if not symbol.owner.name:
            return [each.node for each in tree.references(user) if each.symbol == symbol]
        nodes = walk(tree[user.path].own_nodes(user.name)) if self.sees(user, symbol) else ()
        named = (each for each in nodes if isinstance(each, ast.Attribute | ast.Name))
        return [each for each in named if last_name(each) == symbol.last_name]

    def keeps_its_signature(self, symbol: Symbol) -> bool:
        after = self.successor(symbol)
        old = self.old[symbol.path].function(symbol.name)
        new = after and self.new[after.path].function(after.name)
        return bool(old and new and not static.signature_change(old, new))

    def takes_its_calls(self, symbol: Symbol) -> bool:
        after = self.successor(symbol)
        old = self.old[symbol.path].function(symbol.name)
        new = after and self.new[after.path].function(after.name)
        return bool(old and new and static.takes_the_same_calls(old, new))

    def is_where_it_was(self, symbol: Symbol) -> bool:
        """Whether code that uses it can stay as it is."""
        is_function = self.old[symbol.path].function(symbol.name)
        return bool(self.by_name(symbol)) and (not is_function or self.takes_its_calls(symbol))

    @cached_property
    def _unsettled(self) -> tuple[set[Symbol], set[Symbol]]:
        """On each side, the parts that have no like on the other to be compared with."""
        settled = {
            each
            for each in self.old_symbols
            if not self.differs(each)
            and (not self.old[each.path].function(each.name) or self.keeps_its_signature(each))
        }
        return {*self.old_symbols} - settled, {*self._new_symbols} - {*map(self.successor, settled)}

    @cached_property
    def shifts(self) -> dict[Path, int]:
        """By the old path and the new alike."""
        numbered = enumerate(self.places.items(), 1)
        return {path: at * FILE_LINES for at, paths in numbered for path in paths}

    def beyond(self, symbol: Symbol, also: Collection[Symbol]) -> list[dict[Path, list[ast.stmt]]]:
        """On each side, the code in other files that only a run of this function can vouch for."""
        gone, added = self._unsettled
        moved = {after for each in also if (after := self.successor(each))}
        sides = (
            (self.old, symbol, {*gone, *also}),
            (self.new, self.successor(symbol), added | moved),
        )
        return [self._beyond(tree, start, pool) if start else {} for tree, start, pool in sides]

    def _beyond(self, tree: Tree, start: Symbol, pool: set[Symbol]) -> dict[Path, list[ast.stmt]]:
        members = sorted(e for e in {*pool, *tree.symbols(start.path)} if e.owner.name)
        seen, found = [start], dict[Path, list[ast.stmt]]()
        for symbol in seen:
            source = tree[symbol.path]
            used = [each.symbol for each in tree.references(symbol) if each.symbol]
            names = set(map(last_name, walk(source.own_nodes(symbol.name))))
            used += (
                each
                for each in members
                if each.last_name in names
                or (each.owner == symbol and each.last_name in _CALLED_UNNAMED)
            )
            near = (e for e in dict.fromkeys(used) if e in pool or e.path == start.path)
            seen += [each for each in near if each not in seen]
            if symbol.path != start.path and not source.owner(symbol.name):
                for statement in map(copy.deepcopy, source.parts[symbol.name]):
                    ast.increment_lineno(statement, self.shifts[symbol.path])
                    found.setdefault(symbol.path, []).append(statement)
        return found

    @cached_property
    def moved(self) -> dict[str, str]:
        """Where the new version finds what inputs name, in the form that a worker is told of it."""
        pairs = (
            (_spelled(self.old, each), _spelled(self.new, after))
            for each in (*map(Symbol, self.places), *self.old_symbols)
            if (after := self.successor(each)) and after.path != OUTSIDE and not each.owner.name
        )
        return {before: after for before, after in pairs if before != after}

    @cached_property
    def withheld(self) -> dict[str, str]:
        """What is gone can be no input to the new version, so it is none to the old."""
        gone = (e for e in self.old_symbols if not (e.owner.name or self.successor(e)))
        return {_spelled(self.old, each): f"builtins:<the old {each.name}>" for each in gone}


def _spelled(tree: Tree, symbol: Symbol) -> str:
    return f"{tree.layout.module_name(symbol.path)}:{symbol.name}"


def _kind(tree: Tree, symbol: Symbol) -> str:
    source = tree[symbol.path]
    if not symbol.name:
        return "module"
    return "value" if source.is_value(symbol.name) else "class" if source.owner(symbol.name) else ""


def _body(tree: Tree, symbol: Symbol) -> list[object]:
    return shape(getattr(tree[symbol.path].parts[symbol.name][-1], "body", ()))


def _code(tree: Tree, symbol: Symbol) -> list[object]:
    """Without its own name. A hint counts only in a class that may read it."""
    source = tree[symbol.path]
    owner = source.owner(symbol.owner.name)
    match nodes := source.own_nodes(symbol.name):
        case [ast.AnnAssign(annotation=hint, value=value)] if owner and owner.bases:
            return shape(filter(None, (hint, value)))
        case [ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=value)]:
            return shape(filter(None, [value]))
    return shape(nodes, inside=not source.is_value(symbol.name))
