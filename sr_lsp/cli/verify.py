"""`sr-lsp verify`"""

import asyncio
import json
from argparse import Namespace
from functools import partial
from pathlib import Path

from rich.console import Console

from sr_lsp.base.errors import InputError
from sr_lsp.checks.evidence import Verdict
from sr_lsp.cli.arguments import settings_from
from sr_lsp.cli.branch import verify_branch
from sr_lsp.cli.chart import show_timing
from sr_lsp.cli.display import show_evidence
from sr_lsp.cli.saving import save_tests
from sr_lsp.engine.verify import Comparison, compare

_EXIT_STATUS: dict[Verdict | None, int] = {Verdict.DIFFERENT: 1, Verdict.UNVERIFIED: 3}


def run(options: Namespace) -> int:
    if bool(options.git) == bool(options.old) or bool(options.old) != bool(options.new):
        raise InputError("Name two files, as in `verify OLD.py NEW.py`, or use `verify --git REF`.")
    if not options.git:
        return _verify_files(options)
    for flag in ("function", "time", "example", "stdin_dir", "script", "save_tests"):
        if getattr(options, flag):
            raise InputError(f"--{flag.replace('_', '-')} needs two files. Drop it, or --git.")
    return _EXIT_STATUS.get(verify_branch(options), 0)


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
    found = asyncio.run(compare(wanted, partial(settings_from, options)))
    if options.format == "json":
        print(json.dumps(found.as_json(), indent=2))
    else:
        show_evidence(console := Console(highlight=False), found.evidence)
        if found.timing:
            show_timing(console, found.timing)
    if options.save_tests:
        save_tests(Path(options.save_tests), [(found.checker, found.evidence)])
    return _EXIT_STATUS.get(found.evidence.verdict, 0)
