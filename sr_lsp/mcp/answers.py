"""What an agent is told: short, typed, and with its next step."""

from typing import Literal

from pydantic import BaseModel, Field

from sr_lsp.analysis.scores import Scored
from sr_lsp.engine.schema import VerdictName, VerifiedFunction
from sr_lsp.report.wording import details_of

_WORST_FIRST: tuple[VerdictName, ...] = ("different", "unverified", "tested", "proved")
_MOST_LISTED, _MOST_NOTES = 20, 4
_TO_ALLOW = (
    "Nothing was run, since the user has not allowed that for this project. They can, with "
    "`sr-lsp mcp --allow` in its folder."
)
_NEXT = {
    "different": "Run the counterexample on both versions, mend the code, and verify again.",
    "unverified": (
        "If a change was not reached, verify again with its path and `setup`: Python that builds "
        "real objects and calls the changed code."
    ),
}


class Speed(BaseModel):
    verdict: Literal["faster", "slower", "no-difference"]
    speedup: float = Field(description="Above 1 if the new code is faster.")
    low: float
    high: float = Field(description="With `low`, a 95% interval.")
    real: bool = Field(description="False if the input was made up.")
    summary: str
    warnings: list[str]


class Checked(BaseModel):
    path: str
    function: str
    verdict: VerdictName
    reason: str
    notes: list[str]
    counterexample: dict[str, str] | None = Field(
        description="The input, what each version does with it, and a `script` to run."
    )
    speed: Speed | None


class Verdicts(BaseModel):
    verdict: VerdictName | None = Field(description="The worst. Null if no existing code changed.")
    counts: dict[str, int]
    functions: list[Checked] = Field(description="The worst first, and 20 at the most.")
    next_step: str


class Ranked(BaseModel):
    path: str
    function: str
    line: int
    score: float
    reasons: list[str]


class Scores(BaseModel):
    score: float | None = Field(description="For readability, from 0 to 1.")
    worst: list[Ranked] = Field(description="The functions with most to gain.")
    errors: list[str]


def verdicts_of(rows: list[VerifiedFunction], *, may_run: bool) -> Verdicts:
    found = sorted(map(_checked, rows), key=lambda each: _WORST_FIRST.index(each.verdict))
    worst = found[0].verdict if found else None
    step = _TO_ALLOW if worst == "unverified" and not may_run else _NEXT.get(worst or "", "")
    counts = {str(e): n for e in _WORST_FIRST if (n := sum(each.verdict == e for each in found))}
    return Verdicts(verdict=worst, counts=counts, functions=found[:_MOST_LISTED], next_step=step)


def scores_of(scored: Scored) -> Scores:
    worst = [Ranked.model_validate({**each, "function": each["name"]}) for each in scored["worst"]]
    errors = [each["error"] for each in scored["files"] if "error" in each]
    return Scores(score=scored["score"], worst=worst, errors=errors[:_MOST_LISTED])


def _checked(row: VerifiedFunction) -> Checked:
    example = {key: text for key, text in (row["counterexample"] or {}).items() if text}
    notes = [*details_of(row)][:_MOST_NOTES]
    more = {"notes": notes, "counterexample": example or None, "speed": row["timing"]}
    return Checked.model_validate({**row, **more})
