"""One version of the file, imported in place of what is on disk."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from types import CodeType, ModuleType
from typing import Any

from . import django_site, hints
from .probes import instrumented
from .values import recipe_for, reference_to

_LARGEST_EXAMPLE = 100_000


class Subject:
    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self.path, self.name = options["path"], options["module"]
        watched = {int(line): name for line, name in options["watched"].items()}
        if options["probes"]:
            self.code = instrumented(options["source"], self.path, watched)
        else:
            self.code = compile(options["source"], self.path, "exec", dont_inherit=True)
        self.module = ModuleType(self.name)
        self.uses_django = False
        sys.path[:0] = options["import_paths"]
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """The import hook. The tests may know the file by another name, so the path counts too."""
        if name != self.name:
            if name.rpartition(".")[2] != self.name.rpartition(".")[2]:
                return None
            found = importlib.machinery.PathFinder.find_spec(name, path)
            if not (found and found.origin and os.path.realpath(found.origin) == self.path):
                return None
        return importlib.util.spec_from_file_location(name, self.path, loader=_Loader(name, self))

    def prepare(self, scratch: str) -> None:
        """What must happen before the file can be imported or run."""
        if self.options["setup_module"]:
            importlib.import_module(self.options["setup_module"])
        if site := self.options["django"]:
            django_site.set_up(site["settings"], site["app"], scratch)
            django_site.create_tables()
            self.uses_django = True

    def load(self) -> None:
        # A file called `types.py` must not be mistaken for the module that the worker imported.
        loaded = sys.modules.get(self.name)
        if loaded and getattr(loaded, "__file__", None) != self.path:
            self.name = f"_{self.name}_under_test"
        self.module = importlib.import_module(self.name)
        if self.uses_django:
            django_site.create_tables()

    def own_modules(self) -> list[ModuleType]:
        """The project's loaded modules, and the one through which Django tells the time."""
        return [
            module
            for name, module in list(sys.modules.items())
            if type(module) is ModuleType
            and (name == "django.utils.timezone" or self.is_own(vars(module).get("__file__") or ""))
        ]

    def is_own(self, path: str) -> bool:
        home = self.options["home"]
        return path.startswith(home) and "site-packages" not in path[len(home) :]

    def find(self, qualified_name: str) -> tuple[Any, Any]:
        """The owner of a function, and the function as its owner stores it."""
        *path, name = qualified_name.split(".")
        owner: Any = self.module
        for step in path:
            owner = getattr(owner, step)
        if path and name.startswith("__") and not name.endswith("__"):
            name = f"_{path[-1].lstrip('_')}{name}"
        return owner, vars(owner)[name.rstrip("'")]

    def function(self, qualified_name: str) -> Any:
        """Something to call with every parameter of the definition, `self` or `cls` included."""
        _, stored = self.find(qualified_name)
        if isinstance(stored, property):
            accessors = [each for each in (stored.fget, stored.fset, stored.fdel) if each]
            return accessors[qualified_name.count("'")]
        if type(stored).__name__ == "cached_property":
            return getattr(stored, "real_func", stored.func)
        if type(stored).__module__.startswith(("click", "typer")):
            return stored.callback
        return stored.__func__ if isinstance(stored, (classmethod, staticmethod)) else stored

    def evaluate(self, expressions: dict[str, str]) -> dict[str, Any]:
        """Recipes for the arguments of a call that the user wrote."""
        namespace = dict(vars(self.module))
        return {k: recipe_for(eval(v, namespace), _LARGEST_EXAMPLE) for k, v in expressions.items()}

    def describe(self, qualified_name: str, classes: list[str], names: list[str]) -> dict[str, Any]:
        owner, _ = self.find(qualified_name)
        namespace = vars(self.module)
        return {
            "parameters": hints.parameters_of(self.function(qualified_name)),
            "owner": hints.describe_class(owner, 3) if inspect.isclass(owner) else None,
            "owner_reference": reference_to(owner) if inspect.isclass(owner) else None,
            "module": self.name,
            "values": {
                name: namespace[name] if _is_plain(namespace[name]) else None
                for name in names
                if name in namespace and not inspect.ismodule(namespace[name])
            },
            "apis": hints.library_apis(),
            "classes": {name: hints.describe(name, namespace, 2) for name in classes},
            "models": django_site.catalogue() if self.uses_django else {},
        }


def _is_plain(value: Any) -> bool:
    return type(value) in (int, float, str) and len(str(value)) < 200


class _Loader(importlib.machinery.SourceFileLoader):
    def __init__(self, name: str, subject: Subject) -> None:
        super().__init__(name, subject.path)
        self._subject = subject

    def get_code(self, fullname: str) -> CodeType:
        return self._subject.code
