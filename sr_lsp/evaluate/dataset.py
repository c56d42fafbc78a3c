"""Functions and programs, one to a line of JSON."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.checks.changes import Version
from sr_lsp.config.tables import json_lines, keyed
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, named, whole_file

SAMPLE = Path(__file__).with_name("sample.jsonl")
_KEYS = ("id", "code", "slow", "function", "test", "tests")


@dataclass(frozen=True)
class Problem:
    id: str
    unit: Unit
    function: str | None
    """None for a program."""
    test: str
    """For a function: code that fails if the function is wrong."""
    samples: tuple[tuple[str, str], ...]
    """For a program: inputs, each with the right output."""


def draw(paths: Sequence[Path], count: int | None, seed: int) -> list[Problem]:
    """From each file in turn. A larger count only adds to what a smaller one drew."""
    shuffled = [_read(path) for path in paths]
    for problems in shuffled:
        random.Random(seed).shuffle(problems)
    ranks = range(max(map(len, shuffled)))
    drawn = [problems[rank] for rank in ranks for problems in shuffled if rank < len(problems)]
    if len({each.id for each in drawn}) < len(drawn):
        raise InputError("Two problems have the same id. Give each its own.")
    return drawn[:count]


def _read(path: Path) -> list[Problem]:
    problems = []
    for number, row in json_lines(path):
        try:
            problems.append(_problem(keyed(row, _KEYS, "the line")))
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"has no {error}" if isinstance(error, KeyError) else "is not such an object"
            raise InputError(
                f"{path}:{number} {cause}. Each line is a JSON object with id and code, and either "
                "function and test, or tests of input and output."
            ) from error
    if not problems:
        raise InputError(f"{path} holds no problems. Put one JSON object on each line.")
    return problems


def _problem(row: dict[str, Any]) -> Problem:
    label = str(row["id"])
    module = Module((row.get("slow") or row["code"]).rstrip() + "\n", label)
    if not module.tree.body:
        raise InputError(f"{label} holds no code. Give it some, or remove the line.")
    if function := row.get("function"):
        if function not in Version(module).functions:
            raise InputError(f"{label} defines no function {function}. Correct its name.")
        Module(row["test"], f"the test of {label}")
        return Problem(label, named(module, function), function, str(row["test"]), ())
    tests = [keyed(each, ("input", "output"), "a test") for each in row["tests"]]
    samples = tuple((str(each["input"]), str(each["output"])) for each in tests)
    return Problem(label, whole_file(module), None, "", samples)
