"""How a proposal moves each scored measure, and why."""

from dataclasses import dataclass

from sr_lsp.base.marks import Mark, reasons_of
from sr_lsp.engine.schema import IterationJson


@dataclass(frozen=True)
class ScoreChange:
    label: str
    before: str
    after: str
    reasons: list[str]
    """Each begins with `+` if it raised the score, and with `-` if it keeps it down."""


def score_changes(first: IterationJson, shown: IterationJson) -> list[ScoreChange]:
    """Empty for text, and for a run that was saved without marks."""
    old, new = first.get("marks", []), shown.get("marks", [])
    return [_change(*pair) for pair in zip(old, new, strict=False)]


def _change(old: Mark, new: Mark) -> ScoreChange:
    name, _, figure = new["figure"].rpartition(" ")
    has_risen = new["score"] > old["score"]
    mended = [f"+ No longer: {e}" for e in old["lowered"] if has_risen and e not in new["lowered"]]
    return ScoreChange(
        f"{new['aspect']}: {name}",
        f"{old['figure'].rpartition(' ')[2]}, scores {old['score']:.2f}",
        f"{figure}, scores {new['score']:.2f}",
        [*mended, *reasons_of(new)],
    )
