"""Results, in their JSON form, as one HTML page that loads nothing and runs nothing."""

import html
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import cast

from sr_lsp.base.text import printable, unix_newlines
from sr_lsp.engine.schema import EvidenceJson, FindingJson, IterationJson, Ran, Refined, TimingJson
from sr_lsp.report.plot import plot
from sr_lsp.report.wording import (
    cost_of_iteration,
    critique_of,
    details_of,
    isolation_of,
    problem_of,
    summary_of,
    title_of,
)

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Self-Refine report</title>
<style>{style}</style>
{body}
</html>
"""
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "place"}


def html_report(results: Sequence[Refined | Ran]) -> str:
    return page("\n".join(part for result in results for part in _result(result)))


def page(body: str) -> str:
    return _PAGE.format(style=Path(__file__).with_suffix(".css").read_text("utf-8"), body=body)


def iteration_html(
    iteration: IterationJson, before: IterationJson | None, *, is_proposed: bool
) -> str:
    """The evidence for the one that is proposed is shown with the proposal, and not again."""
    return "".join(_iteration(iteration, before, is_proposed))


def _result(result: Refined | Ran) -> Iterator[str]:
    ran, refined = cast(Ran, result), cast(Refined, result)
    is_text = "output" in result
    yield _tag("h1", result["task"] if is_text else f"{refined['path']}::{refined['unit']}")
    yield _tag("p", summary_of(f"{result['task']} with {result['model']}", result), "quiet")
    if (accepted := result.get("accepted")) is not None:
        yield _tag("p", "It was accepted." if accepted else "It was not accepted.")
    if is_text:
        yield from (_tag("p", f"{name}: {value}") for name, value in ran["input"].items())
        yield _tag("pre", ran["output"], "prose")
    elif result["changed"]:
        yield from _evidence(refined, refined["timing"])
        if refined["unmeasured"]:
            yield _verdict("unmeasured", refined["unmeasured"])
        yield _list(f"{e['verdict']}: {e['title']}. {e['why']}" for e in refined["hunks"])
        yield _diff(refined["diff"])
    else:
        yield _tag("p", refined["reason"])
    yield _tag("h2", "Iterations")
    for before, iteration in zip([None, *result["iterations"]], result["iterations"], strict=False):
        is_proposed = result["changed"] and iteration["number"] == result["best_iteration"]
        title = _tag("summary", title_of(iteration) + (", proposed" if is_proposed else ""))
        body = iteration_html(iteration, before, is_proposed=is_proposed)
        yield f"<details open>{title}{body}</details>"


def _iteration(
    iteration: IterationJson, before: IterationJson | None, is_proposed: bool
) -> Iterator[str]:
    if asked := iteration["instruction"]:
        yield _tag("p", f"You asked: {asked}")
    if cost := cost_of_iteration(iteration, before):
        yield _tag("p", cost, "quiet")
    evidence = iteration.get("evidence")
    if evidence and not is_proposed:
        yield from _evidence(evidence, iteration["timing"])
    # A refusal that the evidence already spells out is not repeated.
    if not (evidence and (evidence["verdict"] == "different" or iteration["timing"])):
        yield _list(iteration["refused"], "warning")
    text = iteration.get("text")
    yield _tag("pre", text, "prose") if text else _diff(iteration.get("diff", ""))
    if iteration["measured"] and (text or not iteration["number"]):
        yield _tag("p", iteration["measured"].partition("\n")[0])
    if critique := critique_of(iteration):
        yield _tag("p", critique)
    yield f"<ul>{''.join(map(_finding, iteration['findings']))}</ul>"


def _finding(finding: FindingJson) -> str:
    place = _tag("span", f"line {finding['line']}", "quiet")
    message = _tag("span", problem_of(finding))
    where = f"{place} {_tag('code', finding['quote'])} " if finding["quote"] else ""
    return f"<li>{where}{message}</li>"


def _evidence(evidence: EvidenceJson, timing: TimingJson | None) -> Iterator[str]:
    yield _verdict(str(evidence["verdict"]), evidence["reason"])
    yield _list(details_of(evidence), "warning") + _list(isolation_of(evidence))
    if timing:
        yield _verdict(timing["verdict"], timing["summary"])
        yield _list(timing["details"]) + _list(timing["warnings"], "warning")
        yield plot(timing["curve"])


def _verdict(word: str, reason: str) -> str:
    return f"<p>{_tag('strong', word, word)}: {_tag('span', reason)}</p>"


def _list(lines: Iterable[str], kind: str = "") -> str:
    items = "".join(_tag("li", line, kind) for line in lines)
    return f"<ul>{items}</ul>" if items else ""


def _diff(diff: str) -> str:
    lines = unix_newlines(diff).rstrip("\n").split("\n")[2:]
    marked = "\n".join(_tag("span", line, _DIFF_CLASSES.get(line[:1], "")) for line in lines)
    return f"<pre>{marked}</pre>" if lines else ""


def _tag(name: str, text: str, kind: str = "") -> str:
    """The only way for text to enter the page."""
    attribute = f' class="{html.escape(kind)}"' if kind else ""
    return f"<{name}{attribute}>{html.escape(printable(text))}</{name}>"
