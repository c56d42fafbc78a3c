"""Land many proposals for one file at once, with one proof of the text that they make."""

from collections.abc import Sequence
from dataclasses import replace

from sr_lsp.base.text import Replacement, Span, apply, differences, follow
from sr_lsp.checks.evidence import Verdict
from sr_lsp.proposal.code import CodeProposal
from sr_lsp.proposal.proposal import Proposal, Taken
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import InvalidSyntaxError, Module
from sr_lsp.syntax.units import whole_file


def is_proved(proposal: Proposal, taken: Taken) -> bool:
    hunks = (proposal.hunks[at] for at in taken)
    return all(e.evidence.verdict is Verdict.PROVED and not e.interface for e in hunks)


async def landed_together(document: str, chosen: Sequence[tuple[Proposal, Taken]]) -> str | None:
    """None unless each changes only its own unit, which is as it was, and the result is proved."""
    proposals = [(each, taken) for each, taken in chosen if isinstance(each, CodeProposal)]
    if not proposals or len(proposals) != len(chosen):
        return None
    mixer = proposals[0][0].mixer
    original = mixer.whole.original.module
    earlier = differences(original.text, document)
    try:
        changes = [_change(each, taken, earlier) for each, taken in proposals]
        old, new = (Module(e, original.name) for e in (document, apply(document, changes)))
    except (RefusedError, ValueError, InvalidSyntaxError):
        return None
    checker = replace(mixer.checker, site=None)
    evidence = await checker.evidence(Draft(whole_file(old), whole_file(new)))
    return new.text if evidence.verdict is Verdict.PROVED else None


def _change(proposal: CodeProposal, taken: Taken, earlier: list[Replacement]) -> Replacement:
    unit, made = proposal.mixer.whole.original, proposal.version(taken).document
    head, tail = unit.module.text[: unit.span.start], unit.module.text[unit.span.end :]
    place = follow(unit.span, earlier)
    if not (place and made.startswith(head) and made[len(head) :].endswith(tail)):
        raise RefusedError("it cannot be landed with the others")
    return Replacement(place, Span(len(head), len(made) - len(tail)).of(made))
