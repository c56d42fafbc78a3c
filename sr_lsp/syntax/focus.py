"""A unit in a module that parses only what bears on it, so its cost does not grow with the file."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from sr_lsp.base.text import Span
from sr_lsp.syntax.module import Definition, Focus, Module, walk
from sr_lsp.syntax.units import Unit


def focused(unit: Unit) -> Unit:
    """What stays in sight is what the unit comes to use, and what may call it."""
    module = unit.module
    spans = _outline(module)
    around = [node for node, span in spans.items() if _overlap(span, unit.span)]
    if (
        module.downlevel
        or not around
        or not all(
            any(spans[each].contains(module.span(statement)) for each in around)
            for statement in unit.statements
        )
    ):
        return unit
    # A class is opened only if the unit is a part of it.
    opened = [
        each
        for each in around
        if isinstance(each, ast.ClassDef)
        and each in module.tree.body
        and not unit.span.contains(module.span(each))
    ]
    blocks = [module.tree.body, *(each.body for each in opened)]
    others = [e for block in blocks for e in block if isinstance(e, Definition) and e not in around]
    inner = [each for each in around if each not in opened]

    own = {each.name for each in inner}
    own |= {each.name for each in opened if own & {"__init__", "__new__"}}
    keywords = {each.arg for each in walk(unit.statements) if isinstance(each, ast.arg)}
    shown = _holding(module, others, own, keywords)

    def words(node: Definition) -> list[str]:
        return re.findall(r"\w+", spans[node].of(module.text))

    used = {"__init__", *(each.name for each in opened)}.union(*(words(each) for each in inner))
    used |= {base.id for each in opened for base in each.bases if isinstance(base, ast.Name)}
    while more := [each for each in others if each.name in used]:
        shown.update(more)
        others = [each for each in others if each.name not in used]
        used = used.union(*(words(each) for each in more))

    hidden = {each for each in others if each not in shown and _is_whole_lines(module, spans[each])}
    if not hidden:
        return unit
    owners = ["", *(f"{each.name}." for each in opened)]
    names = frozenset(
        owner + each.name
        for owner, block in zip(owners, blocks, strict=True)
        for each in block
        if isinstance(each, Definition) and each in hidden
    )
    runs = sorted(each for block in blocks for each in _runs(block, hidden, spans))
    return Unit(Module(module.text, module.name, Focus(module, tuple(runs), names)), unit.span)


@lru_cache(maxsize=2)  # Each of a file's units asks in turn.
def _outline(module: Module) -> dict[Definition, Span]:
    """The lines of each top-level definition and member."""
    members = (
        each for node in module.tree.body if isinstance(node, ast.ClassDef) for each in node.body
    )
    nodes = [each for each in (*module.tree.body, *members) if isinstance(each, Definition)]
    return {each: module.lines_of(each) for each in nodes}


def _holding(
    module: Module, nodes: list[Definition], names: set[str], keywords: set[str]
) -> set[Definition]:
    """Those with one of the names as a word, or that pass one of the keywords.

    The text is searched first, since to walk every tree would take longer than the parse did.
    """
    spans = _outline(module)

    def matching(words: set[str], after: str) -> list[Definition]:
        # A pattern that begins with its word is found many times as fast.
        patterns = (rf"{each}(?<!\w{each}){after}" for each in map(re.escape, words))
        places = sorted(m.start() for each in patterns for m in re.finditer(each, module.text))
        return [
            each
            for each in (nodes if places else ())
            if bisect_left(places, spans[each].start) < bisect_left(places, spans[each].end)
        ]

    return {*matching(names, r"\b")} | {
        node
        for node in matching(keywords, r"[\s\\]*[=#]")
        if any(isinstance(each, ast.keyword) and each.arg in keywords for each in ast.walk(node))
    }


def _runs(
    block: list[ast.stmt], hidden: set[Definition], spans: dict[Definition, Span]
) -> Iterator[Span]:
    for is_hidden, group in groupby(block, hidden.__contains__):
        if is_hidden:
            found = [spans[each] for each in group if isinstance(each, Definition)]
            yield Span(found[0].start, found[-1].end)


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _is_whole_lines(module: Module, span: Span) -> bool:
    """A byte order mark, and a last line with no end, belong to the file."""
    return module.text[span.start] != "\ufeff" and module.text[span.end - 1] in "\r\n"
