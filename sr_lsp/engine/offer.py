"""What is left of a proposal, placed in the document as it is now."""

import contextlib
from collections.abc import Collection, Iterator

from sr_lsp.base.text import Lines, Span, differences, line_differences, margin
from sr_lsp.engine.results import evidence_json, hunk_json, measures_json
from sr_lsp.engine.status import Offer, Offered
from sr_lsp.proposal.decisions import Standing
from sr_lsp.proposal.hunk import Hunk
from sr_lsp.proposal.moves import carried
from sr_lsp.proposal.proposal import Proposal
from sr_lsp.syntax.edits import RefusedError


def offer_of(standing: Standing, iteration: int, left_out: list[int]) -> Offer:
    proposal, taken = standing.proposal, standing.accepted | standing.pending
    text, checked = standing.with_only(taken), standing.checked
    original = proposal.version(frozenset()).document
    since = line_differences(original, standing.text)
    lines_then, lines_now = Lines(original), Lines(standing.text)

    def spans_of(numbers: Collection[int]) -> set[Span]:
        with contextlib.suppress(RefusedError):
            return {e.span for e in differences(text, standing.with_only(taken - {*numbers}))}
        return set()

    def offered(number: int) -> Offered:
        told, spans = hunk_json(hunk := proposal.hunks[number]), set()
        told["line"] = lines_now.line_of(carried(lines_then.start(hunk.line), since, original)) + 1
        if number in standing.pending:
            others = [at for at in standing.pending if number in proposal.hunks[at].needs]
            spans = spans_of([number, *others]) - spans_of(others)
            told["checked"] = number in checked
        return Offered(told, sorted(spans))

    hunks, rejected = ([*map(offered, sorted(e))] for e in (standing.pending, standing.rejected))
    unchecked = {
        span
        for each in hunks
        for span in _unchecked(proposal, proposal.hunks[each.hunk["number"]], each.spans, text)
    }
    before, after = proposal.measures(frozenset()), proposal.measures(taken)
    measures = (measures_json(before), measures_json(after)) if before and after else None
    evidence = evidence_json(proposal.evidence)
    return Offer(iteration, evidence, text, hunks, rejected, sorted(unchecked), measures, left_out)


def _unchecked(proposal: Proposal, hunk: Hunk, spans: list[Span], text: str) -> Iterator[Span]:
    """Its lines that no input reached, or all of them where the doubt is not about some lines."""
    if hunk.evidence.verdict.passed:
        return
    lines = Lines(text)
    own = {
        line
        for span in spans
        for line in range(
            lines.line_of(span.start), lines.line_of(max(span.start, span.end - 1)) + 1
        )
    }
    missed: set[int] = set()
    # A helper has the evidence of a user, whose lines are those of another text.
    user = next(
        (e for e in proposal.hunks if e.evidence is hunk.evidence and hunk.number in e.needs), hunk
    )
    if hunk.evidence.unreached:
        ran = proposal.version(user.needs | {user.number}).document
        changes, lines_run = line_differences(ran, text), Lines(ran)
        starts = (lines_run.start(each - 1) for each in hunk.evidence.unreached)
        missed = {lines.line_of(carried(each, changes, ran)) for each in starts}
    for line in (missed & own) or (own if user is hunk or not missed else ()):
        start, content = lines.start(line), lines[line].rstrip()
        if content:
            yield Span(start + len(margin(content)), start + len(content))
