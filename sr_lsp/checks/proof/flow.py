"""Prove that two versions of a file make the same events, by checking what `core` must assume."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from sr_lsp.checks.proof.callees import Callees, wraps
from sr_lsp.checks.proof.core.frames import Key, World, decorators, mangled, signature
from sr_lsp.checks.proof.core.functions import lowered
from sr_lsp.checks.proof.core.values import Known, NotModelledError
from sr_lsp.checks.proof.core.walk import PartedError, Proof
from sr_lsp.checks.proof.family import Member
from sr_lsp.checks.proof.headers import Headers, are_postponed
from sr_lsp.checks.proof.names import Names, values_of
from sr_lsp.checks.proof.obstacle import ObstacleError, parting
from sr_lsp.checks.proof.outline import Outline, Part, Side, require_our_syntax
from sr_lsp.checks.readers import Readers
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Function, Module, last_name, walk
from sr_lsp.syntax.narrow import narrowed
from sr_lsp.syntax.reflection import evaluates_text


def obstacle_to_flow(
    old: Module,
    new: Module,
    neighbours: Neighbours | None = None,
    *,
    python: str | None = None,
    only: str | None = None,
) -> ObstacleError | None:
    """None if they are proved the same. `python` is the project's, and is not started.

    With `only`, that function is compared, and the caller vouches for the names that it uses.
    """
    if not neighbours:
        snapshot = Snapshot.empty()
        neighbours = Neighbours(snapshot, snapshot.top / "code.py")
    try:
        _Files(Outline(Side(old), Side(new), only), neighbours, python).prove()
    except ObstacleError as obstacle:
        return obstacle
    except NotModelledError as what:
        return ObstacleError(f"the proof does not cover {what}")
    except RecursionError:
        return ObstacleError("the code is nested too deeply")
    return None


@dataclass(frozen=True)
class _Files:
    outline: Outline
    neighbours: Neighbours
    python: str | None

    @property
    def _sides(self) -> tuple[Side, Side]:
        return self.outline.old, self.outline.new

    def prove(self) -> None:
        old, new = self._sides
        self.outline.pair()
        if self.outline.only:
            for side in self._sides:
                _keep_what_is_used(side)
        for side, other in ((old, new), (new, old)):
            require_our_syntax(side)
            self._require_own_names(side, other)
        worlds = [self._world(old, new), self._world(new, old)]
        Headers(self.outline, self.neighbours, self.python).require_harmless()
        self._require_no_reader()
        pairs = list(zip(old.changed, new.changed, strict=True))
        for keys in _renamed(old, new):
            pairs.append((old.own[keys[0]], new.own[keys[1]]))
            same = Known("global", keys[0])
            worlds = [
                replace(e, own={**e.own, key: same}) for e, key in zip(worlds, keys, strict=True)
            ]
        for parts in pairs:
            self._prove_function(parts, worlds)

    def _require_own_names(self, side: Side, other: Side) -> None:
        names, is_new = Names(side, self.neighbours, self._callees), side is self.outline.new
        for key, part in side.own.items():
            names.require_free(key, is_new=is_new, is_whole=not self.outline.only)
            line = part.node.lineno if is_new else None
            if key[0]:
                owners = {e[0] for e in (*side.own, *other.own) if e[0] and e[1] == key[1]}
                if len(owners) > 1:
                    raise ObstacleError(f"`{key[1]}` has changed in more than one class", line)
                member = Member(side, key, is_new, self.neighbours, self._callees, self.python)
                for claim in member.claims(other.module):
                    raise ObstacleError(
                        f"`{key[1]}` is {'new' if is_new else 'gone'}, and {claim}", line
                    )
            elif late := [each for each in side.changed if not names.is_ready(part.top, each)]:
                function = getattr(late[0].node, "name", "")
                words = (
                    f"`{function}` may be called before `{key[1]}` is defined: put that above it"
                )
                raise ObstacleError(words, line)

    def _world(self, side: Side, other: Side) -> World:
        nested = (e for each in other.code for e in walk(each.body) if isinstance(e, Function))
        return World(
            values_of(side),
            Names(side, self.neighbours, self._callees).builtins(self._words),
            nested={each.name for each in nested},
            evaluates_hints=not are_postponed(side.module),
        )

    @cached_property
    def _callees(self) -> Callees:
        old, new = self._sides
        return Callees(old.module, self.neighbours, [*old.code, *new.code])

    @cached_property
    def _words(self) -> set[str]:
        nodes = walk(each for side in self._sides for each in side.code)
        return {each.id for each in nodes if isinstance(each, ast.Name)}

    def _prove_function(self, parts: tuple[Part, Part], worlds: list[World]) -> None:
        """First with every read of a global as an event, which assumes and searches for least."""
        try:
            _compare(parts, worlds, self._callees)
        except (ObstacleError, NotModelledError):
            views = [
                (Names(side, self.neighbours, self._callees), e)
                for side, e in zip(self._sides, parts, strict=True)
            ]
            steady = {
                e for e in self._words if all(names.is_steady(e, part) for names, part in views)
            }
            if not steady:
                raise
            _compare(parts, [replace(each, steady=steady) for each in worlds], self._callees)

    def _require_no_reader(self) -> None:
        """The proof takes it that no other code can see a function's variables."""
        old, new = self._sides
        if words := self._callees.reader():
            raise ObstacleError(f"`{words}` may read the code or its variables")
        readers = Readers(old.module, self.neighbours)
        for side, module in zip(self._sides, narrowed(old.module, new.module), strict=True):
            names = {each.name for each in side.code}
            for scope in module.scopes.all:
                if isinstance(scope.node, Function) and scope.node.name in names:
                    reader = readers.of_variables(module, scope)
                    if words := reader.words if reader else evaluates_text(module, scope.node):
                        raise ObstacleError(
                            f"{words} may read the variables of `{scope.node.name}`"
                        )


