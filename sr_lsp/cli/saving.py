"""`--save-tests` and `--report`"""

import sys
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Evidence
from sr_lsp.checks.saved import as_pytest, pytest_file
from sr_lsp.project.paths import shown_name
from sr_lsp.report.html import html_report


def check_report_path(path: Path) -> None:
    """Before the model is asked, so that a slip costs neither the run nor a source file."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report would overwrite {path}. Name a new file, or an .html one.")


def save_report(path: Path, results: list[dict[str, Any]]) -> None:
    try:
        path.write_text(html_report(results), "utf-8", "replace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from error
    print(f"Wrote the report to {path}.", file=sys.stderr)


def save_tests(path: Path, checked: list[tuple[Checker, Evidence]]) -> None:
    tests: list[str] = []
    for checker, evidence in checked:
        if checker.site and evidence.runs:
            name, shown = checker.site.module_name, shown_name(checker.site.path)
            tests += as_pytest(name, shown, list(evidence.runs.tried), len(tests) + 1)
    if not tests:
        print(f"{path} was not written: no input with a plain spelling was run.", file=sys.stderr)
        return
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(pytest_file(tests))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name a new file.") from error
    print(f"Wrote {len(tests)} tests to {path}.", file=sys.stderr)
