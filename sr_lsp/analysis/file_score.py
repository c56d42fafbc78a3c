"""One file's measures, scores and findings, as the JSON that `score` prints."""

from dataclasses import asdict
from pathlib import Path
from typing import cast

from sr_lsp.analysis.reports import Figures, Finding, Report, UnitScore
from sr_lsp.base import finding
from sr_lsp.base.errors import InputError
from sr_lsp.config.rubric import Rubric
from sr_lsp.metrics.findings import measured_findings
from sr_lsp.metrics.marks import marks_of, total_of
from sr_lsp.metrics.measures import measure
from sr_lsp.metrics.pieces import WithShreds
from sr_lsp.metrics.shape_findings import up_to_a_credential
from sr_lsp.metrics.structure import bodies, statement_count
from sr_lsp.project.files import decoded
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, function_units, reads_its_input, whole_file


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
            **_figures(unit, rubric, WithShreds(module, unit.span)),
        }
        for unit in function_units(module)
    ]
    measures, figures = tuple(rubric.measures), _figures(whole, rubric, whole)
    return {
        **cast(Report, figures),
        "only_declares": not (units or figures["nesting"] or reads_its_input(module)),
        "lines": whole.last + 1,
        "units": units,
        "findings": [_finding(module, each) for each in measured_findings(whole, measures)],
    }


def _figures(unit: Unit, rubric: Rubric, scored: Unit) -> Figures:
    marks = marks_of(scored, scored, rubric)
    statements = sum(statement_count(body) for _, body in bodies(scored))
    more = {"statements": statements, "score": total_of(marks, rubric), "marks": marks}
    return cast(Figures, asdict(measure(unit)) | more)


def _finding(module: Module, found: finding.Finding) -> Finding:
    line, column = module.lines.position(found.span.start)
    return {
        "measure": found.aspect,
        "line": line + 1,
        "column": column + 1,
        # It is cut, since its length tells where the finding ends in the file.
        "quote": up_to_a_credential(found.quote),
        "problem": found.problem,
        "fix": found.fix,
    }
