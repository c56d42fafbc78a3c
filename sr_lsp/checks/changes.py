"""What differs between two versions of a file: which functions, and which probes in them."""

import ast
import copy
import difflib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

from sr_lsp.checks import names as global_names
from sr_lsp.checks.dead import dead_probes
from sr_lsp.checks.static import definitions_by_name, is_called_otherwise
from sr_lsp.sandbox.worker.probes import LOOPS, probe_id, probed_nodes
from sr_lsp.syntax.module import Definition, Function, Module, last_name, walk, walk_own
from sr_lsp.syntax.scopes import parameters
from sr_lsp.syntax.units import qualified_name

Probes = tuple[set[int], set[int]]
"""In the old code, and in the new."""
_BODIES = ("body", "orelse", "finalbody", "handlers", "cases")
_Probed = ast.stmt | ast.expr
_Fork = ast.If | ast.IfExp | ast.For | ast.AsyncFor | ast.While
_CODE: WeakKeyDictionary[Function, tuple[str, ...]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Version:
    module: Module
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The name here of a function that the other version knows by another."""
    beyond: Sequence[ast.stmt] = ()
    """What the function to be compared uses in other files, with its lines shifted."""
    suspects: frozenset[int] = frozenset()
    """Probes of code that reads as it did, but whose names have come to mean something else."""

    @cached_property
    def functions(self) -> dict[str, Function]:
        found = definitions_by_name(self.module).items()
        own = {name: node for name, node in found if isinstance(node, Function)}
        kept = {name: node for name, node in own.items() if name not in self.renamed.values()}
        return kept | {name: own[here] for name, here in self.renamed.items()}

    @cached_property
    def loose(self) -> list[ast.stmt]:
        """The simple statements that run on import."""
        found = (each for each in walk_own(self.module.tree.body) if isinstance(each, ast.stmt))
        return [each for each in found if not isinstance(each, Function)]

    @property
    def values(self) -> list[ast.stmt]:
        return [each for each in self.loose if not isinstance(each, ast.ClassDef)]

    def name_of(self, function: str) -> str:
        """Its name in the code, which a property's getter and setter share."""
        return qualified_name(self.module, self.functions[function])

    def namesakes(self, function: str) -> list[str]:
        """The functions of the same name, itself among them, in the file's order."""
        return [each for each in self.functions if self.name_of(each) == self.name_of(function)]

    def reach(self, function: str) -> list[ast.stmt]:
        """The function, and the functions and top-level values of the file that it may use."""
        return [*self.reach_from(self.functions[function]), *self.beyond]

    def reach_from(self, start: ast.stmt, *, but: Set[str] = frozenset()) -> list[ast.stmt]:
        """Within the file, and without following some names."""
        found, seen = [start], {start}
        for statement in found:
            if statement not in self._used:
                self._used[statement] = _used_by(statement)
            used = (e for name in self._used[statement] - but for e in self.binders.get(name, ()))
            found += sorted(fresh := set(used) - seen, key=self._order.__getitem__)
            seen |= fresh
        return found

    @cached_property
    def binders(self) -> dict[str, list[ast.stmt]]:
        """The functions, methods and top-level statements that bind each name."""
        found: dict[str, list[ast.stmt]] = {}
        for each in self._order:
            for name in _bound_by(each):
                found.setdefault(name, []).append(each)
        return found

    @cached_property
    def _order(self) -> dict[ast.stmt, int]:
        return {each: at for at, each in enumerate([*self.functions.values(), *self.values])}

    @cached_property
    def _used(self) -> dict[ast.stmt, set[str]]:
        return {}


def changed_in(old: Version, new: Version, function: str) -> Probes:
    own = old.functions[function], new.functions[function]
    gone, added = changed_probes(old.reach(function), new.reach(function), own)
    return gone, added | new.suspects


def changed_probes(
    old: Iterable[ast.stmt], new: Iterable[ast.stmt], own: tuple[Function, Function] | None = None
) -> Probes:
    """The live probes that only the old code has, and those that only the new code has.

    Each function is held against its own other version. `own` are known to be such a pair.
    """
    old, new = list(old), list(new)
    functions = [dict(_functions_in(side)) for side in (old, new)]
    gone, added = _aligned(*(_listing(side, into_functions=False) for side in (old, new)))
    for was, now in _edited(functions[0], functions[1], own):
        listings = [_listing(each.body) if each else [] for each in (was, now)]
        was_dead, is_dead = (dead_probes(each) if each else set() for each in (was, now))
        # What has died or come to life has changed, though it reads as it did.
        before = [each for each in listings[0] if probe_id(each) not in was_dead]
        after = [each for each in listings[1] if probe_id(each) not in is_dead]
        lost, gained = _aligned(before, after)
        gained |= _readers(after, gained)
        if was and now and is_called_otherwise(was, now):
            gained |= _aligned([], after)[1]
        if gained & is_dead:  # A way that is closed now may have been open.
            lost |= _aligned(after, before)[1]
        gone, added = gone | (lost - was_dead), added | (gained - is_dead)
    return gone, added


def _functions_in(nodes: Iterable[ast.AST], prefix: str = "") -> Iterator[tuple[Function, str]]:
    for node in nodes:
        if isinstance(node, Function):
            yield node, prefix + node.name
        elif not isinstance(node, ast.expr):
            inside = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
            yield from _functions_in(ast.iter_child_nodes(node), inside)


def _edited(
    old: dict[Function, str], new: dict[Function, str], own: tuple[Function, Function] | None
) -> Iterator[tuple[Function | None, Function | None]]:
    """Paired by name and code, then by name, and then by code, which a renamed one keeps."""
    names = old | new
    code = {each: code_of(each) for each in names}
    before, after = ([e for e in side if e not in (own or ())] for side in (old, new))
    pairs = [own] if own else []
    for key in ({e: (names[e], code[e]) for e in names}, names, code):
        waiting: dict[object, list[Function]] = {}
        for each in after:
            waiting.setdefault(key[each], []).append(each)
        pairs += [(e, waiting[key[e]].pop(0)) for e in before if waiting.get(key[e])]
        lefts, rights = {was for was, _ in pairs}, {now for _, now in pairs}
        before, after = [e for e in before if e not in lefts], [e for e in after if e not in rights]
    yield from ((was, now) for was, now in pairs if code[was] != code[now])
    yield from ((each, None) for each in before)
    yield from ((None, each) for each in after)


def code_of(function: Function) -> tuple[str, ...]:
    if function not in _CODE:
        _CODE[function] = tuple(map(ast.dump, (function.args, *function.body)))
    return _CODE[function]


def _aligned(before: list[_Probed], after: list[_Probed]) -> Probes:
    """A condition is tried once it has gone both ways, and a loop once it has turned twice."""
    matcher = difflib.SequenceMatcher(
        None, list(map(_header, before)), list(map(_header, after)), autojunk=False
    )
    same = {
        before[at + step]: after[to + step]
        for at, to, size in matcher.get_matching_blocks()
        for step in range(size)
    }
    crossed = dict(_crossings(same))
    gone = set(before) - (same.keys() - crossed.keys())
    added = set(after) - {now for was, now in same.items() if was not in crossed}
    forks = [each for group in crossed.values() for each in group if isinstance(each, _Fork)]
    ways = {
        probe for each in (*_untried(before, after, added), *forks) for probe in _ways_out(each)
    }
    return set(map(probe_id, gone)), set(map(probe_id, added)) | ways


def _crossings(same: Mapping[_Probed, _Probed]) -> Iterator[tuple[_Probed, set[_Probed]]]:
    """Each old statement that is kept, with the kept blocks that it has moved into or out of."""
    around: dict[_Probed, set[tuple[_Probed, str]]] = defaultdict(set)
    for was, now in same.items():
        for side, block in itertools.product((was, now), _BODIES):
            inside = getattr(side, block, ()) if isinstance(side, ast.stmt) else ()
            for each in (each for each in walk(inside) if isinstance(each, ast.stmt)):
                around[each].add((now, block))
    for was, now in same.items():
        if blocks := {block for block, _ in around[was] ^ around[now]}:
            yield was, blocks


def _readers(listing: list[_Probed], changed: set[int]) -> set[int]:
    """A value that is worked out in a new way has been tried only where it was used."""
    bound = {name for each in listing if probe_id(each) in changed for name in _stored_by(each)}
    return {
        probe_id(each)
        for each in listing
        if isinstance(each, ast.stmt)
        and any(
            isinstance(e, ast.Name) and isinstance(e.ctx, ast.Load) and e.id in bound
            for e in ast.walk(_bare(each))
        )
    }


def _stored_by(node: _Probed) -> set[str]:
    is_assignment = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)
    names = (each for each in ast.walk(node) if is_assignment and isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, ast.Store)}


