"""The review, the cures and the editor's own models, in one window of real VS Code."""

import json
import subprocess
import sys
import threading

import pytest

from tests.support import vscode
from tests.support.helpers import ROOT, code, until
from tests.support.scenario import BOTH_HUNKS, ONE_HUNK, REPLIES, SOURCE, held_back
from tests.support.scripted import (
    PASS,
    Refusal,
    Stream,
    block,
    critique,
    critique_saying,
)

pytestmark = pytest.mark.editor

DIFF = ".monaco-diff-editor .line-insert"
READABILITY = "Self-Refine: Refine Selection for Readability"
INLINED = block('def snakes():\n    text = "🐍🐍é"\n    return text, len(text)')
TOTAL = code("""
    def total(values):
        r = 0
        for value in values:
            r += value
        print("added")
        return r, len(values) == 0
""")
PARTLY_CHECKED = TOTAL.replace("r = ", "result = ").replace("r +=", "result +=")
PARTLY_CHECKED = PARTLY_CHECKED.replace(" r,", " result,")
BOLD = PARTLY_CHECKED.replace("len(values) == 0", "not values")


@pytest.fixture(scope="module")
def shared_window(model, home, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    (workspace / "pyproject.toml").touch()
    (workspace / "other.py").write_bytes(SOURCE.encode())
    scripts = {
        "serve": f'PYTHONPATH="{ROOT}" exec "{sys.executable}" -m sr_lsp "$@"',
        "selected": f'touch "{home}/was-selected"; exec "{sys.executable}" "$@"',
    }
    for name, line in scripts.items():
        (home / name).write_text(f"#!/bin/sh\n{line}\n")
        (home / name).chmod(0o755)
    settings = {
        "sr-lsp.serverPath": str(home / "serve"),
        "sr-lsp.baseUrl": model.url,
    }
    variables = {"SCRIPTED_URL": model.url, "SELECTED_PYTHON": str(home / "selected")}
    with vscode.launched(home, workspace, settings, ["models", "python"], variables) as window:
        window.open("other.py")
        model.replies += REPLIES
        window.command(READABILITY)
        window.answer("Allow")
        window.button("Reject all").click()
        window.review_closes()
        yield window


@pytest.fixture
def window(shared_window, model, request):
    """With a file of its own open."""
    window = shared_window
    model.replies.clear()
    model.waiting.clear()
    window.name = f"{request.node.name[5:35]}.py".replace("[", "_").replace("]", "")
    (window.workspace / window.name).write_bytes(SOURCE.encode())
    window.command("Notifications: Clear All Notifications")
    window.go_to(window.name)
    yield window
    window.picture(f"after-{window.name}")
    window.press("Escape")
    window.command("File: Save All Files")
    window.command("View: Close All Editors")


def propose(window, model, replies=REPLIES):
    model.replies += replies
    window.command(READABILITY)
    window.find(DIFF).wait_for()


def accept_all(window):
    window.button("Accept all").click()
    window.review_closes()


def subproject(window, name, source, settings):
    (folder := window.workspace / name).mkdir()
    (folder / "pyproject.toml").write_text(f"[tool.sr-lsp]\n{settings}\n")
    (path := folder / f"{name}.py").write_text(source)
    window.go_to(path)
    return path


def in_each_look(window, name):
    """Only for pictures."""
    if not vscode.SCREENSHOTS:
        return
    for theme in ("Light Modern", "Dark High Contrast", "Dark Modern"):
        window.command("Preferences: Color Theme")
        window.find(".quick-input-list .monaco-list-row", "Abyss").wait_for()
        window.find(".quick-input-box input").fill(theme)
        window.choose(theme)
        window.picture(f"{name}-{theme}")
    size = window.page.viewport_size
    window.page.set_viewport_size({"width": 640, "height": 1000})
    window.command("View: Toggle Maximized Panel")
    window.picture(f"{name}-narrow")
    window.command("View: Toggle Maximized Panel")
    window.page.set_viewport_size(size)


def test_the_panel_is_in_the_order_of_the_decision(window, model):
    markup = "<img src=x> [run](command:workbench.action.closeAllEditors)"
    propose(window, model, [critique_saying(("t", "naming", markup, "Rename it.")), *REPLIES[1:]])
    window.button("Accept all").wait_for()
    parts = window.panel.locator("h1, .evidence, .hunks > li, h2").all_inner_texts()
    headline, evidence, first, second, *sections = parts
    assert "0% → 100%" in headline
    assert evidence.startswith("proved")
    assert "Line 2" in first and "rename s" in first and "rename t" in second
    assert sections == ["Scores", "Iterations"]
    assert markup in window.panel.locator("main").text_content()
    assert not window.panel.locator("img, a").count()


def test_reject_restore_and_accept_by_keyboard(window, model):
    propose(window, model)
    window.button("Accept all").wait_for()
    window.command("Self-Refine: Focus on Self-Refine View")
    focused = window.panel.locator("button:focus")
    window.panel.locator("body").evaluate(
        "() => new Promise(done => setInterval(() => document.hasFocus() && done(), 20))"
    )
    window.press("ArrowDown", "Tab", "Enter")
    focused.get_by_text("Restore").wait_for()
    window.picture("rejected")
    window.press("Enter")
    focused.get_by_text("Accept").wait_for()
    window.press("Enter")
    until(lambda: window.panel.locator(".hunks > li").count() == 1)
    window.press("Enter")
    window.review_closes()
    assert window.saved(window.name) == BOTH_HUNKS


@pytest.mark.parametrize("focus", ["diff", "panel"])
def test_save_undo_in_the_review(window, model, focus):
    propose(window, model)
    path, rows = window.workspace / window.name, window.panel.locator(".hunks > li")
    window.button("Accept: rename `t`").click()
    until(lambda: rows.count() == 1)
    if focus == "diff":
        window.find(".monaco-diff-editor .modified .view-line").click()
    window.press("Control+s")
    until(lambda: path.read_bytes().decode() == ONE_HUNK)
    window.press("Control+z")
    until(lambda: rows.count() == 2)
    window.find(".tab.active", "Self-Refine").wait_for()
    window.press("Control+s")
    until(lambda: path.read_bytes().decode() == SOURCE)
    assert not window.find(".notification-toast, .quick-input-widget").is_visible()


def test_a_double_click_is_one_decision(window, model):
    propose(window, model)
    window.button("Accept: rename `s`").dblclick(delay=150)
    until(lambda: window.panel.locator(".hunks > li").count() == 1)
    lenses = window.page.locator(".monaco-diff-editor .codelens-decoration a", has_text="Accept")
    until(lambda: lenses.count() == 1)
    lenses.dblclick()
    window.review_closes()
    assert window.saved(window.name) == BOTH_HUNKS
    assert not window.page.locator(".notification-toast").count()


def test_a_run_outlives_a_preview_and_a_rename(window, model):
    (window.workspace / "a_preview.py").write_bytes(SOURCE.encode())
    row = ".explorer-folders-view .monaco-list-row"
    window.find(row, "a_preview.py").click()
    window.find(".tab.active .italic", "a_preview.py").wait_for()
    release = held_back(model)
    window.command(READABILITY)
    assert model.waiting.wait(60)
    window.find(row, "other.py").click()
    window.find(".tab.active", "other.py").wait_for()

    def rename(old, new):
        window.find(row, old).click(button="right")
        window.find(".monaco-menu .action-item", "Rename").click(delay=200)
        window.find(f"{row} input").fill(new)
        window.press("Enter")
        window.find(".tab", new).wait_for()

    rename("a_preview.py", "a_renamed.py")
    release.set()
    window.answer("Review")
    window.find(DIFF).wait_for()
    rename("a_renamed.py", "a_moved.py")
    accept_all(window)
    assert window.saved("a_moved.py") == BOTH_HUNKS


def test_what_is_unchecked_is_marked_and_left_out(window, model):
    path = subproject(window, "unrun", TOTAL, "no-run = true")
    model.replies += [PASS, block(BOLD)]
    window.command(READABILITY)
    window.message("othing better")
    window.button("Refine again").click()
    window.enter("what should change", "Test for emptiness directly.")
    main = window.panel.locator("button.main")
    main.get_by_text("Accept checked hunks (1 of 2)").wait_for()
    marked = ".monaco-diff-editor .modified .view-line:has([class*=TextEditorDecorationType])"
    window.find(marked).wait_for()
    (line,) = window.page.locator(marked).all_inner_texts()
    assert line.split() == ["return", "result,", "not", "values"]
    in_each_look(window, "unchecked")

    model.replies.append(Stream([""], release=threading.Event()))
    window.find(".codelens-decoration a", "Ask for a checkable rewrite").click()
    assert model.waiting.wait(60)
    assert "could not be checked" in model.prompt()
    window.button("Cancel").click()
    main.click()
    until(lambda: window.panel.locator(".hunks > li").count() == 1)
    window.press("Control+s")
    until(lambda: path.read_text() == PARTLY_CHECKED)


def test_a_speed_up_is_the_headline(window, model):
    slow = code("""
        def common(first: list[int], second: list[int]):
            return [each for each in first if each in second]
    """)
    fast = slow.replace("    return", "    known = set(second)\n    return")
    (window.workspace / "slow.py").write_text(slow)
    window.go_to("slow.py")
    aspects = ("algorithm", "waste")
    model.replies += [critique(aspects=aspects), block(fast.replace("in second]", "in known]"))]
    model.replies += [critique("PASS", 5, aspects=aspects)]
    window.command("Self-Refine: Refine Selection for Speed")
    window.find(DIFF).wait_for(timeout=180_000)
    window.panel.locator("h1", has_text="times faster").wait_for()
    assert window.panel.locator(".decision .chart polyline").count() == 2
    in_each_look(window, "speed")


def test_a_subproject_keeps_its_environment(window, model, home):
    def was_selected(is_new_project):
        (home / "was-selected").unlink(missing_ok=True)
        model.replies += REPLIES
        window.command(READABILITY)
        if is_new_project:
            window.answer("Allow")
        window.find(DIFF).wait_for()
        model.replies.append(block('def snakes():\n    return "🐍🐍é", 3'))
        window.button("Refine again").click()
        window.enter("what should change", "Fold it.")
        window.panel.locator(".evidence", has_text="tested").wait_for(timeout=90_000)
        window.button("Reject all").click()
        window.review_closes()
        return (home / "was-selected").exists()

    assert was_selected(is_new_project=False)
    folder = subproject(window, "service", SOURCE, "").parent
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    assert not was_selected(is_new_project=True)


def test_a_new_key_serves_refine_again(window, model):
    propose(window, model)
    model.replies.append(Refusal(401, {"error": "Bad key."}))
    window.button("Refine again").click()
    window.enter("what should change", "Inline the size.")
    assert_editors_words(window, "401")
    window.answer("Enter Key")
    window.enter("key", "sk-new")
    model.replies.append(INLINED)
    window.button("Refine again").click()
    window.find(".quick-input-title", "what should change").wait_for()
    window.press("Enter")
    window.panel.locator("summary", has_text="Iteration 2").wait_for()
    assert model.headers[-1]["Authorization"] == "Bearer sk-new"
    assert "Inline the size." in model.prompt()


def assert_editors_words(window, cause):
    message = window.find(".notification-toast", cause).inner_text()
    assert "--" not in message and "SR_LSP" not in message


def test_a_time_out_asks_for_a_new_limit(window, model, home):
    path = home / "Machine/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"sr-lsp.requestSeconds": 0.5}))
    window.command("Self-Refine: Restart Server")
    model.replies += [Stream([""], release=threading.Event())] * 5
    window.command(READABILITY)
    assert_editors_words(window, "in time")
    window.answer("Change Time Limit")
    window.enter("Seconds", "800")
    model.replies.clear()
    propose(window, model)
    assert json.loads(path.read_text())["sr-lsp.requestSeconds"] == 800


def test_of_several_models_one_is_asked_for(window, model):
    model.models = ["one", "two"]
    window.command("Self-Refine: Restart Server")
    window.command(READABILITY)
    assert_editors_words(window, "2 models")
    window.answer("Choose Model")
    window.choose("two")
    propose(window, model)
    assert model.requests[-1]["model"] == "two"


def choose_lent_model(window):
    window.command("Self-Refine: Choose Model")
    window.find(".quick-input-list .monaco-list-row", "Embedded").wait_for()
    assert "Lent Model" in window.find(".quick-input-list [data-index='0']").inner_text()
    window.picture("models")
    window.choose("Lent Model")


def test_the_editors_own_model(window, model, home):
    choose_lent_model(window)
    propose(window, model, [Stream([each[:9], each[9:]]) for each in REPLIES])
    assert model.requests[-1]["model"] == "lent"
    assert "def snakes" in model.prompt()
    accept_all(window)
    assert window.saved(window.name) == BOTH_HUNKS

    model.replies.append(Stream([""], release=threading.Event()))
    window.command(READABILITY)
    assert model.waiting.wait(60)
    window.button("Cancel").click()
    window.panel.get_by_text("Working…").wait_for(state="hidden")
    # VS Code does not pass a cancel on to a provider that has begun, so the log has to show it.
    (log,) = home.glob("logs/**/Self-Refine.log")
    until(lambda: "Cancelled the request to test/lent" in log.read_text())
    assert not window.page.locator(".notification-toast").count()


@pytest.mark.parametrize(("status", "cause"), [(403, "allow"), (429, "quota")])
def test_lent_model_refuses(window, model, status, cause):
    choose_lent_model(window)
    model.replies.append(Refusal(status, {}))
    window.command(READABILITY)
    assert_editors_words(window, cause)
