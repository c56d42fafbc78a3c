"""One version of the file, imported in place of what is on disk."""

from __future__ import annotations

import ast
import dis
import functools
import gc
import importlib
import inspect
import sys
import traceback
from types import FunctionType, ModuleType
from typing import Any

from . import framework, hints
from .overlay import Overlay
from .probes import instrumented, probe_id
from .protocol import Describe, Description, Recipes, SubjectOptions
from .references import MOVED, reference_to, resolve
from .values import recipe_for
from .world import WORLD

_LARGEST_EXAMPLE = 100_000


class Subject:
    def __init__(self, options: SubjectOptions) -> None:
        self.options = options
        self.path = options["path"]
        watched = {line: name for name, line in options["watched"].items()}
        if options["probes"]:
            self.code = instrumented(options["source"], self.path, watched)
        else:
            self.code = compile(options["source"], self.path, "exec", dont_inherit=True)
        nodes = list(ast.walk(ast.parse(options["source"])))
        self.raises = {probe_id(each) for each in nodes if isinstance(each, ast.Raise)}
        self._statements = {
            line: each
            for each in nodes
            if isinstance(each, (ast.Expr, ast.Return, ast.Assign, ast.AnnAssign, ast.AugAssign))
            for line in range(each.lineno, (each.end_lineno or 0) + 1)
        }
        WORLD.error_names.update(_error_names(nodes))
        self.module = ModuleType(options["module"])
        sys.path[:0] = options["import_paths"]
        sys.path += options["last_paths"]
        MOVED.update(options["moved"])
        self.overlay = Overlay(options, self.code)

    @property
    def name(self) -> str:
        return self.overlay.name

    def prepare(self, setup_module: str | None, scratch: str) -> None:
        """What must happen before the file can be imported or run."""
        if setup_module:
            importlib.import_module(setup_module)
        if self.options["framework"]:
            framework.set_up(self.options["framework"], scratch)
            framework.create_tables()

    def load(self) -> None:
        # A file called `types.py` must not be mistaken for the module that the worker imported.
        loaded = sys.modules.get(self.name)
        is_taken = loaded and getattr(loaded, "__file__", None) != self.path
        if is_taken or self.name in sys.builtin_module_names:
            self.overlay.name = f"_{self.name}_under_test"
        self.module = importlib.import_module(self.name)
        if self.options["framework"]:
            framework.create_tables()

    def unload(self) -> None:
        for module in self.own_modules():
            sys.modules.pop(module.__name__, None)
        self._hidden.cache_clear()

    def own_modules(self) -> list[ModuleType]:
        """The project's loaded modules, and the one through which the framework tells the time."""
        return [
            module
            for name, module in list(sys.modules.items())
            if type(module) is ModuleType
            and (name == framework.CLOCK_MODULE or self.is_own(vars(module).get("__file__") or ""))
        ]

    def is_own(self, path: str) -> bool:
        home = self.options["home"]
        return path.startswith(home) and "site-packages" not in path[len(home) :]

    def raised_on_purpose(self, error: BaseException) -> bool:
        """Whether a `raise` or `assert` in the project's own code made it."""
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        if not trace:
            return False
        code = trace.tb_frame.f_code
        is_raise = dis.opname[code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
        is_own = self.is_own(code.co_filename)
        return is_raise and (is_own or type(error).__name__ in framework.DELIBERATE_ERRORS)

    def cut_short_by(self, error: BaseException) -> list[int]:
        """The statements that had more to do than to make the call which raised it."""
        trace, found = list(traceback.walk_tb(error.__traceback__)), []
        for at, (frame, line) in enumerate(trace[:-1]):
            if frame.f_code.co_filename == self.path and (statement := self._statements.get(line)):
                value = statement.value
                callee = getattr(value.value if isinstance(value, ast.Await) else value, "func", 0)
                name = getattr(callee, "attr", getattr(callee, "id", None))
                if all(name != each.f_code.co_name for each, _ in trace[at + 1 :]):
                    found.append(probe_id(statement))
        return found

    def value(self, qualified_name: str) -> Any:
        """Of a global or a class's attribute. None if there is none."""
        first, *rest = qualified_name.split(".")
        start = vars(self.module).get(first)
        return functools.reduce(lambda owner, name: getattr(owner, name, None), rest, start)

    def owner(self, qualified_name: str) -> Any:
        """A class in any module is named as `module:name`."""
        if ":" in qualified_name:
            return resolve(qualified_name.rpartition(".")[0])
        return functools.reduce(getattr, qualified_name.split(".")[:-1], self.module)

    def function(self, qualified_name: str, occurrence: int) -> Any:
        """Something to call with every parameter of the definition, `self` or `cls` included."""
        qualified_name = MOVED.get(qualified_name, qualified_name)
        *path, name = qualified_name.split(".")
        if path and name.startswith("__") and not name.endswith("__"):
            name = f"_{path[-1].lstrip('_')}{name}"
        owner = self.owner(qualified_name)
        homes = owner.__mro__ if ":" in qualified_name else [owner]
        stored: Any = next((vars(each)[name] for each in homes if name in vars(each)), None)
        if isinstance(stored, property):
            accessors = [each for each in (stored.fget, stored.fset, stored.fdel) if each]
            return accessors[occurrence]
        if type(stored).__module__.startswith(("click", "typer")):
            return stored.callback
        if isinstance(stored, (classmethod, staticmethod)):
            return stored.__func__
        if occurrence and not callable(stored):
            raise LookupError(f"only the first definition of {qualified_name} can be found")
        return stored if callable(stored) else self._hidden(qualified_name)

    @functools.cache  # noqa: B019
    def _hidden(self, qualified_name: str) -> FunctionType:
        """One that a descriptor such as `cached_property` holds, or whose name was deleted."""
        for each in (each for each in gc.get_objects() if type(each) is FunctionType):
            if (each.__code__.co_filename, each.__qualname__) == (self.path, qualified_name):
                return each
        raise LookupError(f"importing the file leaves no function {qualified_name}")

    def evaluate(self, expressions: dict[str, str]) -> Recipes:
        """Recipes for the arguments of a call that the user wrote."""
        namespace = dict(vars(self.module))
        return {k: recipe_for(eval(v, namespace), _LARGEST_EXAMPLE) for k, v in expressions.items()}

    def describe(self, request: Describe) -> Description:
        owner, namespace = self.owner(request["function"]), vars(self.module)
        function = self.function(request["function"], request["occurrence"])
        is_method = inspect.isclass(owner)
        named = {name: namespace[name] for name in request["names"] if name in namespace}
        return {
            "parameters": hints.parameters_of(function),
            "owner": hints.describe_class(owner, 3) if is_method else None,
            "owner_reference": reference_to(owner) if is_method else None,
            "module": self.name,
            "values": {k: _if_plain(v) for k, v in named.items() if not inspect.ismodule(v)},
            "apis": hints.library_apis(),
            "classes": {name: hints.describe(name, namespace, 2) for name in request["classes"]},
            "models": framework.catalogue() if self.options["framework"] else {},
        }


def _error_names(nodes: list[ast.AST]) -> set[str]:
    kinds = [each.type for each in nodes if isinstance(each, ast.ExceptHandler)]
    kinds += [getattr(e.exc, "func", e.exc) for e in nodes if isinstance(e, ast.Raise)]
    listed = (one for each in kinds for one in getattr(each, "elts", [each]))
    names = {getattr(each, "attr", None) or getattr(each, "id", "") for each in listed}
    return {each for each in names if each[:1].isupper()}


def _if_plain(value: Any) -> Any:
    is_short_text = type(value) is str and len(value) < 200
    return value if is_short_text or (type(value) in (int, float) and abs(value) < 1e30) else None
