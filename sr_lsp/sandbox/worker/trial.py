"""Run the subject on one input, and observe all that it does."""

from __future__ import annotations

import builtins
import contextlib
import inspect
import re
import sys
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from . import framework
from .apart import set_apart
from .calling import BodyError, as_main, finished, run_to_its_end, spread
from .console import Console
from .lazy_stdin import LazyStdin
from .locks import locks_watched
from .observe import Observer
from .probes import Coverage
from .protocol import HEARD, Case, Observation, Recipe, Recipes, Report, Scene, kind_of, scene_of
from .references import MOVED
from .scenes import Live, Play, recorded
from .standin import StandIn
from .subject import Subject
from .surface import Reviser, Surface
from .surroundings import Surroundings
from .values import Builder, recipe_for
from .world import WORLD

_MOST_RECORDS, _MOST_STAGED, _LARGEST_PLAIN = 500, 40, 100_000


class UnbuildableError(Exception):
    pass


@dataclass(frozen=True)
class Kit:
    """What a trial works with."""

    subject: Subject
    scratch: str
    console: Console
    coverage: Coverage
    surroundings: Surroundings
    rows: framework.Rows

    def is_meant(self, error: BaseException) -> bool:
        """A bare `raise` did what it was written for, though the error is not its own."""
        is_own = self.subject.raised_on_purpose(error) and not _is_planted(error)
        return is_own or isinstance(error, SystemExit) or self.coverage.last in self.subject.raises


