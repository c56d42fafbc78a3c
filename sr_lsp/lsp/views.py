"""Hunks and iterations, as an editor is to show them."""

from sr_lsp.base.text import differences, printable
from sr_lsp.lsp.messages import HunkView, IterationView
from sr_lsp.proposal.decisions import Decisions, Standing
from sr_lsp.report.html import iteration_html
from sr_lsp.report.wording import Json, cost_of_iteration, critique_of, title_of
from sr_lsp.syntax.edits import RefusedError


def hunk_views(decisions: Decisions, standing: Standing, proposed: str) -> list[HunkView]:
    return [_hunk(decisions, standing, number, proposed) for number in standing.pending]


def _hunk(decisions: Decisions, standing: Standing, number: int, proposed: str) -> HunkView:
    hunk, others = decisions.proposal.hunks[number], set(standing.pending) - {number}
    try:
        spans = [each.span for each in differences(proposed, decisions.preview(standing, others))]
    except RefusedError:
        spans = []
    title, why, reason = map(one_line, (hunk.title, hunk.why, hunk.evidence.reason))
    return HunkView(number, title, why, str(hunk.evidence.verdict), reason, hunk.interface, spans)


def iteration_views(told: list[Json]) -> list[IterationView]:
    return [
        IterationView(
            each["number"],
            title_of(each),
            passing=bool(each["number"]) and each["score"] is not None,
            lines=[one_line(line) for line in lines if line],
            html=iteration_html(each, before),
        )
        for before, each in zip([None, *told], told, strict=False)
        for lines in [[cost_of_iteration(each, before), critique_of(each), *each["refused"]]]
    ]


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))
