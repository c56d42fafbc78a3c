"""Name a class or a value as `module:qualified.name`, and find it again."""

import builtins
import functools
import importlib
from typing import Any

MOVED: dict[str, str] = {}
"""Inputs are made for the old version, so the new one is told where things have gone."""


def reference_to(value: Any) -> str:
    return f"{value.__module__}:{value.__qualname__}"


def label_for(reference: str) -> str:
    """What the stand-in for a library's function is called, in a trial and in a recording."""
    module, _, name = reference.partition(":")
    return f"{module.partition('.')[0]}.{name}"


def resolve(reference: str) -> Any:
    starts = [e for e in MOVED if f"{reference}.".startswith(e if e[-1] == ":" else f"{e}.")]
    if ":" in (longest := max(starts, key=len, default="")):
        reference = MOVED[longest] + reference[len(longest) :]
    module, _, path = reference.partition(":")
    first, *rest = path.split(".")
    home = importlib.import_module(module)
    start = getattr(home if hasattr(home, first) else builtins, first)
    return functools.reduce(getattr, rest, start)
