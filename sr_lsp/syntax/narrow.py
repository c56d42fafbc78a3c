"""Two versions of a file without the definitions that they share, so that a check costs little."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from sr_lsp.base.text import Replacement, Span, apply, margin
from sr_lsp.syntax.module import Definition, Module


@lru_cache(maxsize=1)  # The proof asks, and then the search for readers.
def narrowed(old: Module, new: Module) -> tuple[Module, Module]:
    """Each run of shared definitions gives way to a mark of its own, which keeps its place.

    How the rest compiles does not depend on them, so the files are the same program if these are.
    All that is not marked is parsed afresh, so nothing rests on what a focus leaves out.
    """
    runs = list(_shared(old, new, old.tree.body, new.tree.body))
    if not runs or old.downlevel or new.downlevel:
        return old.whole, new.whole

    def marked(module: Module, spans: list[Span]) -> Module:
        marks = (
            Replacement(span, f"{margin(span.of(module.text))}_ǂshared{at}\n")
            for at, span in enumerate(spans)
        )
        return Module(apply(module.text, marks))

    return marked(old, [each[0] for each in runs]), marked(new, [each[1] for each in runs])


def _shared(
    old: Module, new: Module, before: list[ast.stmt], after: list[ast.stmt]
) -> Iterator[tuple[Span, Span]]:
    places = {
        new.lines_of(each).of(new.text): at
        for at, each in enumerate(after)
        if isinstance(each, Definition)
    }
    classes = {e.name: at for at, e in enumerate(after) if isinstance(e, ast.ClassDef)}
    pairs = {}
    for at, each in enumerate(before):
        if isinstance(each, Definition) and (text := old.lines_of(each).of(old.text)) in places:
            pairs[at] = places.pop(text)
    for _, group in groupby(enumerate(pairs.items()), lambda e: (e[1][0] - e[0], e[1][1] - e[0])):
        ours, theirs = zip(*(pair for _, pair in group), strict=True)
        yield _lines(old, before, ours), _lines(new, after, theirs)
    for at, each in enumerate(before):
        if isinstance(each, ast.ClassDef) and at not in pairs and each.name in classes:
            other = after[to := classes.pop(each.name)]
            if isinstance(other, ast.ClassDef) and to not in pairs.values():
                yield from _shared(old, new, each.body, other.body)


def _lines(module: Module, block: list[ast.stmt], run: tuple[int, ...]) -> Span:
    return Span(module.lines_of(block[run[0]]).start, module.lines_of(block[run[-1]]).end)
