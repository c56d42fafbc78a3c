"""Phrases about a result, which the terminal, the report and the editors share."""

from sr_lsp.base.figures import lines_text
from sr_lsp.engine.schema import (
    Cost,
    EvidenceJson,
    FindingJson,
    IterationJson,
    Looped,
)
from sr_lsp.report.gains import speed_of


def title_of(iteration: IterationJson) -> str:
    name = f"Iteration {iteration['number']}" if iteration["number"] else "The original"
    if iteration["score"] is None:
        return f"{name}: refused"
    timing = iteration.get("timing")
    merit = speed_of(timing) if timing else f"score {iteration['score']:.2f}"
    return ", ".join(filter(None, [f"{name}: {merit}", iteration.get("verdict")]))


def summary_of(model: str, result: Looped) -> str:
    return f"{model}: {cost_of(result['usage'])}. {result['stopped']}"


def cost_of(cost: Cost) -> str:
    tokens = f"{cost['input_tokens']:,} tokens in, {cost['output_tokens']:,} out"
    return f"{tokens}, {cost['seconds']:.0f} s"


def cost_of_iteration(iteration: IterationJson, before: IterationJson | None) -> str:
    """With the critique that led to it. The original costs nothing."""
    if not before:
        return ""
    cost = Cost(
        input_tokens=iteration["input_tokens"] - before["input_tokens"],
        output_tokens=iteration["output_tokens"] - before["output_tokens"],
        seconds=iteration["seconds"] - before["seconds"],
    )
    return f"{cost_of(cost)}."


def scores_of(iteration: IterationJson) -> str:
    scores, scales = iteration["scores"] or {}, iteration["scales"] or {}
    return ", ".join(f"{name} {score}/{scales[name]}" for name, score in scores.items())


def critique_of(iteration: IterationJson) -> str:
    scores = scores_of(iteration)
    return f"Critique: {scores}. {iteration['summary']}".strip() if scores else ""


def problem_of(finding: FindingJson) -> str:
    """To follow its quote, which it does not repeat."""
    problem = finding["problem"].removeprefix(f"`{finding['quote']}` ").strip()
    is_unfinished = problem and finding["fix"] and not problem.endswith((".", "?", "!", ":"))
    return f"{problem}{'.' if is_unfinished else ''} {finding['fix']}".strip()


def details_of(evidence: EvidenceJson) -> list[str]:
    """What is to be shown below the reason."""
    lines = list(evidence["notes"])
    for caveat in evidence["caveats"]:
        is_open = caveat in evidence.get("open_caveats", ())
        lines.append(f"{'Open caveat' if is_open else 'Caveat'}: {caveat}.")
    if (parting := evidence.get("parting")) and evidence["verdict"] != "different":
        lines.append(parting)
    if evidence["stand_ins"]:
        lines.append(f"Stand-ins for: {', '.join(evidence['stand_ins'])}.")
    if queries := evidence["queries"]:
        lines.append(f"Database queries: {queries['old']} before, {queries['new']} after.")
    return lines


def exhibits_of(evidence: EvidenceJson) -> list[tuple[str, str]]:
    """What a counterexample has to show, as headings with text whose layout must be kept."""
    example = evidence["counterexample"] or {}
    exhibits = [("The two tables:", example["tables"])] if example.get("tables") else []
    if script := example.get("script"):
        exhibits.append(("To see it, run this with each version in the module's place:", script))
    elif obstacle := example.get("no_script"):
        exhibits.append((f"There is no script for this: {obstacle}.", ""))
    return exhibits


def isolation_of(evidence: EvidenceJson) -> list[str]:
    """What the verdict rests on, which source reached what, and what confined the runs."""
    lines = [f"Basis: {basis}."] if (basis := evidence.get("basis")) else []
    # A search stops at a difference, so what it had reached by then says little.
    for each in evidence.get("sources", ()) if evidence["verdict"] != "different" else ():
        reached = (
            f"the change on {lines_text(each['lines'])}" if each["lines"] else "no changed line"
        )
        lines.append(f"{each['source'].capitalize()} ({each['inputs']}) reached {reached}.")
    return lines + ([f"Isolation: {evidence['isolation']}."] if evidence["isolation"] else [])
