"""A unit's scored aspects, in the form of the JSON that the front ends show."""

from statistics import fmean

from sr_lsp.base.marks import Mark
from sr_lsp.config.rubric import Rubric
from sr_lsp.metrics.measures import readings
from sr_lsp.syntax.units import Unit


def marks_of(unit: Unit, original: Unit, rubric: Rubric) -> list[Mark]:
    return [
        {
            "aspect": aspect,
            "measure": measure,
            "figure": reading.figure,
            "score": round(reading.score, 3),
            "raised": list(reading.raised),
            "lowered": list(reading.lowered) if reading.score < 1 else [],
        }
        for aspect, found in readings(unit, original, rubric).items()
        for measure, reading in found.items()
    ]


def total_of(marks: list[Mark], rubric: Rubric) -> float | None:
    """The part of a rubric's score that needs no model."""
    aspects = dict.fromkeys(each["aspect"] for each in marks)
    scores = [fmean(each["score"] for each in marks if each["aspect"] == e) for e in aspects]
    return round(fmean(scores, [rubric.aspects[e].weight for e in aspects]), 3) if marks else None
