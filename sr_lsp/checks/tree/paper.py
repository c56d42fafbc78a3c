"""What can be told of one change without running it.

A proof is about a whole file, which the other changes would spoil. So each change is laid into
the old file by itself.
"""

import ast
import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Replacement, Span, apply, unix_newlines
from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Evidence
from sr_lsp.checks.proof.flow import obstacle_to_flow
from sr_lsp.checks.tree.pair import Pair
from sr_lsp.checks.tree.symbols import Symbol, Tree
from sr_lsp.syntax.module import Module, docstring_of, walk
from sr_lsp.syntax.units import unit_of


def on_paper(checker: Checker, old: Module, new: Module) -> Evidence | None:
    """A proof, or a doubt that no run can clear. None if only a run can tell."""
    evidence = checker.on_paper(old, new)
    return None if evidence.a_run_may_clear else evidence


def is_proved_in_place(pair: Pair, checker: Checker, symbol: Symbol, after: Symbol) -> bool:
    """By flow, with the helpers and constants that only one version of its file has."""
    gone = [e for e in pair.old.symbols(symbol.path) if not pair.by_name(e)]
    if after != symbol or pair.rebound(symbol) or any(map(pair.rebound, gone)):
        return False
    used = {e.spelled: e.symbol for each in (symbol, *gone) for e in pair.old.references(each)}
    fresh = filter(pair.is_fresh, pair.new.symbols(after.path))
    for use in (e for each in (after, *fresh) for e in pair.new.references(each)):
        if use.spelled in used and not pair.means_the_same(used[use.spelled], use.symbol):
            return False
    old, new = pair.old[symbol.path].module, pair.new[after.path].module
    return not obstacle_to_flow(
        old, new, checker.neighbours, python=checker.python, only=symbol.name
    )


def texts(tree: Tree, symbol: Symbol) -> list[str]:
    module = tree[symbol.path].module
    return [unix_newlines(each.of(module.text)).rstrip() for each in _spans(tree, symbol)]


def _spans(tree: Tree, symbol: Symbol) -> list[Span]:
    source = tree[symbol.path]
    return [unit_of(source.module, [each]).span for each in source.parts.get(symbol.name, ())]


def laid_in(pair: Pair, symbol: Symbol, after: Symbol) -> Module | None:
    """The old file with the new function in it, under the old names."""
    old, new = pair.old[symbol.path].module, pair.new[after.path].module
    places, spans = _spans(pair.old, symbol), _spans(pair.new, after)
    if len(places) != len(spans):
        return None
    respelled, edits = list(_old_spellings(pair, symbol, after)), []
    for place, span in zip(places, spans, strict=True):
        inside = [
            Replacement(Span(at.start - span.start, at.end - span.start), name)
            for at, name in respelled
            if span.contains(at)
        ]
        text = apply(span.of(new.text), inside).rstrip()
        text = re.sub(rf"(?<=def ){after.last_name}\b", symbol.last_name, text, count=1)
        edits.append(Replacement(place, f"{text}\n"))
    with contextlib.suppress(InputError):
        return Module(apply(old.text, edits), old.name)
    return None


def _old_spellings(pair: Pair, symbol: Symbol, after: Symbol) -> Iterator[tuple[Span, str]]:
    """For each thing that the function reaches by another name now."""
    source, before = pair.new[after.path], pair.old.references(symbol)
    bindings = map(source.module.scopes.binding_of, walk(source.parts[after.name]))
    taken = {each.name for each in bindings if each and each.scope.kind != "module"}
    for use in pair.new.references(after):
        same = [e.spelled for e in before if e.symbol and pair.means_the_same(e.symbol, use.symbol)]
        is_free = same and use.spelled not in same and same[0].split(".")[0] not in taken
        if is_free and source.module.source(use.node) == use.spelled and "__" not in use.spelled:
            yield source.module.span(use.node), same[0]


def docstring_edits(pair: Pair, path: Path) -> Iterator[tuple[Module, Module]]:
    """For the file and each class whose docstring has changed, two texts that differ only so."""
    old, new = pair.old[path], pair.new[pair.place(path)]
    owners = [(old.owner(name), new.owner(name)) for name in old.parts]
    for before, after in [(old.module.tree, new.module.tree), *owners]:
        if not (before and after) or ast.get_docstring(before) == ast.get_docstring(after):
            continue
        was, now = docstring_of(before), docstring_of(after)
        if was:
            yield old.module, _with(old.module, was, new.module.source(now) if now else '""')
        elif now:
            yield _with(new.module, now, '""'), new.module


def _with(module: Module, node: ast.AST, text: str) -> Module:
    return Module(apply(module.text, [Replacement(module.span(node), text)]), module.name)
