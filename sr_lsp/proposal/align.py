"""The differences between two versions of a file, cut where the syntax allows.

A change of code replaces whole statements of one block, so the file compiles with or without it.
"""

import difflib
import keyword
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sr_lsp.proposal.blocks import Clause, Statement, code_on, statements_of
from sr_lsp.proposal.hunk import Kind
from sr_lsp.syntax.module import Definition, Module, walk


@dataclass(frozen=True)
class Side:
    module: Module
    lines: range

    @property
    def text(self) -> str:
        return "".join(self.module.lines[at] for at in self.lines)

    def up_to(self, stop: int) -> "Side":
        return Side(self.module, range(self.lines.start, stop))

    @property
    def comments(self) -> list[str]:
        return [each.text.rstrip() for each in self.module.comments_on(self.lines)]

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.text)) - set(keyword.kwlist)


@dataclass(frozen=True, eq=False)
class Change:
    kind: Kind
    old: Side
    new: Side
    owner: int | None
    """The old line of the header whose block it is in."""
    defines: frozenset[str] = frozenset()
    """The names that a helper brings."""


def changes_between(old: Module, new: Module) -> list[Change]:
    """In file order. Outside them the two texts are the same, line for line."""
    changes: list[Change] = []
    for change in _Alignment(old, new).changes():
        is_spacing = not (change.old.text + change.new.text).strip()
        if changes and is_spacing and changes[-1].old.lines.stop == change.old.lines.start:
            last = changes.pop()
            changes.append(
                replace(
                    last,
                    old=last.old.up_to(change.old.lines.stop),
                    new=last.new.up_to(change.new.lines.stop),
                )
            )
            _hand_back_spacing(changes)
        else:
            changes.append(change)
    return changes


def _hand_back_spacing(changes: list[Change]) -> None:
    """Where the last of several insertions has the blank lines below it, so must the others."""
    for at in range(len(changes) - 1, 0, -1):
        above, below = changes[at - 1 : at + 1]
        if (
            above.old.lines
            or below.old.text.strip()
            or above.new.lines.stop != below.new.lines.start
        ):
            return
        lines, module = below.new.lines, below.new.module
        start = next((each for each in lines if module.lines[each].strip()), lines.start)
        changes[at - 1] = replace(above, new=above.new.up_to(start))
        changes[at] = replace(below, new=Side(module, range(start, lines.stop)))


