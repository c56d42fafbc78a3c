"""The draft for any set of a proposal's atoms, and the evidence for it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.checks.inputs.source import Input
from sr_lsp.proposal.needs import Group, kind_of
from sr_lsp.proposal.weave import Weave
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import InvalidSyntaxError


@dataclass(frozen=True)
class Mixer:
    whole: Draft
    weave: Weave
    checker: Checker
    calls: str
    """Inputs that the model suggested."""
    _evidence: dict[Group, Evidence] = field(default_factory=dict)

    def draft(self, atoms: Group) -> Draft:
        whole = self.whole
        outward = tuple(each for each in whole.interface_changes if each in atoms)
        try:
            return Draft(whole.original, self.weave.unit(atoms), outward, formatter=whole.formatter)
        except InvalidSyntaxError as error:
            raise RefusedError(f"it would not compile: {error.cause}") from error

    async def checked(self, draft: Draft, atoms: Group, known: Sequence[Input] = ()) -> Evidence:
        """Raises RefusedError if a static check fails."""
        is_code = bool(atoms) and kind_of(atoms).is_code
        if is_code and (problems := self.checker.problems(draft)):
            raise RefusedError(problems[0])
        return await self.checker.evidence(draft, self.calls if is_code else "", known)

    async def evidence(self, atoms: Group, known: Sequence[Input] = ()) -> Evidence:
        if atoms not in self._evidence:
            try:
                draft = await asyncio.to_thread(self.draft, atoms)
                self._evidence[atoms] = await self.checked(draft, atoms, known)
            except RefusedError as error:
                self._evidence[atoms] = Evidence(Verdict.DIFFERENT, f"By itself, {error}.")
        return self._evidence[atoms]
