"""Everything that one refinement gave, and its JSON form, whose keys are public."""

from dataclasses import asdict, dataclass
from typing import Any

from sr_lsp.base.text import Span, unified_diff
from sr_lsp.checks.evidence import Evidence
from sr_lsp.engine.saved import RunLog
from sr_lsp.loop.account import outcome_json, shared_iteration_json
from sr_lsp.loop.critique import Finding
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.run import Outcome
from sr_lsp.metrics.measures import measure
from sr_lsp.proposal.proposal import Hunk, Proposal
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.layout import span_in_file
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.code import CheckedDraft
from sr_lsp.timing.timing import Timing


@dataclass(frozen=True)
class Result:
    unit: Unit
    task: str
    model: str
    outcome: Outcome[CheckedDraft]
    proposal: Proposal | None
    log: RunLog
    unmeasured: str = ""
    """Why nothing was timed, for a task that is about speed."""

    @property
    def timing(self) -> Timing | None:
        best = self.outcome.best.candidate
        return best.draft.timing if best else None

    def as_json(self) -> dict[str, Any]:
        proposal, outcome = self.proposal, self.outcome
        return {
            "path": self.unit.module.name,
            "unit": self.unit.name,
            "task": self.task,
            "model": self.model,
            "changed": proposal is not None,
            **evidence_json(proposal.evidence if proposal else None),
            "timing": timing_json(self.timing),
            "unmeasured": self.unmeasured or None,
            "diff": diff_of(proposal.draft) if proposal else "",
            "hunks": [_hunk_json(proposal, hunk) for hunk in proposal.hunks] if proposal else [],
            "before": asdict(measure(self.unit)),
            "after": asdict(measure(proposal.draft.unit if proposal else self.unit)),
            "iterations": [iteration_json(each) for each in outcome.iterations],
            **outcome_json(outcome),
        }


def diff_of(draft: Draft) -> str:
    module = draft.original.module
    return unified_diff(module.text, draft.text, module.name)


def findings_of(iteration: Iteration[CheckedDraft]) -> list[tuple[Finding, Span, int]]:
    """Each finding so far, with its span and line in the file that this iteration makes."""
    if not iteration.candidate:
        return []
    unit = iteration.candidate.draft.draft.unit
    findings = iteration.findings
    spans = [span_in_file(unit, finding.span) for finding in findings]
    return [
        (finding, span, unit.module.lines.line_of(span.start))
        for finding, span in zip(findings, spans, strict=True)
    ]


def evidence_json(evidence: Evidence | None) -> dict[str, Any]:
    runs = evidence.runs if evidence else None
    counterexample = evidence.counterexample if evidence else None
    return {
        "verdict": evidence.verdict.value if evidence else None,
        "reason": evidence.reason if evidence else "Nothing better was found.",
        "notes": list(evidence.notes) if evidence else [],
        "inputs": runs.inputs if runs else 0,
        "counterexample": counterexample and asdict(counterexample),
        "caveats": list(runs.caveats) if runs else [],
        "coverage": runs and {"reached": runs.branches_reached, "total": runs.branches},
        "project_tests": runs.project_tests if runs else 0,
        "stand_ins": list(runs.stand_ins) if runs else [],
        "queries": dict(zip(("old", "new"), runs.queries, strict=True))
        if runs and runs.queries
        else None,
        "isolation": runs and runs.isolation,
    }


def timing_json(timing: Timing | None) -> dict[str, Any] | None:
    if not timing:
        return None
    return {
        "verdict": timing.verdict.value,
        **asdict(timing.large),
        "workload": timing.workload,
        "noisy": timing.large.is_noisy,
        "small": timing.small and asdict(timing.small),
        "peak_bytes": timing.peak_bytes
        and dict(zip(("old", "new"), timing.peak_bytes, strict=True)),
        "curve": [asdict(point) for point in timing.curve],
        "summary": timing.summary,
        "details": timing.details(),
        "warnings": timing.warnings(),
    }


def _hunk_json(proposal: Proposal, hunk: Hunk) -> dict[str, Any]:
    return {
        "title": hunk.title,
        "why": hunk.why,
        "interface": hunk.interface,
        **evidence_json(hunk.evidence),
        "diff": diff_of(proposal.only([hunk])),
    }


def iteration_json(iteration: Iteration[CheckedDraft]) -> dict[str, Any]:
    made = iteration.candidate or iteration.refused
    evidence = made.draft.evidence if made else None
    return shared_iteration_json(iteration, made.draft.draft.unit.first + 1 if made else 1) | {
        "verdict": evidence.verdict.value if evidence else None,
        "evidence": evidence and evidence_json(evidence),
        "timing": timing_json(made.draft.timing) if made else None,
        "diff": diff_of(made.draft.draft) if made else "",
    }
