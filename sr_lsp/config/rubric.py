"""The rubric format. The docstrings here are also the descriptions in its JSON Schema."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from sr_lsp.base.errors import InputError
from sr_lsp.config.tables import Within

Share = Annotated[float, Within(0, 1)]
Way = Literal["edits", "rewrite"]
CodeMeasure = Literal[
    "meaningful-names",
    "comments-per-line",
    "function-units",
    "cognitive-complexity",
    "comments",
    "function-length",
    "complexity",
    "nesting",
    "costly-patterns",
    "docstring",
]
TextMeasure = Literal["concepts", "acronym", "program", "html", "words"]
_VARIABLE = re.compile(r"\$([A-Za-z_]\w*)|\$\$")


@dataclass(frozen=True)
class Aspect:
    question: str
    """What the critic is asked."""
    weight: Annotated[float, Within(0, 1000)] = 1
    """Its share of the score. 0 takes an inherited aspect out."""
    scale: Annotated[int, Within(2, 100)] = 5
    """The critic scores it from 1 to this."""
    way: Way = "rewrite"
    """How a finding of this aspect is put right."""
    measures: dict[Literal[CodeMeasure, TextMeasure], float] = field(default_factory=dict)
    """Built-in measures by name, each with the target past which more earns nothing."""


@dataclass(frozen=True)
class Stop:
    max_iterations: Annotated[int, Within(1, 100)] = 4
    max_seconds: Annotated[float, Within(1)] = 120
    max_tokens: Annotated[int, Within(1)] = 30_000
    threshold: Share = 0.95
    """The score, from 0 to 1, that is good enough."""
    min_gain: Share = 0.02
    """By how much an iteration must beat the original."""


@dataclass(frozen=True)
class Turn:
    user: str
    assistant: str


@dataclass(frozen=True)
class Profile:
    """How to work with one class of model."""

    system: str
    feedback: str
    """Asks for the critique."""
    ways: tuple[Way, ...]
    """The ways to refine, in the order in which they are tried."""
    instructed: str
    """Asks for a rewrite that follows the user's own words."""
    review: str = ""
    """Python: asks for the critique of a revision and, in the same reply, for the next one."""
    naming: str = ""
    """Asks for one name. With this, the critique goes through the unclear ones in turn."""
    choosing: str = ""
    """Asks which of some proved moves to make. With this, they take the place of a rewrite."""
    edits: str = ""
    """Asks for typed edits."""
    rewrite: str = ""
    """Asks for a rewrite."""
    init: str = ""
    """Asks for the first draft of a text, or the first rewrite of code."""
    inputs: str = ""
    """Asks for example calls, when those that were generated did not reach a change."""
    examples: tuple[Turn, ...] = ()
    """Exchanges that come before the real one, word for word."""
    temperature: Annotated[float, Within(0, 2)] = 0.7
    judge_weight: Share = 0.5
    """The critic's share of an aspect's score. The measures have the rest."""
    needs_measured_gain: bool = False
    """Whether the critic's scores alone are too little to beat the original."""
    guided: bool = False
    """Whether schemas have a slot for each edit that is needed, and little room besides."""
    max_findings: Annotated[int, Within(1, 50)] = 8
    context_chars: int = 6000
    """How much of the code around the unit is shown."""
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
class Example:
    """One round of a text task, which is shown to the model in the words of the prompts."""

    draft: str
    scores: dict[str, int]
    quote: str
    """The words of the draft that the finding is about."""
    aspect: str
    problem: str
    fix: str
    better: str
    given: dict[str, str] = field(default_factory=dict)
    """The values of the task's fields."""


@dataclass(frozen=True)
class Rubric:
    version: Literal[1]
    name: str
    """The file's own name."""
    aspects: dict[str, Aspect]
    profiles: dict[Literal["small", "capable"], Profile]
    description: str = ""
    kind: Literal["python", "text"] = "python"
    """Python code, whose behaviour must be kept, or any text."""
    languages: tuple[str, ...] = ()
    """The editor's language IDs in whose code actions it appears."""
    stop: Stop = Stop()
    timed: bool = False
    """Python: whether the code is profiled, and a candidate must be measurably faster."""
    edits: Literal["any", "docstrings"] = "any"
    """Python: the typed edits on offer."""
    lessons: dict[str, Lesson] = field(default_factory=dict)
    """Python: worked examples, by the cause of slowness that each one cures."""
    task: str = ""
    """What is to be done. In a text rubric, it may name the fields as `$field`."""
    input: str = ""
    """Text: the field that a plain input fills."""
    defaults: dict[str, str] = field(default_factory=dict)
    """Text: the other fields, each with the value that it has unless one is given."""
    output: Literal["text", "line", "python", "html"] = "text"
    """Text: what part of a reply is the answer."""
    checks: tuple[TextMeasure, ...] = ()
    """Text: measures that a draft must pass, whatever its score."""
    examples: tuple[Example, ...] = ()

    def require(self, kind: Literal["python", "text"]) -> None:
        if self.kind != kind:
            use = "run" if self.kind == "text" else "refine --task"
            raise InputError(
                f"{self.name} is a {self.kind} rubric. Use `sr-lsp {use} {self.name}`."
            )

    @property
    def measures(self) -> dict[str, str]:
        """Each with the aspect that it counts for."""
        return {each: name for name, aspect in self.aspects.items() for each in aspect.measures}

    @property
    def fields(self) -> list[str]:
        return [*filter(None, [self.input]), *self.defaults]

    @property
    def fence(self) -> str:
        """The language of the code block in which the work is shown."""
        return "python" if self.kind == "python" else self.output.replace("line", "text")


def variables_in(template: str) -> list[str]:
    return list(filter(None, _VARIABLE.findall(template)))


def fill(template: str, values: Mapping[str, str]) -> str:
    """Replace each `$name`, in one pass. A line with nothing but empty values is left out."""
    lines = []
    for line in template.strip().split("\n"):
        names = variables_in(line)
        if not names or any(values[name] for name in names):
            lines.append(_VARIABLE.sub(lambda match: values[match[1]] if match[1] else "$", line))
    return "\n".join(lines)
