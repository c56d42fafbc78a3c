"""Two versions of a file, statement by statement: what they share, and what only one has."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sr_lsp.checks.proof.core.frames import Key, bound_by, decorators, mangled, signature
from sr_lsp.checks.proof.hints import typing_imports
from sr_lsp.checks.proof.obstacle import ObstacleError
from sr_lsp.syntax.module import Definition, Function, Module, compile_quietly

PLAIN_DECORATORS = {"staticmethod", "classmethod"}


@dataclass(frozen=True)
class Part:
    node: ast.stmt
    owner: str
    top: int
    """Which of the file's top-level statements it is, or is in."""


@dataclass
class Side:
    module: Module
    own: dict[Key, Part] = field(default_factory=dict)
    """The functions and constants that the other version lacks."""
    changed: list[Part] = field(default_factory=list)
    """The functions that both have, with other code. In the same order on each side."""
    rest: list[ast.AST] = field(default_factory=list)
    classes: dict[str, ast.ClassDef] = field(default_factory=dict)

    def text_of(self, node: ast.AST) -> str:
        module = self.module
        return (
            module.lines_of(node).of(module.text)
            if isinstance(node, ast.stmt)
            else ast.unparse(node)
        )

    @cached_property
    def binders(self) -> dict[str, list[tuple[int, ast.AST]]]:
        """For each top-level name, the nodes that bind it, with the place of their statements."""
        found: dict[str, list[tuple[int, ast.AST]]] = {}
        for at, statement in enumerate(self.module.tree.body):
            for node in on_import(statement):
                for name in bound_by([node]):
                    found.setdefault(name, []).append((at, node))
        return found

    @cached_property
    def declared_global(self) -> set[str]:
        lines = re.findall(r"\bglobal\b((?:[\w \t,]|\\\r?\n)+)", self.module.text)
        names = set(re.findall(r"\w+", " ".join(lines)))
        private = tuple(each for each in names if each.startswith("__"))  # A class mangles them.
        return names | {each for each in self.binders if each.endswith(private)}

    def binds(self, name: str) -> bool:
        return name in self.binders or name in self.declared_global | self.module.hidden_names

    @property
    def code(self) -> list[Function]:
        """All that the proof may walk."""
        parts = (*self.changed, *self.own.values())
        return [each.node for each in parts if isinstance(each.node, Function)]


def on_import(statement: ast.AST, *, classes: bool = False) -> Iterator[ast.AST]:
    """Without the bodies of its functions, or, unless asked, of its classes."""
    pending = [statement]
    while pending:
        yield (node := pending.pop())
        is_closed = isinstance(node, Function) or (isinstance(node, ast.ClassDef) and not classes)
        skipped = set(getattr(node, "body", ())) if is_closed else ()
        pending += (each for each in ast.iter_child_nodes(node) if each not in skipped)


