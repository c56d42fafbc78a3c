"""Tests that pytest runs."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from ..guard import Blocked
from ..trial import summary
from .recorder import Recorder

_RAN = (0, 1, 5)
"""pytest's exit status if all passed, some failed, or there were none."""
_TURNED_OFF: dict[str, Any] = {
    # What `addopts` may ask for that hides tests in other processes, writes reports, stops at a
    # failure, or fails a test by the clock.
    **dict.fromkeys(("xmlpath", "htmlpath", "report_log", "numprocesses"), None),
    **dict.fromkeys(("usepdb", "trace", "forked", "stepwise", "looponfail", "distload"), False),
    "cov_source": [],
    "tx": [],
    "dist": "no",
    "maxfail": 0,
    "timeout": 0,
}


def run(recorder: Recorder, arguments: Sequence[str], plugins: Sequence[object] = ()) -> int:
    import pytest

    for hook in (
        _Plugin.pytest_load_initial_conftests,
        _Plugin.pytest_cmdline_main,
        _Plugin.pytest_collection_modifyitems,
        _Plugin.pytest_fixture_setup,
    ):
        pytest.hookimpl(hookwrapper=True)(hook)  # So that they go around any other plugin's.
    plugin, scratch = _Plugin(recorder), recorder.bench.scratch
    options = ["-q", "--no-header", "--tb=line", "--color=no", "-W", "ignore", "-p", "no:randomly"]
    options += ["--continue-on-collection-errors", f"--basetemp={scratch}/pytest"]
    options += ["-o", f"log_file={os.devnull}", "-o", f"cache_dir={scratch}/cache", *arguments]
    status, said = _started(lambda: pytest.main([*options], [plugin, *plugins]))
    blocked, without = recorder.bench.guard.blocked, ""
    cause = recorder.cause(plugin.crash or said)
    is_early = status not in _RAN and not recorder.has_plan
    if is_early and (blocked or "unrecognized arguments" in said):
        # A plugin may be absent, or do what the sandbox forbids, and the tests may not need it.
        without = "its addopts and plugins" if blocked else "its addopts"
        os.environ.update({"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} if blocked else {})
        bare = ["-o", "addopts=", *options]
        status, _ = _started(lambda: pytest.main(bare, [plugin, *plugins]))
    if status not in _RAN:
        why = f"pytest stopped ({cause or f'exit status {status}'})"
        recorder.say({"kind": "stopped", "why": why})
    elif without:
        why = f"pytest ran without {without}, since with them it stops ({cause})"
        recorder.say({"kind": "remark", "why": why})
    return status


def _started(main: Callable[[], int]) -> tuple[int, str]:
    """Its exit status, and the gist of its complaint."""
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        try:
            status = int(main())
        except (Exception, Blocked, SystemExit) as error:
            return -1, summary(error)
    return status, gist(errors.getvalue())


def gist(report: str) -> str:
    lines = [each.strip() for each in report.splitlines() if each.strip()]
    errors = [each[2:].strip() for each in lines if each.startswith("E ")]
    errors = errors or [each.rpartition("rror: ")[2] for each in lines if "error: " in each]
    return "".join((errors or lines)[-1:])[:300]


class _Plugin:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._top = recorder, recorder.root
        self._names: dict[str, str] = {}
        self.crash = ""

    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        _turn_off(early_config.known_args_namespace)
        self._top = str(early_config.rootpath)
        self._lay_conftests(early_config)
        yield

    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        _turn_off(config.option)
        yield

    def _lay_conftests(self, early_config: Any) -> None:
        """pytest looks for these on the disk, so it is told of any that is new or gone."""
        overlay, targets = self._recorder.bench.subject.overlay, self._recorder.request["targets"]
        folders = {folder for each in targets for folder in Path(each).parents}
        for path in (str(folder / "conftest.py") for folder in sorted(folders)):
            if overlay.has_file(path) != os.path.isfile(path):
                conftest = ModuleType("conftest")
                conftest.__file__ = path
                exec(overlay.code(path), vars(conftest))
                early_config.pluginmanager.register(conftest, path)

    def pytest_collection_modifyitems(self, items: list[Any]) -> Iterator[None]:
        yield
        paths = [str(getattr(each, "path", None) or each.fspath) for each in items]
        files = {path: self._recorder.name(path) for path in set(paths)}
        named = [(f"{files[p]}::{e.nodeid.partition('::')[2]}", e) for p, e in zip(paths, items)]
        planned = self._recorder.plan("pytest", named)
        self._names = {item.nodeid: name for name, item in planned}
        items[:] = [item for _, item in planned]

    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        survey = self._recorder.survey if fixturedef.scope != "function" else None
        if survey:
            survey.fixture_starts()
        yield
        if survey:
            survey.fixture_ends(fixturedef.argname)
            survey.uses([fixturedef.argname])

    def pytest_runtest_teardown(self, item: Any) -> None:
        if self._recorder.survey:
            self._recorder.survey.uses(getattr(item, "fixturenames", ()))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            path, *parts = report.nodeid.split("::")
            name = self._recorder.name(os.path.join(self._top, path), *parts)
            how = "it is skipped" if report.skipped else "it cannot be collected"
            self._recorder.not_run(name, how, _why(report))

    def pytest_internalerror(self, excrepr: Any) -> None:
        self.crash = gist(str(excrepr))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._recorder.start(self._names.get(nodeid, nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "wasxfail") and not report.passed:
            self._recorder.fail("it is expected to fail", _why(report))
        elif report.skipped:
            self._recorder.fail("it is skipped", _why(report))
        elif not report.passed:
            how = "it fails" if report.when == "call" else "its fixtures fail"
            self._recorder.fail(how, _why(report))

    def pytest_runtest_logfinish(self) -> None:
        self._recorder.stop()


def _turn_off(options: Any) -> None:
    vars(options).update({k: v for k, v in _TURNED_OFF.items() if hasattr(options, k)})


def _why(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).removeprefix("Skipped: ")
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(getattr(crash, "message", "") or gist(str(report.longrepr)))
