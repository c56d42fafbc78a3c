"""The inputs that a check tried, as a pytest file that pins the behaviour."""

from collections.abc import Iterable
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Evidence
from sr_lsp.checks.saved import as_pytest, pytest_file
from sr_lsp.project.paths import shown_name

Checked = tuple[Checker, Evidence]


def save_tests(path: Path, checked: Iterable[Checked]) -> int:
    """Gives their number. With none, no file is made."""
    tests: list[str] = []
    for checker, evidence in checked:
        if checker.site and evidence.runs:
            name, shown = checker.site.module_name, shown_name(checker.site.path)
            tried, gate = list(evidence.runs.tried), checker.site.sandbox.gate
            tests += as_pytest(name, shown, tried, len(tests) + 1, gate)
    try:
        if tests:
            with path.open("x", encoding="utf-8") as file:
                file.write(pytest_file(tests))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name a new file.") from error
    return len(tests)
