"""A proposal under review: hunks are settled one by one, while the user goes on editing."""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass

from sr_lsp.base.text import Replacement, apply, differences, follow
from sr_lsp.proposal.proposal import Proposal, Taken
from sr_lsp.syntax.edits import StaleError


@dataclass(frozen=True)
class Standing:
    """How a proposal relates to one text of the document."""

    proposal: Proposal
    accepted: Taken
    pending: Taken
    text: str
    typed: list[Replacement]
    """What the user did, from the text that the accepted hunks made to this one."""

    def with_only(self, taken: Taken) -> str:
        """The document as it would be with exactly those hunks, and with the user's edits."""
        held, wanted = (self.proposal.version(each).document for each in (self.accepted, taken))
        carried = []
        for change in differences(held, wanted):
            if not (span := follow(change.span, self.typed)):
                raise StaleError
            carried.append(Replacement(span, change.text))
        return apply(self.text, carried)


class Decisions:
    """Each method raises StaleError if the refined code has been edited."""

    def __init__(self, proposal: Proposal) -> None:
        self.proposal = proposal
        self.rejected: set[int] = set()
        self._accepted: list[Taken] = [frozenset()]
        """After each accept. The text tells which one holds, so an undo brings its hunks back."""

    def standing(self, text: str) -> Standing:
        proposal = self.proposal
        for accepted in reversed(self._accepted):
            with contextlib.suppress(StaleError):
                _, typed = proposal.version(accepted).found_in(text)
                pending = proposal.usable(proposal.all - self.rejected) - accepted
                return Standing(proposal, accepted, pending, text, typed)
        raise StaleError

    async def accept(self, text: str, hunks: Collection[int]) -> list[Replacement]:
        """The edits that apply those hunks and what they need. Raises RefusedError."""
        readable = self.proposal.readable(text)
        standing = self.standing(readable)
        taken = standing.accepted | self.proposal.with_needs(hunks)
        landed = await self.proposal.landed(standing.with_only(frozenset()), taken)
        self._accepted.append(taken)
        return differences(readable, landed)
