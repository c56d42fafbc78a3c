"""Run the subject on one input, and observe all that it does."""

from __future__ import annotations

import builtins
import contextlib
import dis
import sys
from collections.abc import Callable, Iterator
from typing import Any

from . import framework
from .calling import alarm, as_main, finished, run_to_its_end, spread
from .console import Console
from .determinism import Determinism
from .guard import Blocked, Guard
from .lazy_stdin import LazyStdin
from .observe import Observer
from .probes import Coverage, OutOfSteps
from .protocol import Case, Observation, Report, kind_of
from .subject import Subject
from .values import Builder

_MOST_CALLS = 500


class _UnbuildableError(Exception):
    pass


class Bench:
    """What every trial in this process shares."""

    def __init__(self, subject: Subject, guard: Guard, scratch: str) -> None:
        self.subject, self.guard, self.scratch = subject, guard, scratch
        self.console, self.coverage, self.determinism = Console(scratch), Coverage(), Determinism()
        self.rows = framework.Rows()

    def begin(self, case: Case) -> None:
        self.coverage.start(2**62)
        self.determinism.reset(case.get("seed", 0))
        self.guard.is_off = True
        self.console.begin(case.get("stdin", ""))
        self.guard.is_off = False

    def function(self, case: Case) -> Any:
        return self.subject.function(case["function"], case.get("occurrence", 0))

    def run(self, case: Case, steps: int, seconds: float) -> Report:
        """The "status" is returned or raised, or else says why there is nothing to compare."""
        self.guard.blocked = None
        self.begin(case)
        trial = _Trial(self, case, steps)
        try:
            with alarm(seconds):
                trial.run()
        except _UnbuildableError as error:
            trial.report |= {"status": "unbuildable", "why": summary(error.__cause__)}
        except (OutOfSteps, Blocked):
            trial.report["status"] = "slow"
        except (MemoryError, RecursionError) as error:
            trial.report |= {"status": "exhausted", "why": type(error).__name__}
        except Exception as error:
            trial.report |= {"status": "unobservable", "why": summary(error)}
        if self.guard.blocked:
            trial.report |= {"status": "blocked", "why": self.guard.blocked}
        trial.report["hits"] = sorted(self.coverage.hits)
        trial.report["steps"] = max(0, steps - self.coverage.steps_left)
        return trial.report


class _Trial:
    def __init__(self, bench: Bench, case: Case, steps: int) -> None:
        self._bench, self._case, self._steps = bench, case, steps
        self._observer = Observer(bench.scratch)
        self._calls: list[Any] = []
        self._builder = Builder(self._record_call, case.get("seed", 0))
        self._seen: dict[str, Observation] = {}
        self.report: Report = {"status": "returned", "seen": self._seen}

    def run(self) -> None:
        case = self._case
        if "rows" not in case:
            self._run_and_observe()
            return
        with contextlib.ExitStack() as stack:
            with _building():
                filled = stack.enter_context(self._bench.rows.lent(case["rows"], case["seed"]))
            tables = framework.tables(filled, self._run_and_observe())
            self._seen["database"] = self._observer.see(tables, "rows")

    def _run_and_observe(self) -> list[str]:
        executed = self._call_function() if "function" in self._case else []
        if self._case.get("only_look"):
            self._observe_effects()
        elif "function" not in self._case:
            self._run_program()
        self.report["stand_ins"] = sorted(self._builder.stand_ins)
        self.report["partial"] = not self._observer.saw_everything
        return executed

    def _call_function(self) -> list[str]:
        """Twice, on equal arguments, so that a cache or a mutable default shows."""
        case, see = self._case, self._observer.see
        function = self._bench.function(case)
        passed = self._arguments({})
        self._bench.coverage.start(self._steps)
        counting: Any = framework.statements() if "rows" in case else contextlib.nullcontext([])
        with counting as executed:
            result = self._attempt("result", lambda: self._call(function, passed))
            self.report["queries"] = len(executed)
            # The arguments are seen first, so that a result which is one of them says so. A lazy
            # result is the exception: it has not yet done anything to them.
            if isinstance(result, Iterator):
                self._observe("result", lambda: result)
            self._seen["arguments"] = {name: see(value, name) for name, value in passed.items()}
            self._observer.make_room()
            if "result" not in self._seen:
                self.report["shown"] = _shown(result)
                self._seen["result"] = see(result, "result")
            self._observe_effects()
            if self.report["status"] == "returned":
                again = self._arguments({k: v for k, v in passed.items() if k == case.get("keep")})
                self._observe("second result", lambda: self._call(function, again))
        return list(executed)

    def _observe(self, aspect: str, action: Callable[[], Any]) -> None:
        see = self._observer.see
        self._attempt(aspect, lambda: self._seen.update({aspect: see(action(), aspect)}))

    def _call(self, function: Any, passed: dict[str, Any]) -> Any:
        """A function that it returns is known only by what it does, so that is called in turn."""
        positional, keywords = spread(self._case["layout"], passed)
        result = finished(function(*positional, **keywords))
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
        bench = self._bench
        bench.coverage.start(self._steps)
        with as_main(bench.subject, self._case.get("argv", [])) as namespace:
            with self._lazy_stdin():
                self._attempt("result", lambda: run_to_its_end(bench.subject.code, namespace))
            self._seen.setdefault("result", ["exit status", 0])
            self._observe_effects()

    @contextlib.contextmanager
    def _lazy_stdin(self) -> Iterator[None]:
        if "lazy_stdin" not in self._case:
            yield
            return
        stdin: Any = LazyStdin(
            self._case["lazy_stdin"], self._bench.subject.path, self._case["seed"]
        )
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
            on_purpose = self._was_raised_on_purpose(error)
            self._seen[aspect] = ["raises", type(error).__name__]
            if aspect == "result":
                coverage = self._bench.coverage
                # A bare `raise` did what it was written for, though the error is not its own.
                is_meant = on_purpose or coverage.last in self._bench.subject.raises
                self.report |= {
                    "status": "raised",
                    "on_purpose": on_purpose,
                    "by_type": isinstance(error, (TypeError, AttributeError)),
                    "why": self._observer.text(summary(error)),
                    "broke_at": [] if is_meant else [coverage.last, coverage.statement],
                }
        return None

    def _was_raised_on_purpose(self, error: BaseException) -> bool:
        """Whether a `raise` or `assert` in the project's own code made it."""
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        if not trace:
            return False
        code = trace.tb_frame.f_code
        is_raise = dis.opname[code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
        is_own = self._bench.subject.is_own(code.co_filename)
        return is_raise and (is_own or type(error).__name__ in framework.DELIBERATE_ERRORS)

    def _observe_effects(self) -> None:
        console, see, text = self._bench.console, self._observer.see, self._observer.text
        names = self._case.get("globals", ())
        effects = {
            "output": text(console.written(1)),
            "error output": text(console.written(2)),
            "log": [[level, text(message)] for level, message in console.logged[:_MOST_CALLS]],
            "calls": list(self._calls),
            "files": {name: text(content) for name, content in console.files().items()},
            "globals": {name: see(self._bench.subject.value(name), name) for name in names},
        }
        self._seen.update({aspect: value for aspect, value in effects.items() if value})

    def _record_call(self, label: str, given: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        if len(self._calls) < _MOST_CALLS:
            see = Observer(self._bench.scratch).see
            named = {name: see(keywords[name], name) for name in sorted(keywords)}
            self._calls.append(["call", label, [see(each, "argument") for each in given], named])


@contextlib.contextmanager
def _building() -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise _UnbuildableError from error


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
