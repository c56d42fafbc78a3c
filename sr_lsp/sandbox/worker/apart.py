"""For one trial, stand-ins in the place of what a function takes from its module and its class."""

from __future__ import annotations

import contextlib
import enum
import logging
import os
import sys
import types
from collections.abc import Iterator
from typing import Any

from .protocol import Apart
from .standin import answer, keep_error, stand_in
from .world import WORLD

_STANDARD = os.path.dirname(os.__file__)
_ABSENT = object()


@contextlib.contextmanager
def set_apart(apart: Apart, module: types.ModuleType, owner: Any) -> Iterator[None]:
    names, patched = vars(module), []
    try:
        for name in apart["names"]:
            value = names.get(name, _ABSENT)
            is_even = name not in apart["uneven"]
            if not is_even and type(value) is types.FunctionType:
                continue
            if name == "super" or _is_replaced(value, apart["is_wide"] and is_even):
                if isinstance(value, (type, types.ModuleType)):
                    _keep_errors_of(name, value)
                patched.append((module, name, value))
                names[name] = stand_in(name, name)
                WORLD.roots.add(name)
        for name in apart["members"] if isinstance(owner, type) else ():
            value = next((vars(e)[name] for e in owner.__mro__ if name in vars(e)), _ABSENT)
            is_open = value is None or _is_replaced(value, apart["is_wide"])
            if not name.startswith("__") and is_open:
                patched.append((owner, name, vars(owner).get(name, _ABSENT)))
                type.__setattr__(owner, name, _Member(f"self.{name}"))
        yield
    finally:
        for holder, name, value in patched:
            base: Any = type if isinstance(holder, type) else types.ModuleType
            if value is _ABSENT:
                base.__delattr__(holder, name)
            else:
                base.__setattr__(holder, name, value)


class _Member:
    """What is stored on the object under its name takes its place."""

    def __init__(self, label: str) -> None:
        self._label = label

    def __get__(self, *_: object) -> Any:
        WORLD.roots.add(self._label)
        return answer(self._label, self._label)


def _keep_errors_of(name: str, holder: Any) -> None:
    for each in WORLD.error_names:
        if _is_an_error(error := vars(holder).get(each)):
            keep_error(f"{name}.{each}", error)


def _is_an_error(value: Any) -> bool:
    return issubclass(type(value), type) and issubclass(value, BaseException)


def _is_replaced(value: Any, is_wide: bool) -> bool:
    """What an `except` needs stays. So do data and the standard library, unless it `is_wide`."""
    kind = type(value)
    errors = value if kind is tuple else (value,)
    if value is _ABSENT or (errors and all(map(_is_an_error, errors))):
        return False
    if is_wide or issubclass(kind, (enum.Enum, enum.EnumMeta)):
        return is_wide
    if issubclass(kind, types.ModuleType):
        home = value.__name__
    elif issubclass(kind, (type, types.FunctionType, types.BuiltinFunctionType)):
        home = value.__module__ or ""
    elif hasattr(kind, "__get__"):  # A property, or a function in a wrapper.
        return True
    else:
        home = "logging" if issubclass(kind, logging.Logger) else kind.__module__
    file = getattr(sys.modules.get(home), "__file__", None) or _STANDARD
    return "-packages" in file or not file.startswith(_STANDARD)
