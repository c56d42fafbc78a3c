"""Changes that something may read as text. No run clears them, since none need meet the reader."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sr_lsp.checks.changes import Version
from sr_lsp.checks.readers import Readers
from sr_lsp.checks.static import definitions_by_name, header
from sr_lsp.project.references import reference_to
from sr_lsp.syntax.module import Definition, Module, last_name, walk, walk_own
from sr_lsp.syntax.narrow import narrowed
from sr_lsp.syntax.prose import holds_data
from sr_lsp.syntax.reflection import opaque_decorator, spelled_out
from sr_lsp.syntax.scopes import Binding, Scope

_Owner = ast.Module | Definition


@dataclass(frozen=True)
class Doubt:
    about: tuple[str, ...]
    """The path of the definition. Empty for the file as a whole."""
    cause: str
    cure: str
    interface: bool = False
    """Whether users or other files can see the change."""
    breaks: bool = False
    """Whether there is no doubt left: something is sure to miss a name."""
    a_run_may_show: bool = False
    """Whether a run may yet find a difference in code that compiles the same."""
    a_run_clears: bool = False
    """Whether it only stands in the way of a proof."""


def doubts_about(old: Module, new: Module, readers: Readers) -> list[Doubt]:
    """The gravest first."""
    before, after = narrowed(old, new)
    found = [
        *_names_in_text(before, after, readers),
        *_docstrings(before, after, readers),
        *_variables(before, after, readers),
    ]
    if _defined(before.scopes.module) - _defined(after.scopes.module):
        found += _globals(old.whole, new.whole, readers)
    return sorted(found, key=lambda each: (not each.breaks, not each.interface, each.a_run_clears))


def bearing_on(function: str, old: Module, doubts: list[Doubt]) -> list[Doubt]:
    """Without those about definitions of the file that this function never comes to use."""
    version = Version(old)
    if not doubts or function not in version.functions:
        return doubts
    reach = list(walk(version.reach(function)))
    names = {getattr(each, "name", None) or last_name(each) for each in reach}
    return [each for each in doubts if not each.about or names.intersection(each.about)]


def replaced_data(old: Module, new: Module) -> list[str]:
    """The definitions whose docstring was no prose, and has changed."""
    before, after = narrowed(old, new)
    return [
        _shown(path)
        for path, was, _ in _changed_docstrings(before, after)
        if holds_data(before, was)
    ]


def _lost_names(old: Module, new: Module) -> Iterator[tuple[str, ...]]:
    """The top-level names and members that are gone, or are to be called in another way."""
    for scope in old.scopes.all:
        if all(each.kind in ("module", "class") for each in scope.outwards()):
            yield from ((*scope.path, e.name) for e in _gone(scope, new) if "import" not in e.kinds)
    after = definitions_by_name(new)
    for name, node in definitions_by_name(old).items():
        if name in after and header(node) != header(after[name]):
            yield tuple(name.split("."))


def _names_in_text(old: Module, new: Module, readers: Readers) -> Iterator[Doubt]:
    for path in _lost_names(old, new):
        if readers.neighbours and (reference := reference_to(readers.neighbours, path)):
            cause = f"{reference.path.name} refers to `{'.'.join(path)}` by name."
            breaks = reference.is_certain and not _is_defined(new, path)
            yield Doubt(path, cause, "Change it there too.", interface=True, breaks=breaks)


def _docstrings(old: Module, new: Module, readers: Readers) -> Iterator[Doubt]:
    cure = "Check what reads it."
    for path, before, after in _changed_docstrings(old, new):
        subject = f"The docstring of `{_shown(path)}` changed"
        if holds_data(old, before):
            yield Doubt(path, f"{subject}, and it was not prose but data for a program.", cure)
        elif reader := readers.of_docstring(old, before) or opaque_decorator(after):
            yield Doubt(
                path, f"{subject}, and {reader} may show it or act on it.", cure, interface=True
            )
        elif any(">>>" in (ast.get_docstring(each) or "") for each in (before, after)):
            yield Doubt(path, f"{subject}, and doctest can see it.", "Run the doctests.")


def _changed_docstrings(
    old: Module, new: Module
) -> Iterator[tuple[tuple[str, ...], _Owner, _Owner]]:
    after = _owners(new)
    for path, before in _owners(old).items():
        texts = (ast.get_docstring(e, clean=False) for e in (before, after.get(path, before)))
        if len(set(texts)) > 1:
            yield path, before, after[path]


def _shown(path: tuple[str, ...]) -> str:
    return ".".join(path) or "<module>"


def _owners(module: Module) -> dict[tuple[str, ...], _Owner]:
    return {each.path: each.node for each in module.scopes.all if isinstance(each.node, _Owner)}


def _variables(old: Module, new: Module, readers: Readers) -> Iterator[Doubt]:
    known = {each.path for each in old.scopes.all}
    kept = {each.path: each for each in new.scopes.all}
    added = [e for e in new.scopes.all if e.path not in known and e.kind == "function"]
    for scope in (each for each in old.scopes.all if each.kind not in ("module", "class")):
        if scope.path in kept and ast.dump(scope.node) == ast.dump(kept[scope.path].node):
            continue
        gone, reader = _gone(scope, new), readers.of_variables(old, scope)
        if reader and not reader.is_in_sight:
            # What reads a frame sees other variables once it has moved to a helper.
            homes = [each for each in added if readers.of_variables(new, each)]
            lost = {name for each in homes for name in _defined(scope) - _defined(each)}
            lost |= {each.name for each in gone}
            # A new name may hide the global that the text meant.
            now = _defined(kept[scope.path]) if scope.path in kept else set()
            hidden = (now - _defined(scope)) & set(readers.original.origin.scopes.module.bindings)
            if names := lost | hidden:
                doubt = _unseen(scope, reader.words, min(names))
                yield replace(doubt, a_run_clears=reader.is_far)
        for binding in gone:
            if spelled_out(old, binding, binding.name) and _is_still_spelled(new, binding):
                yield _unseen(scope, "whatever is given a string that spells it", binding.name)
            if text := _only_read_as_text(readers.original.origin, old, binding):
                yield _unseen(scope, f"whatever is given the string {text}", binding.name)


def _globals(old: Module, new: Module, readers: Readers) -> Iterator[Doubt]:
    scope = old.scopes.module
    reader = readers.of_variables(old, scope)
    if reader and not reader.is_in_sight:
        yield from (_unseen(scope, reader.words, each.name) for each in _gone(scope, new))


def _only_read_as_text(whole: Module, module: Module, binding: Binding) -> str | None:
    """A variable that is set and never read, while a string spells it, is for a library to find."""
    is_assigned = isinstance(module.parents[binding.definition.node], ast.Assign | ast.AnnAssign)
    if not is_assigned or not all(use.binds for use in binding.uses):
        return None
    word = re.compile(rf"(?<![\w.%\\]){re.escape(binding.name)}\b")
    values = (e for e in walk_own(whole.tree.body) if isinstance(e, ast.Assign | ast.AnnAssign))
    for source, nodes in ((module, ast.walk(binding.scope.node)), (whole, walk(values))):
        for node in (each for each in nodes if isinstance(each, ast.Constant)):
            is_used = isinstance(node.value, str) and not isinstance(source.parents[node], ast.Expr)
            if is_used and word.search(str(node.value)):
                return f"on line {node.lineno}" if source is whole else "in it"
    return None


def _is_still_spelled(new: Module, binding: Binding) -> bool:
    """Whether the new code kept the string, and so may have lost what it meant."""
    scope = next((each for each in new.scopes.all if each.path == binding.scope.path), None)
    return bool(scope and spelled_out(new, Binding(binding.name, scope), binding.name))


def _unseen(scope: Scope, reader: str, name: str) -> Doubt:
    cause = f"The variable `{name}` changed, and {reader} may read it by name."
    return Doubt(scope.path, cause, "Check what it reads.", a_run_may_show=True)


def _gone(scope: Scope, new: Module) -> list[Binding]:
    kept = next((_defined(each) for each in new.scopes.all if each.path == scope.path), set[str]())
    return [each for each in scope.bindings.values() if each.kinds and each.name not in kept]


def _is_defined(module: Module, path: tuple[str, ...]) -> bool:
    binding = module.scopes.find((path[:-1], path[-1]))
    return bool(binding and binding.kinds)


def _defined(scope: Scope) -> set[str]:
    return {name for name, each in scope.bindings.items() if each.kinds}
