"""All that passes between a worker and its parent, each message as one line of JSON.

The parent sends `Options` and gets `Ready`. Each request then gets its answers, or a `Failure`,
and last an `End`. A `Read` may come before any of these.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Union

Recipe = Any
"""How to build a value: a JSON scalar, or an object whose "t" names its type, and whose "v" holds
the recipes of its content or whose "as" spells it."""
Recipes = dict[str, Recipe]
Observation = Any
"""What `observe` makes of a value."""
Use = tuple[str, str, Any]
"""A place, a way in which its value was used, and a detail such as the constant that it met."""
Fault = tuple[str, int, int, str]
"""The place of a call, the first attempt that fails, how many do, and with which exception."""
JSON_TEXT = '"any JSON"'
"""Text that, once parsed, holds whatever the code looks for."""
_ZONES = ("UTC", "EST5EDT,M3.2.0,M11.1.0", "IST-5:30")
Mode = Literal["import", "program", "tests", "command"]
ENCLOSED = ("tests", "command")
"""The modes in which the subject is laid over the project, for others to import."""
Status = Literal[
    "returned", "raised", "slow", "crashed", "blocked", "exhausted", "unbuildable", "unobservable"
]


def kind_of(recipe: Recipe) -> str:
    return str(recipe["t"]) if isinstance(recipe, dict) else type(recipe).__name__


class FrameworkOptions(TypedDict):
    settings: str | None
    app: str


class SubjectOptions(TypedDict):
    path: str
    source: str
    earlier: str | None
    """For a notebook's cell: what is run before it, among the same names."""
    changes: dict[str, str | None]
    """The text that stands in each file's place, by real path. None for one that is gone."""
    module: str
    mode: Mode
    imports: list[str]
    import_paths: list[str]
    last_paths: list[str]
    """Searched after all that is installed."""
    also_probed: dict[str, int]
    """Other files among the changes that get probes, each with what is added to its lines."""
    moved: dict[str, str]
    """By the name that requests use, the one here: of a module ("a.b:"), of what it holds
    ("a.b:C"), or of a function of the subject ("C.f")."""
    root: str
    home: str
    """The folder whose code counts as the project's own."""
    framework: FrameworkOptions | None
    watched: dict[str, int]
    """The line of each function whose arguments are to be recorded."""
    probes: bool


class Options(TypedDict):
    subject: SubjectOptions
    scratch: str
    isolation: str
    use_kernel: bool
    allow_native: bool
    setup_module: str | None


class Ready(TypedDict, total=False):
    isolation: str
    python: str
    forks: bool
    missing: list[str]
    hits: list[int]
    output: str
    module: str
    outside: list[str]
    events: list[Observation]
    error: str
    syntax: bool
    import_seconds: float
    import_bytes: int


class RowPlan(TypedDict):
    models: list[str]
    counts: tuple[int, int]
    constants: list[str | float]


class StdinPlan(TypedDict):
    lines: dict[str, tuple[str | None, int | Literal["many"] | None]]
    """By line of the script, the kind and the number of the values that are read there."""
    offsets: list[int]
    numbers: list[int]
    words: list[str]
    alphabets: list[str]


SCENE, HEARD = "<scene>", "<heard>"
"""In a case's "around": where its real arguments come from, and the answers that were recorded."""
Origin = Literal["recorded calls", "examples", "set-up code"]


class Scene(TypedDict, total=False):
    """A recorded call's "file", or the "code" that makes a call. It is a recipe with no parts."""

    t: Literal["scene"]
    v: Recipes
    origin: Origin
    file: str
    module: str
    """The name that the subject had when it was recorded."""
    parameters: dict[str, str]
    """Each one's name now, by its recorded name."""
    is_stale: bool
    """Whether the new version would have made the recorded objects in another way."""
    code: str
    layout: dict[str, str]
    call: int
    """Which of the code's calls, from 0."""
    names: list[str]
    """The attributes and keys that may be varied."""
    was: Recipes
    """The surface of the arguments. Without it, the calls are only listed, as `Staged`."""
    cost: int
    """Of getting to the call, in steps."""


class Staged(TypedDict):
    call: int
    was: Recipes
    plain: Recipes | None
    """The whole of the arguments, if they can be built from nothing."""
    is_direct: bool


class Apart(TypedDict):
    """What gets a stand-in, so that a function runs apart from all that it uses."""

    names: list[str]
    members: list[str]
    """Of its class."""
    is_wide: bool
    """Whether data and the standard library get one too."""
    uneven: list[str]
    """One version asks these more often. Plain functions among them stay real, as does data."""
    acts: list[str]
    """The names of the calls that are made only for their effect."""
    is_alike: bool
    """Whether the new version has the old one's questions and tests, and no call of its own."""


