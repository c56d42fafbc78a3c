"""A proposal: hunks that can be taken or left one by one, each with its own evidence."""

from collections.abc import Collection
from dataclasses import dataclass

from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import Edit, changes_interface
from sr_lsp.verify.check import Checker
from sr_lsp.verify.evidence import Evidence, Verdict


@dataclass(frozen=True)
class Hunk:
    """Changes that only make sense together, such as every use of a renamed name."""

    title: str
    evidence: Evidence
    edits: tuple[Edit, ...]
    is_rewrite: bool = False

    @property
    def interface(self) -> bool:
        return any(map(changes_interface, self.edits))


@dataclass(frozen=True)
class Proposal:
    draft: Draft
    evidence: Evidence
    hunks: tuple[Hunk, ...]
    checker: Checker

    def only(self, hunks: Collection[Hunk]) -> Draft:
        edits = [edit for hunk in hunks for edit in hunk.edits]
        return self.draft.keeping(edits, rewrite=any(hunk.is_rewrite for hunk in hunks))

    async def checked_subset(self, hunks: Collection[Hunk]) -> tuple[Draft, Evidence]:
        """Evidence belongs to an exact text, so a part of the proposal is checked afresh."""
        draft = self.only(hunks)
        return draft, await self.checker.evidence(draft)


async def propose(draft: Draft, checker: Checker) -> Proposal:
    hunks = []
    separate = draft.edits
    if draft.is_rewrite:
        inner = draft.behind_the_interface
        title = f"rewrite {draft.original.name}"
        hunks.append(Hunk(title, await checker.evidence(inner), inner.edits, is_rewrite=True))
        separate = tuple(filter(changes_interface, draft.edits))
    for edit in separate:
        alone = draft.keeping([edit], rewrite=False)
        hunks.append(Hunk(str(edit), await checker.evidence(alone), (edit,)))
    # A hunk that differs is never offered, even where another one hides the difference.
    kept = tuple(hunk for hunk in hunks if hunk.evidence.verdict is not Verdict.DIFFERENT)
    if len(kept) < len(hunks):
        draft = draft.keeping([edit for hunk in kept for edit in hunk.edits])
    return Proposal(draft, await checker.evidence(draft), kept, checker)
