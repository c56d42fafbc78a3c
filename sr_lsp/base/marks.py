"""What one measure gave a unit, and why. The keys are public."""

from typing import TypedDict


class Mark(TypedDict):
    aspect: str
    measure: str
    figure: str
    """What was measured, as in "function units 3"."""
    score: float
    raised: list[str]
    lowered: list[str]


def heading_of(mark: Mark) -> str:
    return f"{mark['aspect']} {mark['score']:.2f} ({mark['figure']})"


def reasons_of(mark: Mark) -> list[str]:
    return [*(f"+ {each}" for each in mark["raised"]), *(f"- {each}" for each in mark["lowered"])]
