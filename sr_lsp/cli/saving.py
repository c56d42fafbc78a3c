"""`--save-tests` and `--report`"""

import sys
from collections.abc import Sequence
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import printable
from sr_lsp.engine.pinning import Checked, save_tests
from sr_lsp.engine.saved import for_a_report
from sr_lsp.engine.schema import Ran, Refined
from sr_lsp.report.html import html_report


def check_report_path(path: Path) -> None:
    """Before the model is asked, so that a slip costs neither the run nor a source file."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report would overwrite {path}. Name a new file, or an .html one.")


def save_report(path: Path, results: Sequence[Refined | Ran]) -> None:
    try:
        path.write_text(html_report(for_a_report(results)), "utf-8", "replace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from error
    print(printable(f"Wrote the report to {path}."), file=sys.stderr)


def save_tests_to(path: Path, checked: Sequence[Checked]) -> None:
    if count := save_tests(path, checked):
        print(printable(f"Wrote {count} tests to {path}."), file=sys.stderr)
    else:
        said = f"{path} was not written: no input with a plain spelling was run."
        print(printable(said), file=sys.stderr)
