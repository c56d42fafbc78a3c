"""A whole review in real Helix, which shows no questions and declares no `showDocument`."""

import re
import sys
from pathlib import Path

import pytest

from tests.support.helpers import until
from tests.support.scenario import REPLIES, SOURCE
from tests.support.scripted import block
from tests.support.terminal import snippet, terminal

pytestmark = pytest.mark.editor

BRACKETED = 'def snakes():\n    text = "🐍🐍é"; size = len(text)\n    return (text, size)'


@pytest.fixture
def helix(server, project, monkeypatch, tmp_path_factory):
    config = tmp_path_factory.mktemp("helix")
    (config / "helix").mkdir()
    (config / "helix" / "languages.toml").write_text(snippet("Helix"), encoding="utf-8")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(config))
    monkeypatch.setenv("SR_LSP_BASE_URL", server.url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    (project / "sample.py").write_bytes(SOURCE.encode())
    with terminal("hx", "--log", str(config / "log"), "sample.py") as running:
        running.shows("●")
        yield running


def act(helix, title):
    """Picks from the menu of code actions, which lists those of Helix's other servers too."""

    def rows():
        above_the_status_line = helix.screen().splitlines()[:-2]
        return [
            row
            for row in above_the_status_line
            if re.search("Self-Refine( selection)?:|Ruff:", row)
        ]

    def menu_with_it():
        helix.press("Space", "a")
        if any(title in row for row in until(rows)):
            return rows()
        helix.press("C-c")
        until(lambda: not rows())
        return None

    place = next(at for at, row in enumerate(until(menu_with_it)) if title in row)
    helix.press(*["C-n"] * place, "Enter")
    until(lambda: not rows())


def test_a_whole_review(helix, server, project):
    server.replies += REPLIES
    act(helix, "selection: readability")
    helix.shows("answer in the code actions")
    act(helix, "“Allow”")
    helix.shows("hover on line 2")
    helix.press("j", "Space", "k")
    helix.shows("+    return text, size")
    helix.press("C-c", "k")
    until(lambda: "+    return" not in helix.screen())

    act(helix, "reject line 2, rename `t`")
    act(helix, "restore line 2, rename `t`")
    act(helix, "accept line 2, rename `t`")
    helix.shows("return s, size")

    act(helix, "again, with an instruction")
    helix.shows("instruction.txt")
    path = re.findall(r"/\S+instruction.txt", helix.screen())[-1]
    helix.type(f":open {path}\r")
    helix.type("iAdd brackets.")
    helix.press("Escape")
    helix.shows("NOR")
    helix.type(":write-buffer-close\r")
    helix.shows("def snakes")
    server.replies.append(block(BRACKETED))
    act(helix, "“Done”")
    helix.shows("a proposal for snakes")
    assert "Add brackets." in server.prompt()
    act(helix, "accept the proposal")
    helix.shows("return (text, size)")

    helix.type(":write\r")
    wanted = BRACKETED.replace("\n", "\r\n") + SOURCE[SOURCE.index("\r\n\r\n") :]
    until(lambda: (project / "sample.py").read_bytes() == wanted.encode())
    helix.press("u")
    helix.shows("return s, size")
