"""The user's own test-command. A Python program runs in this process, where its tests are seen."""

from __future__ import annotations

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from ..guard import Blocked
from ..trial import summary
from . import with_pytest, with_unittest
from .messages import COMMAND
from .recorder import Recorder


def run(recorder: Recorder, command: str) -> None:
    if COMMAND in recorder.request["skip"]:
        return
    recorder.start(COMMAND)
    try:
        status = _status(recorder, shlex.split(command))
    except SystemExit as error:
        status = error.code
    except (Exception, Blocked) as error:
        status = summary(error, 300)
        if recorder.has_plan:
            raise
    if not recorder.has_plan:
        said = with_pytest.gist(recorder.bench.console.written(2))
        if status:
            recorder.fail("it fails", status if isinstance(status, str) else said or f"{status=}")
        recorder.stop()


def _status(recorder: Recorder, words: list[str]) -> Any:
    while words[1:] and re.match(r"\w+=", words[0]):
        name, _, value = words.pop(0).partition("=")
        os.environ[name] = value
    if re.fullmatch(r"python[\d.]*(\.exe)?", os.path.basename(words[0])):
        words.pop(0)
        if not words or (words[0].startswith("-") and words[0] != "-m"):
            return subprocess.call([sys.executable, *words])
    elif words[0] in ("pytest", "py.test"):
        words[:1] = "-m", "pytest"
    elif not _is_python(program := shutil.which(words[0]) or words[0]):
        return subprocess.call(words)
    else:
        words[0] = program
    if words[:2] == ["-m", "pytest"]:
        return with_pytest.run(recorder, words[2:])
    with_unittest.watch(recorder, "the test-command")
    if words[0] == "-m":
        sys.argv = words[1:]
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
        return 0
    script = Path(words[0]).absolute()
    if re.search(rb"\bpytest\.main\b", script.read_bytes()):
        _watch_pytest(recorder)
    sys.argv = words
    sys.path.insert(0, str(script.parent))
    runpy.run_path(str(script), run_name="__main__")
    return 0


def _is_python(program: str) -> bool:
    with open(program, "rb") as file:
        return program.endswith(".py") or bool(re.match(rb"#!.*python", file.readline(500)))


def _watch_pytest(recorder: Recorder) -> None:
    import pytest

    real = pytest.main

    def main(args: Any = None, plugins: Any = None) -> int:
        pytest.main = real
        return with_pytest.run(recorder, sys.argv[1:] if args is None else args, plugins or ())

    pytest.main = main
