"""The plugin in real headless Neovim, set up as its help page says."""

import contextlib
import sys
from pathlib import Path

import pytest

from tests.support.helpers import ROOT, until
from tests.support.scenario import BOTH_HUNKS, ONE_HUNK, REPLIES, SOURCE, dead_endpoint, held_back
from tests.support.scripted import block

pytestmark = pytest.mark.editor

SET_UP = """
vim.opt.runtimepath:append(...)
vim.cmd.runtime("plugin/sr-lsp.lua")
vim.lsp.enable("sr-lsp")
-- Keep each menu open until the test picks from it, as a picker plugin would.
vim.ui.select = function(...) _G.menu = { ... } end
_G.said = {}
vim.notify = function(message) table.insert(_G.said, message) end
vim.lsp.handlers["window/showMessage"] = function(_, params) vim.notify(params.message) end
"""
PICK = """
local items, options, choose = unpack(_G.menu)
_G.menu = nil
for index, item in ipairs(items) do
  if vim.startswith(options.format_item(item), ...) then choose(item, index) return true end
end
"""


@pytest.fixture
def url(server):
    return server.url


@pytest.fixture
def nvim(url, project, monkeypatch):
    import pynvim

    monkeypatch.setenv("SR_LSP_BASE_URL", url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    (project / "sample.py").write_bytes(SOURCE.encode())
    editor = pynvim.attach("child", argv=["nvim", "--embed", "--headless", "--clean", "-n"])
    editor.exec_lua(SET_UP, str(ROOT / "nvim-client"))
    editor.command("edit sample.py")
    until(lambda: editor.exec_lua("return #vim.lsp.get_clients({ bufnr = 0 }) > 0"))
    yield editor
    assert editor.vvars["errmsg"] == ""
    with contextlib.suppress(EOFError):
        editor.quit()
    editor.close()


def pick(nvim, label):
    until(lambda: nvim.exec_lua("return _G.menu ~= nil"))
    assert nvim.exec_lua(PICK, label)


def start(nvim, keys=":SelfRefine<CR>"):
    nvim.input(keys)
    pick(nvim, "Allow")


def panel(nvim, text=""):
    def shown():
        buffer = nvim.current.buffer
        return buffer.options["filetype"] == "sr-lsp" and text in "\n".join(buffer[:]) and buffer[:]

    return until(shown)


def heard(nvim, text):
    return until(lambda: [each for each in nvim.exec_lua("return _G.said") if text in each])


def marked(nvim):
    found = nvim.exec_lua("return vim.diagnostic.get(1, { severity = { min = 3 } })")
    lines = [line.encode() for line in nvim.buffers[1]]
    return [lines[each["lnum"]][each["col"] : each["end_col"]].decode() for each in found]


def saved(nvim):
    until(lambda: len(nvim.tabpages) == 1 and not marked(nvim))
    assert (len(nvim.windows), nvim.current.window.options["diff"]) == (1, False)
    nvim.command("write")
    return Path("sample.py").read_bytes().decode()


def test_action_diagnostics_diff_accept_all_and_one_undo(nvim, server):
    release = held_back(server)
    nvim.input("ggVjgra")
    pick(nvim, "Self-Refine selection: readability")
    pick(nvim, "Allow")
    until(lambda: marked(nvim) == ["s", "t", "len(s)"])
    release.set()
    assert panel(nvim)[0].startswith("proved     rename `s` to `text`")
    source, proposal = (
        each.buffer for each in nvim.current.tabpage.windows if each.options["diff"]
    )
    assert (source[:], proposal[:]) == (SOURCE.splitlines(), BOTH_HUNKS.splitlines())
    nvim.input("A")
    assert saved(nvim) == BOTH_HUNKS
    nvim.command("undo")
    assert saved(nvim) == SOURCE


@pytest.mark.parametrize(("keys", "expected"), [(["]ha", "r"], ONE_HUNK), (["r", "R"], SOURCE)])
def test_hunk_by_hunk(nvim, server, keys, expected):
    server.replies += REPLIES
    start(nvim)
    panel(nvim)
    nvim.input(keys[0])
    until(lambda: sum("rename" in line[:20] for line in panel(nvim)) == 1)
    nvim.input(keys[1])
    assert saved(nvim) == expected


def test_refine_again_and_step_through_iterations(nvim, server):
    server.replies += [
        *REPLIES,
        block('def snakes():\n    text = "🐍🐍é"\n    return text, len(text)'),
    ]
    start(nvim)
    panel(nvim)
    nvim.input("iInline the size.<CR>")
    panel(nvim, "> Iteration 2")
    nvim.input("[i")
    panel(nvim, "> Iteration 1")
    nvim.input("q:SelfRefine accept<CR>")
    assert saved(nvim) == BOTH_HUNKS


def test_cancel(nvim, server):
    held_back(server)
    start(nvim)
    assert server.waiting.wait(60)
    nvim.input(":SelfRefine cancel<CR>")
    assert server.hung_up.wait(60)
    assert saved(nvim) == SOURCE
    assert nvim.exec_lua("return _G.said") == []


def test_typing_elsewhere_shifts_the_proposal(nvim, server):
    release = held_back(server)
    start(nvim)
    assert server.waiting.wait(60)
    nvim.input("ggO# 🐍")
    until(lambda: nvim.current.line == "# 🐍")
    release.set()
    heard(nvim, "is ready")
    nvim.input("<Esc>:SelfRefine review<CR>")
    panel(nvim)
    nvim.input("A")
    assert saved(nvim) == "# 🐍\r\n" + BOTH_HUNKS


def test_typing_inside_makes_it_stale(nvim, server):
    release = held_back(server)
    start(nvim)
    assert server.waiting.wait(60)
    nvim.input("2GA + 1<Esc>")
    heard(nvim, "stale")
    release.set()
    until(lambda: nvim.exec_lua('return require("sr-lsp.reviews").open[1].state') == "stale")
    nvim.input(":SelfRefine reject<CR>")
    assert saved(nvim) == SOURCE.replace("len(s)", "len(s) + 1")


@pytest.mark.parametrize("url", [dead_endpoint()], ids=[""])
def test_a_dead_endpoint_is_one_message(nvim, url):
    start(nvim)
    assert heard(nvim, url) == nvim.exec_lua("return _G.said")
    assert saved(nvim) == SOURCE


def test_completion_health_and_help(nvim):
    assert nvim.funcs.getcompletion("SelfRefine d", "cmdline") == ["docstring"]
    nvim.command("checkhealth sr-lsp")
    report = until(lambda: (text := "\n".join(nvim.current.buffer[:])).count("OK") == 2 and text)
    assert "ERROR" not in report
    nvim.command("help :SelfRefine")
    assert nvim.current.buffer.name.endswith("sr-lsp.txt")
