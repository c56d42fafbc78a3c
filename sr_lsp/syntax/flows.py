"""What one file does with functions, classes and frames, by name alone and without its tree.

Two things of one name are taken to be one, which errs towards "it may be read".
"""

import ast
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from types import UnionType

from sr_lsp.syntax.holders import LITERALS, holder_of, is_a_builtins_member, is_made_by
from sr_lsp.syntax.module import Definition, Function, InvalidSyntaxError, Module, last_name
from sr_lsp.syntax.reflection import frames_read, inspects_code, opaque_decorator, root_name

ANY = "*"
MODULE = "<module>"
_DOCSTRING_READERS = {"getdoc", "help", "render_doc", "getsource", "getsourcelines"}
_CURIOUS_STDLIB = {"cmd", "doctest", "inspect", "pydoc", "unittest", "xmlrpc"}
_PASSING_ON = {
    *("functools", "typing", "collections", "itertools", "copy", "types", "queue", "weakref"),
    *("importlib", "pkgutil", "runpy", "zipimport", "builtins", "contextlib"),
}
_INCURIOUS = {
    *("sqlalchemy", "flask_sqlalchemy", "flask_login", "wtforms", "flask_wtf", "requests", "httpx"),
    *("aiohttp", "numpy", "pandas", "yaml", "redis", "boto3", "psycopg2"),
}
"""Any other package from outside is taken to read the docstrings of all that it is given."""
_TAKE_THE_MODULE = {"globals", "locals", "vars", "lex", "yacc", "Fire"}
"""Called with nothing in their place, these take all that the calling module defines."""
_ONLY_USE = {
    *("isinstance", "issubclass", "super", "callable", "sorted", "sort", "min", "max", "map"),
    *("filter", "reduce", "groupby", "defaultdict", "sub", "raises", "assertRaises"),
    *("assertIsInstance", "Thread", "Process", "Timer", "submit", "to_thread", "run_in_executor"),
    *("add_done_callback", "call_soon", "call_later", "signal", "object", "hasattr"),
}


@dataclass
class Flows:
    imports: dict[str, str] = field(default_factory=dict)
    """The top package that each imported name comes from. Empty for a relative import."""
    documented: set[str] = field(default_factory=set)
    """Those whose docstring it reads. ANY stands for a value that could be anything."""
    escaped: dict[str, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))
    """Those that it uses as values, each with the last and first name of any call that takes it.

    An attribute of an object, and not of an import, has a dot in front.
    """
    lent: set[str] = field(default_factory=set)
    """Those that it gives only to code that reads no docstring."""
    made: dict[str, str] = field(default_factory=dict)
    """The package whose call made each variable."""
    instances: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For a class, the packages whose code is given one of its instances."""
    holders: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For a class, the definitions that inherit from it or have it as a hint."""
    bases: dict[str, set[tuple[str, str, str]]] = field(default_factory=lambda: defaultdict(set))
    """For a class, its bases and metaclass, each with its package and its first name."""
    classes: set[str] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    """The last parts of all that it imports."""
    decorators: dict[str, str] = field(default_factory=dict)
    users: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The functions that mention a name."""
    users_through: dict[str, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))
    """Those that do so only after a dot, each with its `holder_of`, which may be a library's."""
    members: set[str] = field(default_factory=set)
    """Its methods, and the attributes in which it puts what may be the project's."""
    from_libraries: set[str] = field(default_factory=set)
    """The attributes in which it puts what a library has made."""
    aliases: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The other names through which it may be called."""
    peeking: dict[str, float] = field(default_factory=dict)
    """The functions that read the variables of their callers, and how many frames up."""
    inspecting: set[str] = field(default_factory=set)
    """The functions that read the variables of what they call or are given."""

    @cached_property
    def libraries(self) -> set[str]:
        """The imports that hand on nothing of what they are given."""
        return {name for name, package in self.imports.items() if only_uses(package)}


def may_read_docstrings(package: str) -> bool:
    """For a package that is not the project's."""
    return package in _CURIOUS_STDLIB or package not in {"", *_INCURIOUS, *sys.stdlib_module_names}


def only_uses(package: str) -> bool:
    """Whether it neither reads the docstring of what it is given, nor hands that on."""
    return package not in {"", *_PASSING_ON} and not may_read_docstrings(package)


