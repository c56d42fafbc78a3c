"""`sr-lsp verify --git`: every function that a branch changed."""

import asyncio
import json
from argparse import Namespace
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from rich.console import Console

from sr_lsp.base.errors import InputError
from sr_lsp.checks.branch import changed_parts
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.cli.arguments import settings_from
from sr_lsp.cli.display import plain, show_evidence
from sr_lsp.config.settings import Settings
from sr_lsp.engine.refinement import checker_for
from sr_lsp.engine.results import evidence_json
from sr_lsp.project.files import decoded, read_source
from sr_lsp.project.git import Change, changes_since
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import is_script

_WORST_FIRST = (Verdict.DIFFERENT, Verdict.UNVERIFIED, Verdict.TESTED, Verdict.PROVED)


def verify_branch(options: Namespace) -> Verdict | None:
    """The worst verdict, or None if there was nothing to compare."""
    changes = changes_since(options.git, Path.cwd())
    rows = asyncio.run(_rows(changes, settings_from(options, Path.cwd()), options))
    counts = Counter(row["verdict"] for row in rows)
    worst = next((each for each in _WORST_FIRST if counts[each]), None)
    if options.format == "json":
        print(json.dumps({"verdict": worst, "functions": rows}, indent=2))
    else:
        tally = ", ".join(f"{counts[each]} {each}" for each in _WORST_FIRST if counts[each])
        print(f"{tally}." if tally else f"No existing code has changed since {options.git}.")
    return worst


async def _rows(changes: list[Change], settings: Settings, options: Namespace) -> list[Any]:
    console, rows = Console(stderr=options.format == "json", highlight=False), []
    for change in changes:
        path = shown_name(change.path)
        async for name, evidence in _checked(change, settings):
            console.print(plain(f"{path}::{name}", "bold"))
            show_evidence(console, evidence)
            console.print()
            rows.append({"path": path, "function": name} | evidence_json(evidence))
    return rows


async def _checked(change: Change, settings: Settings) -> AsyncIterator[tuple[str, Evidence]]:
    if change.before is None:
        return
    path, name = change.path, shown_name(change.path)
    try:
        old = Module(decoded(path, change.before).text, f"the old {name}")
        new = Module("" if change.is_deleted else read_source(path).text, name)
    except InputError as error:
        yield "<module>", Evidence(Verdict.UNVERIFIED, str(error))
        return
    checker = checker_for(
        path, settings, script=is_script(old, Neighbours(Snapshot.around(path), path))
    )
    async for part in changed_parts(checker, old, new):
        yield part
