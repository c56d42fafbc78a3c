"""Evidence as it may be shown: what the runs gave passes the gate before anything quotes it."""

from collections.abc import Iterator
from dataclasses import replace

from sr_lsp.checks.evidence import Caveat, Counterexample, Evidence
from sr_lsp.project.gate.gate import Gate
from sr_lsp.sandbox.worker.protocol import Recipe

_STRUCTURE = ("t", "of", "to", "dtype", "dtypes", "index")


def gated(evidence: Evidence, gate: Gate) -> Evidence:
    runs, example, cause = evidence.runs, evidence.counterexample, evidence.cause
    if example:
        example = gated_example(example, gate)
        cause = str(example)
    elif not evidence.verdict.passed:
        cause = gate.observed(cause)
    if runs:
        runs = replace(runs, caveats=tuple(_gated_caveat(each, gate) for each in runs.caveats))
    notes = tuple(map(gate.observed, evidence.notes))
    return replace(evidence, cause=cause, notes=notes, runs=runs, counterexample=example)


def _gated_caveat(caveat: Caveat, gate: Gate) -> Caveat:
    return replace(caveat, example=caveat.example and gated_example(caveat.example, gate))


def gated_example(example: Counterexample, gate: Gate) -> Counterexample:
    given = gate.given(example.input)
    seen = example.aspect, example.old, example.new, example.summary, example.tables
    aspect, old, new, summary, tables = (gate.observed(each, example.input) for each in seen)
    script, no_script = example.script, example.no_script
    # With a placeholder in it, it would no longer be the text that was run.
    if script and (given != example.input or gate.given(script) != script):
        script, no_script = "", "it would hold private values"
    return Counterexample(given, aspect, old, new, summary, tables, script, no_script)


def masked(example: Counterexample, gate: Gate) -> Counterexample:
    """For one that was made from a recorded call."""
    texts = ("input", "aspect", "old", "new", "summary")
    return replace(example, tables="", **{e: gate.masked(getattr(example, e)) for e in texts})


def values_of(recipe: Recipe) -> Iterator[object]:
    """The texts and numbers that it would build a value from."""
    if (
        isinstance(recipe, dict)
        and isinstance(recipe.get("t"), str)
        and recipe.keys() & {"v", "as", "to"}
    ):
        yield from values_of([v for k, v in recipe.items() if k not in _STRUCTURE])
    elif isinstance(recipe, dict):
        yield from values_of([*recipe, *recipe.values()])
    elif isinstance(recipe, list):
        yield from (value for each in recipe for value in values_of(each))
    else:
        yield recipe