class Trial:
    def __init__(self, kit: Kit, case: Case, steps: int) -> None:
        self._kit, self._case, self._steps = kit, case, steps
        self._observer, self._builder = Observer(kit.scratch), Builder()
        self._seen: dict[str, Observation] = {}
        self.report: Report = {"status": "returned", "seen": self._seen}
        self.error: BaseException | None = None
        self._scene, self._filled = scene_of(case), list[Any]()
        self._play: Play | None = None
        self._reach: tuple[set[int], int] | None = None
        """What the call itself hit, and the steps that it left."""

    def run(self) -> None:
        case = self._case
        with contextlib.ExitStack() as stack:
            if "rows" in case:
                with _building():
                    lent = self._kit.rows.lent(case["rows"], case["seed"])
                    self._filled = stack.enter_context(lent)
            if "apart" in case:
                subject = self._kit.subject
                owner = subject.owner(MOVED.get(case["function"], case["function"]))
                stack.enter_context(set_apart(case["apart"], subject.module, owner))
            if "code" in self._scene:
                self._play = Play(self._scene, self._kit.subject)
                self._play_to_the_call(self._play)
            elif "file" in self._scene:
                with _building():
                    live = recorded(self._scene, self._kit.subject)
                WORLD.forged = 3 if self._scene["is_stale"] else 1
                self._on_call(0, live, False)
            else:
                self._run_and_observe()

    def _play_to_the_call(self, play: Play) -> None:
        coverage = self._kit.coverage
        play.run(self._function(), self._on_call)
        coverage.hits, coverage.steps_left = self._reach or (set(), self._steps)
        errors = [f"line {line} raises {summary(error)}" for line, error in play.errors[:3]]
        if "was" not in self._scene:
            self.report["why"] = "; ".join(errors)
            self.error = next((error for _, error in play.errors), None)
        elif not self._reach:
            self.report |= {"status": "unbuildable", "why": "the call was not made"}

    def _on_call(self, number: int, live: Live, is_direct: bool) -> bool:
        """Says whether it was the call that the case is about."""
        scene, coverage = self._scene, self._kit.coverage
        if "was" not in scene:
            if len(staged := self.report.setdefault("staged", [])) < _MOST_STAGED:
                was, plain = Surface(live, scene["names"]).recipes, _plain(live, scene)
                staged.append({"call": number, "was": was, "plain": plain, "is_direct": is_direct})
            if len(staged) == 1:  # So that its weight includes that of observing them.
                Observer(self._kit.scratch, is_gentle=True).see(live, "it")
            return False
        if number != scene["call"]:
            return False
        with _building():
            self._builder = Reviser(live, scene["was"], scene["names"])
            if heard := self._case["around"].get(HEARD):
                WORLD.heard.update(self._builder.build(heard, HEARD))
        self._run_and_observe()
        WORLD.roots |= {re.split(r"[.(\[]", e)[0] for e, how in WORLD.questions if how != "value"}
        WORLD.roots.discard("")
        self._reach = set(coverage.hits), coverage.steps_left
        return True

    def _run_and_observe(self) -> None:
        executed = self._call_function() if "function" in self._case else []
        if self._case.get("only_look"):
            self._observe_effects()
        elif "function" not in self._case:
            self._run_program()
        self.report["partial"] = not self._observer.saw_everything
        if "rows" in self._case:
            tables = framework.tables(self._filled, executed)
            self._seen["database"] = self._observer.see(tables, "rows")

    def _function(self) -> Any:
        return self._kit.subject.function(self._case["function"], self._case.get("occurrence", 0))

    def _call_function(self) -> list[str]:
        """Twice, on equal arguments, so that a cache or a mutable default shows."""
        case, see = self._case, self._observer.see
        function, passed = self._function(), self._arguments({})
        if self._scene:
            # Each version has run the code before the call, and may have left things otherwise.
            state = [passed, self._play.variables()] if self._play else None
            self.report["entry"] = Observer(self._kit.scratch, is_gentle=True).see(state, "it")
        self._kit.coverage.start(self._steps)
        counting: Any = framework.statements() if "rows" in case else contextlib.nullcontext([])
        kept = {name: value for name, value in passed.items() if name == case.get("keep")}
        owners = [self._kit.subject.module, *passed.values(), *map(type, kept.values())]
        with counting as executed:
            with locks_watched(owners, lambda: [passed, self._globals()]):
                result = self._attempt("result", lambda: self._call(function, passed))
                self.report["queries"] = len(executed)
                # The arguments are seen first, so that a result which is one of them says so. A
                # lazy result is the exception: it has not yet done anything to them.
                if isinstance(result, Iterator) and not isinstance(result, StandIn):
                    self._observe("result", lambda: self._until_closed(result))
            self._observe_effects()
            made = len(WORLD.events)
            self._seen["arguments"] = {name: see(value, name) for name, value in passed.items()}
            if self.error and case["function"].endswith(".__init__"):
                self._seen["arguments"].pop(case.get("keep"), None)  # Nobody gets that object.
            self._observer.make_room()
            if "result" not in self._seen:
                self.report["shown"] = _shown(result)
                self._seen["result"] = see(result, "result")
            if self.report["status"] == "returned" and "later" not in case:
                again = passed if self._scene else self._arguments(kept)
                self._observe("second result", lambda: self._call(function, again))
            for at, (name, recipes) in enumerate(case.get("later", ())):
                self._observe(f"then {at + 1}: {name}", partial(self._later, kept, name, recipes))
            self.report["answered"] = _answered()
            self.report["made_at"] = [WORLD.made_at.get(at, 0) for at in range(len(WORLD.events))]
            self.report["first_fault"] = WORLD.first_fault
            if later := WORLD.events[made:]:
                self._seen["later calls"] = later
        return list(executed)

    def _until_closed(self, items: Iterator[Any]) -> Any:
        if "stop" not in self._case or not isinstance(items, Generator):
            return items
        with contextlib.closing(items):
            return [self._observer.see(each, "item") for each in islice(items, self._case["stop"])]

    def _later(self, kept: dict[str, Any], name: str, recipes: list[Recipe]) -> Any:
        member = getattr(*kept.values(), name)  # type: ignore[call-overload]
        arguments = [self._builder.build(each, "argument") for each in recipes]
        return finished(member(*arguments)) if inspect.ismethod(member) else member

    def _globals(self) -> dict[str, Any]:
        shared = {name: self._kit.subject.value(name) for name in self._case.get("globals", ())}
        return {**(self._play.variables() if self._play else {}), **shared}

    def _observe(self, aspect: str, action: Callable[[], Any]) -> None:
        see = self._observer.see
        self._attempt(aspect, lambda: self._seen.update({aspect: see(action(), aspect)}))

    def _call(self, function: Any, passed: dict[str, Any]) -> Any:
        """A function that it returns is known only by what it does, so that is called in turn."""
        positional, keywords = spread(self._case["layout"], passed)
        result = function(*positional, **keywords)
        result = finished(result, self._case.get("stop", 200), throw="throw" in self._case)
        for recipes in self._case.get("then", ()):
            if callable(result):
                with _building():
                    arguments = [self._builder.build(each, "argument") for each in recipes]
                result = finished(result(*arguments))
        return result

    def _arguments(self, kept: dict[str, Any]) -> dict[str, Any]:
        passed: dict[str, Any] = {}
        with _building():
            for name, recipe in self._case["arguments"].items():
                if kind_of(recipe) == "same":
                    passed[name] = passed[recipe["as"]]
                else:
                    passed[name] = kept[name] if name in kept else self._builder.build(recipe, name)
        return passed

    def _run_program(self) -> None:
        kit = self._kit
        kit.coverage.start(self._steps)
        with as_main(kit.subject, self._case.get("argv", [])) as namespace:
            with self._lazy_stdin():
                self._attempt("result", lambda: run_to_its_end(kit.subject.code, namespace))
            self._seen.setdefault("result", ["exit status", 0])
            self._observe_effects()

    @contextlib.contextmanager
    def _lazy_stdin(self) -> Iterator[None]:
        if "lazy_stdin" not in self._case:
            yield
            return
        stdin: Any = LazyStdin(self._case["lazy_stdin"], self._kit.subject.path, self._case["seed"])
        real_open = builtins.open
        sys.stdin = stdin
        builtins.open = lambda file, *rest, **named: (
            stdin if file == 0 else real_open(file, *rest, **named)
        )  # type: ignore[assignment]
        try:
            yield
        finally:
            builtins.open = real_open
            self.report["typed"] = "".join(stdin.typed)

    def _attempt(self, aspect: str, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except (MemoryError, RecursionError):
            raise
        except SystemExit as exit:
            self._seen[aspect] = ["exit status", self._observer.see(exit.code or 0, aspect)]
        except (Exception, KeyboardInterrupt) as error:
            on_purpose = _is_planted(error) or self._kit.subject.raised_on_purpose(error)
            self._seen[aspect] = ["raises", type(error).__name__]
            if aspect == "result":
                self.error = error
                if on_purpose:
                    self._seen["exception"] = self._observer.see(error, "the exception")
                coverage = self._kit.coverage
                broken = [] if self._kit.is_meant(error) else [coverage.last, coverage.statement]
                self.report |= {
                    "status": "raised",
                    "on_purpose": on_purpose,
                    "by_type": isinstance(error, (TypeError, AttributeError)),
                    "why": self._observer.text(summary(error)),
                    "broke_at": broken + self._kit.subject.cut_short_by(error),
                }
        return None

    def _observe_effects(self) -> None:
        console, see, text = self._kit.console, self._observer.see, self._observer.text
        changed = {
            k: now for k, (v, was) in WORLD.containers.items() if (now := WORLD.see(v)) != was
        }
        effects = {
            "output": text(console.written(1)),
            "error output": text(console.written(2)),
            "log": [[level, text(message)] for level, message in console.logged[:_MOST_RECORDS]],
            "calls": list(WORLD.events),
            "files": {text(f"/{k}")[1:]: text(v) for k, v in console.files().items()},
            "variables": self._kit.surroundings.changed_variables(),
            "answers": changed,
            "globals": {name: see(value, name) for name, value in self._globals().items()},
        }
        self._seen.update({aspect: value for aspect, value in effects.items() if value})


def _is_planted(error: BaseException) -> bool:
    return error is WORLD.fault or isinstance(error, BodyError)


def _plain(live: Live, scene: Scene) -> Recipes | None:
    """One that is not made from an example is of use only if it is small."""
    most = _LARGEST_PLAIN if scene["origin"] == "examples" else 500
    with contextlib.suppress(Exception):
        return {k: recipe_for(v, most) for k, v in live.items()} if "code" in scene else None
    return None


def _answered() -> list[int]:
    asked = {label for label, _ in WORLD.questions}
    return sorted(event for label, event in WORLD.results.items() if label in asked)


@contextlib.contextmanager
def _building() -> Iterator[None]:
    WORLD.is_building = True
    try:
        yield
    except (Exception, SystemExit) as error:
        raise UnbuildableError from error
    finally:
        WORLD.is_building = False


def summary(error: BaseException | None, longest: int = 300) -> str:
    return f"{type(error).__name__}: {error}"[:longest]


def _shown(value: Any) -> str | None:
    """A result as source text, for a saved test, if it is of a type that has such text."""
    if type(value) not in (type(None), bool, int, float, str, bytes, list, tuple, dict, set):
        return None
    with contextlib.suppress(Exception):
        text = repr(value) if not hasattr(value, "__len__") or len(value) < 200 else ""
        return text if 0 < len(text) < 500 else None
    return None
