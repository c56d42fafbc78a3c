"""The verdict on a draft: the one check that the loop, each hunk and each subset go through."""

from dataclasses import dataclass

from sr_lsp.syntax.draft import Draft
from sr_lsp.verify import static
from sr_lsp.verify.evidence import Evidence, Verdict
from sr_lsp.verify.proof import obstacle_to_proof


@dataclass(frozen=True)
class Checker:
    script: bool
    """Whether the file's top-level names are its own."""

    def problems(self, draft: Draft) -> list[str]:
        """Why the draft must not be proposed at all."""
        if not draft.is_rewrite:
            return []
        return static.problems(draft.original, draft.base, script=self.script)

    async def evidence(self, draft: Draft) -> Evidence:
        notes = tuple(static.notes(draft.original, draft.base)) if draft.is_rewrite else ()
        if draft.behind_the_interface is not draft:
            reason = "It changes a name that other code can see. Check the callers."
            return Evidence(Verdict.UNVERIFIED, reason, notes)
        obstacle = obstacle_to_proof(draft.original.module, draft.unit.module, script=self.script)
        if obstacle:
            return Evidence(Verdict.UNVERIFIED, f"Not run, and {obstacle}. Run your tests.", notes)
        reason = "Compiles to the same program, apart from local names, comments and docstrings."
        return Evidence(Verdict.PROVED, reason, notes)
