"""A whole review in real Emacs, with each of its two clients."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.helpers import until
from tests.support.scenario import REPLIES, SOURCE
from tests.support.scripted import block
from tests.support.terminal import snippet, terminal

pytestmark = pytest.mark.editor

QUIET = "(setq native-comp-deferred-compilation nil native-comp-jit-compilation nil)"
"""Else Emacs compiles every package in the background, and opens a window of warnings."""
BRACKETED = 'def snakes():\n    text = "🐍🐍é"; size = len(text)\n    return (text, size)'
ACTIONS = {"lsp-mode": "lsp-execute-code-action", "Eglot": "eglot-code-actions"}


@pytest.fixture(params=ACTIONS)
def client(request):
    return request.param


@pytest.fixture
def emacs(client, server, project, monkeypatch, tmp_path_factory):
    home = tmp_path_factory.mktemp("emacs")
    (home / ".emacs.d").mkdir()
    (home / ".emacs.d" / "early-init.el").write_text(QUIET)
    (home / ".emacs.d" / "init.el").write_text(snippet(f"Emacs with {client}"))
    for name, value in {"HOME": home, "LC_ALL": "C.UTF-8", "SR_LSP_BASE_URL": server.url}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    (project / "sample.py").write_bytes(SOURCE.encode())
    subprocess.run(["git", "init", "--quiet"], check=True)
    with terminal("emacs", "-nw", "--no-splash", "sample.py") as running:
        running.shows("def snakes")
        if client == "Eglot":
            run(running, "eglot")
            running.shows("Connected")
        else:
            run(running, "lsp")
            running.shows("Import project root")
            running.press("i")
            until(lambda: re.search(r"sr-lsp:\d+[] ]", running.screen()))
        yield running


def run(emacs, command):
    emacs.press("M-x")
    emacs.type(f"{command}\r")


def test_a_whole_review(emacs, client, server, project):
    def act(title):
        run(emacs, ACTIONS[client])
        until(lambda: re.search("Select code action|Pick an action", emacs.screen()))
        for word in title.split():  # A plain space would complete a word.
            emacs.type(word)
            if not title.endswith(word):
                emacs.press("C-q", "Space")
        emacs.press("Tab", "Enter")

    def log():
        return emacs.screen().replace("\\\n", "").rpartition("  *Messages*  ")[0]

    def said(text):
        """The echo area is soon written over, so this reads Emacs's log of it."""
        emacs.press("C-x", "b")
        emacs.type("*Messages*\r")
        emacs.press("M->")
        screen = until(lambda: text in (shown := log()) and shown)
        emacs.press("C-x", "b", "Enter")
        return screen

    def accept(title, result):
        act(title)
        if client == "Eglot":
            emacs.shows("Proceed?")
            emacs.press("y")
        emacs.shows(result)

    server.replies += REPLIES
    act("Self-Refine selection: readability")
    said("answer in the code actions")
    act("Self-Refine: answer “Allow”")
    (diff,) = re.findall(r"/\S+\.diff", said("a proposal for snakes"))
    assert "+    return text, size" in Path(diff).read_text(encoding="utf-8")
    accept("Self-Refine: accept line 2, rename `t`", "return s, size")

    act("Self-Refine: refine snakes again")
    (path,) = re.findall(r"/\S+instruction.txt", said("instruction.txt"))
    emacs.press("C-x", "C-f")
    emacs.type(f"{path}\rAdd brackets.")
    emacs.press("C-x", "C-s", "C-x", "k", "Enter")
    until(lambda: Path(path).stat().st_size)
    server.replies.append(block(BRACKETED))
    act("Self-Refine: answer “Done”")
    until(lambda: said("a proposal").count("a proposal for snakes") == 2)
    assert "Add brackets." in server.prompt()
    accept("Self-Refine: accept the proposal", "return (text, size)")

    emacs.press("C-x", "C-s")
    wanted = BRACKETED.replace("\n", "\r\n") + SOURCE[SOURCE.index("\r\n\r\n") :]
    until(lambda: (project / "sample.py").read_bytes() == wanted.encode())
