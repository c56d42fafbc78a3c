"""Real arguments: from a recorded call, or from code that is run as far as its call of the unit."""

from __future__ import annotations

import ast
import builtins
import contextlib
import gc
import importlib
import inspect
import itertools
import os
import pickle
import sys
import tempfile
import traceback
import types
from collections.abc import Callable
from typing import Any

from . import framework
from .determinism import real_dates
from .fakes import FILE, watch_fakes
from .outside import diverted
from .protocol import HEARD, Scene
from .references import MOVED
from .revival import ROWS
from .subject import Subject
from .world import WORLD

Live = dict[str, Any]
"""The arguments of a call, by parameter."""
_NAME, _AWAITS = "__set_up__", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


def recorded(scene: Scene, subject: Subject) -> Live:
    """With what its stand-ins are to answer."""
    MOVED.setdefault(f"{scene['module']}:", f"{subject.name}:")
    with open(scene["file"], "rb") as file, real_dates():
        given, heard = pickle.load(file), dict[str, Any]()
        while file.peek(1):
            heard.update([pickle.load(file)])
    for table in heard.pop(ROWS, ()):
        with open(os.path.join(os.path.dirname(scene["file"]), table), "rb") as file:
            framework.put_rows(pickle.load(file) if subject.options["framework"] else [])
    live = {name: given[was] for was, name in scene["parameters"].items()}
    return {**live, HEARD: heard} if heard else live


class _Over(BaseException):
    """Leaves the code once the call has been observed."""


class Play:
    """One run of an example or of set-up code. The process is spent afterwards."""

    def __init__(self, scene: Scene, subject: Subject) -> None:
        self._scene, self._subject = scene, subject
        self._namespace: dict[str, Any] = {}
        self._calls = itertools.count()
        self._is_over = self._is_inside = False
        self._failure: BaseException | None = None
        self.errors: list[tuple[int, BaseException]] = []
        """Each with its line. A statement that fails does not stop those after it."""

    def run(self, function: Any, on_call: Callable[[int, Live, bool], bool]) -> None:
        """`on_call` is told a call's number, its arguments and whether the code itself made it.

        It says whether it has made that call itself, which ends the run.
        """
        self._on_call, self._signature = on_call, self._scene["layout"]
        tree = watch_fakes(ast.parse(self._scene["code"], FILE))
        names = self._namespace
        names.update(vars(self._subject.module), subject=self._subject.module)
        names.update(import_for(tree, names), __name__=_NAME)
        self._had = dict(names)
        # So that temporary files are seen, and have the same names for both versions.
        tempfile.tempdir = os.getcwd()
        target = inspect.unwrap(function, stop=inspect.isfunction)
        own_code = target.__code__
        self._real = diverted(target, lambda _: self._called)
        try:
            self._run(tree)
        except _Over:
            pass
        finally:
            WORLD.is_building = False
            target.__code__ = own_code
        if self._failure:
            raise self._failure

    def variables(self) -> dict[str, Any]:
        """What the code has made, where the unit may have left its mark."""
        found = {k: v for k, v in self._namespace.items() if self._had.get(k, self) is not v}
        for frame, _ in traceback.walk_stack(None):
            if frame.f_code.co_filename == FILE and frame.f_locals is not self._namespace:
                found.update(frame.f_locals)
        made = {k: v for k, v in found.items() if k[:2] != "__" and self._is_telling(type(v))}
        return {**made, **({} if self._subject.options["framework"] else _databases())}

    def _is_telling(self, kind: type) -> bool:
        """A library's object has caches and counters, which equal behaviour need not share."""
        path = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
        is_plain = kind.__module__ in ("builtins", "collections", "_io", _NAME)
        return (is_plain and kind is not types.ModuleType) or self._subject.is_own(path)

    def _run(self, tree: ast.Module) -> None:
        WORLD.is_building = True
        for statement in (each for each in tree.body if not self._is_over):
            try:
                code = compile(ast.Module([statement], []), FILE, "exec", _AWAITS, True)
                if inspect.iscoroutine(made := eval(code, self._namespace)):
                    importlib.import_module("asyncio").run(made)
            except (Exception, SystemExit) as error:
                self.errors.append((statement.lineno, error))

    def _called(self, *given: Any, **named: Any) -> Any:
        if self._is_over:
            raise _Over
        if self._is_inside:
            return self._real(*given, **named)
        self._is_inside = True
        try:
            is_direct = sys._getframe(2).f_code.co_filename == FILE
            if (live := _by_parameter(self._signature, given, named)) is not None:
                self._offer(live, is_direct)
            return self._real(*given, **named)
        finally:
            self._is_inside = False

    def _offer(self, live: Live, is_direct: bool) -> None:
        """The code around must not catch what is meant for the worker."""
        events = sys.modules.get("asyncio.events")
        loop = events and events._get_running_loop()
        try:
            if events:  # The trial awaits the unit in a loop of its own.
                events._set_running_loop(None)
            self._is_over = self._on_call(next(self._calls), live, is_direct)
        except BaseException as error:
            self._is_over, self._failure = True, error
        finally:
            WORLD.is_building = True
            if events:
                events._set_running_loop(loop)
        if self._is_over:
            raise _Over


def import_for(tree: ast.AST, known: Any) -> dict[str, Any]:
    """The modules that it imports, and those that it uses with no import, as an example does."""
    found, nodes = {}, list(ast.walk(tree))
    names = (e for e in nodes if isinstance(e, ast.Name) and isinstance(e.ctx, ast.Store))
    bound = {e.id for e in names} | {e.arg for e in nodes if isinstance(e, ast.arg)}
    for node in nodes:
        paths = [each.name for each in node.names] if isinstance(node, ast.Import) else []
        paths += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
        parts = ast.unparse(node.value).split(".") if isinstance(node, ast.Attribute) else [""]
        is_free = parts[0] not in vars(builtins) and parts[0] not in bound
        is_open = parts[0] not in known or inspect.ismodule(known[parts[0]])
        if is_free and is_open and all(map(str.isidentifier, parts)):
            paths.append(".".join(parts))
        for path in paths:
            with contextlib.suppress(Exception, SystemExit), real_dates():
                top = __import__(path)
                found.update({} if top.__name__ in known else {top.__name__: top})
    return found


def _by_parameter(layout: dict[str, str], given: Any, named: dict[str, Any]) -> Live | None:
    """None if the call does not fit."""
    places = [name for name, how in layout.items() if not how]
    live, extra = dict(zip(places, given)), tuple(given[len(places) :])
    own = {k: v for k, v in named.items() if layout.get(k) in ("", k)}
    rest = {"*": extra, "**": {k: v for k, v in named.items() if k not in own}}
    live.update(own)
    live.update({name: rest.pop(how) for name, how in layout.items() if how in rest})
    return None if any(rest.values()) else {name: live[name] for name in layout if name in live}


def _databases() -> dict[str, Any]:
    """Each open SQLite database, with what an ORM has yet to write to it."""
    for session in list(
        getattr(sys.modules.get("sqlalchemy.orm.session"), "_sessions", {}).values()
    ):
        with contextlib.suppress(Exception):
            session.flush()
    kind = getattr(sys.modules.get("sqlite3"), "Connection", None)
    found = [each for each in gc.get_objects() if issubclass(type(each), kind)] if kind else []
    return {f"database {at}": each for at, each in enumerate(found, 1)}
