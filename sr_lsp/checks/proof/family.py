"""Whether `self.name` is sure to find a member that only one version of a class has."""

import ast
import inspect
import pydoc
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sr_lsp.checks.proof.callees import Callees
from sr_lsp.checks.proof.core.frames import receiver_of
from sr_lsp.checks.proof.names import may_spell
from sr_lsp.checks.proof.outline import Side, on_import
from sr_lsp.checks.tree import clashes
from sr_lsp.checks.tree.symbols import OUTSIDE, Symbol, Tree
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.syntax.module import Function, InvalidSyntaxError, Module, last_name, walk
from sr_lsp.syntax.reflection import opaque_decorator

_HOOKS = re.compile(
    r"__getattribute__|__init_subclass__|\bdir\(|getmembers|\bcls\.__dict__|\bvars\((?:cls|type)"
)
_PLAIN_BASES = {"object", "abc.ABC", "typing.Generic"}
_ACTS_ON_IMPORT = re.compile(r"antigravity|this\b|idlelib|turtle|.*__")


def claims(
    side: Side, other: Module, key: tuple[str, str], neighbours: Neighbours, python: str | None
) -> Iterator[str]:
    """`other` is the version without it. Each claim is a clause."""
    (owner, name), node = key, side.classes[key[0]]
    callees = Callees(side.module, neighbours, ())
    is_method = isinstance(side.own[key].node, Function)
    yield from _hooks(node, side.text_of(node), name, callees)
    yield from _borrowed(side, owner, neighbours)
    near = (side.module.text, *neighbours.code_holding("__getattribute__", tests=True))
    if any("__getattribute__" in text and node.name in text for text in near):
        yield "a subclass may have `__getattribute__`"
    elsewhere = [
        e for e in neighbours.code_holding(name, tests=True) if re.search(rf"\b{name}\b", e)
    ]
    if any(re.search(rf"(?<!\bself)\.{name}\s*=(?!=)", text) for text in elsewhere):
        yield "another file may set it"
    if not (node.bases or elsewhere):
        return
    without, having, path = clashes.trees_at(neighbours, other.whole, side.module.whole)
    if elsewhere:
        found = clashes.among_members(without, having, path)
        yield from (e.cause.partition(", and ")[2].rstrip(".") for e in found if e.name == name)
    for base in _outside_bases(having, Symbol(path, owner), name, callees):
        if isinstance(base, str):
            yield base
        elif base.name not in _PLAIN_BASES:
            is_free = is_method and name[0] == "_" and not _has(base.name, name, path, python)
            yield from [] if is_free else [f"the base class `{base.name}` may have a use for it"]


def _hooks(node: ast.ClassDef, text: str, name: str, callees: Callees) -> Iterator[str]:
    """What may wrap every method, or find them all."""
    metaclasses = {last_name(each.value) for each in node.keywords if each.arg == "metaclass"}
    is_hooked = not all(map(callees.is_plain_metaclass, metaclasses - {"ABCMeta"}))
    if opaque_decorator(node) or is_hooked or _HOOKS.search(text):
        yield f"`{node.name}` may act on every member"
    if may_spell(text, name) or re.search(rf"__slots__[^=]*=[^=]*\b{name}\b[^=]*?[\"']", text):
        yield f"`{node.name}` may have that name as a string"


def _borrowed(side: Side, owner: str, neighbours: Neighbours) -> Iterator[str]:
    """A method that is taken from its class may be given any `self`."""
    node = side.classes[owner]
    methods = (e.node for e in side.changed if e.owner == owner and isinstance(e.node, Function))
    nodes = [each for statement in node.body for each in on_import(statement)]
    properties = (e for e in nodes if isinstance(e, ast.Call) and "property" in last_name(e))
    bound = {each for call in properties for each in call.args}
    bound |= {each.value for each in nodes if isinstance(each, ast.Attribute)}
    bare = {e.id for e in nodes if isinstance(e, ast.Name) and e not in bound}
    for method in (each for each in methods if receiver_of(each) == "instance"):
        spelled = f"{node.name}.{method.name}"
        texts = (side.module.text, *neighbours.code_holding(spelled, tests=True))
        if method.name in bare or any(_takes(text, spelled) for text in texts):
            yield f"`{spelled}` may be given another `self`"


def _takes(text: str, method: str) -> bool:
    """Other than for a subclass to call it on `self`."""
    with suppress(InvalidSyntaxError):
        nodes = list(ast.walk(Module(text).tree)) if method in text else []
        owner = method.partition(".")[0]
        heirs = (
            e for e in nodes if isinstance(e, ast.ClassDef) and owner in map(last_name, e.bases)
        )
        calls = (e for e in walk(heirs) if isinstance(e, ast.Call) and e.args)
        on_self = {each.func for each in calls if getattr(each.args[0], "id", "") == "self"}
        taken = (e for e in nodes if isinstance(e, ast.Attribute) and e not in on_self)
        return any(f"{last_name(each.value)}.{each.attr}" == method for each in taken)
    return True


def _outside_bases(
    tree: Tree, owner: Symbol, name: str, callees: Callees
) -> Iterator[Symbol | str]:
    """With the claims of the bases in the project. One that cannot be followed has no name."""
    lineage = [owner]
    for each in lineage:
        source = tree[each.path]
        if not (node := source.owner(each.name)):
            yield Symbol(OUTSIDE, each.name)
            continue
        yield from _hooks(node, source.module.source(node), name, callees)
        if len(bases := tree.bases(each)) < len(node.bases):
            yield Symbol(OUTSIDE, ", ".join(map(ast.unparse, node.bases)))
        yield from (base for base in bases if base.path == OUTSIDE)
        lineage += [base for base in bases if base.path != OUTSIDE and base not in lineage]


def _has(base: str, name: str, near: Path, python: str | None) -> bool:
    """A library's source is only read. One that cannot be found is taken not to have it."""
    package, word = base.partition(".")[0], re.compile(rf"(?:\.|\bdef ){name}\b")
    if (package in sys.stdlib_module_names or package == base) and not _ACTS_ON_IMPORT.match(base):
        with suppress(pydoc.ErrorDuringImport):
            found = pydoc.locate(base) if package in sys.stdlib_module_names else None
            found = found or pydoc.locate(f"builtins.{base}")
            sources = map(_source_of, getattr(found, "__mro__", ()))
            return (
                base.endswith("Protocol") or hasattr(found, name) or any(map(word.search, sources))
            )
    homes = [Path(python).parent.parent, Path(python).parent] if python else [Path(sys.prefix)]
    homes += (folder / each for folder in near.parents for each in (".venv", "venv"))
    places = ("lib/python*/site-packages", "Lib/site-packages")
    folders = (each for home in homes for place in places for each in home.glob(place))
    texts = (_library_text(each / package) for each in folders if package.isidentifier())
    return any(name in text and word.search(text) for text in texts)


def _source_of(base: type) -> str:
    with suppress(TypeError, OSError):
        return Path(inspect.getfile(base)).read_text(errors="replace")
    return ""


@lru_cache(maxsize=4)
def _library_text(package: Path) -> str:
    files = (*package.rglob("*.py"), *package.parent.glob(f"{package.name}.py"))
    return "\n".join(each.read_text(errors="replace") for each in files)
