"""The names by which a worker can find a class, a function or a module's own object again."""

from __future__ import annotations

import os
import sys
import types
from collections.abc import Callable
from typing import Any

DEFINITIONS = (type, types.FunctionType, types.BuiltinFunctionType)
_IMMUTABLE = (tuple, str, int, frozenset)


def is_of_the_tests(name: str) -> bool:
    """Of a module or a folder. Tests are not loaded when calls are replayed."""
    is_named_so = name.startswith("test_") or name.endswith(("_test", "_tests"))
    return is_named_so or name in ("test", "tests", "conftest")


class Names:
    """It runs none of the code of the objects that it is asked about."""

    def __init__(self, is_own_file: Callable[[str], bool]) -> None:
        self._is_own_file = is_own_file
        self._own: dict[str, bool] = {}
        self._indexed: set[str] = set()
        self._globals: dict[int, tuple[str, str]] = {}
        self._modules = 0

    def is_own(self, definition: Any) -> bool:
        if (module := definition.__module__) not in self._own:
            path = _namespace(module).get("__file__")
            self._own[module] = isinstance(path, str) and self._is_own_file(path)
        return self._own[module]

    def of_definition(self, value: Any) -> str | None:
        if not issubclass(type(value), DEFINITIONS) or not (home := _home(value.__module__)):
            return None
        first, *rest = value.__qualname__.split(".")
        found: Any = _namespace(value.__module__).get(first)
        for name in rest:
            found = vars(found).get(name) if issubclass(type(found), type) else None
        found = found.__func__ if type(found) is staticmethod else found
        return f"{home}:{value.__qualname__}" if found is value else None

    def of_global(self, value: Any) -> str | None:
        """For an object that code may know by its identity, such as a sentinel."""
        if self._modules != len(sys.modules):
            self._index()
        module, name = self._globals.get(id(value), ("", ""))
        is_there = module and _namespace(module).get(name) is value
        return f"{_home(module)}:{name}" if is_there else None

    def _index(self) -> None:
        self._modules = len(sys.modules)
        for module in sorted(sys.modules.keys() - self._indexed):
            namespace = _namespace(module)
            if getattr(namespace.get("__spec__"), "_initializing", False):
                self._modules = 0
            else:
                self._indexed.add(module)
            # What a script binds is not there when it is imported.
            for name, value in list(namespace.items()) if module != "__main__" else ():
                kind: Any = type(value)
                is_singular = (
                    kind.__eq__ is object.__eq__
                    or value is os.environ
                    or (issubclass(kind, _IMMUTABLE) and kind.__dictoffset__)
                )
                if is_singular and not issubclass(kind, DEFINITIONS) and _home(module):
                    self._globals.setdefault(id(value), (module, name))


def _namespace(module: Any) -> dict[str, Any]:
    found = sys.modules.get(module)
    is_module = issubclass(type(found), types.ModuleType)
    return object.__getattribute__(found, "__dict__") if is_module else {}


def _home(module: Any) -> str | None:
    """The name under which a worker imports it."""
    if module == "__main__":
        namespace = _namespace(module)
        stem = os.path.basename(namespace.get("__file__") or "").removesuffix(".py")
        module = getattr(namespace.get("__spec__"), "name", stem)
    if not module or not isinstance(module, str):
        return None
    parts = module.split(".")
    is_library = "site-packages" in str(_namespace(module).get("__file__"))
    is_test = not is_library and any(map(is_of_the_tests, parts))
    return None if is_test or parts[0] == "_pytest" or "mock" in parts else module
