"""One version of the file, imported in place of what is on disk."""

from __future__ import annotations

import functools
import gc
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

from . import django_site, hints
from .probes import instrumented, raise_probes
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
        self.raises = raise_probes(options["source"])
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

    def _owner(self, qualified_name: str) -> Any:
        return functools.reduce(getattr, qualified_name.split(".")[:-1], self.module)

    def function(self, qualified_name: str) -> Any:
        """Something to call with every parameter of the definition, `self` or `cls` included."""
        *path, name = qualified_name.rstrip("'").split(".")
        if path and name.startswith("__") and not name.endswith("__"):
            name = f"_{path[-1].lstrip('_')}{name}"
        stored = vars(self._owner(qualified_name)).get(name)
        if isinstance(stored, property):
            accessors = [each for each in (stored.fget, stored.fset, stored.fdel) if each]
            return accessors[qualified_name.count("'")]
        if type(stored).__module__.startswith(("click", "typer")):
            return stored.callback
        if isinstance(stored, (classmethod, staticmethod)):
            return stored.__func__
        return stored if callable(stored) else self._hidden(qualified_name)

    @functools.cache  # noqa: B019
    def _hidden(self, qualified_name: str) -> FunctionType:
        """One that a descriptor such as `cached_property` holds, or whose name was deleted."""
        for each in (each for each in gc.get_objects() if type(each) is FunctionType):
            if (each.__code__.co_filename, each.__qualname__) == (self.path, qualified_name):
                return each
        raise LookupError(f"importing the file leaves no function {qualified_name}")

    def evaluate(self, expressions: dict[str, str]) -> dict[str, Any]:
        """Recipes for the arguments of a call that the user wrote."""
        namespace = dict(vars(self.module))
        return {k: recipe_for(eval(v, namespace), _LARGEST_EXAMPLE) for k, v in expressions.items()}

    def describe(self, qualified_name: str, classes: list[str], names: list[str]) -> dict[str, Any]:
        owner = self._owner(qualified_name)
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
