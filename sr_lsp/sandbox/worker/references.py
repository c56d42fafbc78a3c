"""Name a class or a value as `module:qualified.name`, and find it again."""

import builtins
import functools
import importlib
from typing import Any


def reference_to(value: Any) -> str:
    return f"{value.__module__}:{value.__qualname__}"


def resolve(reference: str) -> Any:
    module, _, path = reference.partition(":")
    first, *rest = path.split(".")
    home = importlib.import_module(module)
    start = getattr(home if hasattr(home, first) else builtins, first)
    return functools.reduce(getattr, rest, start)