@dataclass(frozen=True)
class Outline:
    old: Side
    new: Side
    only: str | None
    """The one function to compare, if others vouch for the rest of the file."""

    def pair(self, owner: str = "", blocks: Sequence[Sequence[Part]] = ()) -> None:
        sides = self.old, self.new
        blocks = blocks or [
            [Part(each, "", at) for at, each in enumerate(side.module.tree.body)] for side in sides
        ]
        blocks = [[each for each in block if not _does_nothing(each.node)] for block in blocks]
        named = [{_name(each.node): each.node for each in block} for block in blocks]
        kept: list[list[Part]] = [[], []]
        for at, (side, block) in enumerate(zip(sides, blocks, strict=True)):
            for part in block:
                name, other = _name(part.node), named[1 - at]
                if name and _is_alone(part.node, other.get(name)) and self._may_own(owner, name):
                    if any([_name(e.node) for e in each].count(name) > 1 for each in blocks):
                        raise ObstacleError(f"`{name}` is defined twice")
                    side.own[owner, mangled(owner, name)] = part
                elif owner or not typing_imports(part.node):
                    kept[at].append(part)
        if self.only:
            self._pair_by_name(owner, *kept)
        else:
            self._pair_in_order(*kept)

    def _may_own(self, owner: str, name: str) -> bool:
        is_import = not owner and all(side.binds(name) for side in (self.old, self.new))
        kinds = [type(side.binders.get(name, [(0, None)])[0][1]) for side in (self.old, self.new)]
        return not (is_import and ast.alias in kinds) and f"{owner}.{name}".lstrip(".") != self.only

    def _pair_by_name(self, owner: str, before: list[Part], after: list[Part]) -> None:
        assert self.only
        inner = self.only.removeprefix(f"{owner}." if owner else "").partition(".")[0]
        found = [
            [e for e in block if getattr(e.node, "name", "") == inner] for block in (before, after)
        ]
        for side, block, chosen in zip((self.old, self.new), (before, after), found, strict=True):
            side.rest += (each.node for each in block if each not in chosen)
        if not found[0]:
            raise ObstacleError(f"`{self.only}` is not a plain function")
        self._pair_in_order(*found)

    def _pair_in_order(self, before: Sequence[Part], after: Sequence[Part]) -> None:
        for old, new in zip(before, after, strict=False):
            is_same = old.node.col_offset == new.node.col_offset and not self.only
            if is_same and self.old.text_of(old.node) == self.new.text_of(new.node):
                self._share(old.node, new.node)
            else:
                self._differing(old, new)
        if len(before) != len(after):
            raise _outside(after[len(before)] if len(after) > len(before) else None)

    def _share(self, old: ast.AST, new: ast.AST) -> None:
        self.old.rest.append(old)
        self.new.rest.append(new)

    def _differing(self, old: Part, new: Part) -> None:
        before, after = old.node, new.node
        if type(before) is not type(after) or getattr(before, "name", 0) != getattr(
            after, "name", 0
        ):
            raise _outside(new)
        for side, node in ((self.old, before), (self.new, after)):
            if side.module.downlevel:
                _require_our_syntax(side, node)
        if isinstance(before, Function) and isinstance(after, Function):
            if signature(before) != signature(after) or not self._is_same(_header, old, new):
                raise ObstacleError(f"`{after.name}` is declared in another way", after.lineno)
            self.old.changed.append(old)
            self.new.changed.append(new)
        elif isinstance(before, ast.ClassDef) and isinstance(after, ast.ClassDef):
            if not self._is_same(_header, old, new):
                raise _outside(new)
            owner = f"{old.owner}.{before.name}".lstrip(".")
            if owner in self.old.classes:
                raise ObstacleError(f"`{owner}` is defined twice")
            self.old.classes[owner], self.new.classes[owner] = before, after
            self.pair(
                owner,
                [
                    [Part(e, owner, of.top) for e in node.body]
                    for of, node in ((old, before), (new, after))
                ],
            )
        elif isinstance(before, ast.If) and isinstance(after, ast.If):
            if not self._is_same(lambda node: [node.test], old, new):
                raise _outside(new)
            for name in ("body", "orelse"):
                inside = (
                    [Part(e, of.owner, of.top) for e in getattr(of.node, name)] for of in (old, new)
                )
                self._pair_in_order(*inside)
        elif not self._is_same(lambda node: [node], old, new):
            raise _outside(new)

    def _is_same(self, parts_of: Callable[[Any], list[ast.AST]], old: Part, new: Part) -> bool:
        before, after = parts_of(old.node), parts_of(new.node)
        self.old.rest += before
        self.new.rest += after
        return list(map(ast.dump, before)) == list(map(ast.dump, after))


def _header(node: Definition) -> list[ast.AST]:
    found: list[ast.AST | None] = [*node.decorator_list, *getattr(node, "type_params", ())]
    if isinstance(node, ast.ClassDef):
        found += *node.bases, *node.keywords
    else:
        found += *node.args.defaults, *node.args.kw_defaults
    return list(filter(None, found))


def _require_our_syntax(side: Side, node: ast.stmt) -> None:
    """The tree of newer syntax is not the same program."""
    text = side.text_of(node)
    if isinstance(node, ast.ClassDef) and not re.search(rf"\bclass\s+{node.name}\s*\[", text):
        return
    try:
        compile_quietly(f"if 1:\n{text}" if node.col_offset else text, ast.PyCF_ONLY_AST)
    except SyntaxError:
        raise ObstacleError("it has syntax that is newer than sr-lsp's own Python") from None


def require_our_syntax(side: Side) -> None:
    for part in side.own.values() if side.module.downlevel else ():
        _require_our_syntax(side, part.node)


def _does_nothing(node: ast.stmt) -> bool:
    """Whether a docstring is read is for `doubts` to say."""
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def _name(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if "ǂ" not in name:
            return name
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name), _, ast.expr()):
            return name
    return ""


def _is_alone(node: ast.stmt, other: ast.stmt | None) -> bool:
    """A private function that is now called in another way is two helpers."""
    if not (isinstance(node, Function) and isinstance(other, Function)):
        return other is None
    if not re.match(r"_(?!_\w+__$)", node.name) or not set(decorators(node)) <= PLAIN_DECORATORS:
        return False
    is_alike = ast.dump(node.args) == ast.dump(other.args) and type(node) is type(other)
    return decorators(node) != decorators(other) or not (
        is_alike or signature(node) == signature(other)
    )


def _outside(part: Part | None) -> ObstacleError:
    line = part.node.lineno if part else None
    where = f" (line {line})" if line else ""
    return ObstacleError(f"code outside any function has changed{where}", line)
