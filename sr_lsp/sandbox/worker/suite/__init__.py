"""Run the project's own tests, and learn which of them reach the code and with what."""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, cast

from ..bench import Bench
from ..guard import Blocked
from ..kernel import Kernel
from ..protocol import RunTests
from ..trial import summary
from .messages import Request
from .recorder import Recorder


def run_tests(
    bench: Bench, request: RunTests, send: Callable[[Any], None], kernel: Kernel | None
) -> None:
    """All that it finds goes to `send`."""
    options = bench.subject.options
    obstacle = kernel.obstacle if kernel else "only Linux can confine that"
    if kernel and not obstacle:
        bench.guard.enclosed(kernel.writable)
        # A process must find this Python, and the project before any installed copy of it.
        _put_first("PATH", [os.path.dirname(sys.executable)])
        _put_first("PYTHONPATH", options["import_paths"])
    # Whoever writes an email asks for this, and it would ask a name server.
    vars(socket)["getfqdn"] = lambda name="": name or "localhost"
    os.chdir(options["root"])
    recorder = Recorder(bench, cast(Request, request), send, obstacle)
    try:
        _run(recorder)
    except (Exception, Blocked, SystemExit) as error:
        why = f"the runner stopped ({recorder.cause(summary(error, 300))})"
        recorder.say({"kind": "stopped", "why": why})
    recorder.finish()


def _put_first(variable: str, folders: list[str]) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [*folders, os.environ.get(variable)]))


def _run(recorder: Recorder) -> None:
    # Here, so that no other worker has to import unittest.
    from . import with_command, with_django, with_pytest, with_unittest

    request, framework = recorder.request, recorder.bench.subject.options["framework"]
    if has_django := bool(find_spec("django")):
        with_django.keep_local(recorder)
    if request["command"]:
        with_command.run(recorder, request["command"])
        return
    targets = request["targets"]
    if request["wants_pytest"] and find_spec("pytest"):
        for path in (each for each in targets if not os.path.isfile(each)):
            recorder.not_run(recorder.name(path), "it is not saved", "pytest reads the disk")
        if saved := list(filter(os.path.isfile, targets)):
            with_pytest.run(recorder, saved)
        return
    if request["wants_pytest"]:
        why = f"Only unittest's tests were run, since pytest is not installed in {sys.executable}"
        recorder.say({"kind": "remark", "why": why})
    for path in targets:
        # As unittest does for the folder in which it starts to look.
        top = path.rsplit(os.sep, request["modules"][path].count(".") + 1)[0]
        sys.path += [] if top in sys.path else [top]
    if has_django and framework and framework["settings"]:
        with_django.run(recorder, targets, framework["settings"])
    else:
        with_unittest.run(recorder, targets)
