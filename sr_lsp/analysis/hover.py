"""A function's scores, as plain text for a hover."""

from pathlib import Path

from sr_lsp.base.errors import UserError
from sr_lsp.base.marks import heading_of, reasons_of
from sr_lsp.base.text import printable
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.metrics.marks import marks_of, total_of
from sr_lsp.syntax.units import Unit


def scores_in_words(unit: Unit, path: Path) -> str:
    """By the readability rubric of the file's project, as `score` gives them."""
    try:
        rubric = load_rubric("readability", path)
        rubric.require("python")
    except UserError as error:
        return printable(error.editor_message)
    marks = marks_of(unit, unit, rubric)
    if (total := total_of(marks, rubric)) is None:
        return "this project's readability rubric has no measures."
    lines = [f"score {total:.2f}"]
    for mark in marks:
        lines += [heading_of(mark), *(f"  {each}" for each in reasons_of(mark))]
    return "\n".join(map(printable, lines))
