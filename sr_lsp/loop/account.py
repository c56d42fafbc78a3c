"""The JSON that every run has, whatever it worked on. Its keys are public."""

from dataclasses import asdict
from typing import Any

from sr_lsp.loop.critique import Finding
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.run import Outcome, StopReason

_STOPPED_BECAUSE = {
    StopReason.PASS: "the critic passed it",
    StopReason.THRESHOLD: "its score reached the threshold",
    StopReason.NO_IMPROVEMENT: "it stopped improving",
    StopReason.REPEATED: "the model repeated itself",
    StopReason.MAX_ITERATIONS: "the iterations ran out",
    StopReason.TOKEN_BUDGET: "the token budget ran out",
    StopReason.TIME_BUDGET: "the time budget ran out",
    StopReason.NOTHING_TO_GAIN: "there is nothing to gain",
    StopReason.MODEL_ERROR: "the model failed",
    StopReason.AS_ASKED: "that is what was asked for",
}


def what_was_tried(outcome: Outcome[Any]) -> str:
    original = outcome.iterations[0].candidate
    if original and original.nothing_to_gain:
        return f"No model was asked. {original.nothing_to_gain}"
    tried = len(outcome.iterations) - 1
    count = {0: "the first critique", 1: "1 iteration"}.get(tried, f"{tried} iterations")
    because = _STOPPED_BECAUSE[outcome.stop_reason]
    return f"Stopped after {count}: {because}. {outcome.error or ''}".rstrip()


def outcome_json(outcome: Outcome[Any]) -> dict[str, Any]:
    return {
        "best_iteration": outcome.best.number,
        "stop_reason": outcome.stop_reason.value,
        "stopped": what_was_tried(outcome),
        "error": outcome.error,
        "usage": asdict(outcome.usage) | {"seconds": round(outcome.usage.seconds, 2)},
    }


def shared_iteration_json(iteration: Iteration[Any], first_line: int = 1) -> dict[str, Any]:
    """`first_line` is the number that the candidate's text begins with."""
    candidate, critique = iteration.candidate, iteration.critique
    text = candidate.text if candidate else ""
    return {
        "number": iteration.number,
        "way": iteration.way or None,
        "instruction": iteration.instruction or None,
        "seconds": round(iteration.seconds, 2),
        "input_tokens": iteration.input_tokens,
        "output_tokens": iteration.output_tokens,
        "score": round(iteration.score, 3) if candidate else None,
        "valid": candidate.is_valid if candidate else None,
        "measured": candidate.report if candidate else None,
        "refused": list(candidate.dropped if candidate else iteration.failure),
        "summary": critique.summary if critique else None,
        "scores": dict(critique.scores) if critique else None,
        "scales": dict(critique.scales) if critique else None,
        "findings": [
            _finding_json(each, first_line + text.count("\n", 0, each.span.start))
            for each in iteration.findings
        ],
    }


def _finding_json(finding: Finding, line: int) -> dict[str, Any]:
    keys = ("aspect", "quote", "problem", "fix", "measured")
    return {"line": line} | {key: getattr(finding, key) for key in keys}
