"""Two versions of a file without the definitions that they share, so that a check costs little."""

import ast
from collections.abc import Callable, Iterator
from itertools import groupby

from sr_lsp.base.text import Replacement, Span, apply, margin
from sr_lsp.syntax.module import Definition, Module, first_line, last_line

_Pair = tuple[ast.stmt, ast.stmt]


def narrowed(old: Module, new: Module) -> tuple[Module, Module]:
    """Each run of shared definitions gives way to a mark of its own, which keeps its place.

    How the rest compiles does not depend on them, so the files are the same program if these are.
    """
    runs = list(_shared(old, new, old.tree.body, new.tree.body))
    if not runs or old.downlevel or new.downlevel:
        return old, new

    def marked(module: Module, spans: list[Span]) -> Module:
        marks = (
            Replacement(span, f"{margin(module.text[span.start : span.end])}_ǂshared{at}\n")
            for at, span in enumerate(spans)
        )
        return Module(apply(module.text, marks))

    return marked(old, [each[0] for each in runs]), marked(new, [each[1] for each in runs])


def _shared(
    old: Module, new: Module, before: list[ast.stmt], after: list[ast.stmt]
) -> Iterator[tuple[Span, Span]]:
    def is_same(pair: _Pair) -> bool:
        return _lines(old, pair[0]).of(old.text) == _lines(new, pair[1]).of(new.text)

    def is_shared(pair: _Pair) -> bool:
        return isinstance(pair[0], Definition) and is_same(pair)

    # Where statements were added or removed, the places are counted from either end.
    head = list(zip(before, after, strict=False))
    if len(before) != len(after):
        head = head[: next((at for at, e in enumerate(head) if not is_same(e)), len(head))]
    tail = list(zip(before[len(head) :][::-1], after[len(head) :][::-1], strict=False))[::-1]
    for shared, group in (*_runs(head, is_shared), *_runs(tail, is_shared)):
        if shared:
            ours, theirs = zip(*group, strict=True)
            yield _lines(old, ours[0], ours[-1]), _lines(new, theirs[0], theirs[-1])
            continue
        for one, other in group:
            if isinstance(one, ast.ClassDef) and isinstance(other, ast.ClassDef):
                yield from _shared(old, new, one.body, other.body)


def _runs(pairs: list[_Pair], key: Callable[[_Pair], bool]) -> list[tuple[bool, list[_Pair]]]:
    return [(value, list(group)) for value, group in groupby(pairs, key)]


def _lines(module: Module, node: ast.stmt, last: ast.stmt | None = None) -> Span:
    first = first_line(node)
    # A decorator's expression may begin below its `@`.
    while getattr(node, "decorator_list", None) and "@" not in module.lines[first].lstrip()[:2]:
        first -= 1
    return module.lines.span(first, last_line(last or node))
