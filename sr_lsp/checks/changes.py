"""What differs between two versions of a file: which functions, and which probes in them."""

import ast
import copy
import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sr_lsp.checks.static import definitions_by_name
from sr_lsp.sandbox.worker.probes import probe_id, probed_nodes
from sr_lsp.syntax.module import Definition, Function, Module, last_name, walk, walk_own
from sr_lsp.syntax.units import qualified_name

_BODIES = ("body", "orelse", "finalbody", "handlers", "cases")
_Probed = ast.stmt | ast.expr
_Fork = ast.If | ast.IfExp | ast.For | ast.While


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
        found: list[ast.stmt] = [self.functions[function]]
        unseen = [*self.functions.values(), *self.values]
        for statement in found:
            names = {last_name(node) for node in ast.walk(statement)}
            if not isinstance(statement, Function):
                names -= _bound_by(statement)
            found += [each for each in unseen if _bound_by(each) & names and each not in found]
        return [*found, *self.beyond]


def changed_in(old: Version, new: Version, function: str) -> tuple[set[int], set[int]]:
    gone, added = changed_probes(old.reach(function), new.reach(function))
    return gone, added | new.suspects


def changed_probes(old: Iterable[ast.stmt], new: Iterable[ast.stmt]) -> tuple[set[int], set[int]]:
    """The probes that only the old code has, and those that only the new code has.

    A condition has not been tried until it has gone both ways, nor a loop until it has turned.
    """
    before, after = _listing(old), _listing(new)
    gone, added = set(before), set(after)
    matcher = difflib.SequenceMatcher(
        None, list(map(_header, before)), list(map(_header, after)), autojunk=False
    )
    for at, to, size in matcher.get_matching_blocks():
        gone -= set(before[at : at + size])
        added -= set(after[to : to + size])
    ways = {probe for each in _untried(before, after, added) for probe in _ways_out(each)}
    return set(map(probe_id, gone)), set(map(probe_id, added)) | ways


def _untried(before: list[_Probed], after: list[_Probed], added: set[_Probed]) -> list[_Fork]:
    """The new loops and conditions, and those that test a flag which is set in a new way."""
    known = {ast.dump(each.test) for each in walk(before) if isinstance(each, ast.If | ast.IfExp)}
    flags = {name for each in added if isinstance(each, ast.Assign) for name in _bound_by(each)}
    loops: list[_Fork] = [each for each in added if isinstance(each, ast.For | ast.While)]
    return loops + [
        each
        for each in set(walk(after))
        if isinstance(each, ast.If | ast.IfExp)
        and (each if isinstance(each, ast.If) else each.body) in after
        and (test := ast.unparse(each.test).removeprefix("not ")) != "TYPE_CHECKING"
        and (ast.dump(each.test) not in known or test in flags)
    ]


def _ways_out(node: _Fork) -> list[int]:
    if isinstance(node, ast.IfExp):
        return [probe_id(node.body), probe_id(node.orelse)]
    blocks = (node.body, node.orelse) if isinstance(node, ast.If) else (node.body,)
    firsts = [probe_id(each) for block in blocks for each in _listing(block)[:1]]
    return [*firsts, -probe_id(node)] if isinstance(node, ast.If) and not node.orelse else firsts


def all_probes(function: ast.AST) -> set[int]:
    nodes = [each for each in probed_nodes(function) if each is not function]
    skips = {-probe_id(each) for each in nodes if isinstance(each, ast.If) and not each.orelse}
    return set(map(probe_id, nodes)) | skips


def affected_functions(old: Version, new: Version) -> list[str]:
    """Those that both have, and that differ or use a top-level value that differs."""
    before, after = ({_header(each): each for each in side.loose} for side in (old, new))
    values = {name for key in before.keys() - after.keys() for name in _bound_by(before[key])}
    return [
        name
        for name, node in old.functions.items()
        if name in new.functions
        and (
            _without_docstrings(node) != _without_docstrings(new.functions[name])
            or values & {last_name(each) for each in ast.walk(node)}
        )
    ]


def shared_globals(old: Version, new: Version, statements: Iterable[ast.stmt]) -> list[str]:
    """The top-level variables that both versions have and that the statements mention."""
    mentioned = {last_name(node) for node in walk(statements)}
    before, after = (
        {name for name, each in side.module.scopes.module.bindings.items() if each.is_variable}
        for side in (old, new)
    )
    return sorted(mentioned & before & after)


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, Definition):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {each.asname or each.name.partition(".")[0] for each in statement.names}
    if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return set()
    stored = (e for e in ast.walk(statement) if isinstance(getattr(e, "ctx", None), ast.Store))
    return {last_name(getattr(each, "value", each)) for each in stored} - {""}


def _listing(statements: Iterable[ast.stmt]) -> list[_Probed]:
    return sorted({node for each in statements for node in probed_nodes(each)}, key=probe_id)


def _header(node: ast.AST) -> str:
    """A statement without the blocks inside it."""
    bare = copy.copy(node)
    for block in _BODIES if isinstance(node, ast.stmt) else ():
        if hasattr(bare, block):
            setattr(bare, block, [])
    return ast.dump(bare)


def _without_docstrings(function: Function) -> str:
    bare = copy.copy(function)
    bare.body = function.body if ast.get_docstring(function) is None else function.body[1:]
    return ast.dump(bare)
