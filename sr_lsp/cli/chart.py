"""A timing in the terminal: the verdict, and time against size for both versions."""

import math

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sr_lsp.base.figures import duration
from sr_lsp.base.text import printable
from sr_lsp.engine.schema import PointJson, TimingJson, WholeRun

_STYLES = {"faster": "green", "slower": "red", "no-difference": "yellow", "different": "red"}
_MOST_SIZES, _WIDEST_BAR = 4, 40


def show_timing(console: Console, timing: TimingJson) -> None:
    verdict = Text(timing["verdict"], f"bold {_STYLES[timing['verdict']]}")
    console.print(Text.assemble(verdict, ": ", printable(timing["summary"])))
    for line in timing["details"]:
        console.print(Text(f"  {line}"))
    for line in timing["warnings"]:
        console.print(Text(printable(f"  {line}"), "yellow"))
    if len(timing["curve"]) > 1:
        console.print()
        console.print(_chart(console, timing["curve"]))
        console.print()


def show_whole_run(console: Console, whole: WholeRun) -> None:
    word = whole["verdict"] or "unmeasured"
    console.print(Text(printable(f"\nThe whole of {whole['command']}"), "bold"))
    verdict = Text(word, f"bold {_STYLES.get(word, 'yellow')}")
    dropped = " So nothing is proposed." if word == "different" else ""
    console.print(Text.assemble(verdict, ": ", printable(whole["summary"]), dropped))


def _chart(console: Console, curve: list[PointJson]) -> Table:
    steps = min(_MOST_SIZES, len(curve)) - 1
    points = [curve[at * (len(curve) - 1) // steps] for at in range(steps + 1)]
    every = [seconds for each in points for seconds in (each["old_seconds"], each["new_seconds"])]
    floor, width = min(every) / 2, max(5, min(_WIDEST_BAR, console.width - 40))
    block = "#" if console.options.ascii_only else "█"
    table = Table(box=None, padding=(0, 1), header_style="dim")
    for heading in ("n", "", "time"):
        table.add_column(heading, justify="right" if heading else "left")
    table.add_column("made-up input, on a logarithmic scale")
    for point in points:
        for size, name, seconds, style in (
            (f"{point['size']:,}", "before", point["old_seconds"], "dim"),
            ("", "after", point["new_seconds"], "cyan"),
        ):
            length = math.ceil(width * math.log(seconds / floor) / math.log(max(every) / floor))
            table.add_row(size, name, duration(seconds), Text(block * length, style))
    return table
