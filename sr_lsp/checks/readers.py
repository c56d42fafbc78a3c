"""What in a project may read a function's docstring or variables, which no compiler shows."""

import ast
import builtins
import math
import re
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

from sr_lsp.checks.static import unbound
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.references import setting_that_names
from sr_lsp.syntax.flows import (
    ANY,
    MODULE,
    Flows,
    flows_in,
    is_local,
    may_read_docstrings,
    only_uses,
)
from sr_lsp.syntax.holders import holder_of, is_a_builtins_member, values_of
from sr_lsp.syntax.module import Definition, Function, Module, last_name
from sr_lsp.syntax.reflection import PEEKING_WORDS, Reader, may_peek, name_reader, opaque_decorator
from sr_lsp.syntax.scopes import Scope

_NEAR = 2
_READS_DOCSTRINGS = ("__doc__", "getdoc", "help(", "render_doc", "getsource")
_READS_HINTS = re.compile(
    r"__annotations__|get_type_hints|get_annotations|\.(?:return_)?annotation\b"
    r"|spec\w*(?:\(.*\))?\.annotations|(?:str\(|print\(|\{)[\w.]*signature\("
)
_READ_NO_HINTS = frozenset({"django", "flask", "cmd", "doctest", "unittest"})
_LOOKS_UP = re.compile(
    r"getmembers|import_module|__import__|__dict__|__subclasses__|\b(?:vars|dir|globals)\("
    r"""|getattr\([^,]+,\s*[^\s"']"""
)


