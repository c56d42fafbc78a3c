"""A result for a person to read. Code and model text go in as plain text, never as markup."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sr_lsp.base.text import printable, unix_newlines
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.cli.chart import show_timing
from sr_lsp.engine.results import Result, diff_of, findings_of
from sr_lsp.loop.account import outcome_json
from sr_lsp.metrics.measures import measure
from sr_lsp.proposal.proposal import Hunk, Proposal
from sr_lsp.report.wording import Json, cost_of_run
from sr_lsp.syntax.draft import Draft

_VERDICT_STYLES = {
    Verdict.PROVED: "green",
    Verdict.TESTED: "green",
    Verdict.UNVERIFIED: "yellow",
    Verdict.DIFFERENT: "red",
}
_DIFF_STYLES = {"+++": "bold", "---": "bold", "+": "green", "-": "red", "@": "cyan"}


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def show_evidence(console: Console, evidence: Evidence) -> None:
    verdict = plain(evidence.verdict, f"bold {_VERDICT_STYLES[evidence.verdict]}")
    console.print(Text.assemble(verdict, ": ", plain(evidence.reason)))
    for line in evidence.details():
        console.print(plain(f"  {line}", "dim" if line.startswith("Isolation") else "yellow"))


def show_result(console: Console, result: Result) -> None:
    _show_critique(console, result)
    if proposal := result.proposal:
        console.print()
        _show_diff(console, proposal.draft)
        if result.timing or result.unmeasured:
            console.print()
        else:
            _show_hunks(console, proposal)
            _show_scores(console, result, proposal)
        show_evidence(console, proposal.evidence)
        if result.timing:
            show_timing(console, result.timing)
        elif result.unmeasured:
            console.print(plain("unmeasured", "bold yellow") + plain(f": {result.unmeasured}"))
    else:
        console.print(plain(f"\nNothing better was found for {result.unit.name}.", "bold"))
    show_cost(console, outcome_json(result.outcome))


def show_cost(console: Console, outcome: Json) -> None:
    cost = f"Calls: {outcome['usage']['calls']}, {cost_of_run(outcome['usage'])}."
    console.print(plain(f"{outcome['stopped']} {cost}", "dim"))


def show_hunk(console: Console, result: Result, hunk: Hunk) -> None:
    assert result.proposal
    console.print(plain(f"\n{result.unit.module.name}::{result.unit.name}: {hunk.title}", "bold"))
    console.print(plain(hunk.why))
    _show_diff(console, result.proposal.only([hunk]))
    show_evidence(console, hunk.evidence)
    if speed := result.timing.summary if result.timing else result.unmeasured:
        console.print(plain(speed))


def _show_diff(console: Console, draft: Draft) -> None:
    for line in unix_newlines(diff_of(draft)).rstrip("\n").split("\n"):
        style = next((s for mark, s in _DIFF_STYLES.items() if line.startswith(mark)), "")
        console.print(plain(line, style), soft_wrap=True)


def _show_critique(console: Console, result: Result) -> None:
    findings = findings_of(result.outcome.iterations[0])
    if not findings:
        return
    console.print(plain(f"\nCritique of {result.unit.module.name}::{result.unit.name}", "bold"))
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", style="dim")
    table.add_column(style="cyan")
    for finding, _, line in findings:
        quote = "" if finding.name or not finding.quote else f"`{finding.quote}`: "
        table.add_row(f"{line + 1:>4}", finding.aspect, plain(f"{quote}{finding.message}"))
    console.print(table)


def _show_hunks(console: Console, proposal: Proposal) -> None:
    console.print()
    for hunk in proposal.hunks:
        verdict = hunk.evidence.verdict
        label = plain(" (interface change)" if hunk.interface else "", "yellow")
        mark = plain(f"  {verdict:<12}", _VERDICT_STYLES[verdict])
        console.print(Text.assemble(mark, plain(hunk.title), label))


def _show_scores(console: Console, result: Result, proposal: Proposal) -> None:
    before, after = measure(result.unit).shown(), measure(proposal.draft.unit).shown()
    before["score"] = f"{result.outcome.iterations[0].score:.2f}"
    after["score"] = f"{result.outcome.best.score:.2f}"
    table = Table("", "before", "after", box=None, padding=(0, 2), header_style="dim")
    for name in before:
        table.add_row(
            name, before[name], plain(after[name], "bold" * (after[name] != before[name]))
        )
    console.print()
    console.print(table)
    console.print()
