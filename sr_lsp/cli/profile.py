"""`sr-lsp profile`"""

import json
import shlex
from argparse import Namespace
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table

from sr_lsp.base.errors import InputError
from sr_lsp.base.figures import duration
from sr_lsp.cli.arguments import settings_near, typed_command
from sr_lsp.cli.display import plain
from sr_lsp.engine.profiling import Profile, profile

_LEAST_SHARE, _LEAST_FOR_A_LINE, _MOST_LINES = 0.005, 0.02, 3


def run(options: Namespace) -> int:
    if not (command := typed_command(options)):
        raise InputError("Give the command to run, as in `profile -- python app.py`.")
    found = profile(command, settings_near(options), options.out and Path(options.out))
    console = Console(stderr=options.format == "json", highlight=False)
    if options.format == "json":
        print(json.dumps(found.told, indent=2))
    else:
        _show(console, found, options.top)
    if status := found.told["status"]:
        console.print(plain(f"The command ended with status {status}.", "yellow"))
    if found.doubt:
        console.print(plain(found.doubt, "yellow"))
    elif options.format == "text":
        refine = f"sr-lsp refine --task optimization --workload {shlex.quote(shlex.join(command))}"
        flames = found.told["flame_graph"]
        console.print(plain(f"Flame graph, for speedscope: {flames}", "dim"), soft_wrap=True)
        console.print(plain(f"To make it faster: {refine}", "dim"), soft_wrap=True)
    return status


def _show(console: Console, found: Profile, top: int) -> None:
    told = found.told
    took = f"{told['command']} took {duration(told['seconds'])} ({told['samples']:,} samples)."
    console.print(plain(f"\n{took}", "bold"))
    right = (Column(each, justify="right", no_wrap=True) for each in ("own", "with callees"))
    table = Table(*right, Column("function", overflow="fold"), box=None, header_style="dim")
    for place, each in enumerate(told["functions"][:top]):
        if each["share"] < _LEAST_SHARE:
            break
        name = plain(f"{each['path']}::{each['function']}", "bold")
        for line in (e for e in each["lines"][:_MOST_LINES] if e["share"] >= _LEAST_FOR_A_LINE):
            text = found.text_of(place, line["line"])[: max(20, console.width - 42)]
            name += plain(f"\n{line['share']:>5.0%}  line {line['line']}: {text}", "not bold dim")
        table.add_row(f"{each['share']:.0%}", f"{each['total']:.0%}", name)
    if table.rows:
        console.print(table, plain("Own time includes what a function spends in libraries.", "dim"))