class _Alignment:
    def __init__(self, old: Module, new: Module) -> None:
        self._old, self._new = old, new
        self._known = {each.name for each in old.scopes.bindings() if each.kinds}
        self._helpers = {
            each.name: Side(new, range(each.lineno - 1, each.end_lineno or 0)).words
            for each in walk(new.tree.body)
            if isinstance(each, Definition) and each.name not in self._known
        }

    def changes(self) -> Iterator[Change]:
        old, new = statements_of(self._old), statements_of(self._new)
        yield from self._block(old, new, (0, 0), None)
        ends = _stops(old, new, (0, 0))
        yield from self._lead(
            range(ends[0], len(self._old.lines)), range(ends[1], len(self._new.lines)), None
        )

    def _block(
        self, old: list[Statement], new: list[Statement], at: tuple[int, int], owner: int | None
    ) -> Iterator[Change]:
        frames = [each.frame for each in old], [each.frame for each in new]
        for tag, i, j, k, m in difflib.SequenceMatcher(None, *frames, False).get_opcodes():
            if tag == "equal":
                for before, after in zip(old[i:j], new[k:m], strict=True):
                    for pair in zip(before.clauses, after.clauses, strict=True):
                        yield from self._clause(*pair, before.is_docstring, owner)
            else:
                for before_run, after_run, kind in self._pieces(old[i:j], new[k:m]):
                    yield self._run(before_run, after_run, kind, at, owner)
                    at = _stops(before_run, after_run, at)
            at = _stops(old[i:j], new[k:m], at)

    def _clause(
        self, old: Clause, new: Clause, is_docstring: bool, owner: int | None
    ) -> Iterator[Change]:
        yield from self._lead(old.lead, new.lead, owner)
        before, after = Side(self._old, old.head), Side(self._new, new.head)
        if before.text != after.text:
            kind = Kind.LAYOUT if before.comments == after.comments else Kind.COMMENT
            if code_on(self._old, old.head) != code_on(self._new, new.head):
                kind = Kind.DOCSTRING if is_docstring else Kind.REWRITE
            yield Change(kind, before, after, owner)
        yield from self._block(old.body, new.body, (old.head.stop, new.head.stop), old.head.start)

    def _lead(self, old: range, new: range, owner: int | None) -> Iterator[Change]:
        lines = [self._old.lines[at] for at in old], [self._new.lines[at] for at in new]
        for tag, i, j, k, m in difflib.SequenceMatcher(None, *lines, False).get_opcodes():
            before, after = Side(self._old, old[i:j]), Side(self._new, new[k:m])
            if tag != "equal":
                kind = Kind.LAYOUT if before.comments == after.comments else Kind.COMMENT
                yield Change(kind, before, after, owner)

    def _run(
        self,
        old: list[Statement],
        new: list[Statement],
        kind: Kind,
        at: tuple[int, int],
        owner: int | None,
    ) -> Change:
        (start, new_start), (stop, new_stop) = at, _stops(old, new, at)
        leads = (
            zip(old[0].clauses[0].lead, new[0].clauses[0].lead, strict=False) if old and new else ()
        )
        for before, after in leads:
            if self._old.lines[before] != self._new.lines[after]:
                break
            start, new_start = before + 1, after + 1
        sides = Side(self._old, range(start, stop)), Side(self._new, range(new_start, new_stop))
        return Change(kind, *sides, owner, frozenset(new[0].defines if kind is Kind.HELPER else ()))

    def _pieces(
        self, old: list[Statement], new: list[Statement]
    ) -> Iterator[tuple[list[Statement], list[Statement], Kind]]:
        """Statements that all differ: the additions at either end, and the rewrites between."""
        if len({each.margin for each in (*old, *new)}) > 1:
            yield old, new, Kind.REWRITE
            return
        kinds = [self._kind_of(each) for each in new]
        inner = [at for at, kind in enumerate(kinds) if kind is Kind.REWRITE]
        if old and new and not inner:  # The block must not be left empty.
            inner = [len(new) - 1]
        start, stop = (inner[0], inner[-1] + 1) if inner else (len(new), len(new))
        yield from (([], [new[at]], kinds[at]) for at in range(start))
        done, rest = (0, 0), new[start:stop]
        for cut in [*self._cuts(old, rest), (len(old), len(rest))] if old or rest else ():
            yield old[done[0] : cut[0]], rest[done[1] : cut[1]], Kind.REWRITE
            done = cut
        yield from (([], [new[at]], kinds[at]) for at in range(stop, len(new)))

    def _kind_of(self, added: Statement) -> Kind:
        if added.is_docstring:
            return Kind.DOCSTRING
        return Kind.HELPER if added.defines - self._known else Kind.REWRITE

    def _cuts(self, old: list[Statement], new: list[Statement]) -> Iterator[tuple[int, int]]:
        """The places that no statement's content crosses, a called helper's counting as its own."""
        before = [Side(self._old, each.lines).words for each in old]
        after = [self._with_helpers(Side(self._new, each.lines).words) for each in new]
        uses = Counter(word for words in (*before, *after) for word in words)
        shared = {
            (i, k): sum(1 / uses[word] ** 2 for word in common)
            for i, ours in enumerate(before)
            for k, theirs in enumerate(after)
            if (common := ours & theirs)
        }
        ranked = sorted(shared, key=shared.__getitem__)
        links = {*{i: (i, k) for i, k in ranked}.values(), *{k: (i, k) for i, k in ranked}.values()}
        for cut in sorted({i + 1 for i, _ in links}):
            above = max(k for i, k in links if i < cut)
            if above < min((k for i, k in links if i >= cut), default=-1):
                yield cut, above + 1

    def _with_helpers(self, words: set[str]) -> set[str]:
        wider = words.union(*(self._helpers[each] for each in words & self._helpers.keys()))
        return words if wider == words else self._with_helpers(wider)


def _stops(old: list[Statement], new: list[Statement], at: tuple[int, int]) -> tuple[int, int]:
    return old[-1].lines.stop if old else at[0], new[-1].lines.stop if new else at[1]
