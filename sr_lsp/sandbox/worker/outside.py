"""Stand-ins for what the project reaches outside itself: the network, processes, absent modules.

No library is known by name. When the guard stops a call, the function through which the project's
own code made it becomes a stand-in, and the trial is run again.
"""

from __future__ import annotations

import builtins
import contextlib
import gc
import inspect
import sys
import traceback
import types
from collections.abc import Callable, Collection
from importlib import machinery
from typing import Any

from .guard import Blocked
from .references import label_for, reference_to, resolve
from .standin import called, stand_in
from .world import WORLD

_DISPATCH = "__sr_outside__"
_DEEDS = ("use the network", "start a process", "signal a process")


class Outside:
    def __init__(self, is_own: Callable[[str], bool], own_names: Collection[str]) -> None:
        """A module with one of the project's `own_names` is gone, and gets no stand-in."""
        self._is_own, self._own_names = is_own, own_names
        self.replaced: list[str] = []
        """As `module:name`, or for a module that is not installed, its name alone."""
        sys.meta_path.append(self)

    def mend(self, error: BaseException) -> bool:
        """Put a stand-in in the place of what failed. Says whether that was possible."""
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        own = [at for at, each in enumerate(frames) if self._is_own(each.f_code.co_filename)]
        reference = None
        if isinstance(error, ModuleNotFoundError) and own and error.name and "." not in error.name:
            beyond = (each.f_code.co_filename for each in frames[own[-1] + 1 :])
            reference = error.name if all("importlib" in each for each in beyond) else None
        elif isinstance(error, Blocked) and own and str(error) in _DEEDS:
            reference = _callee(frames[own[-1] + 1 :], error.event)
        return bool(reference) and self.replace(str(reference))

    def replace(self, reference: str) -> bool:
        if reference in self.replaced or reference in self._own_names:
            return False
        try:
            if ":" in reference:
                self._replace(resolve(reference), reference)
        except (AttributeError, ImportError, TypeError, ValueError):
            return False
        self.replaced.append(reference)
        return True

    def _replace(self, target: Any, reference: str) -> None:
        label = label_for(reference)
        if isinstance(target, type):
            make: Any = target.__new__

            def real(kind: type, *given: Any, **named: Any) -> Any:
                return make(kind) if make is object.__new__ else make(kind, *given, **named)

            instead = self._instead(label, target.__init__, real, skipped=1)  # type: ignore[misc]
            target.__new__ = staticmethod(instead)  # type: ignore[method-assign]
        elif isinstance(function := getattr(target, "__func__", target), types.FunctionType):
            skipped = int("." in reference.partition(":")[2])
            diverted(function, lambda copy: self._instead(label, copy, copy, skipped))
        else:
            instead = self._instead(label, target, target)
            for names in (each for each in gc.get_referrers(target) if type(each) is dict):
                if "__name__" in names:
                    names.update({name: instead for name, each in names.items() if each is target})

    def _instead(self, label: str, like: Any, real: Any, skipped: int = 0) -> Callable[..., Any]:
        def instead(*given: Any, **named: Any) -> Any:
            caller = sys._getframe(1)
            if caller.f_code.co_filename == _DISPATCH and caller.f_back:
                caller = caller.f_back
            if not self._is_own(caller.f_code.co_filename):
                return real(*given, **named)
            WORLD.roots.add(label)
            return called(label, label, *_by_name(like, given, named, skipped))

        return instead

    def find_spec(self, name: str, *_: object) -> machinery.ModuleSpec | None:
        if name.partition(".")[0] not in self.replaced:
            return None
        return machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: machinery.ModuleSpec) -> types.ModuleType:
        return _Absent(spec.name)

    def exec_module(self, module: types.ModuleType) -> None:
        pass


class _Absent(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        return getattr(stand_in(self.__name__, self.__name__), name)

    def __call__(self, *given: Any, **named: Any) -> Any:
        return stand_in(self.__name__, self.__name__)(*given, **named)


def _callee(frames: list[types.FrameType], event: str) -> str | None:
    """What the project's code called. The last frames are the guard's own."""
    if not frames or frames[0].f_globals.get("__name__") == Blocked.__module__:
        module, _, name = event.partition(".")
        return "socket:socket" if module == "socket" else f"{module}:{name}"
    frame = frames[0]
    code = frame.f_code
    first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
    if code.co_name == "__init__":
        return reference_to(type(first))
    for function in (each for each in gc.get_referrers(code) if type(each) is types.FunctionType):
        with contextlib.suppress(AttributeError, ImportError):
            found = resolve(reference := reference_to(function))
            if getattr(found, "__func__", found) is function:
                return reference
    return None


def _by_name(
    function: Any, given: tuple[Any, ...], named: dict[str, Any], skipped: int
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """So that it does not matter how an argument is passed, nor whether a default is spelled."""
    try:
        signature = inspect.signature(function)
        bound = signature.bind(*given, **named).arguments
    except (TypeError, ValueError):
        return given[skipped:], named
    rest: tuple[Any, ...] = ()
    keywords: dict[str, Any] = {}
    for at, (name, value) in enumerate(bound.items()):
        parameter = signature.parameters[name]
        is_default = type(value) is type(parameter.default) and value == parameter.default
        if parameter.kind is parameter.VAR_KEYWORD:
            keywords.update(value)
        elif parameter.kind is parameter.VAR_POSITIONAL:
            rest = value
        elif at >= skipped and not is_default:
            keywords[name] = value
    return rest, keywords


def diverted(function: Any, instead: Callable[[Any], Callable[..., Any]]) -> Any:
    """Changed in place, so that each of its names leads to `instead`. Gives it as it was."""
    parts = function.__globals__, function.__name__, function.__defaults__
    copy = types.FunctionType(function.__code__, *parts, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    (targets := vars(builtins).setdefault(_DISPATCH, [])).append(instead(copy))
    function.__code__ = _trampoline(len(targets) - 1, function.__code__)
    return copy


def _trampoline(number: int, like: types.CodeType) -> types.CodeType:
    """Code that calls a stand-in. A function takes only code with as many free variables."""
    free = ", ".join(f"_{at}" for at in range(len(like.co_freevars)))
    body = f"[{free}]; return {_DISPATCH}[{number}](*given, **named)"
    text = f"def outer({free}):\n def inner(*given, **named): {body}"
    outer = compile(text, _DISPATCH, "exec").co_consts[0]
    inner: types.CodeType = next(e for e in outer.co_consts if isinstance(e, types.CodeType))
    return inner
