"""Every line of every version of a file, each with the changes that show it and that hide it.

Any subset of the changes then has a text, and a later iteration's changes lie on top of an
earlier one's without melting them.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sr_lsp.base.text import Span
from sr_lsp.proposal.align import Change, changes_between
from sr_lsp.proposal.fold import Fold
from sr_lsp.proposal.hunk import Kind
from sr_lsp.proposal.renames import MARK, marked
from sr_lsp.syntax.edits import Rename
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit

Atom = Change | Rename
"""The least that can be taken or left. A hunk is one or more of them."""
_BOM = "\ufeff"


@dataclass(eq=False)
class Line:
    text: str
    origin: int
    """The line of the original that it is, or that it stands at."""
    in_unit: bool
    shown_by: set[Change] = field(default_factory=set)
    """It is there only with all of these, and with none of the next."""
    hidden_by: set[Change] = field(default_factory=set)


class Weave:
    def __init__(self, versions: Sequence[Unit]) -> None:
        self._original = original = versions[0]
        found = marked(versions)
        self._renames = found.renames
        # So that the first and last lines are like any other. `text` puts both right again.
        module = original.module
        self._bom = _BOM if module.text.startswith(_BOM) else ""
        self._added_end = module.lines.newline_near(len(module.lines) - 1)
        self._added_end = "" if module.text.endswith(("\r", "\n")) else self._added_end
        self._fold = fold = Fold.of(module.focus, found.texts)
        modules = [Module(fold.folded(e).removeprefix(_BOM) + self._added_end) for e in found.texts]
        origins = [fold.origins(each) for each in found.texts]
        self.units = [
            range(first := lines.index(unit.first), first + len(unit.lines))
            for unit, lines in zip(versions, origins, strict=True)
        ]
        """Where each version's view has its unit."""
        self._lines = [
            Line(modules[0].lines[at], origins[0][at], at in self.units[0])
            for at in range(len(modules[0].lines))
        ]
        self.views = [list(self._lines)]
        """The lines of each version."""
        self.steps: list[list[Change]] = []
        """What leads from each version to the next."""
        self.lies_on: dict[Change, set[Change]] = {}
        """The earlier changes without which each has no place."""
        for (old, new), unit in zip(pairwise(modules), self.units[1:], strict=True):
            self._add(changes_between(old, new), unit)

    @property
    def atoms(self) -> list[Atom]:
        renames = (each for each in self._renames if each.new != each.address[1])
        return [*renames, *(change for step in self.steps for change in step)]

    def unit(self, taken: Collection[Atom]) -> Unit:
        """The unit, in the file that these changes make of the original."""
        text, span = self._rendered(taken)
        if text == self._original.module.text:
            return self._original
        return Unit(self._original.module.edited(text), span)

    def text(self, taken: Collection[Atom]) -> str:
        return self._rendered(taken)[0]

    def spelled(self, text: str, taken: Collection[Atom] = ()) -> str:
        """With a name for each mark: the new one if its rename is taken."""
        names = [each.new if each in taken else each.address[1] for each in self._renames]
        return MARK.sub(lambda mark: names[int(mark[1])], text) if names else text

    def lines_of(self, change: Change) -> list[Line]:
        """Those that it changes, or for an insertion the one that it is about."""
        view, old = self.views[self.step_of(change)], change.old.lines
        if change.kind is Kind.DOCSTRING and change.owner is not None:
            return view[change.owner : max(old.stop, change.owner + 1)]
        stop = old.stop + 1 if change.kind is Kind.COMMENT or not old else old.stop
        return view[old.start : stop]

    def step_of(self, change: Change) -> int:
        return next(at for at, step in enumerate(self.steps) if change in step)

    def _rendered(self, taken: Collection[Atom]) -> tuple[str, Span]:
        on = set(taken)
        shown = [each for each in self._lines if each.shown_by <= on and not each.hidden_by & on]
        inside = [at for at, each in enumerate(shown) if each.in_unit]
        head, body, tail = (
            self._fold.unfolded(self.spelled("".join(each.text for each in part), on))
            for part in (
                shown[: inside[0]],
                shown[inside[0] : inside[-1] + 1],
                shown[inside[-1] + 1 :],
            )
        )
        text = self._bom + head + body + tail
        text = text.rstrip("\r\n") if self._added_end else text
        start = len(self._bom + head) if head else 0
        return text, Span(start, min(len(self._bom + head + body), len(text)))

    def _add(self, changes: list[Change], unit: range) -> None:
        view = self.views[-1]
        # A comment of an earlier iteration stays a change of its own, wherever a rewrite puts it.
        comments = {
            line.text.strip(): notes
            for change in changes
            for line in view[change.old.lines.start : change.old.lines.stop]
            if line.text.lstrip().startswith("#")
            and (notes := {each for each in line.shown_by if each.kind is Kind.COMMENT})
        }
        following = list(view)
        for change in reversed(changes):
            old, new = change.old.lines, change.new
            self.lies_on[change] = set(self._beneath(change, view))
            origin = view[min(old.start, len(view) - 1)].origin
            added = [Line(new.module.lines[at], origin, at in unit, {change}) for at in new.lines]
            for line in added if change.kind.is_code else ():
                line.shown_by |= comments.get(line.text.strip(), set())
            self._hide(view[old.start : old.stop], change)
            place = self._lines.index(view[old.stop - 1]) + 1 if old.stop else 0
            self._lines[place:place] = added
            following[old.start : old.stop] = added
        self.views.append(following)
        self.steps.append(changes)

    def _beneath(self, change: Change, view: list[Line]) -> Iterator[Change]:
        """A rewrite does not need the comments or layout of the lines that it replaces."""
        old = change.old.lines
        for line in view[old.start : old.stop]:
            yield from (e for e in line.shown_by if e.kind.is_code or not change.kind.is_code)
        around = set() if change.owner is None else set(view[change.owner].shown_by)
        if not old and 0 < old.start < len(view):
            around |= view[old.start - 1].shown_by & view[old.start].shown_by
        yield from (each for each in around if each.kind.is_code)

    def _hide(self, replaced: list[Line], change: Change) -> None:
        """The lines, and whatever would stand in their place without an earlier change."""
        if replaced:
            first, last = self._lines.index(replaced[0]), self._lines.index(replaced[-1])
            earlier = {each for line in replaced for each in line.shown_by}
            for at, line in enumerate(self._lines):
                if first <= at <= last or line.hidden_by & earlier:
                    line.hidden_by.add(change)
