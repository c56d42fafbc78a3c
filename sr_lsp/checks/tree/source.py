"""One file, divided into the named parts that can be followed from one tree to the next."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from sr_lsp.checks import names
from sr_lsp.checks.changes import Version
from sr_lsp.syntax.module import Definition, Function, Module, last_name, walk_own
from sr_lsp.syntax.units import definitions, qualified_name

EFFECTS, MAIN = "<effects>", "<main>"
"""The parts that have no name: what importing does to others, and what only a program runs."""


@dataclass(frozen=True)
class Source:
    module: Module

    @cached_property
    def version(self) -> Version:
        return Version(self.module)

    @cached_property
    def parts(self) -> dict[str, list[ast.stmt]]:
        """By qualified name, the statements that make each function, class or value."""
        parts = defaultdict[str, list[ast.stmt]](list)
        for node in definitions(self.module):
            parts[qualified_name(self.module, node)].append(node)
        bodies = {
            f"{k}.": e.body for k, v in parts.items() for e in v if isinstance(e, ast.ClassDef)
        }
        for prefix, body in {"": self.module.tree.body, **bodies}.items():
            for statement in body:
                for name in dict.fromkeys(self._made_by(statement, prefix)):
                    parts[name if name in (EFFECTS, MAIN) else prefix + name].append(statement)
        return dict(parts)

    def _made_by(self, statement: ast.stmt, prefix: str) -> Iterator[str]:
        if isinstance(statement, Definition | ast.Import | ast.ImportFrom):
            return
        if _is_for_typing(statement):
            return
        if isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test):
            yield MAIN
            return
        bindings = self.module.scopes.module.bindings
        own = {name for name, each in bindings.items() if "variable" in each.kinds and not prefix}
        for node in walk_own([statement]):
            binding = self.module.scopes.binding_of(node)
            is_stored = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
            if isinstance(node, Definition):
                yield EFFECTS
            elif binding and (is_stored or isinstance(node, ast.alias)):
                if binding.scope.kind != "comprehension":
                    yield binding.name
            elif is_stored or (isinstance(node, ast.Expr) and not is_text(node)):
                yield root if (root := _root(node)) in own else EFFECTS
            elif isinstance(node, ast.Assert | ast.Raise):
                yield EFFECTS

    def function(self, name: str) -> Function | None:
        last = self.parts.get(name, [None])[-1]
        return last if isinstance(last, Function) else None

    def owner(self, name: str) -> ast.ClassDef | None:
        return next((e for e in self.parts.get(name, ()) if isinstance(e, ast.ClassDef)), None)

    def is_value(self, name: str) -> bool:
        return not (self.function(name) or self.owner(name))

    def own_nodes(self, name: str) -> list[ast.AST]:
        """A class's members are parts by themselves, so it is left with its header."""
        if owner := self.owner(name):
            return [*owner.decorator_list, *owner.bases, *owner.keywords]
        return list(self.parts.get(name, ()))

    @cached_property
    def exported(self) -> set[str] | None:
        """What `__all__` lists, if there is one."""
        if "__all__" not in self.parts:
            return None
        nodes = walk_own(self.parts["__all__"])
        return {e.value for e in nodes if isinstance(e, ast.Constant) and isinstance(e.value, str)}

    @cached_property
    def strings(self) -> list[str]:
        """Docstrings aside."""
        found = (each for each in ast.walk(self.module.tree) if isinstance(each, ast.Constant))
        used = (each.value for each in found if not is_text(self.module.parents[each]))
        return [each for each in used if isinstance(each, str)]

    def runs(self, node: ast.AST) -> bool:
        """False under `if TYPE_CHECKING`."""
        return names.runs(self.module, node)


def _is_for_typing(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING" and not node.orelse


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _root(node: ast.AST) -> str:
    """`a` for each of `a.b[0]` and `a.b(...)`."""
    while inner := getattr(node, "value", None) or getattr(node, "func", None):
        node = inner
    return node.id if isinstance(node, ast.Name) else ""


def shape(nodes: Iterable[ast.AST], *, inside: bool = True, blank: object = ...) -> list[object]:
    """Equal for equal code. Unless `inside`, what a definition holds is left out, as is `blank`."""
    found: list[object] = []
    pending: list[object] = list(nodes)
    while pending:
        node = pending.pop()
        if node is blank:
            found.append(...)
        elif isinstance(node, list):
            found.append(len(node))
            pending += node
        elif not isinstance(node, ast.AST):
            found.append((type(node), node))
        elif inside or not isinstance(node, Definition):
            found.append(type(node))
            pending += (value for _, value in ast.iter_fields(node))
        else:
            found.append(node.name)
    return found
