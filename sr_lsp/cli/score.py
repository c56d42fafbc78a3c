"""`sr-lsp score`"""

import json
import sys
from argparse import Namespace
from pathlib import Path

from sr_lsp.analysis.scores import FileScore, Ranked, survey
from sr_lsp.base.errors import InputError
from sr_lsp.base.marks import heading_of
from sr_lsp.base.text import printable
from sr_lsp.cli.arguments import settings_near
from sr_lsp.report.sarif import sarif


def run(options: Namespace) -> int:
    if not 0 <= options.fail_under <= 1:
        raise InputError("--fail-under takes a score from 0 to 1, such as 0.8.")
    paths = [Path(each) for each in options.paths]
    found = survey(paths, settings_near(options), options.top, skip_ignored=options.skip_ignored)
    reports, score = found["files"], found["score"]
    if options.format == "text":
        _print(reports, [Ranked(**each) for each in found["worst"]], score)
    elif options.format == "sarif":
        print(json.dumps(sarif(reports), indent=2))
    else:
        print(json.dumps(found, indent=2 if len(reports) < 100 else None))
    for error in (errors := [each["error"] for each in reports if "error" in each]):
        print(printable(f"sr-lsp: {error}"), file=sys.stderr)
    if is_low := score is not None and score < options.fail_under:
        print(f"sr-lsp: the score, {score}, is under {options.fail_under:g}.", file=sys.stderr)
    if errors:
        return 2
    return 1 if is_low else 0


def _print(reports: list[FileScore], worst: list[Ranked], score: float | None) -> None:
    readable = [each for each in reports if "error" not in each]
    for report in readable:
        print(printable(f"{report['path']}: {', '.join(map(heading_of, report['marks']))}"))
        for each in report["findings"]:
            place = f"{report['path']}:{each['line']}:{each['column']}"
            print(printable(f"  {place}: {each['problem']} {each['fix']}"))
    if worst:
        print("\nMost to gain:\n   gain  score  lines")
    for unit in worst:
        figures = f"{unit.gain:7.1f}  {unit.score:5.2f}  {unit.length:5}"
        print(printable(f"{figures}  {unit.path}:{unit.line}  {unit.name}"))
        for reason in unit.reasons:
            print(printable(f"{'':{len(figures)}}  - {reason}"))
    if score is not None:
        print(f"\nScore {score}, over {len(readable)} file{'' if len(readable) == 1 else 's'}.")
