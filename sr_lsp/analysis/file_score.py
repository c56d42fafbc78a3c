"""One file's measures, scores and findings, as the JSON that `score` prints."""

from dataclasses import asdict
from pathlib import Path
from typing import cast

from sr_lsp.analysis.reports import Figures, Finding, Report, UnitScore
from sr_lsp.base import finding
from sr_lsp.base.errors import InputError
from sr_lsp.base.text import changed_span
from sr_lsp.config.rubric import Rubric
from sr_lsp.metrics.findings import measured_findings
from sr_lsp.metrics.measures import aspect_scores, measure
from sr_lsp.project.files import decoded
from sr_lsp.project.gate.gate import Gate
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, function_units, whole_file


def report_on(name: str, data: bytes, rubric: Rubric) -> Report:
    """Only an error depends on the name."""
    try:
        module = Module(decoded(Path(name), data).text, name)
    except InputError as error:
        return {"error": str(error)}
    whole = whole_file(module)
    units: list[UnitScore] = [
        {
            "name": unit.name,
            "line": unit.first + 1,
            "end_line": unit.last + 1,
            **_figures(unit, rubric),
        }
        for unit in function_units(module)
    ]
    measures = tuple(rubric.measures)
    return {
        **cast(Report, _figures(whole, rubric)),
        "lines": whole.last + 1,
        "units": units,
        "findings": [_finding(module, each) for each in measured_findings(whole, measures)],
    }


def _figures(unit: Unit, rubric: Rubric) -> Figures:
    scores = aspect_scores(unit, unit, rubric)
    weights = {name: rubric.aspects[name].weight for name in scores}
    total = sum(weights[name] * scores[name] for name in scores)
    score = round(total / sum(weights.values()), 3) if scores else None
    return cast(Figures, asdict(measure(unit)) | {"score": score})


def _up_to_a_credential(quote: str) -> str:
    """It is cut there, since its length tells where the finding ends in the file."""
    has_text = any(mark in quote for mark in "'\"#")
    return quote[: changed_span(quote, Gate().data(quote)).start] if has_text else quote


def _finding(module: Module, found: finding.Finding) -> Finding:
    line, column = module.lines.position(found.span.start)
    return {
        "measure": found.aspect,
        "line": line + 1,
        "column": column + 1,
        "quote": _up_to_a_credential(found.quote),
        "problem": found.problem,
        "fix": found.fix,
    }
