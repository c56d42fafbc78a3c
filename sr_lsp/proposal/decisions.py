"""A proposal under review: hunks are settled one by one, while the user goes on editing."""

from collections.abc import Collection
from dataclasses import dataclass

from sr_lsp.base.text import (
    Replacement,
    Span,
    apply,
    differences,
    differences_around,
    follow,
    margin,
)
from sr_lsp.checks.evidence import Verdict
from sr_lsp.proposal.proposal import Hunk, Proposal
from sr_lsp.syntax.broken import without_broken_blocks
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError, StaleError
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit


@dataclass(frozen=True)
class Standing:
    """How a proposal relates to one text of the document."""

    span: Span
    """Where the unit is."""
    accepted: frozenset[int]
    pending: list[int]
    _held: Draft
    _text: str
    _edits: list[Replacement]
    """What the user did, from the held draft's text to the document's."""

    def with_text(self, wanted: str) -> str:
        """The document as it would be, had the user's edits been made to that text."""
        carried = []
        for change in differences(self._held.text, wanted):
            if not (span := follow(change.span, self._edits)):
                raise StaleError
            carried.append(Replacement(span, change.text))
        return apply(self._text, carried)


def find_unit(unit: Unit, text: str) -> tuple[Span, list[Replacement]]:
    """Where a later text has the unit, and the edits around it. Raises StaleError."""
    edits = differences_around(unit.span, unit.module.text, text)
    if not (span := follow(unit.span, edits)):
        raise StaleError
    for edit in edits:
        added = edit.text.lstrip("\r\n")
        is_indented = added.strip() and len(margin(added)) > len(unit.margin)
        if edit.span.start == unit.span.end and is_indented:
            raise StaleError
    return span, edits


class Decisions:
    """Hunks go by their place in the proposal. Each method raises StaleError for an edited unit."""

    def __init__(self, proposal: Proposal) -> None:
        self.proposal = proposal
        self.rejected: set[int] = set()
        self._drafts: dict[frozenset[int], Draft] = {}
        self._accepted: list[frozenset[int]] = [frozenset()]
        """After each accept. The text tells which one holds, so an undo brings its hunks back."""

    def standing(self, text: str) -> Standing:
        for accepted in reversed(self._accepted):
            held = self._draft(accepted)
            try:
                span, edits = find_unit(held.unit, text)
            except StaleError:
                continue
            settled = accepted | self.rejected
            pending = [at for at in range(len(self.proposal.hunks)) if at not in settled]
            return Standing(span, accepted, pending, held, text, edits)
        raise StaleError

    def preview(self, standing: Standing, hunks: Collection[int]) -> str:
        return standing.with_text(self._draft(standing.accepted.union(hunks)).text)

    async def accept(self, text: str, hunks: Collection[int]) -> list[Replacement]:
        """The edits that apply those hunks. What they make is checked; raises RefusedError."""
        name, checker = self.proposal.draft.original.module.name, self.proposal.checker
        readable = without_broken_blocks(text, name)[0].text
        standing = self.standing(readable)
        chosen = standing.accepted.union(hunks)
        untouched = Module(standing.with_text(self._draft(frozenset()).text), name)
        draft = self._draft(chosen).moved_to(untouched)
        if problems := checker.problems(draft):
            raise RefusedError(problems[0])
        evidence = await checker.evidence(draft)
        shown = [self.proposal.evidence] if chosen == self._all else []
        shown = shown or [each.evidence for each in self._hunks(chosen)]
        is_weaker = all(each.verdict.passed for each in shown) and not evidence.verdict.passed
        if is_weaker or evidence.verdict is Verdict.DIFFERENT:
            raise RefusedError(f"the result would be {evidence.verdict}. {evidence.reason}")
        self._accepted.append(chosen)
        return differences(readable, draft.text)

    @property
    def _all(self) -> frozenset[int]:
        return frozenset(range(len(self.proposal.hunks)))

    def _hunks(self, numbers: frozenset[int]) -> list[Hunk]:
        return [self.proposal.hunks[at] for at in sorted(numbers)]

    def _draft(self, numbers: frozenset[int]) -> Draft:
        if numbers not in self._drafts:
            self._drafts[numbers] = self.proposal.only(self._hunks(numbers))
        return self._drafts[numbers]
