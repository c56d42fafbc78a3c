"""`--save-tests`"""

import sys
from pathlib import Path

from sr_lsp.cli.targets import shown_name
from sr_lsp.errors import InputError
from sr_lsp.verify.check import Checker
from sr_lsp.verify.evidence import Evidence
from sr_lsp.verify.saved import as_pytest, pytest_file


def save_tests(path: Path, checked: list[tuple[Checker, Evidence]]) -> None:
    tests: list[str] = []
    for checker, evidence in checked:
        if checker.site and evidence.runs:
            module = checker.site.subject("")["module"]
            tests += as_pytest(
                module, shown_name(checker.site.path), list(evidence.runs.tried), len(tests) + 1
            )
    if not tests:
        print(f"{path} was not written: no input with a plain spelling was run.", file=sys.stderr)
        return
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(pytest_file(tests))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name a new file.") from error
    print(f"Wrote {len(tests)} tests to {path}.", file=sys.stderr)
