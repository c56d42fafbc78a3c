"""A rubric: the aspects that a task is judged by, and the prompts and examples for each profile."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sr_lsp.errors import InputError
from sr_lsp.tables import build, nearest, read_toml

Way = Literal["edits", "rewrite"]
TOP_SCORE = 5
"""A critic scores each aspect from 1 to this."""
_INSTRUCTED = """
$context
$work
An earlier attempt was refused. $rejection
The author asks: $instruction
Do that and nothing else. Keep the behaviour, every signature and the comments. \
Reply with one Python block that has the whole of the code.
"""


@dataclass(frozen=True)
class Aspect:
    weight: float
    question: str
    way: Way
    """How a finding of this aspect is put right."""
    measures: dict[str, float] = field(default_factory=dict)
    """Built-in measures by name, each with the target past which more earns nothing."""


@dataclass(frozen=True)
class Stop:
    max_iterations: int = 4
    max_seconds: float = 120
    max_tokens: int = 30_000
    threshold: float = 0.95
    min_gain: float = 0.02


@dataclass(frozen=True)
class Turn:
    user: str
    assistant: str


@dataclass(frozen=True)
class Profile:
    """How to work with one class of model."""

    system: str
    feedback: str
    ways: tuple[Way, ...]
    edits: str = ""
    rewrite: str = ""
    init: str = ""
    """Asks for the first rewrite. Without it, `rewrite` does."""
    inputs: str = ""
    """Asks for example calls, when those that were generated did not reach a change."""
    instructed: str = _INSTRUCTED
    """Asks for a rewrite that follows the user's own words."""
    examples: tuple[Turn, ...] = ()
    temperature: float = 0.7
    judge_weight: float = 0.5
    """The critic's share of an aspect's score. The measures have the rest."""
    needs_measured_gain: bool = False
    """Whether the critic's scores alone are too little to beat the original."""
    guided: bool = False
    """Whether the reply's schema has a slot for each measured fault, and little room besides."""
    max_findings: int = 8
    context_chars: int = 6000
    shows_callers: bool = False
    starts_afresh: bool = False
    """Whether rewrites are asked for apart from the history, whose mistakes small models copy."""
    threshold: float | None = None
    """In place of the rubric's, for a model that seldom improves on its own success."""
    retry_temperature: float = 0
    """The least that is used after an answer was refused."""


@dataclass(frozen=True)
class Lesson:
    advice: str
    slow: str
    fast: str


@dataclass(frozen=True)
class Rubric:
    version: Literal[1]
    name: str
    aspects: dict[str, Aspect]
    profiles: dict[str, Profile]
    stop: Stop = Stop()
    timed: bool = False
    """Whether the code is profiled, and a candidate must be measurably faster."""
    lessons: dict[str, Lesson] = field(default_factory=dict)
    """By the cause of slowness that each one cures."""


def rubric_names() -> list[str]:
    return sorted(path.stem for path in _folder().glob("*.toml"))


def load_rubric(name: str) -> Rubric:
    if name not in rubric_names():
        raise InputError(f"There is no rubric called {name}. {nearest(name, rubric_names())}")
    path = _folder() / f"{name}.toml"
    return build(Rubric, read_toml(path), str(path))


def fill(template: str, values: Mapping[str, str]) -> str:
    """Replace each `$name`, in one pass. A line with nothing but empty values is left out."""
    lines = []
    for line in template.strip().split("\n"):
        names = re.findall(r"\$(\w+)", line)
        if not names or any(values[name] for name in names):
            lines.append(re.sub(r"\$(\w+)", lambda match: values[match[1]], line))
    return "\n".join(lines)


def _folder() -> Path:
    """Inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / "rubrics" if (package / "rubrics").is_dir() else package.parent / "rubrics"