def _untried(before: list[_Probed], after: list[_Probed], added: set[_Probed]) -> list[_Fork]:
    """The new loops and conditions, and those that test a flag which is set in a new way."""
    known = {
        ast.dump(each.test) for each in _within(before) if isinstance(each, ast.If | ast.IfExp)
    }
    flags = {name for each in added if isinstance(each, ast.Assign) for name in _bound_by(each)}
    loops: list[_Fork] = [each for each in added if isinstance(each, LOOPS)]
    return loops + [
        each
        for each in set(_within(after))
        if isinstance(each, ast.If | ast.IfExp)
        and (each if isinstance(each, ast.If) else each.body) in after
        and (test := ast.unparse(each.test).removeprefix("not ")) != "TYPE_CHECKING"
        and (ast.dump(each.test) not in known or test in flags)
    ]


def _within(listing: list[_Probed]) -> Iterator[ast.AST]:
    return walk(each for each in listing if not isinstance(each, Definition))


def _ways_out(node: _Fork) -> list[int]:
    if isinstance(node, ast.IfExp):
        return [probe_id(node.body), probe_id(node.orelse)]
    blocks = (node.body, node.orelse) if isinstance(node, ast.If) else (node.body,)
    firsts = [probe_id(each) for block in blocks for each in _listing(block)[:1]]
    return firsts if isinstance(node, ast.If) and node.orelse else [*firsts, -probe_id(node)]


