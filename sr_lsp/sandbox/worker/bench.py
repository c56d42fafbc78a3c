"""What every trial in a worker shares, and how a trial ends."""

from __future__ import annotations

import itertools
import json
import sys
import threading
import time
from collections.abc import Iterable
from typing import Any, TypeVar

from . import framework
from .calling import alarm
from .console import Console
from .determinism import Determinism, real_dates
from .guard import Blocked, Guard
from .observe import THREAD, Observer
from .outside import Outside
from .probes import Coverage, OutOfSteps
from .protocol import SET_UP_SECONDS, Case, Report, scene_of
from .standin import note_comparison, note_type_errors
from .subject import Subject
from .surroundings import Surroundings
from .trial import Kit, Trial, UnbuildableError, summary
from .values import Builder
from .world import WORLD

T = TypeVar("T")
_MOST_MENDS, _STEPS_A_FILE, _MOST_ROLLS = 40, 40, 150


class Bench:
    def __init__(self, subject: Subject, guard: Guard, scratch: str) -> None:
        self.subject, self.guard, self.scratch = subject, guard, scratch
        self.console, self.coverage = Console(scratch), Coverage()
        self.determinism, self.rows = Determinism(subject.is_own), framework.Rows()
        self.outside = Outside(subject.is_own, subject.overlay.stems)
        self._surroundings = around = Surroundings(self.console.folder, subject.is_own)
        self._kit = Kit(subject, scratch, self.console, self.coverage, around, self.rows)
        guard.reserved = range(3, self.console.last_descriptor + 1)
        self.coverage.on_compare, WORLD.is_own = note_comparison, subject.is_own
        self.coverage.is_meant = self._kit.is_meant
        WORLD.spend, WORLD.last_probe = self.coverage.spend, lambda: self.coverage.last
        WORLD.build, WORLD.see = Builder().build, lambda value: Observer(scratch).see(value, "it")

    def load(self) -> None:
        """Import the subject, with stand-ins for whatever keeps that from working."""
        for attempt in range(_MOST_MENDS, -1, -1):
            self._clear_guard()
            WORLD.begin({})
            try:
                self.subject.load()
                return
            except (ModuleNotFoundError, Blocked) as error:
                if not (attempt and self.outside.mend(error)):
                    raise
            self.begin({})
            if not self.subject.options["framework"]:
                self.subject.unload()

    def renewed(self) -> bool:
        """In place of a fork: import the project's modules anew, and keep the libraries warm."""
        subject = self.subject
        if subject.options["framework"] or threading.active_count() > 1:
            return False
        self.begin({})
        subject.unload()
        try:
            WORLD.is_importing = True
            if subject.options["mode"] == "import":
                with real_dates():
                    self.load()
                self.determinism.freeze_dates_in(subject.own_modules())
        except BaseException:
            return False
        finally:
            WORLD.is_importing = False
        return True

    def begin(self, case: Case) -> None:
        self.coverage.start(2**62)
        self.determinism.reset(case.get("seed", 0))
        WORLD.begin(case)
        self.guard.is_off = True
        self.console.begin(case.get("stdin", ""))
        self.guard.is_off = False

    def function(self, case: Case) -> Any:
        return self.subject.function(case["function"], case.get("occurrence", 0))

    def run(self, case: Case, steps: int, seconds: float) -> Report:
        """The "status" is returned or raised, or else says why there is nothing to compare."""
        started = time.process_time()
        for _ in range(_MOST_MENDS):
            trial = self._tried(case, steps, seconds)
            if not ((error := self.guard.first or trial.error) and self.outside.mend(error)):
                break
        report = trial.report
        if self.guard.blocked:
            report |= {"status": "blocked", "why": self.guard.blocked}
        if WORLD.questions or WORLD.roots:
            note_type_errors(json.dumps([report.get("why"), report.get("seen", {}).get("log")]))
        report["hits"] = sorted(self.coverage.hits)
        report["steps"] = max(0, steps - self.coverage.steps_left) + _STEPS_A_FILE * WORLD.opened
        report["stand_ins"] = sorted(WORLD.roots)
        report["outside"] = self.outside.replaced
        report["uses"] = self._for_any_worker(WORLD.uses)
        report["questions"] = sorted(WORLD.questions)[:300]
        report["given"] = dict(list(WORLD.given.items())[:30])
        if "apart" in case:
            report["rolls"] = dict(list(WORLD.rolls.items())[:_MOST_ROLLS])
        report["compared"] = self._for_any_worker(self.coverage.compared.values())
        report["forged"], report["seconds"] = WORLD.forged, time.process_time() - started
        return report

    def _for_any_worker(self, found: Iterable[T]) -> list[T]:
        """As an input, this worker's own folder or thread would be seen otherwise by another."""
        own = [self.scratch, THREAD] if THREAD else [self.scratch]
        return [each for each in found if not any(mark in str(each) for mark in own)]

    def _tried(self, case: Case, steps: int, seconds: float) -> Trial:
        self._clear_guard()
        self.begin(case)
        trial, extra = Trial(self._kit, case, steps), SET_UP_SECONDS if scene_of(case) else 0
        try:
            with self._surroundings.of(case, self.subject.own_modules), alarm(seconds + extra):
                (_weigh if case.get("weigh") else Trial.run)(trial)
        except UnbuildableError as error:
            trial.report |= {"status": "unbuildable", "why": summary(error.__cause__)}
        except (OutOfSteps, Blocked):
            trial.report["status"] = "slow"
        except (MemoryError, RecursionError) as error:
            trial.report |= {"status": "exhausted", "why": type(error).__name__}
        except Exception as error:
            trial.report |= {"status": "unobservable", "why": summary(error)}
        return trial

    def _clear_guard(self) -> None:
        self.guard.blocked = self.guard.first = None


def _weigh(trial: Trial) -> None:
    events = itertools.count()
    sys.setprofile(lambda *_: next(events))
    try:
        trial.run()
    finally:
        sys.setprofile(None)
        trial.report["weight"] = next(events)
