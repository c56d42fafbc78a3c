"""What an editor is to show of a run, for the text that its document has now."""

from sr_lsp.loop.account import outcome_json
from sr_lsp.lsp.case import Case
from sr_lsp.lsp.messages import HunkView, IterationView, ProposalView, View
from sr_lsp.review.decisions import Decisions, Standing, find_unit
from sr_lsp.review.report import iteration_html
from sr_lsp.review.result import iteration_json
from sr_lsp.review.wording import Json, cost_of_iteration, critique_of, summary_of, title_of
from sr_lsp.syntax.edits import RefusedError, StaleError
from sr_lsp.text import differences, printable
from sr_lsp.timing.timing import figure


def view_of(case: Case, text: str) -> View:
    proposal, stale = None, False
    try:
        if case.decisions:
            proposal = _proposal(case, case.decisions, text)
        else:
            find_unit(case.unit, text)
    except StaleError:
        stale = True
    summary = ""
    if result := case.result:
        summary = summary_of(result.model, outcome_json(result.outcome))
    iterations = iteration_views([iteration_json(each) for each in case.iterations])
    return View(
        case.unit.name, stale, bool(case.decisions), proposal, iterations, printable(summary)
    )


def _proposal(case: Case, decisions: Decisions, text: str) -> ProposalView:
    standing = decisions.standing(text)
    proposed = decisions.preview(standing, standing.pending)
    evidence, candidate = decisions.proposal.evidence, case.iterations[case.shown].candidate
    label, lines = str(evidence.verdict), [f"{evidence.verdict}: {evidence.reason}"]
    lines += evidence.details()
    lines += (f"Left out of the check: the syntax error on line {at}." for at in case.left_out)
    if candidate and (timing := candidate.draft.timing):
        is_confirmed = case.result and case.result.outcome.best.number == case.shown
        label += (
            f", {figure(timing.large.speedup)} times faster{'' if is_confirmed else ' in one race'}"
        )
        lines += [f"{timing.verdict}: {timing.summary}", *timing.details(), *timing.warnings()]
    elif case.result and case.result.unmeasured:
        label += ", unmeasured"
        lines.append(f"unmeasured: {case.result.unmeasured}")
    hunks = [_hunk(decisions, standing, number, proposed) for number in standing.pending]
    return ProposalView(case.shown, label, [_one_line(each) for each in lines], proposed, hunks)


def _hunk(decisions: Decisions, standing: Standing, number: int, proposed: str) -> HunkView:
    hunk, others = decisions.proposal.hunks[number], set(standing.pending) - {number}
    try:
        spans = [each.span for each in differences(proposed, decisions.preview(standing, others))]
    except RefusedError:
        spans = []
    title, why, reason = map(_one_line, (hunk.title, hunk.why, hunk.evidence.reason))
    return HunkView(number, title, why, str(hunk.evidence.verdict), reason, hunk.interface, spans)


def iteration_views(told: list[Json]) -> list[IterationView]:
    return [
        IterationView(
            each["number"],
            title_of(each),
            passing=bool(each["number"]) and each["score"] is not None,
            lines=[_one_line(line) for line in lines if line],
            html=iteration_html(each, before),
        )
        for before, each in zip([None, *told], told, strict=False)
        for lines in [[cost_of_iteration(each, before), critique_of(each), *each["refused"]]]
    ]


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