class Case(TypedDict, total=False):
    """One input: to the `function` if one is named, and otherwise to the file as a program."""

    seed: int
    globals: list[str]
    only_look: bool
    function: str
    occurrence: int
    """Which of the definitions with that name: 1 for the setter below a getter."""
    arguments: Recipes
    layout: dict[str, str]
    """How each parameter is passed: by position (""), as "*", as "**", or by which keyword."""
    keep: str
    """The parameter, `self`, whose object the second call gets again."""
    then: list[list[Recipe]]
    rows: RowPlan
    around: Recipes
    """Rows: the "<answers>" of stand-ins by place, "<variables>", "<files>", SCENE and HEARD."""
    keys: list[str]
    """The texts that have a place of their own as a stand-in's key."""
    faults: list[Fault]
    apart: Apart
    turns: dict[str, int]
    """The questions that chance does not decide, each with the way that it goes."""
    weigh: bool
    """Whether to count the calls that are made in any file, as a measure of the work."""
    volatile: bool
    """Whether what is read from a stand-in changes with each call."""
    platform: str
    stop: int
    """After how many items a generator is closed."""
    throw: bool
    """Whether the body of a `with` block fails."""
    later: list[tuple[str, list[Recipe]]]
    """Methods of `self` to call afterwards, with their arguments."""
    stdin: str
    lazy_stdin: StdinPlan
    argv: list[str]
    mix: list[tuple[Case, float]]
    """Only for timing: calls to make in its place, each with how many it stands for."""


def scene_of(case: Case) -> Scene:
    """Empty for arguments that are made from their recipes alone."""
    scene: Scene = case.get("around", {}).get(SCENE, {})
    return scene


def zone_of(case: Case) -> str:
    """The time zone in which it runs."""
    return _ZONES[case.get("seed", 0) % len(_ZONES)]


class Run(TypedDict):
    do: Literal["run"]
    cases: list[Case]
    seconds: float
    steps: int
    stop_at_failure: bool
    outside: list[str]
    """What earlier runs had to replace with stand-ins."""


class Report(TypedDict, total=False):
    status: Status
    why: str
    seen: dict[str, Observation]
    hits: list[int]
    steps: int
    on_purpose: bool
    by_type: bool
    broke_at: list[int]
    partial: bool
    stand_ins: list[str]
    outside: list[str]
    uses: list[Use]
    rolls: dict[str, tuple[int, int]]
    """For each question that chance decided, which way it went of how many."""
    questions: list[tuple[str, str]]
    made_at: list[int]
    """For each event, the probe that it came after."""
    first_fault: int | None
    """How many events there had been when a planted fault first struck."""
    answered: list[int]
    """The events whose results were put to use."""
    given: Recipes
    """The plain answers of stand-ins, by label."""
    compared: list[Any]
    weight: int
    forged: int
    """1 if an object had its state put in, and 2 if that is state which only a constructor sets."""
    seconds: float
    queries: int
    shown: str | None
    entry: Observation
    """What a scene gave the call. It is missing if the scene did not get there."""
    staged: list[Staged]
    typed: str


class Extras(TypedDict, total=False):
    warm_up: Case
    budget: float
    """Seconds for which to repeat a short call."""
    memory: bool
    lines: tuple[int, int]


class Time(Extras):
    do: Literal["time"]
    cases: list[Case]
    seconds: float


class Timed(TypedDict, total=False):
    status: Literal["timed", "raised", "slow", "crashed"]
    seconds: float
    seconds_a_pass: float
    """Of the last pass over its calls, with the making of their inputs."""
    bytes: int
    lines: list[tuple[int, int, float]]


class Describe(TypedDict):
    do: Literal["describe"]
    function: str
    occurrence: int
    classes: list[str]
    names: list[str]


class Hint(TypedDict, total=False):
    kind: str
    of: list[Hint]
    options: list[Recipe]
    fields: dict[str, Hint]
    reference: str
    init: dict[str, Parameter]
    attributes: dict[str, Hint]
    methods: list[str]
    names: list[str]


class Parameter(TypedDict, total=False):
    hint: Hint
    optional: bool
    key: str
    default: Recipe


class Description(TypedDict):
    parameters: dict[str, Parameter]
    owner: Hint | None
    owner_reference: str | None
    module: str
    values: dict[str, float | str | None]
    apis: dict[str, list[str]]
    classes: dict[str, Hint]
    models: dict[str, list[str]]


class Evaluate(TypedDict):
    do: Literal["evaluate"]
    expressions: dict[str, str]


class Evaluated(TypedDict):
    arguments: Recipes


class RunTests(TypedDict):
    """The rest of it, and its answers, are in `suite.messages`."""

    do: Literal["tests"]
    targets: list[str]
    only: list[str] | None


class RunCommand(TypedDict):
    do: Literal["command"]
    words: list[str]
    folder: str
    variables: dict[str, str]


class Commanded(TypedDict):
    status: int
    seconds: float
    peak_bytes: int
    output: str
    """A digest of it."""
    complaint: str
    """The last line of its error output."""


class Failure(TypedDict):
    error: str


class Read(TypedDict):
    read: list[str]
    """Real paths of files that the code has opened."""


class End(TypedDict):
    end: int
    is_spent: bool
    """Whether it has no fork to throw away, and cannot put itself back as it was."""


Request = Union[Run, Time, Describe, Evaluate, RunTests, RunCommand]
Answer = Union[Ready, Report, Timed, Description, Evaluated, Commanded, Failure, End]
SET_UP_SECONDS = 5
"""What a timing's warm-up may take."""


def is_a_look_up(label: str, given: Sequence[Any], named: object) -> bool:
    """Whether a call of a stand-in has the form of `mapping.get("key")`."""
    is_key = 0 < len(given) < 3 and isinstance(given[0], str) and "/" not in given[0]
    return label.endswith(".get") and is_key and not named
