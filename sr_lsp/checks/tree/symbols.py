"""What each name in a tree means, followed through imports, aliases and base classes."""

import ast
import contextlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sr_lsp.base.errors import InputError
from sr_lsp.checks.tree.source import Source
from sr_lsp.project.layout import layout_of
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Function, Module
from sr_lsp.syntax.scopes import Binding

OUTSIDE = Path()
"""The place of all that the project does not define: libraries and builtins."""


class Symbol(NamedTuple):
    path: Path
    name: str = ""
    """Qualified within the file. Empty for the module itself."""

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> "Symbol":
        return Symbol(self.path, self.name.rpartition(".")[0])


class Reference(NamedTuple):
    spelled: str
    symbol: Symbol | None
    """None if the project is where it should be, and it is not there."""
    node: ast.AST


class Tree:
    def __init__(self, snapshot: Snapshot, parsed: dict[str, Source | None]) -> None:
        """`parsed` is by text, so that two trees share the files that they have in common."""
        self.snapshot, self.layout, self._parsed = snapshot, layout_of(snapshot), parsed
        self._find = cache(self.layout.find)
        self._members: dict[tuple[Symbol, str], Symbol | None] = {}
        self.references = cache(self._references)
        self.paths = cache(lambda: snapshot.paths(ignored_too=True))

    def source(self, path: Path) -> Source | None:
        if path.suffix != ".py" or not self.snapshot.has(path):
            return None
        if (text := self.snapshot.text(path)) not in self._parsed:
            self._parsed[text] = None
            with contextlib.suppress(InputError):
                self._parsed[text] = Source(Module(text, shown_name(path)))
        return self._parsed[text]

    def __getitem__(self, path: Path) -> Source:
        """Empty for a file that is not there."""
        return self.source(path) or Source(Module(""))

    def symbols(self, path: Path) -> list[Symbol]:
        return [Symbol(path, name) for name in self[path].parts]

    def mentioning(self, words: Iterable[str]) -> list[Path]:
        wanted = list(words)
        return [e for e in self.paths() if any(word in self.snapshot.text(e) for word in wanted)]

    def member(self, owner: Symbol, name: str) -> Symbol | None:
        """`owner.name`, for a module or a class."""
        if owner.path == OUTSIDE:
            return Symbol(OUTSIDE, f"{owner.name}.{name}")
        if (owner, name) not in self._members:
            # Imports may go round in a circle, as `from . import a` in a package does.
            self._members[owner, name] = inner = self._submodule(owner, name)
            found = self._inherited(owner, name) if owner.name else self._global(owner.path, name)
            self._members[owner, name] = found or inner
        return self._members[owner, name]

    def _submodule(self, owner: Symbol, name: str) -> Symbol | None:
        if owner.name or (owner.path.suffix == ".py" and owner.path.stem != "__init__"):
            return None
        inside = owner.path if owner.path.suffix == ".py" else owner.path / "__init__.py"
        return Symbol(found) if (found := self._find(inside, name, 1)) else None

    def bases(self, owner: Symbol) -> list[Symbol]:
        node = self[owner.path].owner(owner.name)
        bare = [e.value if isinstance(e, ast.Subscript) else e for e in node.bases] if node else []
        return [found for each in bare if (found := self._meaning(owner.path, each))]

    def _inherited(self, owner: Symbol, name: str) -> Symbol | None:
        if f"{owner.name}.{name}" in self[owner.path].parts:
            return Symbol(owner.path, f"{owner.name}.{name}")
        own = (each for each in self.bases(owner) if each.path != OUTSIDE)
        return next(filter(None, (self.member(each, name) for each in own)), None)

    def _global(self, path: Path, name: str) -> Symbol | None:
        source = self[path]
        bindings = source.module.scopes.module.bindings
        if name in bindings and any(e.binds and source.runs(e.node) for e in bindings[name].uses):
            return self._bound(path, bindings[name])
        for use in reversed(bindings["*"].uses) if "*" in bindings else ():
            if (origin := self.origin(path, use.node)) and origin.path != OUTSIDE:
                listed = self[origin.path].exported
                is_taken = not name.startswith("_") if listed is None else name in listed
                if is_taken and (found := self.member(origin, name)):
                    return found
        return None

    def _bound(self, path: Path, binding: Binding) -> Symbol | None:
        source = self[path]
        binders = [each.node for each in binding.uses if each.binds and source.runs(each.node)]
        if binders and all(isinstance(each, ast.alias) for each in binders):
            meanings = {self._imported(path, each) for each in binders}
            if len(meanings) == 1:
                return meanings.pop()
        if binding.scope.kind != "module":
            return None
        match source.parts.get(binding.name):
            case [ast.Assign(targets=[ast.Name()], value=value)] if len(binders) == 1:
                found = self._meaning(path, value)
                if found and found.path != OUTSIDE and not self[found.path].is_value(found.name):
                    return found
        return Symbol(path, binding.name)

    def origin(self, path: Path, alias: ast.alias) -> Symbol | None:
        """The module that an import statement loads."""
        statement = self[path].module.parents[alias]
        if isinstance(statement, ast.ImportFrom):
            return self._module(path, statement.module or "", statement.level)
        return self._module(path, alias.name, 0)

    def _module(self, path: Path, name: str, level: int) -> Symbol | None:
        if found := self._find(path, name, level):
            return Symbol(found)
        head = None if level else self._find(path, name.partition(".")[0], 0)
        return None if level or (head and head.suffix == ".py") else Symbol(OUTSIDE, name)

    def _imported(self, path: Path, alias: ast.alias) -> Symbol | None:
        origin = self.origin(path, alias)
        if isinstance(self[path].module.parents[alias], ast.ImportFrom):
            return origin if alias.name == "*" else origin and self.member(origin, alias.name)
        return (
            origin if alias.asname else origin and self._module(path, alias.name.split(".")[0], 0)
        )

    def _meaning(self, path: Path, node: ast.AST) -> Symbol | None:
        if isinstance(node, ast.Attribute):
            owner = self._meaning(path, node.value)
            return owner and self.member(owner, node.attr)
        binding = self[path].module.scopes.binding_of(node)
        if not (binding and isinstance(node, ast.Name)):
            return None
        if binding.scope.kind != "module":
            return self._bound(path, binding)
        return self.member(Symbol(path), node.id) or Symbol(OUTSIDE, node.id)

    def imports(self, path: Path) -> Iterator[Reference]:
        """Each name that the file imports when it runs, spelled with where it is taken from."""
        source = self[path]
        for use in source.module.scopes.uses:
            if use.kind == "import" and source.runs(alias := use.node):
                statement = source.module.parents[alias]
                if isinstance(statement, ast.ImportFrom):
                    spelled = f"from {'.' * statement.level}{statement.module or ''} import "
                    yield Reference(spelled + alias.name, self._imported(path, alias), alias)
                else:
                    yield Reference(f"import {alias.name}", self.origin(path, alias), alias)

    def loaded(self, path: Path) -> set[Path]:
        """The project's files that importing this one imports in turn."""
        module, found = self[path].module, set[Path]()
        for use in self.imports(path):
            is_lazy = any(isinstance(each, Function) for each in module.ancestors(use.node))
            if isinstance(use.node, ast.alias) and not is_lazy:
                modules = self.origin(path, use.node), use.symbol
                found |= {each.path for each in modules if each and not each.name}
        return found

    def _references(self, symbol: Symbol) -> list[Reference]:
        """The globals and imports that a part reads, each followed as far as modules go."""
        source, found = self[symbol.path], []
        module = source.module
        for node in _evaluated(source.own_nodes(symbol.name)):
            binding = module.scopes.binding_of(node)
            if not (binding and isinstance(node, ast.Name)):
                continue
            if binding.scope.kind != "module" and binding.kinds != {"import"}:
                continue
            meant, spelled = self._meaning(symbol.path, node), node.id
            while meant and (not meant.name or meant.path == OUTSIDE):
                if not isinstance(outer := module.parents[node], ast.Attribute):
                    break
                meant, spelled = self.member(meant, outer.attr), f"{spelled}.{outer.attr}"
                node = outer
            found.append(Reference(spelled, meant, node))
        return found


def _evaluated(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Without annotations, which say nothing of what the code does."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        hints = getattr(node, "annotation", None), getattr(node, "returns", None)
        pending += (each for each in ast.iter_child_nodes(node) if each not in hints)