def is_local(module: Module, node: ast.AST) -> bool:
    """A function's own variable is no namesake's. What it holds is named where it is set."""
    binding = module.scopes.binding_of(node)
    return bool(binding and binding.scope.kind == "function" and binding.kinds == {"variable"})


@lru_cache(maxsize=1024)
def flows_in(text: str) -> Flows:
    try:
        return _Reader(Module(text)).flows
    except InvalidSyntaxError:
        return Flows()


class _Reader:
    def __init__(self, module: Module) -> None:
        self._module, self.flows = module, Flows()
        self._real: dict[str, str] = {}
        self._made_by: dict[str, ast.Call] = {}
        nodes = list(ast.walk(module.tree))
        for node in nodes:
            self._note_origin(node)
        self.flows.made = {name: self._package(call) for name, call in self._made_by.items()}
        for node in nodes:
            if isinstance(node, Definition):
                self._note_definition(node)
            elif isinstance(node, ast.Call):
                self._note_call(node)
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                self._note_use(node)
            elif isinstance(node, ast.Name | ast.Attribute):
                self._note_member(node)
            elif isinstance(node, ast.Constant) and node.value == "__doc__":
                self.flows.documented.add(ANY)

    def _note_origin(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names) | ast.ImportFrom(names=names):
                for each in names:
                    name = each.asname or each.name.partition(".")[0]
                    source = getattr(node, "module", each.name) or ""
                    is_relative = getattr(node, "level", 0)
                    self.flows.imports[name] = "" if is_relative else source.partition(".")[0]
                    self.flows.modules.add(each.name.rpartition(".")[2])
                    if each.asname:
                        self._real[name] = each.name.rpartition(".")[2]
                        self.flows.aliases[self._real[name]].add(name)
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, ast.expr() as value):
                if isinstance(value, ast.Call):
                    self._made_by[last_name(target)] = value
                if isinstance(value, ast.Lambda):
                    self.flows.peeking[last_name(target)] = frames_read(value)
                elif not self._around(node, Function) or not (
                    isinstance(value, ast.Call) or self._is_local(target)
                ):
                    for part in (value, *getattr(value, "args", ())):
                        self.flows.aliases[last_name(part)].add(last_name(target))

    def _note_member(self, node: Definition | ast.Name | ast.Attribute) -> None:
        is_in_a_class = isinstance(self._around(node, Definition), ast.ClassDef)
        value = getattr(self._module.parents[node], "value", None)
        if (is_in_a_class or isinstance(node, ast.Attribute)) and not isinstance(value, LITERALS):
            is_a_librarys = is_made_by(self._module, value, self.flows.libraries)
            names = self.flows.from_libraries if is_a_librarys else self.flows.members
            names.add(node.name if isinstance(node, Definition) else last_name(node))

    def _note_definition(self, node: Definition) -> None:
        self._note_member(node)
        if decorator := opaque_decorator(node):
            self.flows.decorators[node.name] = decorator
        if isinstance(node, ast.ClassDef):
            self.flows.classes.add(node.name)
            for base in (*node.bases, *(e.value for e in node.keywords if e.arg == "metaclass")):
                base = base.value if isinstance(base, ast.Subscript) else base
                origin = self._name(base), self._package(base), root_name(base)
                self.flows.bases[node.name].add(origin)
                self.flows.aliases[self._name(base)].add(node.name)
        elif depth := frames_read(node):
            name = self._called_as(node)
            self.flows.peeking[name] = max(depth, self.flows.peeking.get(name, 0))
            if inspects_code(node):
                self.flows.inspecting.add(name)

    def _note_call(self, call: ast.Call) -> None:
        name, given = self._name(call), [*call.args, *(each.value for each in call.keywords)]
        if name in ("setattr", "object", "patch"):  # The middle one is `patch.object`.
            words = (e.value for e in given if isinstance(e, ast.Constant))
            self.flows.members |= {str(each).rpartition(".")[2] for each in words}
        if name in _DOCSTRING_READERS and given:
            self._note_docstring(given[0])
        is_own_frame = name in ("locals", "vars") and self._around(call, Function)
        if name in _TAKE_THE_MODULE and not call.args and not is_own_frame:
            self.flows.escaped[MODULE].add((name, ""))
        for each in given if (package := self._package(call.func)) else ():
            if last_name(each) in ("self", "cls") and (owner := self._around(call, ast.ClassDef)):
                self.flows.instances[owner.name].add(package)
            elif made := each if isinstance(each, ast.Call) else self._made_by.get(last_name(each)):
                self.flows.instances[self._name(made)].add(package)

    def _note_use(self, node: ast.Name | ast.Attribute) -> None:
        name, flows = self._name(node), self.flows
        function, module = self._around(node, Function), self._module
        if function and not (self._is_local(node) or is_a_builtins_member(module, node)):
            if (holder := holder_of(module, node, flows.libraries)) is None:
                flows.users[name].add(self._called_as(function))
            else:
                flows.users_through[name].add((self._called_as(function), holder))
        if name == "__doc__":
            statement = self._module.statement_of(node)
            is_copy = (
                isinstance(statement, ast.Assign)
                and statement.value is node
                and all(isinstance(e, ast.Attribute) and e.attr == name for e in statement.targets)
            )
            if not is_copy:
                self._note_docstring(getattr(node, "value", None))
        elif name == "modules" and root_name(node) == "sys":
            if "__name__" in ast.unparse(self._module.parents[node]):
                flows.escaped[MODULE].add(("", ""))
        elif not self._is_variable(node):
            self._note_value(node, name)

    def _note_value(self, node: ast.AST, name: str) -> None:
        parent = self._module.parents[node]
        for child, outer in zip(
            (node, *self._module.ancestors(node)), self._module.ancestors(node), strict=False
        ):
            is_hint = child in (getattr(outer, "annotation", None), getattr(outer, "returns", None))
            if is_hint or (isinstance(outer, ast.ClassDef) and child in outer.bases):
                if holder := self._around(child, Definition):
                    self.flows.holders[name].add(holder.name)
                return
            if isinstance(outer, ast.stmt):
                break
        is_import = root_name(node) in self.flows.imports
        key = name if isinstance(node, ast.Name) or is_import else f".{name}"
        while isinstance(parent, ast.keyword | ast.Tuple | ast.List):
            parent = self._module.parents[parent]
        match parent:
            case ast.Call(func=callee):
                is_quiet = only_uses(self._package(callee))
                if callee is not node and (is_quiet or self._name(callee) in _ONLY_USE):
                    self.flows.lent.add(name)
                elif callee is not node:
                    self.flows.escaped[key].add((self._name(callee), root_name(callee)))
            case ast.Assign([ast.Name("__all__")]):
                pass
            case ast.Attribute(attr="__dict__"):
                self.flows.escaped[name].add(("", ""))
            case ast.Attribute() | ast.Compare() | ast.ExceptHandler() | ast.Raise():
                pass
            case _ if not isinstance(parent, Definition | ast.MatchClass | ast.FormattedValue):
                self.flows.escaped[key].add(("", ""))

    def _note_docstring(self, owner: ast.expr | None) -> None:
        if owner is None:
            self.flows.documented.add(MODULE)
            return
        # A function or class of this file, or an import. Any other value may be anything.
        binding = self._module.scopes.module.bindings.get(root_name(owner))
        is_known = (
            isinstance(owner, ast.Name | ast.Attribute)
            and binding
            and binding.kinds
            and "variable" not in binding.kinds
            and not self._is_variable(owner)
        )
        self.flows.documented.add(self._name(owner) if is_known else ANY)

    def _is_variable(self, node: ast.AST) -> bool:
        binding = self._module.scopes.binding_of(node)
        return bool(binding and binding.is_variable)

    def _is_local(self, node: ast.AST) -> bool:
        return is_local(self._module, node)

    def _name(self, node: ast.AST) -> str:
        return self._real.get(last_name(node), last_name(node))

    def _package(self, node: ast.AST) -> str:
        """That of an import, or of the call that made a variable."""
        root = root_name(node)
        made = self._made_by.get(root)
        return self.flows.imports.get(root_name(made) if made else root, "")

    def _called_as(self, function: Definition) -> str:
        """Python calls a special method itself, for whoever uses the class."""
        owner = self._module.parents[function]
        is_special = function.name.startswith("__") and function.name.endswith("__")
        return owner.name if is_special and isinstance(owner, ast.ClassDef) else function.name

    def _around(self, node: ast.AST, kind: type | UnionType) -> Definition | None:
        around = (each for each in self._module.ancestors(node) if isinstance(each, Definition))
        return next((each for each in around if isinstance(each, kind)), None)
