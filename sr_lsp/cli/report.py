"""`sr-lsp report`"""

import sys
from argparse import Namespace
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import printable
from sr_lsp.cli.saving import check_report_path, save_report
from sr_lsp.engine.saved import read_run
from sr_lsp.engine.schema import Ran, Refined
from sr_lsp.report.html import html_report


def run(options: Namespace) -> int:
    check_report_path(out := Path(options.out))
    results = []
    for given in map(Path, options.runs):
        for path in sorted(given.glob("*.jsonl")) if given.is_dir() else [given]:
            try:
                results.append(_showable(path))
            except InputError as error:
                if not given.is_dir():
                    raise
                print(printable(f"Skipped: {error}"), file=sys.stderr)
    if not results:
        raise InputError("There is no saved run there. Save some with --save-runs FOLDER.")
    save_report(out, results)
    return 0


def _showable(path: Path) -> Refined | Ran:
    result = read_run(path)
    try:
        html_report([result])
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path} is damaged, and cannot be shown. Name another.") from error
    return result
