"""Tests that unittest runs, by itself or under another runner such as Django's."""

# ruff: noqa: N802, N815  The names are unittest's.

from __future__ import annotations

import collections
import importlib
import re
import sys
import unittest
from collections.abc import Iterator
from typing import Any

from ..guard import Blocked
from ..trial import summary
from .recorder import Recorder


def watch(recorder: Recorder, runner: str) -> None:
    """Take over each suite that is run from now on, unless a test runs it."""
    real = unittest.TestSuite.run

    def run(suite: Any, result: Any, debug: bool = False) -> Any:
        unittest.TestSuite.run = real  # type: ignore[method-assign]
        try:
            if recorder.has_plan and recorder.running:
                return real(suite, result, debug)
            planned = recorder.plan(runner, list(_named(recorder, suite)))
            # Django empties the database after these, with the rows that migrations made.
            planned.sort(key=lambda e: hasattr(e[1], "reset_sequences") and not _rolls_back(e[1]))
            real(unittest.TestSuite(test for _, test in planned), _Result(recorder, planned))
            return result
        finally:
            unittest.TestSuite.run = run  # type: ignore[method-assign, assignment]

    unittest.TestSuite.run = run  # type: ignore[method-assign, assignment]


def imported(recorder: Recorder, targets: list[str]) -> list[str]:
    """The modules of those that can be. One that cannot would stop a runner for all."""
    found = []
    for path in targets:
        name, module = recorder.name(path), recorder.request["modules"][path]
        try:
            loaded = getattr(importlib.import_module(module), "__file__", None)
            if recorder.name(loaded or "") != name:
                raise ImportError(f"another module is called {module}")
            found.append(module)
        except unittest.SkipTest as error:
            recorder.not_run(name, "it is skipped", str(error))
        except (Exception, Blocked, SystemExit) as error:
            recorder.not_run(name, "it cannot be imported", summary(error))
    return found


def run(recorder: Recorder, targets: list[str]) -> None:
    suite = unittest.TestLoader().loadTestsFromNames(imported(recorder, targets))
    watch(recorder, "unittest")
    suite.run(unittest.TestResult())


def _rolls_back(test: Any) -> bool:
    return hasattr(test, "setUpTestData")


def _flat(suite: Any) -> Iterator[Any]:
    for each in suite:
        yield from _flat(each) if isinstance(each, unittest.BaseTestSuite) else [each]


def _file(module: str) -> str | None:
    return getattr(sys.modules.get(module), "__file__", None)


def _named(recorder: Recorder, suite: Any) -> Iterator[tuple[str, Any]]:
    seen = collections.Counter[str]()
    for test in _flat(suite):
        module = type(test).__module__
        if module.startswith(("unittest", "doctest")) or not (path := _file(module)):
            name = f"::{test.id()}"
        else:
            name = recorder.name(path, *test.id().removeprefix(f"{module}.").split(".", 1))
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}[{seen[name]}]", test


class _Result(unittest.TestResult):
    def __init__(self, recorder: Recorder, planned: list[tuple[str, Any]]) -> None:
        super().__init__()
        self._recorder, self._names = recorder, {id(test): name for name, test in planned}

    def startTest(self, test: Any) -> None:
        if survey := self._recorder.survey:
            # All since the last test was `setUpClass` and its like.
            survey.fixture_ends(owner := str(type(test)))
            survey.uses([owner])
        self._recorder.start(self._names.get(id(test), f"::{test.id()}"))

    def stopTest(self, test: Any) -> None:
        if self._recorder.running:
            self._recorder.stop()

    def addError(self, test: Any, err: Any) -> None:
        self._not_passed(test, "it fails", summary(err[1], 300))

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addSkip(self, test: Any, reason: str) -> None:
        self._not_passed(test, "it is skipped", reason)

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._not_passed(test, "it is expected to fail", summary(err[1], 300))

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._not_passed(test, "it fails", "it was expected to, and passed")

    def _not_passed(self, test: Any, how: str, why: str) -> None:
        if self._recorder.running:
            self._recorder.fail(how, why)
            return
        # A fixture's id is like "setUpClass (module.Class)".
        owner = re.sub(r".*\((.*)\)", r"\1", test.id())
        module, _, kind = (owner, "", "") if _file(owner) else owner.rpartition(".")
        path = _file(module)
        name = self._recorder.name(path, *filter(None, [kind])) if path else f"::{owner}"
        how = how.replace("it fails", "its fixtures fail")
        self._recorder.not_run(self._names.get(id(test), name), how, why)