def _compare(parts: tuple[Part, Part], worlds: list[World], callees: Callees) -> None:
    programs = []
    for part, world in zip(parts, worlds, strict=True):
        assert isinstance(part.node, Function)
        programs.append(lowered(world, part.node, part.owner))
    proof = Proof(callees.cleans_up, wraps)
    try:
        proof.compare(programs[0], programs[1])
    except PartedError as parted:
        raise parting(parted) from None
    if node := callees.pinned(proof.moved):
        what = ast.unparse(getattr(node, "func", node))
        raise ObstacleError(f"`{what}` looks at its callers, and now runs in another frame")


def _keep_what_is_used(side: Side) -> None:
    used, pending = dict[Key, Part](), list(side.changed)
    for part in pending:
        words = set(re.findall(r"\w+", side.text_of(part.node)))
        for key, each in side.own.items():
            if key not in used and key[1] in {mangled(part.owner, word) for word in words}:
                used[key] = each
                pending.append(each)
    side.rest += (each.node for key, each in side.own.items() if key not in used)
    side.own = {key: each for key, each in side.own.items() if key in used}


def _renamed(old: Side, new: Side) -> Iterator[tuple[Key, Key]]:
    """A function that is the same but for its name is no helper, and so need not be inlined."""
    gone = {shape: key for key, shape in _nameless(old)}
    for key, shape in _nameless(new):
        if was := gone.pop(shape, None):
            yield was, key


def _nameless(side: Side) -> Iterator[tuple[Key, tuple[object, ...]]]:
    """Those that are only called, since whoever is handed a function can read its name."""
    nodes = list(walk(side.code)) if side.own else []
    callees = {each.func for each in nodes if isinstance(each, ast.Call)}
    values = {
        last_name(e) for e in nodes if isinstance(e, ast.Name | ast.Attribute) and e not in callees
    }
    for key, part in side.own.items():
        if isinstance(node := part.node, Function) and node.name not in values:
            defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
            if all(isinstance(each, ast.Constant) for each in defaults):
                header = signature(node), *decorators(node), *map(ast.dump, defaults)
                body = " ".join(map(ast.dump, node.body)).replace(f"'{node.name}'", "''")
                yield key, (key[0], *header, body)
