"""Results, in their JSON form, as one HTML page that loads nothing and runs nothing."""

import html
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sr_lsp.base.text import printable, unix_newlines
from sr_lsp.report.plot import plot
from sr_lsp.report.wording import Json, cost_of_iteration, critique_of, summary_of, title_of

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


def html_report(results: Sequence[Json]) -> str:
    return page("\n".join(part for result in results for part in _result(result)))


def page(body: str) -> str:
    return _PAGE.format(style=Path(__file__).with_suffix(".css").read_text("utf-8"), body=body)


def iteration_html(iteration: Json, before: Json | None) -> str:
    return "".join(_iteration(iteration, before))


def _result(result: Json) -> Iterator[str]:
    is_text = "output" in result
    yield _tag("h1", result["task"] if is_text else f"{result['path']}::{result['unit']}")
    yield _tag("p", summary_of(f"{result['task']} with {result['model']}", result), "quiet")
    if (accepted := result.get("accepted")) is not None:
        yield _tag("p", "It was accepted." if accepted else "It was not accepted.")
    if is_text:
        yield from (_tag("p", f"{name}: {value}") for name, value in result["input"].items())
        yield _tag("pre", result["output"], "prose")
    elif result["changed"]:
        yield from _evidence(result)
        yield _diff(result["diff"])
    else:
        yield _tag("p", result["reason"])
    yield _tag("h2", "Iterations")
    for before, iteration in zip([None, *result["iterations"]], result["iterations"], strict=False):
        is_proposed = result["changed"] and iteration["number"] == result["best_iteration"]
        title = _tag("summary", title_of(iteration) + ", proposed" * is_proposed)
        yield f"<details open>{title}{iteration_html(iteration, before)}</details>"


def _iteration(iteration: Json, before: Json | None) -> Iterator[str]:
    if asked := iteration["instruction"]:
        yield _tag("p", f"You asked: {asked}")
    if cost := cost_of_iteration(iteration, before):
        yield _tag("p", cost, "quiet")
    evidence = iteration.get("evidence")
    if evidence:
        yield from _evidence(evidence | {"timing": iteration["timing"]})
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


def _finding(finding: Json) -> str:
    place = _tag("span", f"line {finding['line']}", "quiet")
    problem = finding["problem"].removeprefix(f"`{finding['quote']}` ")
    message = _tag("span", f"{problem} {finding['fix']}")
    where = f"{place} {_tag('code', finding['quote'])} " * bool(finding["quote"])
    return f"<li>{where}{message}</li>"


def _evidence(checked: Json) -> Iterator[str]:
    yield _verdict(checked["verdict"], checked["reason"])
    yield _list(
        [*checked["notes"], *(f"Caveat: {each}." for each in checked["caveats"])], "warning"
    )
    if timing := checked["timing"]:
        yield _verdict(timing["verdict"], timing["summary"])
        yield _list(timing["details"]) + _list(timing["warnings"], "warning")
        yield plot(timing["curve"])
    elif unmeasured := checked.get("unmeasured"):
        yield _verdict("unmeasured", unmeasured)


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
