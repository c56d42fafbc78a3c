"""The types of what the API returns, which is the commands' JSON. Each may have further keys."""

from typing import Any, Literal, NotRequired, TypedDict

Verdict = Literal["proved", "tested", "unverified", "different"]


class Usage(TypedDict):
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    seconds: float


class Looped(TypedDict):
    task: str
    model: str
    changed: bool
    iterations: list[dict[str, Any]]
    best_iteration: int
    stop_reason: str
    usage: Usage


class Refined(Looped):
    path: str
    unit: str
    verdict: Verdict | None
    reason: str
    diff: str
    hunks: list[dict[str, Any]]
    timing: dict[str, Any] | None
    source: str
    """The whole file, with the proposal in it."""


class Ran(Looped):
    first: str
    output: str
    valid: bool


class FileScore(TypedDict):
    path: str
    error: NotRequired[str]
    score: NotRequired[float | None]
    units: NotRequired[list[dict[str, Any]]]
    findings: NotRequired[list[dict[str, Any]]]


class Scored(TypedDict):
    files: list[FileScore]
    score: float | None
    worst: list[dict[str, Any]]


class Verified(TypedDict):
    verdict: Verdict
    reason: str
    inputs: int
    counterexample: dict[str, str] | None
    timing: dict[str, Any] | None
