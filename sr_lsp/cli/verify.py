"""`sr-lsp verify`"""

import asyncio
import json
from argparse import Namespace
from collections import Counter
from pathlib import Path

from rich.console import Console

from sr_lsp.base.errors import InputError
from sr_lsp.cli.arguments import settings_near
from sr_lsp.cli.chart import show_timing
from sr_lsp.cli.display import plain, show_evidence
from sr_lsp.cli.saving import save_tests_to
from sr_lsp.engine.branch import Branch
from sr_lsp.engine.verify import Comparison, compare

_EXIT_STATUS = {"different": 1, "unverified": 3, "tested": 0, "proved": 0, None: 0}
"""By verdict, the worst first."""


def run(options: Namespace) -> int:
    if bool(options.git) == bool(options.old) or bool(options.old) != bool(options.new):
        raise InputError(
            "Name two files or folders, as in `verify OLD.py NEW.py`, or use `verify --git REF`."
        )
    folders = [each for each in (options.old, options.new) if each and Path(each).is_dir()]
    if not (options.git or folders):
        return _verify_files(options)
    if len(folders) == 1:
        raise InputError(f"Of the two, only {folders[0]} is a folder. Name two folders, or files.")
    for flag in ("function", "example", "stdin_dir", "script", "save_tests"):
        if getattr(options, flag):
            raise InputError(f"--{flag.replace('_', '-')} needs two files. Drop it, or name two.")
    if options.git:
        branch = Branch.since(options.git, settings_near(options))
    else:
        branch = Branch.between(Path(options.old), Path(options.new), settings_near(options))
    return asyncio.run(_verify_branch(branch, options))


async def _verify_branch(branch: Branch, options: Namespace) -> int:
    console, rows = Console(stderr=options.format == "json", highlight=False), []
    async for row in branch.verdicts(time=options.time):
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
    verdicts = [each for each in _EXIT_STATUS if counts[each]]
    worst = next(iter(verdicts), None)
    if options.format == "json":
        print(json.dumps({"verdict": worst, "functions": rows, "unchecked": unchecked}, indent=2))
    elif verdicts:
        print(f"{', '.join(f'{counts[each]} {each}' for each in verdicts)}.")
    elif branch.changes:
        print("No verdict: the changes touch none of the program's existing code.")
    else:
        print(f"Nothing has changed since {options.git or options.old}.")
    return _EXIT_STATUS[worst]


def _verify_files(options: Namespace) -> int:
    wanted = Comparison(
        Path(options.old),
        Path(options.new),
        options.function,
        options.time,
        options.script,
        options.stdin_dir,
        options.example,
    )
    found, checked = asyncio.run(compare(wanted, settings_near(options)))
    if options.format == "json":
        print(json.dumps(found, indent=2))
    else:
        show_evidence(console := Console(highlight=False), found)
        if found["timing"]:
            show_timing(console, found["timing"])
    if options.save_tests:
        save_tests_to(Path(options.save_tests), [checked])
    return _EXIT_STATUS[found["verdict"]]
