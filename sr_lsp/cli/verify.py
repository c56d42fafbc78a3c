"""`sr-lsp verify`"""

import asyncio
import json
from argparse import Namespace
from collections import Counter
from functools import partial
from pathlib import Path

from rich.console import Console

from sr_lsp.base.errors import InputError
from sr_lsp.cli.arguments import settings_from
from sr_lsp.cli.chart import show_timing
from sr_lsp.cli.display import plain, show_evidence
from sr_lsp.cli.saving import save_tests_to
from sr_lsp.engine.branch import verify_branch
from sr_lsp.engine.verify import Comparison, compare

_EXIT_STATUS = {"different": 1, "unverified": 3, "tested": 0, "proved": 0, None: 0}
"""By verdict, the worst first."""


def run(options: Namespace) -> int:
    if bool(options.git) == bool(options.old) or bool(options.old) != bool(options.new):
        raise InputError("Name two files, as in `verify OLD.py NEW.py`, or use `verify --git REF`.")
    if not options.git:
        return _verify_files(options)
    for flag in ("function", "time", "example", "stdin_dir", "script", "save_tests"):
        if getattr(options, flag):
            raise InputError(f"--{flag.replace('_', '-')} needs two files. Drop it, or --git.")
    return asyncio.run(_verify_branch(options))


async def _verify_branch(options: Namespace) -> int:
    console, rows = Console(stderr=options.format == "json", highlight=False), []
    async for row in verify_branch(options.git, settings_from(options, Path.cwd())):
        console.print(plain(f"{row['path']}::{row['function']}", "bold"))
        show_evidence(console, row)
        console.print()
        rows.append(row)
    counts = Counter[str | None](row["verdict"] for row in rows)
    verdicts = [each for each in _EXIT_STATUS if counts[each]]
    worst = next(iter(verdicts), None)
    if options.format == "json":
        print(json.dumps({"verdict": worst, "functions": rows}, indent=2))
    else:
        tally = ", ".join(f"{counts[each]} {each}" for each in verdicts)
        print(f"{tally}." if tally else f"No existing code has changed since {options.git}.")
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
    found, checked = asyncio.run(compare(wanted, partial(settings_from, options)))
    if options.format == "json":
        print(json.dumps(found, indent=2))
    else:
        show_evidence(console := Console(highlight=False), found)
        if found["timing"]:
            show_timing(console, found["timing"])
    if options.save_tests:
        save_tests_to(Path(options.save_tests), [checked])
    return _EXIT_STATUS[found["verdict"]]
