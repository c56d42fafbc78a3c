"""`sr-lsp score`"""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sr_lsp.cli.targets import files_in, shown_name
from sr_lsp.errors import InputError
from sr_lsp.files import read_source
from sr_lsp.metrics.faults import Fault, faults
from sr_lsp.metrics.measures import measure
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import function_units, whole_file
from sr_lsp.text import printable


def run(options: Namespace) -> int:
    paths = dict.fromkeys(path for given in options.paths for path in files_in(Path(given)))
    reports = []
    for path in paths:
        reports.append(_report(path))
        if "error" in reports[-1]:
            print(f"sr-lsp: {reports[-1]['error']}", file=sys.stderr)
        elif options.format == "text":
            _print(reports[-1])
    if options.format == "json":
        print(json.dumps({"files": reports}, indent=2))
    return 2 if any("error" in report for report in reports) else 0


def _report(path: Path) -> dict[str, Any]:
    name = shown_name(path)
    try:
        module = Module(read_source(path).text, name)
    except InputError as error:
        return {"path": name, "error": str(error)}
    return {
        "path": name,
        **asdict(measure(whole_file(module))),
        "units": [
            {"name": unit.name, "line": unit.first + 1, "end_line": unit.last + 1}
            | asdict(measure(unit))
            for unit in function_units(module)
        ],
        "findings": [_finding(module, fault) for fault in faults(whole_file(module))],
    }


def _finding(module: Module, fault: Fault) -> dict[str, Any]:
    line, column = module.lines.position(fault.span.start)
    return {
        "measure": fault.measure,
        "line": line + 1,
        "column": column + 1,
        "quote": fault.span.of(module.text),
        "problem": fault.problem,
        "fix": fault.fix,
    }


def _print(report: dict[str, Any]) -> None:
    ratio = report["meaningful_variable_ratio"]
    print(
        f"{printable(report['path'])}: "
        f"meaningful variables {'-' if ratio is None else f'{ratio:.2f}'}, "
        f"comments per line {report['comments_per_line']:.2f}, "
        f"function units {report['function_units']}, "
        f"complexity {report['complexity']}, nesting {report['nesting']}"
    )
    for each in report["findings"]:
        place = f"{report['path']}:{each['line']}:{each['column']}"
        print(printable(f"  {place}: {each['problem']} {each['fix']}"))