def all_probes(function: ast.AST) -> set[int]:
    nodes = [each for each in probed_nodes(function) if each is not function]
    skips = {-probe_id(each) for each in nodes if isinstance(each, ast.If) and not each.orelse}
    return set(map(probe_id, nodes)) | skips


def probes_at(line: int | None, statements: Iterable[ast.stmt]) -> set[int]:
    """The live ones of the innermost statement on that line, within any of these functions."""
    for function in (each for each in statements if line and isinstance(each, Function)):
        around = [
            each
            for each in _listing(function.body)
            if isinstance(each, ast.stmt) and each.lineno <= (line or 0) <= (each.end_lineno or 0)
        ]
        if around:
            ways = _ways_out(around[-1]) if isinstance(around[-1], _Fork) else []
            return {probe_id(around[-1]), *ways} - dead_probes(function)
    return set()


def affected_functions(old: Version, new: Version) -> list[str]:
    """Those that both have, and that differ or use a top-level value that differs.

    A private one that takes other arguments now is judged through those that call it.
    """
    before, after = ({_header(each): each for each in side.loose} for side in (old, new))
    changed = {name for key in before.keys() - after.keys() for name in _bound_by(before[key])}
    return [
        name
        for name, node in _alike(old, new).items()
        if _without_docstrings(node) != _without_docstrings(new.functions[name])
        or changed & {last_name(each) for each in ast.walk(node)}
    ]


def _alike(old: Version, new: Version) -> dict[str, Function]:
    """The old functions that can be called as they were."""
    shared = ((name, node) for name, node in old.functions.items() if name in new.functions)
    return {k: node for k, node in shared if not is_called_otherwise(node, new.functions[k])}


def readers_of_rebound(old: Version, new: Version) -> dict[str, set[int]]:
    """By function, the live statements that use a name which has come to mean another thing."""
    rebound, alike = global_names.rebound(old.module, new.module), _alike(old, new)
    unlike = {e.name for k, e in old.functions.items() if k not in alike and e.name[0] == "_"}
    found = {}
    for name, was in alike.items():
        node = new.functions[name]
        read = frozenset(each.id for each in global_names.reads(old.module, was, rebound))
        uses: list[ast.AST] = [*global_names.reads(new.module, node, read)]
        named = (e for e in walk(node.body if unlike else ()) if isinstance(e, ast.expr))
        if uses := uses + [each for each in named if last_name(each) in unlike]:
            probes = {probe_id(new.module.statement_of(each)) for each in uses}
            found[name] = probes - dead_probes(node)
    return found


def shared_globals(old: Version, new: Version, statements: Iterable[ast.stmt]) -> list[str]:
    """The top-level variables that both versions have and that the statements mention."""
    mentioned = {last_name(node) for node in walk(statements)}
    before, after = (
        {name for name, each in side.module.scopes.module.bindings.items() if each.is_variable}
        for side in (old, new)
    )
    return sorted(mentioned & before & after)


def _used_by(statement: ast.stmt) -> set[str]:
    if not isinstance(statement, Function):
        return {*map(last_name, ast.walk(statement))} - _bound_by(statement)
    given = {each.arg for each in parameters(statement.args)}
    own = {e for e in walk_own(statement.body) if isinstance(e, ast.Name) and e.id in given}
    return {last_name(each) for each in ast.walk(statement) if each not in own}


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, Definition):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {each.asname or each.name.partition(".")[0] for each in statement.names}
    if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return set()
    stored = (e for e in ast.walk(statement) if isinstance(getattr(e, "ctx", None), ast.Store))
    return {last_name(getattr(each, "value", each)) for each in stored} - {""}


def _listing(statements: Iterable[ast.stmt], *, into_functions: bool = True) -> list[_Probed]:
    nodes = {node for each in statements for node in probed_nodes(each, into_functions)}
    # Two may start at one place, and the set's order would then differ between the versions.
    return sorted(nodes, key=lambda each: (probe_id(each), each.end_lineno, each.end_col_offset))


def _header(node: ast.AST) -> str:
    return ast.dump(_bare(node))


def _bare(node: ast.AST) -> ast.AST:
    """A statement without the blocks inside it."""
    bare = copy.copy(node)
    for block in _BODIES if isinstance(node, ast.stmt) else ():
        if hasattr(bare, block):
            setattr(bare, block, [])
    return bare


def _without_docstrings(function: Function) -> str:
    bare = copy.copy(function)
    bare.body = function.body if ast.get_docstring(function) is None else function.body[1:]
    return ast.dump(bare)
