"""The plugin in real headless Neovim, set up as its help page says."""

import contextlib
import json
import re
import sys
import threading
from pathlib import Path

import pytest

from tests.support.helpers import ROOT, code, until
from tests.support.scenario import BOTH_HUNKS, ONE_HUNK, REPLIES, SOURCE, dead_endpoint, held_back
from tests.support.scripted import PASS, Refusal, Stream, block, critique, critique_saying, renames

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
RENAME_S, RENAME_T = "rename `s` to `text`", "rename `t` to `size`"
INLINED = 'def snakes():\n    text = "🐍🐍é"\n    return text, len(text)'


@pytest.fixture
def url(server):
    return server.url


@pytest.fixture
def nvim(url, project, monkeypatch):
    import pynvim

    monkeypatch.setenv("SR_LSP_BASE_URL", url)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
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


def hunks(nvim, *expected):
    """Wait until the panel lists these, each as its mark and its title."""

    def listed():
        found = (re.match(r"  line \d+ +(.) \w+ +(.+?)(  |$)", line) for line in panel(nvim))
        return [f"{each[1]} {each[2]}" for each in found if each]

    until(lambda: listed() == list(expected))


def main_key(nvim):
    return nvim.api.eval_statusline(nvim.eval("&winbar"), {})["str"].split("  ")[0].strip()


def holds(nvim, text):
    until(lambda: nvim.buffers[1][:] == text.splitlines())


def write(nvim, source, **settings):
    nvim.current.buffer[:] = source.splitlines()
    configure(nvim, **settings)


def configure(nvim, **settings):
    if settings:
        nvim.exec_lua('vim.lsp.get_clients()[1].settings["sr-lsp"] = ...', settings)


def said(nvim):
    return nvim.exec_lua("return _G.said")


def heard(nvim, text):
    return until(lambda: [each for each in said(nvim) if text in each])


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
    gain, evidence, _, first, second, _, *rest = panel(nvim)
    assert gain == "Clear names 0% → 100%" and evidence.startswith("proved: ")
    assert first.startswith(f"  line 2  ✓ proved      {RENAME_S}") and RENAME_T in second
    assert rest[-2].startswith("> Iteration 1")
    assert (nvim.current.line, main_key(nvim)) == (first, "A accept all")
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
    until(lambda: sum("✓" in line for line in panel(nvim)) == 1)
    nvim.input(keys[1])
    assert saved(nvim) == expected


def test_refine_again_and_step_through_iterations(nvim, server):
    server.replies += [*REPLIES, block(INLINED)]
    start(nvim)
    panel(nvim)
    nvim.input("iInline the size.<CR>")
    panel(nvim, "> Iteration 2")
    nvim.input("[i")
    panel(nvim, "> Iteration 1")
    nvim.input("q:SelfRefine accept<CR>")
    assert saved(nvim) == BOTH_HUNKS


def test_keys_typed_ahead_take_their_turn_and_nothing_goes_stale(nvim, server):
    source = "def f(row):\n    a = row.x\n    b = a.y\n    c = b.z\n    return a, b, c\n"
    one = re.sub(r"\ba\b", "first", source)
    two = re.sub(r"\bb\b", "second", one)
    titles = ["✓ rename `a` to `first`", "✓ rename `b` to `second`", "✓ rename `c` to `third`"]
    server.replies += [critique(), renames(a="first", b="second", c="third"), PASS]
    write(nvim, source)
    start(nvim)
    panel(nvim)
    nvim.exec_lua("""vim.api.nvim_buf_attach(0, false, { on_lines = function(_, buffer)
      local top = vim.api.nvim_buf_get_lines(buffer, 0, 1, true)[1]
      if top:find("Stale") then table.insert(_G.said, top) end
    end })""")
    for keys, text, left in [("aau", one, 1), ("<C-r>", two, 2), ("uu", source, 0)]:
        nvim.input(keys)
        hunks(nvim, *titles[left:])
        holds(nvim, text)
    nvim.input("AA")
    assert "return first, second, third" in saved(nvim)
    assert said(nvim) == []


def test_a_rejected_hunk_is_restored_and_the_quickfix_list_follows(nvim, server):
    def listed():
        return [(each["bufnr"], each["lnum"], each["text"]) for each in nvim.funcs.getqflist()]

    server.replies += REPLIES
    start(nvim)
    panel(nvim)
    nvim.input("Q:cclose<CR><C-w>b")
    until(lambda: listed() == [(1, 2, f"proved: {RENAME_S}"), (1, 2, f"proved: {RENAME_T}")])
    for restore in ("[hs", ":SelfRefine restore<CR>"):
        nvim.input("[hr")
        hunks(nvim, f"✗ {RENAME_S}", f"✓ {RENAME_T}")
        assert len(listed()) == 1
        nvim.input(restore)
        hunks(nvim, f"✓ {RENAME_S}", f"✓ {RENAME_T}")
    nvim.input("A")
    assert (saved(nvim), listed()) == (BOTH_HUNKS, [])


