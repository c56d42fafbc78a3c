"""Which variable each name in a file means, by Python's scoping rules."""

import ast
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from sr_lsp.base.finding import Address

ScopeKind = Literal["module", "function", "lambda", "class", "comprehension", "generic"]
UseKind = Literal["read", "declare", "variable", "parameter", "import", "function", "class"]


@dataclass(frozen=True, eq=False)
class Use:
    name: str
    kind: UseKind
    node: Any
    scope: "Scope"

    @property
    def binds(self) -> bool:
        return self.kind not in ("read", "declare")

    @property
    def binding(self) -> "Binding":
        return self.scope.owner(self.name).bindings[self.name]

    @property
    def line(self) -> int:
        return int(self.node.lineno) - 1


@dataclass(eq=False)
class Binding:
    """One variable, with all its uses in source order. A builtin is a binding never bound."""

    name: str
    scope: "Scope"
    uses: list[Use] = field(default_factory=list)

    @property
    def address(self) -> Address:
        return self.scope.path, self.name

    @property
    def kinds(self) -> set[UseKind]:
        return {use.kind for use in self.uses if use.binds}

    @property
    def is_variable(self) -> bool:
        return bool(self.kinds) and self.kinds <= {"variable", "parameter"}

    @property
    def definition(self) -> Use:
        return next((use for use in self.uses if use.binds), self.uses[0])


@dataclass(eq=False)
class Scope:
    kind: ScopeKind
    node: Any
    parent: "Scope | None" = None
    path: tuple[str, ...] = ()
    bindings: dict[str, Binding] = field(default_factory=dict)
    declared: dict[str, ast.Global | ast.Nonlocal] = field(default_factory=dict)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def owner(self, name: str) -> "Scope":
        """The scope whose variable `name` means here."""
        *inner, module = self.outwards()
        for scope in inner:
            if scope.kind == "class" and scope is not self:
                continue
            if isinstance(scope.declared.get(name), ast.Global):
                break
            if name in scope.bindings:
                return scope
        return module


class Scopes:
    def __init__(self, tree: ast.Module) -> None:
        self.module = Scope("module", tree)
        self.all = [self.module]
        self.uses: list[Use] = []
        self._siblings: Counter[tuple[str, ...]] = Counter()
        self._collect(tree)
        self.uses.sort(key=lambda use: (use.node.lineno, use.node.col_offset))
        for use in self.uses:
            if use.binds and use.name not in use.scope.declared:
                use.scope.bindings.setdefault(use.name, Binding(use.name, use.scope))
        self._meaning: dict[ast.AST, Binding] = {}
        for use in self.uses:
            owner = use.scope.owner(use.name)
            binding = owner.bindings.setdefault(use.name, Binding(use.name, owner))
            binding.uses.append(use)
            self._meaning[use.node] = binding

    def bindings(self) -> Iterator[Binding]:
        for scope in self.all:
            yield from scope.bindings.values()

    def uses_on(self, lines: range) -> list[Use]:
        start = bisect_left(self.uses, lines.start, key=lambda use: use.line)
        return self.uses[start : bisect_left(self.uses, lines.stop, key=lambda use: use.line)]

    def binding_of(self, node: ast.AST) -> Binding | None:
        """The variable that a name, parameter or definition stands for."""
        return self._meaning.get(node)

    def find(self, address: Address) -> Binding | None:
        path, name = address
        return next((scope.bindings.get(name) for scope in self.all if scope.path == path), None)

    def _collect(self, tree: ast.Module) -> None:
        # A stack, not recursion: a long chain of `elif` or `+` is a very deep tree.
        pending: list[tuple[ast.AST, Scope]] = [(tree, self.module)]
        while pending:
            pending += self._visit(*pending.pop())[::-1]

    def _visit(self, node: ast.AST, scope: Scope) -> list[tuple[ast.AST, Scope]]:
        match node:
            case ast.Name(id=name, ctx=context):
                self._use(
                    name, "read" if isinstance(context, ast.Load) else "variable", node, scope
                )
                return []
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                return self._visit_function(node, scope)
            case ast.ClassDef():
                self._use(node.name, "class", node, scope)
                header = self._generic(node, scope)
                return (
                    _within(scope, node.decorator_list)
                    + _within(header, [*node.bases, *node.keywords])
                    + _within(self._open("class", node, header, node.name), node.body)
                )
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                inner = self._open("comprehension", node, scope, "<comprehension>")
                first = node.generators[0]
                rest = [child for child in ast.iter_child_nodes(node) if child is not first]
                return [(first.iter, scope), *_within(inner, [first.target, *first.ifs, *rest])]
            case ast.NamedExpr(target=target, value=value):
                owner = next(each for each in scope.outwards() if each.kind != "comprehension")
                return [(value, scope), (target, owner)]
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                for name in names:
                    if scope.parent:
                        scope.declared[name] = node
                    self._use(name, "declare", node, scope)
            case ast.alias(name=name, asname=alias):
                self._use(alias or name.partition(".")[0], "import", node, scope)
            case (
                ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                self._use(name, "variable", node, scope)
            case ast.stmt() if getattr(node, "type_params", None):
                alias_name, *_, meaning = ast.iter_child_nodes(node)
                return [(alias_name, scope), (meaning, self._generic(node, scope))]
        return _within(scope, ast.iter_child_nodes(node))

    def _visit_function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, scope: Scope
    ) -> list[tuple[ast.AST, Scope]]:
        outer = _within(scope, [*node.args.defaults, *node.args.kw_defaults])
        if isinstance(node, ast.Lambda):
            inner = self._open("lambda", node, scope, "<lambda>")
            body = _within(inner, [node.body])
        else:
            self._use(node.name, "function", node, scope)
            header = self._generic(node, scope)
            hints = [each.annotation for each in parameters(node.args)]
            outer += _within(scope, node.decorator_list) + _within(header, [*hints, node.returns])
            inner = self._open("function", node, header, node.name)
            body = _within(inner, node.body)
        for parameter in parameters(node.args):
            self._use(parameter.arg, "parameter", parameter, inner)
        return outer + body

    def _generic(self, node: ast.AST, scope: Scope) -> Scope:
        """The scope that holds a definition's type parameters, if it has any."""
        type_parameters = getattr(node, "type_params", None)
        if not type_parameters:
            return scope
        inner = self._open("generic", node, scope, "<generic>")
        for parameter in type_parameters:
            self._use(parameter.name, "class", parameter, inner)
        return inner

    def _open(self, kind: ScopeKind, node: ast.AST, parent: Scope, name: str) -> Scope:
        path = (*parent.path, name)
        earlier = self._siblings[path]
        self._siblings[path] += 1
        scope = Scope(kind, node, parent, (*parent.path, f"{name}#{earlier}") if earlier else path)
        self.all.append(scope)
        return scope

    def _use(self, name: str, kind: UseKind, node: ast.AST, scope: Scope) -> None:
        self.uses.append(Use(name, kind, node, scope))


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    """Every parameter, in the order of the signature."""
    listed = (
        *arguments.posonlyargs,
        *arguments.args,
        arguments.vararg,
        *arguments.kwonlyargs,
        arguments.kwarg,
    )
    return [parameter for parameter in listed if parameter]


def _within(scope: Scope, nodes: Iterable[ast.AST | None]) -> list[tuple[ast.AST, Scope]]:
    return [(node, scope) for node in nodes if node]
