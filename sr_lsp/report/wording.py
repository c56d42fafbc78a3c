"""Phrases about a result's JSON, which the report and the editors share."""

from typing import Any

Json = dict[str, Any]


def title_of(iteration: Json) -> str:
    name = f"Iteration {iteration['number']}" if iteration["number"] else "The original"
    if iteration["score"] is None:
        return f"{name}: refused"
    return ", ".join(
        filter(None, [f"{name}: score {iteration['score']:.2f}", iteration.get("verdict")])
    )


def summary_of(model: str, outcome: Json) -> str:
    return f"{model}: {cost_of_run(outcome['usage'])}. {outcome['stopped']}"


def cost_of_run(usage: Json) -> str:
    tokens = f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out"
    return f"{tokens}, {usage['seconds']:.0f} s"


def cost_of_iteration(iteration: Json, before: Json | None) -> str:
    """With the critique that led to it. The original costs nothing."""
    if not before:
        return ""
    keys = ("input_tokens", "output_tokens", "seconds")
    return f"{cost_of_run({key: iteration[key] - before[key] for key in keys})}."


def critique_of(iteration: Json) -> str:
    if not iteration["scores"]:
        return ""
    scores = ", ".join(
        f"{name} {score}/{iteration['scales'][name]}" for name, score in iteration["scores"].items()
    )
    return f"Critique: {scores}. {iteration['summary']}".strip()
