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

    @property
    def rejected(self) -> Taken:
        """With those that went because they need one."""
        return self.proposal.usable(self.proposal.all) - self.accepted - self.pending

    @property
    def checked(self) -> Taken:
        """The open hunks that may be applied unread, as may all that they need."""
        sound = {at for at in self.pending if self.proposal.hunks[at].is_checked}
        return self.proposal.usable(sound | self.accepted) - self.accepted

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

    @property
    def has_accepted(self) -> bool:
        return len(self._accepted) > 1

    def standing(self, text: str) -> Standing:
        proposal = self.proposal
        for accepted in reversed(self._accepted):
            with contextlib.suppress(StaleError):
                _, typed = proposal.version(accepted).found_in(text)
                pending = proposal.usable(proposal.all - self.rejected) - accepted
                return Standing(proposal, accepted, pending, text, typed)
        raise StaleError

    def restore(self, hunks: Collection[int]) -> None:
        """With what they need. A helper is of no use alone, so its users come back with it."""
        proposal = self.proposal
        self.rejected -= proposal.with_needs(wanted := proposal.all & set(hunks))
        idle = wanted - proposal.usable(proposal.all - self.rejected)
        self.rejected -= proposal.with_needs(e.number for e in proposal.hunks if e.needs & idle)

    async def accept(
        self, text: str, hunks: Collection[int] | None, *, checked: bool = False
    ) -> list[Replacement]:
        """The edits that apply those that are open, and what they need. Raises RefusedError."""
        readable = self.proposal.readable(text)
        standing = self.standing(readable)
        chosen = standing.checked if checked else standing.pending
        if not (chosen := chosen if hunks is None else chosen & set(hunks)):
            return []
        taken = standing.accepted | self.proposal.with_needs(chosen)
        landed = await self.proposal.landed(standing.with_only(frozenset()), taken)
        self._accepted.append(taken)
        return differences(readable, landed)
