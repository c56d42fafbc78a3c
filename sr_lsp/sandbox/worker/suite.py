"""Run the project's own pytest tests, and learn which of them reach the code and with what."""

from __future__ import annotations

import contextlib
import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from .bench import Bench
from .guard import Blocked
from .protocol import RunTests, TestResults
from .trial import summary
from .values import recipe_for
from .witness import WatchedTest, Witness

_MOST_RECORDED = 60
_RAN = (0, 1, 5)
"""pytest's exit status if all passed, some failed, or there were none."""
_TURNED_OFF: dict[str, Any] = {
    # What `addopts` may ask for that needs processes or files, or stops at a failure.
    **dict.fromkeys(("xmlpath", "htmlpath", "report_log", "numprocesses"), None),
    **dict.fromkeys(("usepdb", "trace", "forked", "stepwise", "looponfail", "distload"), False),
    "cov_source": [],
    "tx": [],
    "dist": "no",
    "maxfail": 0,
}


def run_tests(bench: Bench, request: RunTests, send: Any = None, kernel: Any = None) -> TestResults:
    import pytest

    for hook in (_Recorder.pytest_load_initial_conftests, _Recorder.pytest_cmdline_main):
        pytest.hookimpl(hookwrapper=True)(hook)  # So that they come before any other plugin's.
    recorder = _Recorder(bench, request)
    bench.coverage.on_entry = recorder.on_entry
    os.chdir(bench.subject.options["root"])
    options = ["-q", "--no-header", "--tb=line", "--color=no", "-W", "ignore"]
    options += ["--continue-on-collection-errors", f"--basetemp={bench.scratch}/pytest"]
    options += ["-o", f"log_file={os.devnull}", "-o", f"cache_dir={bench.scratch}/cache"]
    options += request["targets"]
    status, said = _started(lambda: pytest.main([*options], [recorder]))
    blocked, without = bench.guard.blocked, ""
    cause = f"it tries to {blocked}" if blocked else recorder.crash or said
    if status not in _RAN and (blocked or "unrecognized arguments" in said) and not recorder.tests:
        # A plugin may be absent, or do what the sandbox forbids, and the tests may not need it.
        without = "its addopts and plugins" if blocked else "its addopts"
        os.environ.update({"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} if blocked else {})
        status, _ = _started(lambda: pytest.main(["-o", "addopts=", *options], [recorder]))
    if status not in _RAN:
        targets = [os.path.relpath(each) for each in request["targets"]]
        recorder.troubles[f"pytest stopped ({cause or f'exit status {status}'})"] = targets
    elif without:
        recorder.troubles[f"pytest ran without {without}, since with them it stops ({cause})"] = []
    calls = list(map(json.loads, recorder.calls))
    return {"tests": {**recorder.tests}, "calls": calls, "not_run": recorder.troubles}


def _started(main: Callable[[], int]) -> tuple[int, str]:
    """Its exit status, and the gist of its complaint."""
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        try:
            status = int(main())
        except (Exception, Blocked, SystemExit) as error:
            return -1, summary(error)
    return status, _gist(errors.getvalue())


def _gist(report: str) -> str:
    lines = [each.strip() for each in report.splitlines() if each.strip()]
    errors = [each[2:].strip() for each in lines if each.startswith("E ")]
    errors = errors or [each.rpartition("rror: ")[2] for each in lines if "error: " in each]
    return "".join((errors or lines)[-1:])[:300]


class _Recorder:
    """A pytest plugin."""

    def __init__(self, bench: Bench, request: RunTests) -> None:
        self._bench, self._only, self._targets = bench, request["only"], request["targets"]
        self._entered, self._witness = False, Witness(bench)
        self.tests: dict[str, WatchedTest] = {}
        self.calls: dict[str, None] = {}
        self.troubles: dict[str, list[str]] = {}
        self.crash = ""

    def on_entry(self, function: str, arguments: dict[str, Any]) -> None:
        self._entered = True
        if self._only is None and len(self.calls) < _MOST_RECORDED:
            with contextlib.suppress(Exception):
                recipes = {name: recipe_for(value) for name, value in arguments.items()}
                self.calls[json.dumps([function, recipes])] = None
        self._witness.enter(sys._getframe(2), function, arguments)

    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        _turn_off(early_config.known_args_namespace)
        self._lay_conftests(early_config)
        yield

    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        _turn_off(config.option)
        yield

    def _lay_conftests(self, early_config: Any) -> None:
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

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._not_run(report, "it cannot be collected")

    def pytest_internalerror(self, excrepr: Any) -> None:
        self.crash = _gist(str(excrepr))

    def _not_run(self, report: Any, failure: str) -> None:
        why = report.longrepr[2] if isinstance(report.longrepr, tuple) else _why(report)
        cause = (
            f"{'it is skipped' if report.skipped else failure} ({why.removeprefix('Skipped: ')})"
        )
        self.troubles.setdefault(cause, []).append(report.nodeid or ".")

    def pytest_runtest_logstart(self) -> None:
        self._entered = False
        self._bench.coverage.start(2**62)
        self._bench.determinism.reset(0)
        self._witness.begin()

    def pytest_runtest_logreport(self, report: Any) -> None:
        fresh = WatchedTest(passed=True, why="", calls=[])
        test = self.tests.setdefault(report.nodeid, fresh)
        if not report.passed and test["passed"]:
            test["passed"], test["why"] = False, _why(report)
            if not hasattr(report, "wasxfail"):
                self._not_run(report, "it fails" if report.when == "call" else "its fixtures fail")
        if report.when == "teardown":
            test["calls"] = self._witness.end()
            if not self._entered and self._only is None:
                del self.tests[report.nodeid]


def _turn_off(options: Any) -> None:
    vars(options).update({k: v for k, v in _TURNED_OFF.items() if hasattr(options, k)})


def _why(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(getattr(crash, "message", "") or _gist(str(report.longrepr)))[:300]
