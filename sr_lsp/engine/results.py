"""From the engine's own objects to their public form."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, cast

from sr_lsp.base.figures import counted
from sr_lsp.base.finding import Finding
from sr_lsp.checks.evidence import Evidence
from sr_lsp.engine.schema import (
    BugJson,
    EvidenceJson,
    FindingJson,
    HunkSummary,
    IterationJson,
    Looped,
    MeasuresJson,
    Pair,
    PointJson,
    RaceJson,
    TimingJson,
    UsageJson,
)
from sr_lsp.loop.algorithm import Outcome
from sr_lsp.loop.budget import StopReason
from sr_lsp.loop.dialogue import Usage
from sr_lsp.loop.history import Accepted, History, Iteration
from sr_lsp.metrics.measures import Measures
from sr_lsp.proposal.hunk import Hunk
from sr_lsp.timing.timing import Timing

_STOPPED_BECAUSE = {
    StopReason.PASS: "the critic passed it",
    StopReason.THRESHOLD: "its score reached the threshold",
    StopReason.SETTLED: "the last review's points were dealt with",
    StopReason.NO_IMPROVEMENT: "it stopped improving",
    StopReason.REPEATED: "the model repeated itself",
    StopReason.MAX_ITERATIONS: "the iterations ran out",
    StopReason.TOKEN_BUDGET: "the token budget ran out",
    StopReason.TIME_BUDGET: "the time budget ran out",
    StopReason.MODEL_ERROR: "the model failed",
    StopReason.AS_ASKED: "that is what was asked for",
}


def looped_json(
    task: str, model: str, usage: Usage, outcome: Outcome[Any], history: History[Any]
) -> Looped:
    """The refinement fills in `iterations` and `changed`."""
    return {
        "task": task,
        "model": model,
        "changed": False,
        "iterations": [],
        "best_iteration": outcome.best.number,
        "stop_reason": outcome.reason.value,
        "stopped": _stopped(outcome, history),
        "error": outcome.detail if outcome.reason is StopReason.MODEL_ERROR else None,
        "usage": cast(UsageJson, asdict(usage) | {"seconds": round(usage.seconds, 2)}),
    }


def _stopped(outcome: Outcome[Any], history: History[Any]) -> str:
    if outcome.reason is StopReason.NOTHING_TO_GAIN:
        return f"No model was asked. {outcome.detail}"
    count = counted(len(history) - 1, "iteration") if len(history) > 1 else "the first critique"
    because = _STOPPED_BECAUSE[outcome.reason]
    is_satisfied = outcome.reason in (StopReason.PASS, StopReason.THRESHOLD)
    if is_satisfied and history.newest.number != outcome.best.number:
        because = f"iteration {history.newest.number} needed no more work, but was no clear gain"
    return f"Stopped after {count}: {because}. {outcome.detail}".rstrip()


def iteration_json(
    iteration: Iteration[Any], line_of: Callable[[int], int] = lambda at: at + 1
) -> IterationJson:
    """`line_of` gives the number, in its file, of each line of the candidate's text."""
    attempt = iteration.attempt
    accepted = iteration if isinstance(iteration, Accepted) else None
    candidate, critique = (accepted.candidate, accepted.critique) if accepted else (None, None)
    is_idle = bool(critique and critique.is_inherited)
    critique = None if is_idle else critique
    text = candidate.text if candidate else ""

    def told(finding: Finding) -> FindingJson:
        return {
            "line": line_of(text.count("\n", 0, finding.span.start)),
            "aspect": finding.aspect,
            "quote": finding.quote,
            "problem": finding.problem,
            "fix": finding.fix,
            "measured": finding.measured,
        }

    findings = [told(each) for each in accepted.findings] if accepted and not is_idle else []
    bugs: list[BugJson] = [
        {
            "line": told(each.finding)["line"],
            "quote": each.finding.quote,
            "problem": each.finding.problem,
            "failing_input": each.call if each.failure else None,
            "failure": each.failure or None,
        }
        for each in (critique.bugs if critique else ())
    ]
    refused = iteration.candidate.dropped if isinstance(iteration, Accepted) else iteration.reasons
    return {
        "number": attempt.number,
        "way": attempt.way,
        "instruction": attempt.instruction or None,
        "seconds": round(attempt.usage.seconds, 2),
        "input_tokens": attempt.usage.input_tokens,
        "output_tokens": attempt.usage.output_tokens,
        "score": round(accepted.score, 3) if accepted else None,
        "valid": candidate.is_valid if candidate else None,
        "measured": candidate.report if candidate else None,
        "refused": [*refused, "It changed nothing."] if is_idle else list(refused),
        "summary": critique.summary if critique else None,
        "scores": dict(critique.scores) if critique else None,
        "scales": dict(critique.scales) if critique else None,
        "findings": findings,
        "bugs": bugs,
    }


def hunk_json(hunk: Hunk) -> HunkSummary:
    return {
        "number": hunk.number,
        "kind": hunk.kind.value,
        "title": hunk.title,
        "why": hunk.why,
        "line": hunk.line + 1,
        "needs": sorted(hunk.needs),
        "interface": hunk.interface,
        "checked": hunk.is_checked,
        **evidence_json(hunk.evidence),
    }


def evidence_json(evidence: Evidence | None) -> EvidenceJson:
    runs = evidence.runs if evidence else None
    counterexample = evidence.counterexample if evidence else None
    return {
        "verdict": evidence.verdict.value if evidence else None,
        "reason": evidence.reason if evidence else "Nothing better was found.",
        "basis": evidence.basis.value if evidence and evidence.basis else None,
        "parting": (evidence.parting or None) if evidence else None,
        "sources": [
            {"source": each.source, "inputs": each.inputs, "lines": sorted(each.lines)}
            for each in (runs.sources if runs else ())
        ],
        "notes": list(evidence.notes) if evidence else [],
        "inputs": runs.inputs if runs else 0,
        "counterexample": asdict(counterexample) if counterexample else None,
        "caveats": [each.words for each in runs.caveats] if runs else [],
        "open_caveats": [each.words for each in evidence.open_caveats] if evidence else [],
        "coverage": {"reached": runs.branches_reached, "total": runs.branches} if runs else None,
        "project_tests": runs.project_tests if runs else 0,
        "stand_ins": list(runs.stand_ins) if runs else [],
        "queries": _pair(runs.queries) if runs else None,
        "isolation": runs.isolation if runs else None,
    }


def timing_json(timing: Timing | None) -> TimingJson | None:
    if not timing:
        return None
    return {
        "verdict": timing.verdict.value,
        **cast(RaceJson, asdict(timing.large)),
        "workload": timing.workload,
        "real": timing.is_real,
        "grown": timing.grown,
        "noisy": timing.large.is_noisy,
        "small": cast(RaceJson, asdict(timing.small)) if timing.small else None,
        "peak_bytes": _pair(timing.peak_bytes),
        "curve": [cast(PointJson, asdict(point)) for point in timing.curve],
        "summary": timing.summary,
        "details": timing.details(),
        "warnings": timing.warnings(),
    }


def measures_json(measures: Measures) -> MeasuresJson:
    return cast(MeasuresJson, asdict(measures))


def _pair(figures: tuple[int, int] | None) -> Pair | None:
    return {"old": figures[0], "new": figures[1]} if figures else None
