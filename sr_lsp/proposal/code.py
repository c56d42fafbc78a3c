"""The proposal that a draft of code makes."""

import asyncio
from dataclasses import dataclass, field, replace

from sr_lsp.base.text import Replacement, Span, apply, line_differences
from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Verdict
from sr_lsp.metrics.measures import Measures, measure
from sr_lsp.proposal.division import divided, verdicts
from sr_lsp.proposal.hunk import Hunk
from sr_lsp.proposal.mixer import Mixer
from sr_lsp.proposal.needs import Group, kind_of
from sr_lsp.proposal.proposal import Excerpt, Proposal, Taken
from sr_lsp.proposal.reasons import Motives, Reasons
from sr_lsp.proposal.weave import Weave
from sr_lsp.syntax.broken import without_broken_blocks
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit


@dataclass(frozen=True)
class Step:
    """A version on the way to a proposal, without its tree."""

    changes: list[Replacement]
    """To the original's file."""
    span: Span


@dataclass(frozen=True)
class CodeProposal(Proposal):
    groups: tuple[Group, ...]
    """The atoms of each hunk."""
    given: Group
    mixer: Mixer
    steps: tuple[Step, ...]
    _versions: dict[Taken, tuple[list[Replacement], Excerpt]] = field(default_factory=dict)
    """Each as its differences from the original, and an excerpt with no document."""
    _measures: dict[Taken, Measures] = field(default_factory=dict)

    def draft(self, taken: Taken) -> Draft:
        return self.mixer.draft(self._atoms(taken))

    def version(self, taken: Taken) -> Excerpt:
        original = self.mixer.whole.original.module.text
        if taken not in self._versions:
            made = excerpt_of(self.draft(taken).unit)
            changes = line_differences(original, made.document)
            self._versions[taken] = changes, replace(made, document="")
        changes, excerpt = self._versions[taken]
        return replace(excerpt, document=apply(original, changes))

    def measures(self, taken: Taken) -> Measures:
        if taken not in self._measures:
            self._measures[taken] = measure(self.draft(taken).unit)
        return self._measures[taken]

    def readable(self, document: str) -> str:
        return without_broken_blocks(document, self.mixer.whole.original.module.name)[0].text

    async def landed(self, document: str, taken: Taken) -> str:
        draft = self.draft(taken)
        draft = draft.moved_to(Module(document, draft.original.module.name))
        evidence = await self.mixer.checked(draft, self._atoms(taken) - self.given)
        shown = [self.evidence] if taken == self.all else [self.hunks[at].evidence for at in taken]
        # No input can reach a helper that was taken without its user.
        was_passed = all(each.verdict.passed for each in shown) and self.usable(taken) == taken
        if evidence.verdict is Verdict.DIFFERENT or (was_passed and not evidence.verdict.passed):
            raise RefusedError(f"the result would be {evidence.verdict}. {evidence.reason}")
        if evidence.open_caveats and was_passed and all(each.is_settled for each in shown):
            raise RefusedError(f"the result has an open caveat: {evidence.open_caveats[0].words}.")
        return draft.text

    def _atoms(self, taken: Taken) -> Group:
        return self.given.union(*(self.groups[at] for at in taken))


def excerpt_of(unit: Unit) -> Excerpt:
    return Excerpt(unit.module.text, unit.span, unit.margin)


async def propose(
    draft: Draft, checker: Checker, motives: Motives, calls: str = "", *, divisible: bool = True
) -> CodeProposal | None:
    """None if nothing is left to offer. A rewrite that won a race as a whole is not divisible."""
    versions = replace(draft, formatter=None).versions
    # The proposal outlives the run, so it keeps none of the versions' trees.
    bare = Draft(
        draft.original, draft.original, tuple(draft.interface_changes), (), draft.formatter
    )
    mixer = Mixer(bare, await asyncio.to_thread(Weave, versions), checker, calls)
    needs = await divided(mixer, divisible=divisible)
    evidence, reasons = await verdicts(mixer, needs), Reasons(mixer.weave, needs, versions, motives)
    # A hunk that differs is never offered, even where another one hides the difference.
    differing = [each for each in evidence if evidence[each].verdict is Verdict.DIFFERENT]
    groups = [e for e in evidence if not any(each <= needs.closure(e) for each in differing)]
    groups.sort(key=reasons.place)
    whole = await mixer.evidence(needs.given.union(*groups))
    if not groups or whole.verdict is Verdict.DIFFERENT:
        return None
    hunks = tuple(
        Hunk(
            number,
            kind_of(group),
            reasons.title(group),
            reasons.why(group),
            reasons.place(group)[0],
            evidence[group],
            frozenset(at for at, e in enumerate(groups) if e <= needs.closure(group) - group),
            interface=evidence[group].interface or not group.isdisjoint(draft.interface_changes),
        )
        for number, group in enumerate(groups)
    )
    text = draft.original.module.text
    steps = tuple(Step(line_differences(text, e.module.text), e.span) for e in versions[1:])
    return CodeProposal(hunks, whole, tuple(groups), needs.given, mixer, steps)