def test_fix_one_finding_then_refine_again(nvim, server):
    server.replies += [critique()]
    start(nvim, ":SelfRefine critique<CR>")
    heard(nvim, "2 findings")
    server.replies += [critique(), renames(t="size"), PASS]
    nvim.input("2G0ftgra")
    pick(nvim, "Self-Refine: fix this finding (t)")
    hunks(nvim, f"✓ {RENAME_T}")
    server.replies[:] = [block(BOTH_HUNKS.split("\r\n\r\n")[0].replace("\r", ""))]
    nvim.input("iName the string too.<CR>")
    hunks(nvim, f"✓ {RENAME_S}", f"✓ {RENAME_T}")
    assert "size" in server.prompt()
    nvim.input("A")
    holds(nvim, BOTH_HUNKS)


def test_accept_one_hunk_then_refine_again_and_pick(nvim, server):
    server.replies += [*REPLIES, block(INLINED)]
    start(nvim)
    panel(nvim)
    nvim.input("a")
    hunks(nvim, f"✓ {RENAME_T}")
    nvim.input("iInline the size.<CR>")
    panel(nvim, "> Iteration 2")
    assert nvim.current.tabpage.windows[1].buffer[:3] == INLINED.splitlines()
    nvim.input("[i")
    hunks(nvim, f"✓ {RENAME_T}")
    nvim.input("A")
    assert (saved(nvim), said(nvim)) == (BOTH_HUNKS, [])


def test_a_second_run_that_finds_nothing_keeps_the_first_proposal(nvim, server):
    server.replies += REPLIES
    start(nvim)
    panel(nvim)
    server.answer = lambda request: block(SOURCE.split("\r\n\r\n")[0].replace("\r", ""))
    nvim.input("q:SelfRefine readability Make it simpler.<CR>")
    heard(nvim, "nothing better")
    nvim.input(":SelfRefine accept<CR>")
    assert saved(nvim) == BOTH_HUNKS


@pytest.mark.parametrize("command", ["saveas new.py", "file new.py", "edit other.py"])
def test_a_run_outlives_a_rename_or_a_switch_of_buffer(nvim, server, command):
    release = held_back(server)
    start(nvim)
    assert server.waiting.wait(60)
    nvim.command(f"{command} | write")
    release.set()
    if command.startswith("edit"):
        heard(nvim, "is ready")
        nvim.input(":SelfRefine review<CR>")
    panel(nvim)
    nvim.input("A")
    holds(nvim, BOTH_HUNKS)


def test_a_quote_that_occurs_twice_is_marked_where_it_is_meant(nvim, server):
    body = "(rows):\n    return sorted(rows)[0]\n"
    write(nvim, f"def least{body}\n\ndef first{body}")
    finding = {"quote": "return sorted(rows)[0]", "aspect": "structure", "fix": "Use min."}
    finding["problem"] = "`first` sorts all the rows to take one."
    server.replies.append(json.dumps(json.loads(critique()) | {"findings": [finding]}))
    start(nvim, ":%SelfRefine critique<CR>")
    until(lambda: marked(nvim))
    found = nvim.exec_lua("return vim.diagnostic.get(1)")
    assert [each["lnum"] for each in found if "sorts all" in each["message"]] == [5]


def test_the_speed_up_is_the_headline_with_its_chart(nvim, server):
    slow = """
        def distinct(values: list[int]):
            return sum(1 for at, value in enumerate(values) if values.index(value) == at)
    """
    fast = "def distinct(values: list[int]):\n    return len(set(values))"
    write(nvim, code(slow), maxIterations=1)
    server.replies += [critique(aspects=("algorithm", "waste")), block(fast)]
    server.answer = lambda request: critique("PASS", 5, aspects=("algorithm", "waste"))
    start(nvim, ":SelfRefine optimization<CR>")
    headline, *chart, evidence = panel(nvim, "times faster")[: panel(nvim).index("")]
    assert re.match(r"[\d,.]+ times faster", headline) and evidence.startswith("tested: ")
    assert re.fullmatch(r"  n = +\d+  before █+ [\d.]+ .?s +after .+ [\d.]+ .?s", chart[-1])


