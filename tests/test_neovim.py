"""Real headless Neovim, with the configuration that the docs give."""

import contextlib
import re
import sys
import time
from pathlib import Path

import pytest
from helpers import ROOT
from scripted import PASS, critique, renames

pytestmark = pytest.mark.editor

SOURCE = 'def f():\r\n    s = "🐍é"; t = g()\r\n    return s, t\r\n'


def until(holds):
    deadline = time.monotonic() + 60
    while not (value := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


@pytest.fixture
def nvim(server, project, monkeypatch):
    import pynvim

    monkeypatch.setenv("SR_LSP_BASE_URL", server.url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    (project / "sample.py").write_bytes(SOURCE.encode())
    editor = pynvim.attach("child", argv=["nvim", "--embed", "--headless", "--clean", "-n"])
    editor.exec_lua(re.search(r"(?s)```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text())[1])
    # Keep each menu open until the test picks from it, as a picker plugin would.
    editor.exec_lua("vim.ui.select = function(...) _G.menu = { ... } end")
    editor.command("edit sample.py")
    until(lambda: editor.exec_lua("return #vim.lsp.get_clients({ bufnr = 0 }) > 0"))
    yield editor
    with contextlib.suppress(EOFError):
        editor.quit()
    editor.close()


def pick(nvim, label):
    until(lambda: nvim.exec_lua("return _G.menu ~= nil"))
    assert nvim.exec_lua(
        """
        local items, options, choose = unpack(_G.menu)
        _G.menu = nil
        for index, item in ipairs(items) do
          if vim.startswith(options.format_item(item), ...) then choose(item, index) return true end
        end
        """,
        label,
    )


@pytest.mark.parametrize(
    ("answer", "expected"), [("Accept", SOURCE.replace(" t", " reading")), ("Reject", SOURCE)]
)
def test_select_action_diagnostics_and_answer(nvim, server, project, answer, expected):
    server.replies += [critique(findings=[("g()", "structure")]), renames(t="reading"), PASS]
    buffer = nvim.current.buffer.number
    nvim.input("ggVjgra")
    pick(nvim, "Self-Refine selection: readability")
    pick(nvim, "Allow")

    until(lambda: nvim.exec_lua("return _G.menu ~= nil"))
    line = SOURCE.split("\r\n")[1].encode()
    marked = nvim.exec_lua("return vim.diagnostic.get(...)", buffer)
    assert [line[each["col"] : each["end_col"]] for each in marked] == [b"s", b"t", b"g()"]
    (diff,) = (window.buffer for window in nvim.windows if window.buffer.number != buffer)
    assert "+    return s, reading" in diff[:]
    assert not nvim.buffers[buffer].options["modified"]

    pick(nvim, answer)
    until(lambda: not nvim.exec_lua("return vim.diagnostic.get(...)", buffer))
    nvim.command("wall")
    assert (project / "sample.py").read_bytes() == expected.encode()
