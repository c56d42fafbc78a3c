"""A result for a person to read. Code and model text go in as plain text, never as markup."""

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sr_lsp.base.text import printable, unix_newlines
from sr_lsp.cli.chart import show_timing
from sr_lsp.engine.schema import EvidenceJson, HunkJson, Refined
from sr_lsp.report.scoring import score_changes
from sr_lsp.report.wording import (
    cost_of,
    details_of,
    exhibits_of,
    isolation_of,
    problem_of,
)

EXIT_STATUS = {"different": 1, "unverified": 3, "tested": 0, "proved": 0, None: 0}
"""By verdict, the worst first."""
_VERDICT_STYLES = {"proved": "green", "tested": "green", "unverified": "yellow", "different": "red"}
_DIFF_STYLES = {"+++": "bold", "---": "bold", "+": "green", "-": "red", "@": "cyan"}


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def show_evidence(console: Console, evidence: EvidenceJson) -> None:
    console.print(Text.assemble(_verdict(evidence, "bold"), ": ", plain(evidence["reason"])))
    for lines, style in ((details_of(evidence), "yellow"), (isolation_of(evidence), "dim")):
        for line in lines:
            console.print(plain(f"  {line}", style))
    # Neither indented nor wrapped, so that a script can be pasted.
    for heading, text in exhibits_of(evidence):
        console.print(plain(f"\n{heading}", "dim"))
        for line in text.splitlines():
            console.print(plain(line), soft_wrap=True)


def show_result(console: Console, result: Refined) -> None:
    _show_critique(console, result)
    show_bugs(console, result)
    if result["changed"]:
        console.print()
        _show_diff(console, result["diff"])
        console.print()
        if not (result["timing"] or result["unmeasured"]):
            _show_hunks(console, result)
            _show_scores(console, result)
        show_evidence(console, result)
        _show_speed(console, result)
    else:
        console.print(plain(f"\nNothing better was found for {result['unit']}.", "bold"))
    cost = f"Calls: {result['usage']['calls']}, {cost_of(result['usage'])}."
    console.print(plain(f"{result['stopped']} {cost}", "dim"))


def show_bugs(console: Console, result: Refined) -> None:
    """Those of the original. Nothing that is proposed is meant to change them."""
    if bugs := result["iterations"][0].get("bugs"):
        console.print(plain(f"\nSuspected bugs in {result['unit']}, left as they are", "bold red"))
    for bug in bugs:
        console.print(plain(f"{bug['line']:>4}  `{bug['quote']}`: {bug['problem']}"))
        failure = f"This {bug['failure']}:" if bug["failure"] else "No run has confirmed it."
        console.print(plain(f"      {failure}", "dim"))
        for line in (bug["failing_input"] or "").splitlines():
            console.print(plain(line), soft_wrap=True)


def show_hunk(console: Console, result: Refined, hunk: HunkJson) -> None:
    place = f"{result['path']}::{result['unit']}, {hunk['number'] + 1} of {len(result['hunks'])}"
    console.print(plain(f"\n{place}: {hunk['title']}", "bold") + _remarks(hunk))
    console.print(plain(hunk["why"]))
    _show_diff(console, hunk["diff"])
    show_evidence(console, hunk)
    _show_speed(console, result)


def _show_speed(console: Console, result: Refined) -> None:
    if result["timing"]:
        show_timing(console, result["timing"])
    elif result["unmeasured"]:
        console.print(plain("unmeasured", "bold yellow") + plain(f": {result['unmeasured']}"))


def _show_diff(console: Console, diff: str) -> None:
    for line in unix_newlines(diff).rstrip("\n").split("\n"):
        style = next((s for mark, s in _DIFF_STYLES.items() if line.startswith(mark)), "")
        console.print(plain(line, style), soft_wrap=True)


def _show_critique(console: Console, result: Refined) -> None:
    if not (findings := result["iterations"][0]["findings"]):
        return
    console.print(plain(f"\nCritique of {result['path']}::{result['unit']}", "bold"))
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", style="dim")
    table.add_column(style="cyan")
    for each in findings:
        quote = f"`{each['quote']}`: " if each["quote"] else ""
        table.add_row(f"{each['line']:>4}", plain(each["aspect"]), plain(quote + problem_of(each)))
    console.print(table)


def _show_hunks(console: Console, result: Refined) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", style="dim")
    table.add_column(no_wrap=True)
    table.add_column(style="dim", no_wrap=True)
    for hunk in result["hunks"]:
        about = Text.assemble(
            plain(hunk["title"]), _remarks(hunk), plain(f"\n{hunk['why']}", "dim")
        )
        table.add_row(f"{hunk['number'] + 1:>4}", _verdict(hunk), f"line {hunk['line']}", about)
    console.print(table)


def _show_scores(console: Console, result: Refined) -> None:
    first, best = (result["iterations"][each] for each in (0, result["best_iteration"]))
    table = Table("", "before", "after", box=None, padding=(0, 2), header_style="dim")
    changes = score_changes(first, best)
    for each in changes:
        after = plain(each.after, "" if each.after == each.before else "bold")
        table.add_row(plain(each.label), each.before, after)
    label = "score, with the critic's" if first["scores"] else "score"
    table.add_row(label, f"{first['score']:.2f}", f"{best['score']:.2f}")
    console.print("", table, "")
    for each in (each for each in changes if each.reasons):
        console.print(plain(f"  {each.label}", "dim"))
        for reason in each.reasons:
            console.print(Padding.indent(plain(reason), 4))
    console.print()


def _verdict(evidence: EvidenceJson, weight: str = "") -> Text:
    verdict = evidence["verdict"] or "unverified"
    return plain(verdict, f"{weight} {_VERDICT_STYLES[verdict]}")


def _remarks(hunk: HunkJson) -> Text:
    remarks = ["interface change"] if hunk["interface"] else []
    if hunk["open_caveats"]:
        remarks.append("open caveat")
    if hunk["needs"]:
        remarks.append(f"needs {', '.join(str(each + 1) for each in hunk['needs'])}")
    return plain(f" ({'; '.join(remarks)})" if remarks else "", "yellow")
