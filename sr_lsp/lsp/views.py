"""A review's status in the words that an editor shows. The keys of the views are public."""

from dataclasses import dataclass, replace

from sr_lsp.base.editor_words import editor_words
from sr_lsp.base.figures import counted
from sr_lsp.base.text import Span, printable
from sr_lsp.engine.schema import IterationJson
from sr_lsp.engine.status import Offer, Offered, Status
from sr_lsp.report.gains import gains_of, headline_of, speed_of
from sr_lsp.report.scoring import ScoreChange, score_changes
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
    line: int
    """From 1, in the document as it is now."""
    title: str
    why: str
    verdict: str
    reason: str
    checked: bool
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
class GainView:
    label: str
    before: str
    after: str


@dataclass(frozen=True)
class PointView:
    size: int
    old: float
    new: float


@dataclass(frozen=True)
class ProposalView:
    iteration: int
    label: str
    """The verdict, and the speed-up if there is one."""
    headline: str
    gains: list[GainView]
    scores: list[ScoreChange]
    chart: list[PointView]
    evidence: list[str]
    """The verdict in one line, and then the details."""
    text: str
    """The document with the hunks that are not yet settled."""
    unchecked: list[Span]
    hunks: list[HunkView]
    rejected: list[HunkView]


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
    shown = status.offer.iteration if status.offer else None
    return View(
        status.name,
        status.stale,
        status.has_proposal,
        _proposal(status, status.offer) if status.offer else None,
        [
            _iteration(each, before, shown)
            for before, each in zip([None, *told], told, strict=False)
        ],
        _one_line(summary_of(result["model"], result)) if result else "",
    )


def _proposal(status: Status, offer: Offer) -> ProposalView:
    evidence, label = offer.evidence, str(offer.evidence["verdict"])
    first, shown = status.iterations[0], status.iterations[offer.iteration]
    details = [*details_of(evidence)]
    details += (f"Left out of the check: the syntax error on line {at}." for at in offer.left_out)
    gains = gains_of(first, shown, offer.measures)
    headline = headline_of(gains) or counted(len(offer.hunks), "change").capitalize()
    if timing := shown.get("timing"):
        is_confirmed = status.result and status.result["best_iteration"] == offer.iteration
        headline = speed_of(timing) + ("" if is_confirmed else " in one race")
        label += f", {headline}"
        details = [timing["summary"], *timing["warnings"], *details, *timing["details"]]
    elif status.unmeasured:
        label += ", unmeasured"
        details.insert(0, f"unmeasured: {status.unmeasured}")
    doubts = len(evidence["open_caveats"])
    verdict = f"{evidence['verdict']}{', with ' + counted(doubts, 'open caveat') if doubts else ''}"
    lines = [f"{verdict}: {evidence['reason']}", *details, *isolation_of(evidence)]
    titles = {each.hunk["number"]: each.hunk["title"] for each in offer.hunks}
    curve = timing["curve"] if timing else []
    scores = [] if timing else score_changes(first, shown)
    return ProposalView(
        offer.iteration,
        label,
        headline,
        [GainView(each.label, each.before, each.after) for each in gains],
        [replace(each, reasons=[*map(_one_line, each.reasons)]) for each in scores],
        [PointView(each["size"], each["old_seconds"], each["new_seconds"]) for each in curve],
        [*dict.fromkeys(map(_one_line, lines))],
        offer.text,
        offer.unchecked,
        [_hunk(each, titles) for each in offer.hunks],
        [_hunk(each, {}) for each in offer.rejected],
    )


def _hunk(offered: Offered, pending: dict[int, str]) -> HunkView:
    hunk = offered.hunk
    needs, why = [each for each in hunk["needs"] if each in pending], hunk["why"]
    if needs:
        why += f" Accepting it also takes: {'; '.join(pending[each] for each in needs)}."
    return HunkView(
        number=hunk["number"],
        line=hunk["line"],
        title=_one_line(hunk["title"]),
        why=_one_line(why),
        verdict=str(hunk["verdict"]),
        reason=_one_line(hunk["reason"]),
        checked=hunk["checked"],
        interface=hunk["interface"],
        needs=needs,
        spans=offered.spans,
    )


def _iteration(
    iteration: IterationJson, before: IterationJson | None, shown: int | None
) -> IterationView:
    from sr_lsp.report.html import iteration_html  # Not at start-up.

    lines = cost_of_iteration(iteration, before), critique_of(iteration), *iteration["refused"]
    return IterationView(
        iteration["number"],
        title_of(iteration),
        passing=bool(iteration["number"]) and iteration["score"] is not None,
        lines=[_one_line(line) for line in lines if line],
        html=editor_words(
            iteration_html(iteration, before, is_proposed=iteration["number"] == shown)
        ),
    )


def _one_line(text: str) -> str:
    return printable(editor_words(" ".join(text.split())))