def test_what_is_unchecked_is_marked_and_the_main_key_leaves_it(nvim, server):
    source = code("""
        def total(order):
            t = order.net
            order.log(t)
            order.close()
            return order.tax + order.fee
    """)
    renamed = source.replace(" t ", " net ").replace("(t)", "(net)")
    swapped = renamed.replace("order.tax + order.fee", "sum([order.fee, order.tax])")
    write(nvim, source, noRun=True)
    server.replies.append(block(swapped))
    nvim.input(":SelfRefine readability Use sum.<CR>")
    assert panel(nvim)[1].startswith("unverified: ")
    assert main_key(nvim) == "C accept checked hunks (1 of 2)"
    proposal = nvim.current.tabpage.windows[1].buffer
    found = nvim.exec_lua("return vim.diagnostic.get(...)", proposal.number)
    assert {each["lnum"] for each in found} == {4}
    nvim.input("C")
    holds(nvim, renamed)
    until(lambda: main_key(nvim) == "i refine again")


@pytest.mark.parametrize(
    ("cure", "offer", "answer"),
    [("key", "Enter a key", "new-key"), ("timeout", "Wait", "<C-u>60"), ("model", "Name", "two")],
)
def test_a_failure_is_told_in_neovims_words_and_its_cure_works(nvim, server, cure, offer, answer):
    if cure == "key":
        server.answer = lambda request: Refusal(401, {"error": "Who are you?"})
    elif cure == "timeout":
        configure(nvim, requestSeconds=0.2)
        server.answer = lambda request: Stream([PASS], release=threading.Event())
    else:
        server.models = ["one", "two"]
    start(nvim)
    (message,) = heard(nvim, f":SelfRefine set {cure}")
    assert not re.search(r"SR_LSP|--\w|request-seconds", message)
    nvim.exec_lua(
        f"local label = ...; vim.schedule(function() (function(...) {PICK} end)(label) end)", offer
    )
    until(lambda: nvim.api.get_mode()["mode"] == "c")
    nvim.input(f"{answer}<CR>")
    heard(nvim, "is set")
    server.replies += REPLIES
    nvim.input(":SelfRefine<CR>")
    panel(nvim)
    assert ("new-key" in str(server.headers[-1])) == (cure == "key")
    assert server.requests[-1]["model"] == server.models[-1]


def test_a_reason_is_the_models_own_and_refining_again_uses_a_new_key(nvim, server):
    finding = ('s = "🐍🐍é"', "naming", "`s` reads like a count of seconds.", "Call it text.")
    server.replies += [critique_saying(finding), *REPLIES[1:], block(INLINED)]
    configure(nvim, apiKey="old-key")
    start(nvim)
    panel(nvim, f"{RENAME_S}  `s` reads like a count of seconds.")
    nvim.input(":SelfRefine set key<CR>new-key<CR>iInline the size.<CR>")
    panel(nvim, "> Iteration 2")
    assert "old-key" in str(server.headers[0]) and "new-key" in str(server.headers[-1])


def test_a_new_endpoint_is_not_sent_the_old_ones_key(nvim, server):
    configure(nvim, baseUrl=dead_endpoint(), apiKey="old-key")
    nvim.input(f":SelfRefine set endpoint<CR><C-u>{server.url}<CR>")
    heard(nvim, "is set")
    held_back(server)
    start(nvim)
    assert server.waiting.wait(60)
    assert "old-key" not in str(server.headers)


def test_cancel(nvim, server):
    held_back(server)
    start(nvim)
    assert server.waiting.wait(60)
    nvim.input(":SelfRefine cancel<CR>")
    assert server.hung_up.wait(60)
    assert saved(nvim) == SOURCE
    assert said(nvim) == []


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
    assert heard(nvim, url) == said(nvim)
    assert saved(nvim) == SOURCE


def test_completion_health_and_help(nvim):
    assert nvim.funcs.getcompletion("SelfRefine d", "cmdline") == ["docstring"]
    assert nvim.funcs.getcompletion("SelfRefine set t", "cmdline") == ["timeout"]
    nvim.command("checkhealth sr-lsp")
    report = until(lambda: (text := "\n".join(nvim.current.buffer[:])).count("OK") == 2 and text)
    assert "ERROR" not in report
    nvim.command("help :SelfRefine")
    assert nvim.current.buffer.name.endswith("sr-lsp.txt")


def test_a_quick_fix_needs_no_model(nvim, server):
    source = code("""
        def tidy(rows):
            for row in rows:
                if row.due:
                    for item in row.items:
                        with item.lock:
                            if item.late:
                                chase("🐍", item)
    """)
    write(nvim, source)
    until(lambda: nvim.exec_lua("return #vim.diagnostic.get(0, { lnum = 5 }) > 0"))
    nvim.input("6G^gra")
    pick(nvim, "Self-Refine: make a guard clause of `if row.due`")
    until(lambda: nvim.buffers[1][2:4] == ["        if not row.due:", "            continue"])
    assert nvim.buffers[1][-1] == '                    chase("🐍", item)'
    nvim.input("u")
    holds(nvim, source)
    assert server.requests == []
