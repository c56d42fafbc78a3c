"""What is known of one file's text, in the form of the JSON that `score` prints."""

from typing import TypedDict


class Figures(TypedDict, total=False):
    meaningful_variable_ratio: float | None
    comments_per_line: float
    function_units: int
    complexity: int
    nesting: int
    score: float | None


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
    units: list[UnitScore]
    findings: list[Finding]
