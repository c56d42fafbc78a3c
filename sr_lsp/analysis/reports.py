"""What is known of one file's text, in the form of the JSON that `score` prints."""

from typing import TypedDict

from sr_lsp.base.marks import Mark


class Figures(TypedDict, total=False):
    meaningful_variable_ratio: float | None
    comments_per_line: float
    function_units: int
    complexity: int
    nesting: int
    cognitive_complexity: int
    statements: int
    score: float | None
    marks: list[Mark]


class UnitScore(Figures):
    name: str
    line: int
    end_line: int


class Finding(TypedDict):
    measure: str
    line: int
    column: int
    quote: str
    problem: str
    fix: str


class Report(Figures, total=False):
    """Either `error` alone, or all the other keys."""

    error: str
    lines: int
    only_declares: bool
    """Whether it is a file of imports and values, with no function, block or input."""
    units: list[UnitScore]
    findings: list[Finding]
