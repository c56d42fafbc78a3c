"""Reports as SARIF 2.1.0, which code review sites can show."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from sr_lsp import __version__
from sr_lsp.analysis.reports import Finding
from sr_lsp.analysis.scores import FileScore
from sr_lsp.base.cells import cell_named

_RULES = {
    "meaningful-names": "A variable's name does not say what it holds.",
    "comments-per-line": "Involved code has no explanation, or a comment holds dead code.",
    "function-units": "A function is too long to read at once.",
    "cognitive-complexity": "A function's flow is hard to follow.",
    "nesting": "Blocks nest too deeply.",
    "complexity": "A function has too many paths.",
    "costly-patterns": "Code of a kind that is usually slow.",
    "docstring": "A docstring is missing, or is not true to the code.",
}


def sarif(reports: list[FileScore]) -> dict[str, Any]:
    rules = [{"id": name, "shortDescription": {"text": text}} for name, text in _RULES.items()]
    failures = [
        {"level": "error", "message": {"text": each["error"]}, "locations": [_location(each)]}
        for each in reports
        if "error" in each
    ]
    run = {
        "tool": {"driver": {"name": "sr-lsp", "version": __version__, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": failures}
        ],
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, found) for each in reports for found in each.get("findings", ())],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _result(report: FileScore, finding: Finding) -> dict[str, Any]:
    region = {
        "startLine": finding["line"],
        "startColumn": finding["column"],
        "endColumn": finding["column"] + len(finding["quote"]),
    }
    return {
        "ruleId": finding["measure"],
        "level": "warning",
        "message": {"text": f"{finding['problem']} {finding['fix']}"},
        "locations": [_location(report, region=region)],
    }


def _location(report: FileScore, **more: Any) -> dict[str, Any]:
    """A line of a cell is none of the notebook's, so the cell is named in its place."""
    name, cell = cell_named(report["path"])
    uri = Path(name).as_uri() if Path(name).is_absolute() else quote(name, errors="surrogateescape")
    place: dict[str, Any] = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, **({} if cell else more)}
    }
    return place | ({"logicalLocations": [{"name": f"cell {cell}"}]} if cell else {})
