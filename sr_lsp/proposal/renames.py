"""Follow each variable through the versions of a unit, to find those that were renamed.

Each place where such a variable is written gets a mark in place of its name. The marked versions
then differ only in what else was done, and either name can be put back into any mixture of them.
"""

import ast
import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sr_lsp.base.text import Replacement, Span, apply
from sr_lsp.syntax.edits import RefusedError, Rename
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.rename import occurrences, rename, renamed_back
from sr_lsp.syntax.scopes import Binding, Use
from sr_lsp.syntax.units import Unit

MARK = re.compile(r"_ǂ(\d+)ǂ")
"""A name too, so that marked code still parses. It holds the number of its rename."""
_Trail = list[list[Binding]]
"""What one variable is in each version. It may be several, as once a helper takes it, or none."""


@dataclass(frozen=True)
class Marked:
    texts: list[str]
    renames: list[Rename]
    """One whose name was changed and changed back is here too."""


def marked(versions: Sequence[Unit]) -> Marked:
    marks: list[dict[Span, str]] = [{} for _ in versions]
    renames: list[Rename] = []
    for trail in _trails(versions):
        old, names = trail[0][0], [each[0].name for each in trail if each]
        is_taken = any((e.address[0], e.new) == (old.scope.path, names[-1]) for e in renames)
        if len(set(names)) == 1 or is_taken:
            continue
        # Where either name would be unsafe, the rename stays part of the rewrite that made it.
        with contextlib.suppress(RefusedError):
            found = _places(versions, trail, names[-1])
            for known, spans in zip(marks, found, strict=True):
                known.update(dict.fromkeys(spans, f"_ǂ{len(renames)}ǂ"))
            renames.append(Rename(old.address, names[-1]))
    texts = [
        apply(unit.module.text, (Replacement(span, mark) for span, mark in known.items()))
        for unit, known in zip(versions, marks, strict=True)
    ]
    return Marked(texts, renames)


def _places(versions: Sequence[Unit], trail: _Trail, new: str) -> list[list[Span]]:
    old = trail[0][0]
    if new != old.name:
        rename(versions[0].module, old, new)
    for unit, bindings in zip(versions, trail, strict=True):
        for binding in bindings:
            for name in {old.name, new} - {binding.name}:
                renamed_back(unit.module, binding, name)
    return [
        [span for binding in bindings for span in occurrences(unit.module, binding)]
        for unit, bindings in zip(versions, trail, strict=True)
    ]


def _trails(versions: Sequence[Unit]) -> list[_Trail]:
    trails: list[_Trail] = [[[each]] for each in versions[0].bindings]
    for old, new in pairwise(versions):
        successors = _successors(old, new)
        for trail in trails:
            found = list(dict.fromkeys(e for each in trail[-1] for e in successors.get(each, ())))
            trail.append([each for each in found if each.name == found[0].name])
    return trails


def _successors(old: Unit, new: Unit) -> dict[Binding, list[Binding]]:
    """What each variable has become, the likeliest first. None has two predecessors."""
    found: dict[Binding, list[Binding]] = defaultdict(list)
    for binding in (each for each in old.bindings if each.scope.kind in ("function", "module")):
        if (same := new.module.scopes.find(binding.address)) and same.kinds:
            found[binding].append(same)
    taken = {each for successors in found.values() for each in successors}
    votes = Counter((a.binding, b.binding) for a, b in _matching_uses(old, new))
    by_name: Counter[tuple[Binding, str]] = Counter()
    for (before, after), count in votes.items():
        by_name[before, after.name] += count
    for (before, after), _ in votes.most_common():
        name = found[before][0].name if found[before] else after.name
        is_likely = found[before] or 2 * by_name[before, name] >= len(before.uses)
        is_alike = before.is_variable == after.is_variable
        if after not in taken and after.name == name and is_likely and is_alike:
            found[before].append(after)
            taken.add(after)
    return found


def _matching_uses(old: Unit, new: Unit) -> Iterator[tuple[Use, Use]]:
    """Those that stand in the same statement, names aside, or failing that the same expression."""
    # A method's helpers are put above its class, outside the unit.
    known = {each.address for each in old.module.scopes.bindings()}
    added = [e for e in new.module.scopes.bindings() if e.kinds and e.address not in known]
    sides = old.bindings, list(dict.fromkeys([*new.bindings, *added]))
    before, after = (Counter(each.name for each in side) for side in sides)
    moving = set((before - after) + (after - before))

    def blanked(text: str) -> str:
        return re.sub(r"\w+|\s+", lambda e: "?" if e[0] in moving else e[0].strip(), text)

    left, right = ([use for each in side for use in each.uses] for side in sides)
    for setting in (_statement, _expression):
        ours = _grouped(old.module, left, setting, blanked)
        theirs = _grouped(new.module, right, setting, blanked)
        pairs = dict(pair for key in ours for pair in zip(ours[key], theirs[key], strict=False))
        yield from pairs.items()
        paired = set(pairs.values())
        left, right = [e for e in left if e not in pairs], [e for e in right if e not in paired]


def _grouped(
    module: Module,
    uses: list[Use],
    setting: Callable[[Module, Use], str],
    blanked: Callable[[str], str],
) -> dict[Hashable, list[Use]]:
    groups: dict[Hashable, list[Use]] = defaultdict(list)
    for use in sorted(uses, key=lambda each: (each.line, each.node.col_offset)):
        if text := setting(module, use):
            groups[blanked(text), blanked(use.name), use.binds].append(use)
    return groups


def _statement(module: Module, use: Use) -> str:
    lines = module.logical_line(use.line)
    return module.lines.span(lines[0], lines[-1]).of(module.text).partition("#")[0]


def _expression(module: Module, use: Use) -> str:
    match module.parents[use.node]:
        case ast.For(iter=source) | ast.comprehension(iter=source) | ast.Assign(value=source):
            return ast.unparse(source)
        case ast.expr() as around:
            return ast.unparse(around)
    return ""
