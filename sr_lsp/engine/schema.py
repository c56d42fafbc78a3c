"""Results as they leave the engine. Their keys are public: they are the JSON and the API's."""

from typing import Literal, NotRequired, TypedDict

from sr_lsp.base.marks import Mark

VerdictName = Literal["proved", "tested", "unverified", "different"]


class Pair(TypedDict):
    old: int
    new: int


class Coverage(TypedDict):
    reached: int
    total: int


class SourceJson(TypedDict):
    source: str
    inputs: int
    lines: list[int]


class EvidenceJson(TypedDict):
    verdict: VerdictName | None
    reason: str
    basis: NotRequired[str | None]
    parting: NotRequired[str | None]
    sources: NotRequired[list[SourceJson]]
    """These three are missing from the runs that an earlier version saved."""
    notes: list[str]
    inputs: int
    counterexample: dict[str, str] | None
    caveats: list[str]
    open_caveats: list[str]
    coverage: Coverage | None
    project_tests: int
    stand_ins: list[str]
    queries: Pair | None
    isolation: str | None


class PointJson(TypedDict):
    size: int
    old_seconds: float
    new_seconds: float


class RaceJson(PointJson):
    speedup: float
    low: float
    high: float
    p: float
    pairs: int


class TimingJson(RaceJson):
    verdict: str
    workload: str
    real: NotRequired[bool]
    grown: NotRequired[str]
    """These two are missing from the runs that an earlier version saved."""
    noisy: bool
    small: RaceJson | None
    peak_bytes: Pair | None
    curve: list[PointJson]
    summary: str
    details: list[str]
    warnings: list[str]


class Verified(EvidenceJson):
    timing: TimingJson | None


class VerifiedFunction(Verified):
    path: str
    function: str


class RecordedFunction(TypedDict):
    path: str
    function: str
    calls: int
    kept: int
    largest: dict[str, int]


class Recordings(TypedDict):
    root: str
    folder: str
    bytes: int
    functions: list[RecordedFunction]
    files_with_set_up: int


class HotLine(TypedDict):
    line: int
    share: float


class HotFunction(TypedDict):
    path: str
    function: str
    line: int
    share: float
    """Of the run: its own time, and what it spends in libraries."""
    total: float
    """With the project's functions that it calls."""
    lines: list[HotLine]


class Profiled(TypedDict):
    command: str
    status: int
    seconds: float
    samples: int
    functions: list[HotFunction]
    flame_graph: str


class WholeRun(TypedDict):
    """A command, run on both versions."""

    command: str
    verdict: Literal["faster", "slower", "no-difference", "different"] | None
    summary: str
    """If there is no verdict, why."""
    race: RaceJson | None
    peak_bytes: Pair | None


class Unchecked(TypedDict):
    path: str
    reason: str


class MeasuresJson(TypedDict):
    meaningful_variable_ratio: float | None
    comments_per_line: float
    function_units: int
    complexity: int
    nesting: int
    cognitive_complexity: int


class FindingJson(TypedDict):
    line: int
    aspect: str
    quote: str
    problem: str
    fix: str
    measured: bool


class BugJson(TypedDict):
    """One that the critic suspects. The last two keys are null unless a run confirmed it."""

    line: int
    quote: str
    problem: str
    failing_input: str | None
    failure: str | None


class Cost(TypedDict):
    input_tokens: int
    output_tokens: int
    seconds: float


class UsageJson(Cost):
    calls: int
    cached_tokens: int


class IterationJson(Cost):
    """Its cost counts from the start of the run. The last five keys are for code."""

    number: int
    way: str | None
    instruction: str | None
    score: float | None
    valid: bool | None
    measured: str | None
    refused: list[str]
    summary: str | None
    scores: dict[str, int] | None
    scales: dict[str, int] | None
    findings: list[FindingJson]
    bugs: list[BugJson]
    text: NotRequired[str | None]
    verdict: NotRequired[VerdictName | None]
    evidence: NotRequired[EvidenceJson | None]
    timing: NotRequired[TimingJson | None]
    diff: NotRequired[str]
    marks: NotRequired[list[Mark]]


class HunkSummary(EvidenceJson):
    number: int
    kind: str
    title: str
    why: str
    line: int
    needs: list[int]
    interface: bool
    checked: bool


class HunkJson(HunkSummary):
    diff: str
    """From the code with the hunks that it needs."""


class Looped(TypedDict):
    task: str
    model: str
    iterations: list[IterationJson]
    best_iteration: int
    stop_reason: str
    stopped: str
    error: str | None
    usage: UsageJson
    changed: bool
    accepted: NotRequired[bool | None]
    """In a saved run that has been read."""


class Refined(Looped, Verified):
    path: str
    unit: str
    unmeasured: str | None
    diff: str
    hunks: list[HunkJson]
    before: MeasuresJson
    after: MeasuresJson
    written: bool


class RefinedSource(Refined):
    source: str
    """The whole file, with the proposal in it."""


class Ran(Looped):
    input: dict[str, str]
    first: str
    output: str
    valid: bool