@dataclass(frozen=True)
class Readers:
    original: Module
    neighbours: Neighbours | None
    quiet: frozenset[str] = frozenset()
    """More packages that are known not to read what is asked about."""

    def of_variables(self, module: Module, scope: Scope) -> Reader | None:
        """`module` is any version of the file, or a part of one."""
        own = name_reader(module, scope)
        if own and not own.is_in_sight:
            return own
        if self._stands_alone:
            return replace(self, neighbours=None).of_variables(module, scope)
        if near := self._through(self._near, module, scope):
            return near
        far = self._through(self._peeking, module, scope) if self._peeking != self._near else None
        return replace(far, is_far=True) if far else own

    def _through(self, peeking: Collection[str], module: Module, scope: Scope) -> Reader | None:
        is_handed_on = any(self._uses_as_value(name) for name in peeking)
        for node in ast.walk(scope.node) if peeking else ():
            is_named_so = isinstance(node, ast.Name | ast.Attribute) and last_name(node) in peeking
            if is_named_so and not self._is_a_namesake(module, node):
                return Reader(f"`{last_name(node)}`, which reads its caller's frame,")
            if is_handed_on and isinstance(node, ast.Call) and self._is_callback(module, node):
                return Reader(f"`{last_name(node)}`, which may read its caller's frame,")
        name = getattr(scope.node, "name", "")
        texts = self._texts(name) if peeking and name and self._inspecting else ()
        for flows in (flows_in(e) for e in texts if any(word in e for word in self._inspecting)):
            takers = self._users(flows, name) | {each for each, _ in flows.escaped.get(name, ())}
            if found := takers & self._inspecting:
                return Reader(f"`{min(found)}`, which inspects code,")
        return None

    def _is_a_namesake(self, module: Module, node: ast.AST) -> bool:
        """Whether it is plainly something other than the project's own thing of that name."""
        if is_local(module, node) or is_a_builtins_member(module, node):
            return True
        holder = holder_of(module, node, flows_in(module.text).libraries)
        return holder is not None and self._is_a_librarys(last_name(node), holder)

    def _is_a_librarys(self, name: str, holder: str) -> bool:
        """Not if a subclass or a patch may have put a member of that name on its object."""
        if holder and (self._is_a_member(holder) or not self._is_from_a_library(holder)):
            return False
        return not self._is_a_member(name)

    @cached_property
    def _is_a_member(self) -> Callable[[str], bool]:
        """Kept, since it is asked again for each file that uses the name."""
        return cache(lambda word: any(word in each.members for each in self._flows(word)))

    @cached_property
    def _is_from_a_library(self) -> Callable[[str], bool]:
        return cache(lambda word: any(word in each.from_libraries for each in self._flows(word)))

    def of_docstring(self, module: Module, owner: ast.Module | Definition) -> str | None:
        """What may show this docstring or act on it. `module` may be a part of the file."""
        own = flows_in(self.original.origin.text)
        stem = self.neighbours.module if self.neighbours else MODULE
        if isinstance(owner, ast.Module):
            is_read = MODULE in own.documented or MODULE in own.escaped
            if is_read or self._is_module_a_value(stem):
                return "code that is given the module or its `__doc__`"
            return self._reader_of(stem)
        parent = next(
            each for each in module.ancestors(owner) if isinstance(each, Definition | ast.Module)
        )
        name, is_member = owner.name, isinstance(parent, ast.ClassDef)
        is_property = any("property" in last_name(each) for each in owner.decorator_list)
        if found := opaque_decorator(owner) or self._reader_of(name):
            return found
        # To name a property is to call it.
        if not is_property and (found := self._taker_of(name, set(), by_hint=True)):
            return found
        if is_member and not is_property and (found := self._given_to(f".{name}")):
            return found
        near = replace(self, neighbours=None) if self._stands_alone else self
        if near._reads_any_docstring and (
            is_member
            or isinstance(owner, ast.ClassDef)
            or self._looks_up_by_name
            or self._uses_as_value(name)
        ):
            return "code that reads `__doc__`"
        if re.match(r"_[^_]", name) or isinstance(parent, Function):
            return None
        if isinstance(parent, ast.ClassDef):
            return self._taker_of(parent.name, set())
        if MODULE in own.escaped or self._is_module_a_value(stem):
            return "code that is given the whole module"
        return None

    def of_hints(self, function: Function, owner: str) -> str | None:
        """What may act on its type hints. `owner` is the name of its class, if it has one."""
        if decorator := opaque_decorator(function):
            return decorator
        for word in ("annotation", "get_type_hints", "signature("):
            for use in filter(None, map(_READS_HINTS.search, self._texts(word, tests=False))):
                return f"code that uses `{use[0].strip('.')}`"
        readers = replace(self, quiet=_READ_NO_HINTS)
        is_the_class = function.name in ("__init__", "__new__", "__call__")
        stem = self.neighbours.module if self.neighbours else MODULE
        for name in (owner if is_the_class else function.name, stem):
            as_value = re.compile(rf"(?m)^(?!\s*(?:import|from) ).*\b{name}\b(?![(.])")
            is_imported = re.compile(rf"\bimport\b[^\n(]*(?:\([^)]*)?\b{name}\b").search
            for text in self._texts(name, tests=False):
                is_meant = (name != stem or is_imported(text)) and as_value.search(text)
                if is_meant and (found := readers._curious_taker(flows_in(text), name)):
                    return found
        if found := readers._curious_taker(flows_in(self.original.origin.text), MODULE):
            return found
        return readers._outside_base(owner, set()) if owner else None

    def _curious_taker(self, flows: Flows, name: str) -> str | None:
        """Where it is not plain who gets a value, any package that the file uses may."""
        for taker, root in sorted(
            {*flows.escaped.get(name, ()), *flows.escaped.get(f".{name}", ())}
        ):
            package = flows.made.get(root) or flows.imports.get(root, "")
            if root in flows.imports and (not package or self._is_own(package)):
                package = self._maker_of(root)
            is_plain = (
                package and not self._is_own(package) and package not in sys.stdlib_module_names
            )
            if any(
                map(
                    self._is_curious,
                    [package] if is_plain else flows.imports.values(),
                )
            ):
                return f"`{taker}()`" if taker else f"code that is given `{name}`"
        return None

    def _reader_of(self, name: str) -> str | None:
        texts = (e for e in self._texts(name) if any(word in e for word in _READS_DOCSTRINGS))
        is_read = any(name in flows_in(each).documented for each in texts)
        return f"code that reads `{name}.__doc__`" if is_read else None

    def _given_to(self, key: str) -> str | None:
        for flows in self._flows(key, tests=False):
            for taker, root in sorted(flows.escaped.get(key, ()), reverse=True):
                if not (root in flows.imports and only_uses(self._maker_of(root))):
                    return f"`{taker}()`" if taker else f"code that is given `{key.lstrip('.')}`"
        return None

    def _taker_of(self, name: str, seen: set[str], *, by_hint: bool = False) -> str | None:
        """Code out of sight that gets hold of this function or class, or of one that shows it."""
        if name in seen:
            return None
        seen.add(name)
        if found := self._given_to(name) or self._outside_base(name, set()):
            return found
        for flows in self._flows(name, tests=False):
            if name in flows.decorators:
                return flows.decorators[name]
            packages = sorted(filter(self._is_curious, flows.instances.get(name, ())))
            if packages and self._is_class(name):
                return f"{packages[0]}, which is given a `{name}`,"
            for holder in sorted(flows.holders.get(name, ())):
                is_heir = any(each[0] == name for each in flows.bases.get(holder, ()))
                found = (
                    self._taker_of(holder, seen, by_hint=by_hint) if by_hint or is_heir else None
                )
                if found:
                    return found
        path = setting_that_names(self.neighbours, name) if self.neighbours else None
        return f"whatever loads it for {path.name}" if path else None

    def _outside_base(self, name: str, seen: set[str]) -> str | None:
        seen.add(name)
        for flows in self._flows(f"class {name}", tests=False):
            for base, package, root in sorted(flows.bases.get(name, ())):
                package = self._maker_of(root) or package
                if not self._is_class(base):  # It may be another name for one.
                    base = next((k for k, e in flows.aliases.items() if base in e and k), base)
                is_outside = package and not self._is_own(package)
                is_known = is_outside or self._is_class(base) or hasattr(builtins, base)
                if self._is_curious(package) or not is_known:
                    return f"the base class `{base}`"
                if base not in seen and (found := self._outside_base(base, seen)):
                    return found
        return None

    def _maker_of(self, variable: str) -> str:
        """The one package whose calls make it in the project, as for the `db` of `db.Model`."""
        is_set = re.compile(rf"\b{re.escape(variable)} ?[=:]").search
        texts = (e for word in (" =", "=", ":") for e in self._texts(variable + word))
        makers = map(flows_in, filter(is_set, texts))
        packages = {each.made[variable] for each in makers if variable in each.made}
        return packages.pop() if len(packages) == 1 else ""

    def _is_class(self, name: str) -> bool:
        return any(name in flows.classes for flows in self._flows(f"class {name}"))

    def _is_own(self, package: str) -> bool:
        return bool(self.neighbours and package in self.neighbours.snapshot.packages)

    def _is_curious(self, package: str) -> bool:
        return may_read_docstrings(package) and not (self._is_own(package) or package in self.quiet)

    def _is_module_a_value(self, stem: str) -> bool:
        return any(stem in e.escaped and stem in e.modules for e in self._flows(stem, tests=False))

    def _uses_as_value(self, name: str) -> bool:
        return any(
            name in flows.lent or name in flows.escaped or f".{name}" in flows.escaped
            for flows in self._flows(name)
        )

    @staticmethod
    def _is_callback(module: Module, call: ast.Call) -> bool:
        """A local that is only another name for a function is none: it names that function."""
        if not ((binding := module.scopes.binding_of(call.func)) and binding.is_variable):
            return isinstance(call.func, ast.Subscript)
        named = map(module.scopes.binding_of, values_of(module, binding))
        is_an_alias = all(each and not each.is_variable for each in named)
        return not (is_an_alias and is_local(module, call.func))

    @cached_property
    def _stands_alone(self) -> bool:
        """Whether no other code of the project runs with it, so that none need be read."""
        if not (self.neighbours and self.neighbours.is_loose):
            return False
        if unbound(self.original.origin):  # Whatever runs it must put those names in.
            return False
        text = self.original.origin.text
        packages = flows_in(text).imports.values()
        return not (_looks_up(text) or any(not e or self._is_own(e) for e in packages))

    @cached_property
    def _reads_any_docstring(self) -> bool:
        return any(ANY in e.documented for word in _READS_DOCSTRINGS for e in self._flows(word))

    @cached_property
    def _looks_up_by_name(self) -> bool:
        return any(map(_looks_up, self._texts("")))

    @cached_property
    def _direct(self) -> dict[str, float]:
        found = (flows.peeking for flows in self._peekers)
        return dict(sorted((e for each in found for e in each.items()), key=lambda e: e[1]))

    @cached_property
    def _inspecting(self) -> set[str]:
        """Those that do not only look upwards, but at a traceback or a function's code."""
        return {name for each in self._peekers for name in each.inspecting}

    @cached_property
    def _peekers(self) -> list[Flows]:
        texts = dict.fromkeys(text for word in PEEKING_WORDS for text in self._texts(word))
        return [flows_in(each) for each in texts if may_peek(each)]

    @cached_property
    def _peeking(self) -> dict[str, float]:
        return self._spread(self._direct)

    @cached_property
    def _near(self) -> dict[str, float]:
        """As if each reader that may go any way up went only as far as its caller's caller."""
        return self._spread({k: _NEAR if v == math.inf else v for k, v in self._direct.items()})

    def _spread(self, direct: dict[str, float]) -> dict[str, float]:
        """The names that read the frame of whoever uses them, with how many more above it."""
        found: dict[str, float] = {}
        pending = list(direct.items())
        while pending:
            name, depth = pending.pop()
            if name and depth > found.get(name, 0):
                found[name] = depth
                for flows in self._flows(name):
                    pending += ((each, depth) for each in flows.aliases.get(name, ()))
                    pending += ((each, depth - 1) for each in self._users(flows, name))
        return found

    def _users(self, flows: Flows, name: str) -> set[str]:
        through = flows.users_through.get(name, set())
        own = (user for user, holder in through if not self._is_a_librarys(name, holder))
        return {*flows.users.get(name, ()), *own}

    def _flows(self, word: str, *, tests: bool = True) -> Iterator[Flows]:
        return map(flows_in, self._texts(word, tests=tests))

    def _texts(self, word: str, *, tests: bool = True) -> Iterator[str]:
        if word in self.original.origin.text:
            yield self.original.origin.text
        yield from self.neighbours.code_holding(word, tests=tests) if self.neighbours else ()


@lru_cache(maxsize=4096)
def _looks_up(text: str) -> bool:
    return bool(_LOOKS_UP.search(text))
