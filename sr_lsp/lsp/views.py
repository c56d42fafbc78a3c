"""A review's status in the words that an editor shows. The keys of the views are public."""

from dataclasses import dataclass

from sr_lsp.base.figures import figure
from sr_lsp.base.text import Span, printable
from sr_lsp.engine.schema import HunkSummary, IterationJson
from sr_lsp.engine.status import Offer, Status
from sr_lsp.report.wording import (
    cost_of_iteration,
    critique_of,
    details_of,
    isolation_of,
    summary_of,
    title_of,
)


@dataclass(frozen=True)
class HunkView:
    number: int
    title: str
    why: str
    verdict: str
    reason: str
    interface: bool
    needs: list[int]
    spans: list[Span]
    """What it changes, in the proposed text."""


@dataclass(frozen=True)
class IterationView:
    number: int
    title: str
    passing: bool
    lines: list[str]
    html: str


@dataclass(frozen=True)
class ProposalView:
    iteration: int
    label: str
    """The verdict, and the speed-up if there is one."""
    evidence: list[str]
    text: str
    """The document with the hunks that are not yet settled."""
    hunks: list[HunkView]


@dataclass(frozen=True)
class View:
    name: str
    stale: bool
    has_proposal: bool
    proposal: ProposalView | None
    iterations: list[IterationView]
    summary: str
    """The model, the cost, and why it stopped."""


def view_of(status: Status) -> View:
    result, told = status.result, status.iterations
    return View(
        status.name,
        status.stale,
        status.has_proposal,
        _proposal(status, status.offer) if status.offer else None,
        [_iteration(each, before) for before, each in zip([None, *told], told, strict=False)],
        printable(summary_of(result["model"], result)) if result else "",
    )


def _proposal(status: Status, offer: Offer) -> ProposalView:
    evidence, label = offer.evidence, str(offer.evidence["verdict"])
    lines = [f"{label}: {evidence['reason']}", *details_of(evidence), *isolation_of(evidence)]
    lines += (f"Left out of the check: the syntax error on line {at}." for at in offer.left_out)
    if timing := status.iterations[offer.iteration].get("timing"):
        is_confirmed = status.result and status.result["best_iteration"] == offer.iteration
        label += f", {figure(timing['speedup'])} times faster"
        label += "" if is_confirmed else " in one race"
        lines += (
            f"{timing['verdict']}: {timing['summary']}",
            *timing["details"],
            *timing["warnings"],
        )
    elif status.unmeasured:
        label += ", unmeasured"
        lines.append(f"unmeasured: {status.unmeasured}")
    titles = {each["number"]: each["title"] for each, _ in offer.hunks}
    hunks = [_hunk(each, spans, titles) for each, spans in offer.hunks]
    return ProposalView(offer.iteration, label, [*map(_one_line, lines)], offer.text, hunks)


def _hunk(hunk: HunkSummary, spans: list[Span], pending: dict[int, str]) -> HunkView:
    needs, why = [each for each in hunk["needs"] if each in pending], hunk["why"]
    if needs:
        why += f" Accepting it also takes: {'; '.join(pending[each] for each in needs)}."
    title, why, reason = map(_one_line, (hunk["title"], why, hunk["reason"]))
    verdict = str(hunk["verdict"])
    return HunkView(hunk["number"], title, why, verdict, reason, hunk["interface"], needs, spans)


def _iteration(iteration: IterationJson, before: IterationJson | None) -> IterationView:
    from sr_lsp.report.html import iteration_html  # Not at start-up.

    lines = cost_of_iteration(iteration, before), critique_of(iteration), *iteration["refused"]
    return IterationView(
        iteration["number"],
        title_of(iteration),
        passing=bool(iteration["number"]) and iteration["score"] is not None,
        lines=[_one_line(line) for line in lines if line],
        html=iteration_html(iteration, before),
    )


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
