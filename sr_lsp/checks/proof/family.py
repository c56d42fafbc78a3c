"""Whether `self.name` is sure to find a member that only one version of a class has."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from sr_lsp.checks.proof.callees import Callees
from sr_lsp.checks.proof.core.frames import Key, receiver_of
from sr_lsp.checks.proof.libraries import library_has
from sr_lsp.checks.proof.names import may_spell
from sr_lsp.checks.proof.outline import Side, on_import
from sr_lsp.checks.tree import clashes
from sr_lsp.checks.tree.symbols import OUTSIDE, Symbol, Tree
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.syntax.module import Function, InvalidSyntaxError, Module, last_name, walk

_HOOKS = re.compile(
    r"__getattribute__|__init_subclass__|\bdir\(|getmembers|\bvars\((?:cls|type)"
    r"|\bcls\.__dict__\.(?:items|keys|values)|\bfor .* in .*\bcls\.__dict__"
)
_PLAIN_BASES = {"object", "abc.ABC", "typing.Generic"}
_OF_NAMED_TUPLES = {"_make", "_asdict", "_replace", "_fields", "_field_defaults"}


@dataclass(frozen=True)
class Member:
    side: Side
    key: Key
    is_new: bool
    neighbours: Neighbours
    callees: Callees
    python: str | None

    def claims(self, without: Module) -> Iterator[str]:
        """Each is a clause. `without` is the other version of the file."""
        side, (owner, name) = self.side, self.key
        node = side.classes[owner]
        if len(side.binders[owner.partition(".")[0]]) > 1:
            yield "its class is defined twice"
        yield from self._hooks(node, side.text_of(node))
        yield from self._borrowed(node)
        holding = self.neighbours.code_holding(name, tests=True)
        elsewhere = [each for each in holding if re.search(rf"\b{name}\b", each)]
        if any(re.search(rf"(?<!\bself)\.{name}\s*=(?!=)", each) for each in elsewhere):
            yield "another file may set it"
        is_made = re.compile(r"\bclass \w+\([^)]*\(|\btype\([^,()]+,").search
        if elsewhere and any(map(is_made, (*elsewhere, *self._texts(node.name)))):
            yield "a subclass that is made by a call may have that name"
        heir = re.compile(rf"\bclass \w+\([^)]*\b{node.name}\b|\b{node.name} as ")
        if not (node.bases or elsewhere or any(map(heir.search, self._texts(node.name)))):
            return
        before, tree, path = clashes.trees_at(self.neighbours, without.whole, side.module.whole)
        if elsewhere:
            for clash in clashes.among_members(before, tree, path):
                if clash.name == name:
                    yield clash.cause.partition(", and ")[2].rstrip(".")
        yield from self._in_the_family(tree, clashes.heirs_of(tree, Symbol(path, owner)))

    def _in_the_family(self, tree: Tree, family: list[Symbol]) -> Iterator[str]:
        """Its class, each subclass, and all their bases."""
        for each in family:
            source = tree[each.path]
            if not (node := source.owner(each.name)):
                made = [getattr(e, "value", None) for e in source.parts.get(each.name, ())]
                yield from self._from_outside(each.name, all(isinstance(e, ast.Call) for e in made))
                continue
            yield from self._hooks(node, source.module.source(node))
            if len(bases := tree.bases(each)) < len(node.bases):
                is_plain = not any(isinstance(base, ast.Call) for base in node.bases)
                yield from self._from_outside(", ".join(map(ast.unparse, node.bases)), is_plain)
            for base in (e for e in bases if e.path == OUTSIDE and e.name not in _PLAIN_BASES):
                has = library_has(base.name, self.key[1], each.path, self.python)
                yield from self._from_outside(base.name, not has, is_read=has is not None)
            family += [base for base in bases if base.path != OUTSIDE and base not in family]

    def _from_outside(self, base: str, may_lack: bool, *, is_read: bool = False) -> Iterator[str]:
        """A library that cannot be read is taken to have no use for a new private method."""
        name, is_method = self.key[1], isinstance(self.side.own[self.key].node, Function)
        is_private = name.startswith("_") and name not in _OF_NAMED_TUPLES
        if not (may_lack and is_method and is_private and (is_read or self.is_new)):
            yield f"the base class `{base}` may have a use for it"

    def _hooks(self, node: ast.ClassDef, text: str) -> Iterator[str]:
        """What may wrap every method, or find them all."""
        if self.callees.may_see_members(node) or _HOOKS.search(text):
            yield f"`{node.name}` may act on every member"
        name = self.key[1]
        if may_spell(text, name) or re.search(
            rf"""__slots__[^=]*=[^=]*\b{name}\b[^=]*?["']""", text
        ):
            yield f"`{node.name}` may have that name as a string"

    def _borrowed(self, node: ast.ClassDef) -> Iterator[str]:
        """A method that is taken from its class may be given any `self`."""
        nodes = [each for statement in node.body for each in on_import(statement)]
        properties = (e for e in nodes if isinstance(e, ast.Call) and "property" in last_name(e))
        bound = {each for call in properties for each in call.args}
        bound |= {each.value for each in nodes if isinstance(each, ast.Attribute)}
        bare = {e.id for e in nodes if isinstance(e, ast.Name) and e not in bound}
        for method in (each.node for each in self.side.changed if each.owner == self.key[0]):
            if isinstance(method, Function) and receiver_of(method) == "instance":
                spelled = f"{node.name}.{method.name}"
                if method.name in bare or any(_takes(e, spelled) for e in self._texts(spelled)):
                    yield f"`{spelled}` may be given another `self`"

    def _texts(self, word: str) -> list[str]:
        own = [self.side.module.text] if word in self.side.module.text else []
        return [*own, *self.neighbours.code_holding(word, tests=True)]


def _takes(text: str, method: str) -> bool:
    """Other than for a subclass to call it on `self`."""
    with suppress(InvalidSyntaxError):
        nodes, owner = list(ast.walk(Module(text).tree)), method.partition(".")[0]
        classes = (each for each in nodes if isinstance(each, ast.ClassDef))
        heirs = (each for each in classes if owner in map(last_name, each.bases))
        calls = (e for e in walk(heirs) if isinstance(e, ast.Call) and e.args)
        on_self = {each.func for each in calls if getattr(each.args[0], "id", "") == "self"}
        taken = (e for e in nodes if isinstance(e, ast.Attribute) and e not in on_self)
        return any(f"{last_name(each.value)}.{each.attr}" == method for each in taken)
    return True
