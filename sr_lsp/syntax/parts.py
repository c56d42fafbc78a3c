"""Cut a rewrite into parts that do not depend on one another."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations

from sr_lsp.base.text import Replacement, Span, apply, line_differences
from sr_lsp.syntax.module import InvalidSyntaxError, Module
from sr_lsp.syntax.units import Unit

_MOST_PARTS = 5
"""Each costs a run of the checks, and every subset of them is compiled."""


@dataclass(frozen=True)
class Part:
    """Whole lines of the original, and what replaces them."""

    inside: tuple[Replacement, ...]
    """Counted from the unit's start."""
    above: tuple[Replacement, ...] = ()
    """The imports and helpers that it needs."""


def joined(parts: Collection[Part]) -> Part:
    return Part(
        tuple(each for part in parts for each in part.inside),
        tuple(each for part in parts for each in part.above),
    )


def with_part(original: Unit, part: Part) -> Unit:
    module = original.module
    head = apply(module.text[: original.span.start], part.above)
    text = apply(original.text, part.inside)
    return Unit(
        Module(head + text + module.text[original.span.end :], module.name),
        Span(len(head), len(head) + len(text)),
    )


def parts_of(old: Unit, new: Unit) -> list[Part]:
    """Changes that share a name which comes or goes stay together. Any subset compiles."""
    above = line_differences(old.module.text[: old.span.start], new.module.text[: new.span.start])
    parts = [Part((each,)) for each in _blocks(old.text, new.text)]
    parts += (Part((), (each,)) for each in above)
    novel = _names(old) ^ _names(new)
    groups: list[tuple[set[str], Part]] = []
    for part in parts:
        names = novel & _words(old, part)
        related = [group for group in groups if group[0] & names]
        groups = [group for group in groups if group not in related]
        names.update(*(each for each, _ in related))
        groups.append((names, joined([*(each for _, each in related), part])))
    found = [part for _, part in groups]
    stand_alone = len(found) <= _MOST_PARTS and all(part.inside for part in found)
    if stand_alone and all(_compiles(old, joined(each)) for each in _subsets(found)):
        return sorted(found, key=lambda part: min(each.span for each in part.inside))
    return [joined(parts)]


def _blocks(old: str, new: str) -> list[Replacement]:
    """A blank line that both texts happen to have does not end a change."""
    blocks: list[Replacement] = []
    for block in line_differences(old, new):
        if blocks and not (gap := old[blocks[-1].span.end : block.span.start]).strip():
            last = blocks.pop()
            block = Replacement(Span(last.span.start, block.span.end), last.text + gap + block.text)
        blocks.append(block)
    return blocks


def _names(unit: Unit) -> set[str]:
    outer = unit.module.scopes.module.bindings.values()
    return {each.name for each in (*unit.bindings, *outer) if each.kinds}


def _words(old: Unit, part: Part) -> set[str]:
    texts = [each.text for each in (*part.inside, *part.above)]
    texts += (each.span.of(old.text) for each in part.inside)
    return set(re.findall(r"\w+", "\n".join(texts)))


def _subsets(parts: list[Part]) -> Iterator[tuple[Part, ...]]:
    for size in range(1, len(parts)):
        yield from combinations(parts, size)


def _compiles(old: Unit, part: Part) -> bool:
    try:
        with_part(old, part)
    except InvalidSyntaxError:
        return False
    return True
