"""The variables, files and platform of one trial, and which of them the code asks about."""

from __future__ import annotations

import builtins
import contextlib
import json
import os
import sys
import time
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .protocol import JSON_TEXT, Case, Recipes, zone_of
from .standin import StandIn, answer
from .world import WORLD

_PLATFORMS = {"win32": ("nt", "Windows"), "darwin": ("posix", "Darwin")}


class Surroundings:
    """Made before the user's code is imported, so that `from json import loads` gets ours."""

    def __init__(self, folder: Path, is_own: Callable[[str], bool]) -> None:
        self._folder, self._is_own = f"{folder}{os.sep}", is_own
        self._is_watching = False
        self._variables: dict[str, str] = {}
        self._start: dict[Any, Any] = {}
        self._watch(type(os.environ), "__getitem__", lambda _, name: self._note_variable(name))
        for name in ("stat", "lstat"):
            self._watch(os, name, self._note_file)
        sys.addaudithook(self._hook)
        self._loads, vars(json)["loads"] = json.loads, self._parsed

    @contextlib.contextmanager
    def of(self, case: Case, modules: Callable[[], list[types.ModuleType]]) -> Iterator[None]:
        around = {name: each["v"] for name, each in case.get("around", {}).items()}
        self._variables = self._variables or dict(os.environ)
        os.environ.update(around.get("<variables>", {}), TZ=zone_of(case))
        if hasattr(time, "tzset"):
            time.tzset()
        self._start = dict(os.environ._data)  # type: ignore[attr-defined]
        _lay(around.get("<files>", {}))
        with contextlib.ExitStack() as stack:
            if platform := case.get("platform"):
                _pretend(platform, modules(), stack)
            if "function" in case:
                stack.callback(setattr, builtins, "input", builtins.input)
                vars(builtins)["input"] = _typed
            self._is_watching = True
            try:
                yield
            finally:
                self._is_watching = False
                if around.get("<variables>") or self.changed_variables():
                    os.environ.clear()
                    os.environ.update(self._variables)

    def changed_variables(self) -> dict[str, str | None]:
        now: dict[Any, Any] = os.environ._data  # type: ignore[attr-defined]
        changed = [
            each for each in {**self._start, **now} if self._start.get(each) != now.get(each)
        ]
        return {os.fsdecode(e): now.get(e) and os.fsdecode(now[e]) for e in sorted(changed)}

    def _watch(self, owner: Any, name: str, note: Callable[..., None]) -> None:
        real = getattr(owner, name)

        def watched(*given: Any, **named: Any) -> Any:
            if self._is_watching and given:
                note(*given)
            return real(*given, **named)

        for table in ("supports_fd", "supports_dir_fd", "supports_follow_symlinks"):
            if real in getattr(os, table):
                getattr(os, table).add(watched)
        setattr(owner, name, watched)

    def _hook(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._is_watching and event in ("open", "os.listdir", "os.scandir", "os.remove"):
            WORLD.opened += 1
            self._note_file(arguments[0])

    def _note_file(self, path: Any, *_: object) -> None:
        if isinstance(path, (str, os.PathLike)) and not isinstance(path, StandIn):
            whole = os.path.abspath(path)
            if isinstance(whole, str) and whole.startswith(self._folder) and self._is_asked():
                WORLD.use("<files>", "file", whole[len(self._folder) :])

    def _note_variable(self, name: Any) -> None:
        if name not in self._variables and self._is_asked(depth=5):
            WORLD.use("<variables>", "key", name)

    def _is_asked(self, depth: int = 10) -> bool:
        """By the project's code, or by what that has just called."""
        frame: types.FrameType | None = sys._getframe(2)
        while frame and depth and not self._is_own(frame.f_code.co_filename):
            frame, depth = frame.f_back, depth - 1
        return bool(frame and depth)

    def _parsed(self, text: Any, **options: Any) -> Any:
        """JSON from outside is a stand-in's answer, so that it comes to have what is looked for."""
        if isinstance(text, StandIn):
            WORLD.use(text._sr_place, "json")
            return answer(f"json({text._sr_label})", f"json({text._sr_place})")
        if self._is_watching and WORLD.is_json_document(text):
            return answer("json", "json")
        if self._is_watching and self._is_asked(depth=3):
            WORLD.use("<json>", "text", text)
        return self._loads(text, **options)


def _typed(prompt: object = "") -> Any:
    WORLD.use("input()", "str")
    label = WORLD.call("input", (prompt,), {})
    return answer(label, "input()")


def _lay(files: Recipes) -> None:
    for name, recipe in files.items():
        with contextlib.suppress(OSError, ValueError):
            (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
            kind = recipe["t"] if isinstance(recipe, dict) else "text"
            if kind == "link":
                path.symlink_to(target := Path("linked").absolute())
                path, kind = target, recipe["as"]
            if kind == "folder":
                path.mkdir(exist_ok=True)
                (path / "a.txt").write_text(JSON_TEXT)
            elif kind == "text":
                text = recipe if isinstance(recipe, str) else JSON_TEXT
                path.write_text(text, "utf-8", "replace")


def _pretend(platform: str, modules: list[types.ModuleType], stack: contextlib.ExitStack) -> None:
    """To the project alone. Python's own modules would reach for another system's calls."""
    name, system = _PLATFORMS[platform]
    pretences = {
        "sys": {"platform": platform},
        "os": {"name": name},
        "platform": {"system": lambda: system},
    }
    for names in map(vars, modules):
        for key, real in list(names.items()):
            if type(real) is types.ModuleType and real.__name__ in pretences:
                names[key] = _Pretending(real, pretences[real.__name__])
                stack.callback(names.__setitem__, key, real)


class _Pretending:
    def __init__(self, real: types.ModuleType, instead: Any) -> None:
        vars(self).update(instead, _real=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._real, name, value)
