"""What an editor is to show of a run, for the text that its document has now."""

from sr_lsp.loop.ranking import Iteration
from sr_lsp.lsp.case import Case
from sr_lsp.lsp.messages import HunkView, IterationView, ProposalView, View
from sr_lsp.review.decisions import Decisions, Standing, find_unit
from sr_lsp.review.report import iteration_html
from sr_lsp.review.result import iteration_json
from sr_lsp.review.wording import cost_of_iteration, cost_of_run, critique_of, title_of
from sr_lsp.syntax.edits import RefusedError, StaleError
from sr_lsp.tasks.code import CheckedDraft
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
        summary = f"{result.model}: {cost_of_run(result.usage_json())}. {result.what_was_tried()}"
    iterations = [_iteration(case, each) for each in case.iterations]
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


def _iteration(case: Case, iteration: Iteration[CheckedDraft]) -> IterationView:
    told = iteration_json(iteration)
    before = iteration_json(case.iterations[iteration.number - 1]) if iteration.number else None
    lines = [cost_of_iteration(told, before), critique_of(told), *told["refused"]]
    return IterationView(
        iteration.number,
        title_of(told),
        passing=bool(iteration.number and iteration.candidate),
        lines=[_one_line(each) for each in lines if each],
        html=iteration_html(told, before),
    )


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
