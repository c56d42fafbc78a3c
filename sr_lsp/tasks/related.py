"""The code elsewhere that a unit really uses, and its real callers, found by resolving names."""

import ast
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sr_lsp.checks.tree.source import Source
from sr_lsp.checks.tree.symbols import OUTSIDE, Symbol, Tree
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.context import outline
from sr_lsp.syntax.module import Definition, Function, Module, last_name, walk
from sr_lsp.syntax.units import Unit, qualified_name

_MOST_FILES = 8
"""That are parsed in the search for callers."""
_SHORT_BODY = 240


class Related:
    """Nothing comes from a file that the project ignores."""

    def __init__(self, unit: Unit, snapshot: Snapshot, path: Path) -> None:
        self._unit, self._path, module = unit, path.resolve(), unit.module
        if snapshot.text(self._path) != module.text:
            snapshot = snapshot.overlaid({self._path: module.text})
        self._tree = Tree(snapshot, {module.text: Source(module)})
        self._others = dict.fromkeys(each for each in snapshot.paths() if each != self._path)

    def definitions(self, limit: int) -> str:
        """Those in other files, under each file's name. What is called comes before the rest."""
        parents = self._unit.module.parents
        nodes = [e for e in walk(self._unit.statements) if isinstance(e, ast.Name | ast.Attribute)]
        nodes.sort(key=lambda e: (getattr(parents[e], "func", None) is not e, e.lineno))
        by_file: dict[Path, list[str]] = {}
        for symbol in dict.fromkeys(self._meant(self._path, each) for each in nodes):
            is_shown = symbol and symbol.name and symbol.path in self._others
            if symbol and is_shown and 0 < len(text := self._shown(symbol)) < limit:
                by_file.setdefault(symbol.path, []).append(text)
                limit -= len(text) + 1
        top = self._tree.snapshot.top
        return "\n".join(
            "\n".join([f"# {path.relative_to(top).as_posix()}", *texts])
            for path, texts in by_file.items()
        )

    def calls(self) -> Iterator[str]:
        """Of the unit's own definitions, from outside it."""
        module = self._unit.module
        for node in (each for each in self._unit.statements if isinstance(each, Definition)):
            symbol = Symbol(self._path, qualified_name(module, node))
            symbol = symbol.owner if node.name == "__init__" and symbol.owner.name else symbol
            call = re.compile(rf"(?<!def )\b{re.escape(symbol.last_name)}\(")
            holding = self._tree.snapshot.holding(f"{symbol.last_name}(")
            paths = (e for e in self._others if call.search(holding.get(e, "")))
            for path in (self._path, *islice(paths, _MOST_FILES)):
                yield from self._calls_in(path, symbol, holding)

    def _calls_in(self, path: Path, symbol: Symbol, holding: dict[Path, str]) -> Iterator[str]:
        module = self._tree[path].module
        for node in ast.walk(module.tree):
            if not (isinstance(node, ast.Call) and last_name(node) == symbol.last_name):
                continue
            if path == self._path and node.lineno - 1 in self._unit.lines:
                continue
            meant = self._meant(path, node.func)
            if meant == symbol or (not meant and _is_the_only_method(symbol, module, holding)):
                statement = module.statement_of(node)
                is_simple = isinstance(statement, ast.Assert | ast.Assign | ast.Return | ast.Expr)
                yield ast.unparse(statement if is_simple else node)

    def _meant(self, path: Path, node: ast.expr) -> Symbol | None:
        tree, module = self._tree, self._tree[path].module
        match node:
            case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name):
                classes = (e for e in module.ancestors(node) if isinstance(e, ast.ClassDef))
                if not (owner := next(classes, None)):
                    return None
                return tree.member(Symbol(path, qualified_name(module, owner)), name)
            case ast.Attribute(value=ast.Call(func=maker), attr=name):
                made = self._meant(path, maker)
                is_class = made and made.path != OUTSIDE and tree[made.path].owner(made.name)
                return tree.member(made, name) if made and is_class else None
            case ast.Attribute(value=value, attr=name):
                holder = self._meant(path, value)
                return holder and tree.member(holder, name)
            case ast.Name(id=name) if binding := module.scopes.binding_of(node):
                if binding.scope.kind == "module":
                    return tree.member(Symbol(path), name)
                if binding.kinds == {"import"}:
                    aliases = [each.node for each in binding.uses]
                    return next((e.symbol for e in tree.imports(path) if e.node in aliases), None)
        return None

    def _shown(self, symbol: Symbol) -> str:
        statements = self._tree[symbol.path].parts.get(symbol.name)
        if not statements:
            return ""
        text = ast.unparse(last := statements[-1])
        if not (isinstance(last, Function) and len(text) <= _SHORT_BODY):
            text = ast.unparse(outline(last))
        return f"# In class {symbol.owner.name}:\n{text}" if symbol.owner.name else text


def _is_the_only_method(symbol: Symbol, caller: Module, holding: dict[Path, str]) -> bool:
    """For an object of unknown class: the caller names this class, and no other has the method."""
    owner, header = symbol.owner.last_name, f"def {symbol.last_name}("
    is_alone = sum(text.count(header) for text in holding.values()) == 1
    return bool(owner and is_alone and re.search(rf"\b{re.escape(owner)}\b", caller.text))
