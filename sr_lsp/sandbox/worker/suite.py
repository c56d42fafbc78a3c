"""Run the project's own pytest tests, and learn which of them reach the code and with what."""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path
from types import ModuleType
from typing import Any

from .protocol import RunTests, TestResult, TestResults
from .trial import Bench
from .values import recipe_for

_MOST_RECORDED = 60


def run_tests(bench: Bench, request: RunTests) -> TestResults:
    import pytest

    recorder = _Recorder(bench, request)
    bench.coverage.on_entry = recorder.on_entry
    os.chdir(bench.subject.options["root"])
    options = ["-q", "--no-header", "--tb=line", "-p", "no:cacheprovider", "-o", "addopts="]
    options += ["--continue-on-collection-errors", f"--basetemp={bench.scratch}/pytest"]
    options += ["-o", f"log_file={os.devnull}", "-W", "ignore"]
    pytest.main([*options, *request["targets"]], plugins=[recorder])
    return {"tests": recorder.tests, "calls": list(map(json.loads, recorder.calls))}


class _Recorder:
    """A pytest plugin."""

    def __init__(self, bench: Bench, request: RunTests) -> None:
        self._bench, self._only, self._targets = bench, request["only"], request["targets"]
        self._entered = False
        self.tests: dict[str, TestResult] = {}
        self.calls: dict[str, None] = {}

    def on_entry(self, function: str, arguments: dict[str, Any]) -> None:
        self._entered = True
        if self._only is None and len(self.calls) < _MOST_RECORDED:
            with contextlib.suppress(Exception):
                recipes = {name: recipe_for(value) for name, value in arguments.items()}
                self.calls[json.dumps([function, recipes])] = None

    def pytest_load_initial_conftests(self, early_config: Any) -> None:
        """pytest looks for these on the disk, so it is told of any that is new or gone."""
        overlay = self._bench.subject.overlay
        folders = {folder for each in self._targets for folder in Path(each).parents}
        for path in (str(folder / "conftest.py") for folder in sorted(folders)):
            if overlay.has_file(path) != os.path.isfile(path):
                conftest = ModuleType("conftest")
                conftest.__file__ = path
                exec(overlay.code(path), vars(conftest))
                early_config.pluginmanager.register(conftest, path)

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self._only is not None:
            items[:] = [item for item in items if item.nodeid in self._only]

    def pytest_runtest_logstart(self) -> None:
        self._entered = False
        self._bench.coverage.start(2**62)

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = self.tests.setdefault(report.nodeid, {"passed": True, "why": "", "hits": []})
        if not report.passed and test["passed"]:
            crash = getattr(report.longrepr, "reprcrash", None)
            test["passed"], test["why"] = False, str(getattr(crash, "message", ""))[:300]
        if report.when == "teardown":
            test["hits"] = sorted(self._bench.coverage.hits)
            if not self._entered and self._only is None:
                del self.tests[report.nodeid]
