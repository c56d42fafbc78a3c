"""What passes between the parent and a worker that runs the project's tests.

Each result goes back as soon as there is one, so that a crash or a time limit loses no other.
A test's name is its file's path from the project's root, and then pytest's id from the `::` on.
"""

from __future__ import annotations

from typing import Literal, TypedDict

from ..protocol import Recipes, RunTests
from ..witness import Call

COMMAND = "::test-command"
"""The one test that a command is, if no tests can be seen inside it."""
A_PROCESS, A_FILE, A_MODULE = -2, -1, 0
Place = tuple[str, int]
"""A path, and the line on which a function starts or one of the above."""


class Request(RunTests):
    """`targets` are files, the likeliest first. With no `only`, it is a survey of their tests."""

    modules: dict[str, str]
    """The name under which each target is imported."""
    skip: list[str]
    """Tests, and whole files."""
    command: str | None
    wants_pytest: bool
    seconds: float
    seconds_each: float
    samples: bool
    """Whether to send copies of the watched functions' calls, in their real mix."""


class Message(TypedDict, total=False):
    kind: Literal[
        "plan", "start", "result", "not run", "stuck", "stopped", "remark", "sample", "finished"
    ]
    name: str
    why: str
    """Empty for a test that passed."""
    runner: str
    counts: dict[str, int]
    """By file, how many tests are to be run."""
    seconds: float
    entered: bool
    started_a_process: bool
    calls: list[Call]
    arguments: list[tuple[str, Recipes]]
    places: list[Place]
    """Those not yet sent. They are numbered in the order of their coming."""
    reached: list[int]
    shared: list[int]
    """What ran outside any test, or on behalf of later ones."""
    out_of_time: bool
    copy: str
    """Of a sampled call, as it would be recorded, in Base64. Only a worker ever loads it."""
    weight: int


def file_of(name: str) -> str:
    return name.partition("::")[0]
