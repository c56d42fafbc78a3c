"""Run a counterexample's script as its reader would: with none of a trial's pretences."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import inspect
import io
import os
import random
import re
import sys
import tempfile
import warnings
from typing import Any

from .calling import alarm
from .outside import Outside
from .probes import OutOfSteps
from .world import WORLD

_LONGEST = 200_000
_ALTERED = ("time", "datetime", "logging", "json")


def manner_of(namespace: dict[str, Any], name: str) -> str:
    """How a caller uses the function."""
    first, *rest = name.split(".")
    found = functools.reduce(lambda e, k: inspect.getattr_static(e, k, 0), rest, namespace[first])
    if isinstance(found, (property, functools.cached_property)):
        return "property"
    outer = getattr(found, "__func__", found)
    inner = inspect.unwrap(outer)
    is_block = getattr(getattr(outer, "__code__", None), "co_filename", "") == contextlib.__file__
    if inspect.isasyncgenfunction(inner):
        return "async with" if is_block else "async for"
    if inspect.isgeneratorfunction(inner):
        return "with" if is_block else "for"
    return "await" if any(map(inspect.iscoroutinefunction, (inner, outer))) else ""


def absent_modules() -> str:
    """Those that were imported and are not installed."""
    loaders = {k: getattr(v, "__dict__", {}).get("__loader__") for k, v in sys.modules.items()}
    return " ".join(name for name, each in loaders.items() if isinstance(each, Outside))


def modules_among(names: list[str]) -> str:
    return " ".join(each for each in names if each in sys.modules or importlib.util.find_spec(each))


def run(script: str, seconds: float) -> str:
    """A line on how it ended, and then all that it printed. The process is spent afterwards."""
    if "django.conf" in sys.modules and sys.modules["django.conf"].settings.configured:
        return "framework\n"
    _forget_pretences()
    os.chdir(tempfile.mkdtemp())
    printed, ending = io.StringIO(), "ended"
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            with alarm(seconds):
                exec(script, {"__name__": "__main__"})
        except OutOfSteps:
            ending = "slow"
        except BaseException:
            ending = "broken"
    text = printed.getvalue()[:_LONGEST].replace(os.getcwd(), "<folder>")
    return f"{ending}\n{re.sub(' at 0x[0-9a-fA-F]+', '', text)}"


def _forget_pretences() -> None:
    finders = [each for each in sys.meta_path if isinstance(each, Outside)]
    gone = {*_ALTERED, *(name for each in finders for name in each.replaced)}
    sys.meta_path[:] = [each for each in sys.meta_path if each not in finders]
    for name, module in list(sys.modules.items()):
        path = getattr(module, "__dict__", {}).get("__file__") or ""
        is_own = WORLD.is_own(path) and not name.startswith(__package__)
        if is_own or name.partition(".")[0] in gone:
            del sys.modules[name]
    for name in _ALTERED:
        importlib.import_module(name)
    warnings.warn = importlib.import_module("_warnings").warn
    os.urandom = vars(random)["_urandom"] = importlib.import_module(os.name).urandom
    random.seed(os.urandom(8))
