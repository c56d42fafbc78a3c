"""A command or a server that is told to stop leaves no folder and no process."""

import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.helpers import is_alive, lay_out, until
from tests.support.lsp_client import Editor

ENDLESS = "def f(a):\n    return a\n\nopen('begun', 'w').close()\nwhile True:\n    pass\n"


@pytest.fixture
def scratch(project, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path_factory.mktemp("scratch")))
    lay_out({"old.py": ENDLESS, "new.py": ENDLESS.replace("return a", "return a + 1")})
    return folder


def end_midway(process, scratch, number, *, engine_too=False):
    until(lambda: list(scratch.rglob("begun")))
    parent = psutil.Process(process.pid)
    below = parent.children(recursive=True)
    for each in [*(parent.children() if engine_too else ()), parent, parent]:
        each.send_signal(number)
    assert process.wait(60) == 128 + number
    assert below
    until(lambda: not any(map(is_alive, below)), 5)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("number", "sigint"), [(signal.SIGTERM, signal.SIG_IGN), (signal.SIGHUP, signal.SIG_DFL)]
)
def test_a_command(scratch, number, sigint):
    def start():
        signal.signal(number, signal.SIG_DFL)
        signal.signal(signal.SIGINT, sigint)  # A shell's background job ignores it.

    command = [sys.executable, "-m", "sr_lsp", "verify", "old.py", "new.py"]
    with subprocess.Popen(command, preexec_fn=start) as process:
        end_midway(process, scratch, number)


@pytest.mark.parametrize("engine_too", [False, True])
def test_the_server(scratch, server, project, engine_too):
    editor = Editor({"baseUrl": server.url, "liveFindings": False})
    try:
        editor.open(project / "old.py", ENDLESS)
        editor.run("Self-Refine selection: readability")
        editor.answer(editor.expect("window/showMessageRequest"), {"title": "Allow"})
        end_midway(editor.process, scratch, signal.SIGTERM, engine_too=engine_too)
    finally:
        editor.process.kill()
