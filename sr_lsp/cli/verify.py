"""`sr-lsp verify`"""

import asyncio
import json
import sys
from argparse import Namespace
from pathlib import Path

from rich.console import Console

from sr_lsp.base.cells import is_a_notebook
from sr_lsp.base.errors import InputError
from sr_lsp.base.text import printable
from sr_lsp.cli.arguments import settings_near
from sr_lsp.cli.chart import show_timing
from sr_lsp.cli.display import EXIT_STATUS, show_evidence
from sr_lsp.cli.saving import save_tests_to
from sr_lsp.cli.waiting import progress
from sr_lsp.engine.events import Event, Notice
from sr_lsp.engine.verify import Comparison, compare


def run(options: Namespace) -> int:
    if bool(options.git) == bool(options.old) or bool(options.old) != bool(options.new):
        raise InputError(
            "Name two files or folders, as in `verify OLD.py NEW.py`, or use `verify --git REF`."
        )
    named = [] if options.git else [options.old, options.new]
    folders = [each for each in named if Path(each).is_dir()]
    are_notebooks = all(is_a_notebook(Path(each)) for each in named)
    if not (options.git or folders or are_notebooks):
        return _verify_files(options)
    if len(folders) == 1:
        raise InputError(f"Of the two, only {folders[0]} is a folder. Name two folders, or files.")
    from sr_lsp.cli.verify_trees import verify_trees  # Two files need none of it.

    return verify_trees(options)


def _announce(event: Event) -> None:
    if isinstance(event, Notice):
        print(printable(event.text), file=sys.stderr)


def _verify_files(options: Namespace) -> int:
    wanted = Comparison(
        Path(options.old),
        Path(options.new),
        options.function,
        options.time,
        options.script,
        options.stdin_dir,
        options.example,
        options.setup,
        options.ask_model,
    )
    with progress():
        found, checked = asyncio.run(compare(wanted, settings_near(options), _announce))
    if options.format == "json":
        print(json.dumps(found, indent=2))
    else:
        show_evidence(console := Console(highlight=False), found)
        if found["timing"]:
            show_timing(console, found["timing"])
    if options.save_tests:
        save_tests_to(Path(options.save_tests), [checked])
    return EXIT_STATUS[found["verdict"]]
