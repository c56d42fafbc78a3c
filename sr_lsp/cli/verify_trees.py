"""`sr-lsp verify` for a branch, two folders or two notebooks."""

import asyncio
import json
from argparse import Namespace
from collections import Counter
from pathlib import Path

from rich.console import Console

from sr_lsp.base.errors import InputError
from sr_lsp.cli.arguments import settings_near
from sr_lsp.cli.chart import show_timing
from sr_lsp.cli.display import EXIT_STATUS, plain, show_evidence
from sr_lsp.cli.waiting import progress
from sr_lsp.engine.branch import Branch


def verify_trees(options: Namespace) -> int:
    for flag in ("function", "example", "setup", "ask_model", "stdin_dir", "script", "save_tests"):
        if getattr(options, flag):
            raise InputError(
                f"--{flag.replace('_', '-')} needs two Python files. Drop it, or name two."
            )
    if options.git:
        branch = Branch.since(options.git, settings_near(options))
    else:
        make = Branch.between if Path(options.new).is_dir() else Branch.of_notebooks
        branch = make(Path(options.old), Path(options.new), settings_near(options))
    return asyncio.run(_verify_branch(branch, options))


async def _verify_branch(branch: Branch, options: Namespace) -> int:
    console, rows = Console(stderr=options.format == "json", highlight=False), []
    with progress() as printing:
        async for row in branch.verdicts(time=options.time):
            with printing:
                console.print(plain(f"{row['path']}::{row['function']}", "bold"))
                show_evidence(console, row)
                if row["timing"]:
                    show_timing(console, row["timing"])
                console.print()
            rows.append(row)
        unchecked = list(branch.unchecked(rows))
    for each in unchecked:
        console.print(plain(f"No verdict on {each['path']}: {each['reason']}", "dim"))
    counts = Counter[str | None](row["verdict"] for row in rows)
    verdicts = [each for each in EXIT_STATUS if counts[each]]
    worst = next(iter(verdicts), None)
    if options.format == "json":
        print(json.dumps({"verdict": worst, "functions": rows, "unchecked": unchecked}, indent=2))
    elif verdicts:
        print(f"{', '.join(f'{counts[each]} {each}' for each in verdicts)}.")
    elif branch.changes:
        print("No verdict: the changes touch none of the program's existing code.")
    else:
        print(f"Nothing has changed since {options.git or options.old}.")
    return EXIT_STATUS[worst]
