"""The built .vsix in real VS Code, which installs its own server. SCREENSHOTS names a folder."""

import json
import re

import pytest

from tests.support import vscode
from tests.support.helpers import until
from tests.support.notebooks import OUTPUT, RENAMED, WORK, notebook
from tests.support.scenario import BOTH_HUNKS, ONE_HUNK, REPLIES, SOURCE, dead_endpoint, held_back
from tests.support.scripted import PASS, block, critique, renames

pytestmark = pytest.mark.editor

ACTION = "Self-Refine selection: readability"
DIFF = ".monaco-diff-editor .line-insert"
KEY = "sk-kept-secret"


@pytest.fixture(scope="module")
def first_use(model, home, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    (workspace / "pyproject.toml").touch()
    (workspace / "first.py").write_bytes(SOURCE.encode())
    with vscode.launched(home, workspace) as window:
        window.open("first.py")
        window.message("installing its server")
        window.picture("installing")
        window.find(".notification-toast .monaco-button", "Choose Model").click(timeout=300_000)
        choose_endpoint(window, model.url)
        model.replies += REPLIES
        window.find(".editor-instance .view-line").click()
        # The palette is quick enough to come while the choice is still being saved.
        window.command("Self-Refine: Refine Selection for Readability")
        window.message("May it start the interpreter")
        window.picture("consent")
        window.answer("Allow")
        window.find(DIFF).wait_for()
        window.command("Self-Refine: Reject Proposal")
        window.review_closes()
        yield window


@pytest.fixture
def window(first_use, model, request):
    """With a file of its own open."""
    model.replies.clear()
    model.waiting.clear()
    first_use.name = f"{request.node.name[5:30]}.py"
    (first_use.workspace / first_use.name).write_bytes(SOURCE.encode())
    first_use.command("Notifications: Clear All Notifications")
    first_use.open(first_use.name)
    yield first_use
    first_use.press("Escape")


def choose_endpoint(window, url):
    window.picture("which-model")
    window.choose("OpenAI-compatible endpoint")
    window.enter("base URL", url)
    window.enter("model's name", "scripted")
    window.enter("key", KEY)


def propose(window, model):
    model.replies += REPLIES
    window.action(ACTION)
    window.find(DIFF).wait_for()


def test_the_key_reaches_the_endpoint_and_no_file(window, model, home):
    assert model.headers[0]["Authorization"] == f"Bearer {KEY}"
    settings = [path.read_text() for path in home.glob("*/settings.json")]
    assert model.url in "".join(settings)
    assert KEY not in "".join(settings)


def test_diagnostics_then_accept_all_and_one_undo(window, model):
    release = held_back(model)
    window.action(ACTION)
    window.find(".squiggly-warning").wait_for()
    window.find(".squiggly-info").wait_for()
    window.command("Go to Next Problem (Error, Warning, Info)")
    window.find(".marker-widget", "does not say what it holds").wait_for()
    window.picture("diagnostics")
    window.press("Escape")
    release.set()
    window.find(DIFF).wait_for()
    window.panel.get_by_text("Iteration 1").wait_for()
    window.picture("diff")
    window.panel.get_by_text("Accept all").click()
    window.review_closes()
    window.find(".squiggly-warning").wait_for(state="hidden")
    assert window.saved(window.name) == BOTH_HUNKS
    window.press("Control+z")
    assert window.saved(window.name) == SOURCE


def test_accept_one_hunk_and_reject_the_other(window, model):
    propose(window, model)
    lenses = window.page.locator(".monaco-diff-editor .codelens-decoration a", has_text="Accept")
    lenses.nth(1).click()
    until(lambda: lenses.count() == 1)
    window.picture("one-hunk")
    window.find(".monaco-diff-editor .codelens-decoration a", "Reject").click()
    window.review_closes()
    assert window.saved(window.name) == ONE_HUNK


def test_reject_from_the_title_bar(window, model):
    propose(window, model)
    window.find(".editor-actions [aria-label*='Reject Proposal']").click()
    window.review_closes()
    window.find(".squiggly-warning").wait_for(state="hidden")
    assert window.saved(window.name) == SOURCE


def test_refine_again_then_pick_the_first_iteration(window, model):
    propose(window, model)
    model.replies.append(block('def snakes():\n    text = "🐍🐍é"\n    return text, len(text)'))
    window.panel.get_by_text("Refine again").click()
    window.enter("what should change", "Inline the size.")
    window.panel.get_by_text("You asked: Inline the size.").first.wait_for()
    window.picture("again")
    window.panel.get_by_text("Propose this one").click()
    window.panel.locator("summary", has_text=re.compile("Iteration 1.*proposed")).wait_for()
    window.panel.get_by_text("Accept all").click()
    window.review_closes()
    assert window.saved(window.name) == BOTH_HUNKS


def test_cancel_from_the_status_bar(window, model):
    held_back(model)
    window.find(".editor-instance .view-line").click(button="right")
    window.find(".monaco-menu .action-item", "Self-Refine Selection").hover()
    item = window.find(".monaco-submenu .action-item", "Readability")
    item.hover()
    window.picture("menu")
    item.click(delay=200)
    assert model.waiting.wait(60)
    window.find(".statusbar-item", "Cancel Self-Refine").click()
    assert model.hung_up.wait(60)
    window.find(".squiggly-warning").wait_for(state="hidden")
    assert window.saved(window.name) == SOURCE
    assert not window.page.locator(".notification-toast").count()


def test_typing_elsewhere_shifts_the_proposal(window, model):
    release = held_back(model)
    window.command("Self-Refine: Refine Selection for Readability")
    assert model.waiting.wait(60)
    window.page.keyboard.insert_text("# 🐍\n")
    # A save passes through the extension host, so the edit gets there before the proposal.
    assert window.saved(window.name).startswith("# 🐍")
    release.set()
    window.message("has a proposal")
    window.picture("typing")
    window.answer("Review")
    window.find(DIFF).wait_for()
    window.command("Self-Refine: Accept Proposal")
    window.review_closes()
    assert window.saved(window.name) == "# 🐍\r\n" + BOTH_HUNKS


def test_typing_inside_makes_it_stale(window, model):
    window.command("Self-Refine: Focus on Self-Refine View")
    window.open(window.name)
    release = held_back(model)
    window.action(ACTION)
    assert model.waiting.wait(60)
    window.press("ArrowDown", "End")
    window.page.keyboard.insert_text(" + 1")
    window.message("stale")
    release.set()
    window.panel.get_by_text("this proposal is stale").wait_for()
    window.picture("stale")
    assert window.saved(window.name) == SOURCE.replace("len(s)", "len(s) + 1")


def test_a_new_rubric_is_offered_for_its_language(window, model):
    (rubrics := window.workspace / ".sr-lsp/rubrics").mkdir(parents=True)
    (rubrics / "plain.toml").write_text(
        'version = 1\nkind = "text"\nlanguages = ["markdown"]\naspects.plain.question = "Is it?"'
    )
    (window.workspace / "notes.md").write_text("We utilise it.\n")
    model.replies += [
        critique(aspects=["plain"]),
        "We use it.",
        critique("PASS", 5, aspects=["plain"]),
    ]
    window.open("notes.md")
    window.press("Control+a")
    window.action("Self-Refine selection: plain")
    window.find(DIFF).wait_for()
    window.picture("text")
    window.panel.get_by_text("Accept all").click()
    window.review_closes()
    assert window.saved("notes.md") == "We use it.\n"


def test_a_notebooks_cell_is_refined_and_saved(window, model):
    book = window.workspace / "sales.ipynb"
    book.write_text(notebook("rows = [('ann', '3')]", WORK))
    model.replies += [critique(), renames(foo="cents"), PASS]
    window.find(".explorer-folders-view .monaco-list-row", book.name).dblclick()
    window.find(".notebook-editor .view-line", "return").click()
    window.command("Self-Refine: Refine Selection for Readability")
    window.find(DIFF).wait_for()
    window.picture("notebook")
    window.command("Self-Refine: Accept Proposal")
    window.review_closes()
    window.command("File: Save All")
    until(lambda: "cents" in book.read_text())
    assert "".join(json.loads(book.read_text())["cells"][-1]["source"]) == RENAMED
    assert "rows = " in model.prompt() and OUTPUT not in model.prompt()


def test_a_dead_endpoint_is_one_message(window):
    window.command("Self-Refine: Choose Model")
    choose_endpoint(window, url := dead_endpoint())
    window.find(".editor-instance .view-line").click()
    # Not by the menu: as the new settings arrive, VS Code drops the actions that an open one shows.
    window.command("Self-Refine: Refine Selection for Readability")
    window.message(url)
    window.picture("dead")
    assert window.page.locator(".notification-toast").count() == 1
    assert window.saved(window.name) == SOURCE


def test_agents_are_offered_the_tools(window, home):
    settings = home / "Machine/settings.json"
    settings.write_text(
        json.dumps(json.loads(settings.read_text()) | {"chat.disableAIFeatures": False})
    )

    def is_a_command():
        window.press("Escape", "F1")
        window.find(".quick-input-box input").fill(">MCP: List Servers")
        window.page.wait_for_timeout(500)
        return window.find(".quick-input-list .monaco-list-row", "List Servers").is_visible()

    until(is_a_command)
    window.choose("MCP: List Servers")
    window.find(".quick-input-list .monaco-list-row", "Self-Refine").wait_for()
