"""One server serves all of these, since starting it is most of their cost."""

import os
import re
import threading

import pytest

from tests.compatibility.promises import MURKY, RENAMED, RENAMING, SHOP, STORED
from tests.support.lsp_client import RICH, Editor
from tests.support.scripted import PASS, ScriptedServer, Stream, block, critique, renames

KIND = "refactor.rewrite.selfRefine"
CURSOR = {"start": {"line": 2, "character": 8}, "end": {"line": 2, "character": 8}}
REVIEW_KEYS = {
    *("run", "task", "name", "uri", "version", "state", "reveal", "summary", "iterations"),
    "proposal",
}
INLINED = "def total(self, prices):\n    return sum(prices), sum(prices) * 2"


@pytest.fixture(scope="module")
def model():
    with ScriptedServer() as running:
        yield running


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """It has the stored `projects.json`, which trusts one of its two projects."""
    folder = tmp_path_factory.mktemp("home").resolve()
    for name in ("trusted", "untrusted", "sr-lsp"):
        (folder / name).mkdir()
    for name in ("trusted", "untrusted"):
        (folder / name / "pyproject.toml").touch()
    stored = (STORED / "projects.json").read_text()
    (folder / "sr-lsp" / "projects.json").write_text(stored.replace("/srv/projects", str(folder)))
    return folder


@pytest.fixture(scope="module")
def session(model, home):
    with pytest.MonkeyPatch.context() as patch:
        for name in [each for each in os.environ if each.startswith("SR_LSP_")]:
            patch.delenv(name)
        patch.setenv("XDG_CONFIG_HOME", str(home))
        running = Editor({"baseUrl": model.url, "model": "named-by-the-editor"}, RICH)
    with running:
        yield running


@pytest.fixture
def editor(session, model, home, request):
    model.replies.clear()
    name = re.sub(r"\W", "_", request.node.name)
    session.open(home / "untrusted" / f"{name}.py", SHOP)
    return session


def executed(editor, name, **argument):
    return editor.result(editor.command(f"sr-lsp.{name}", **argument))["result"]


def refined(editor, model, replies, name="refine", **argument):
    model.replies += replies
    argument = {"uri": editor.uri, "range": CURSOR} | argument
    return editor.finished(editor.command(f"sr-lsp.{name}", **argument))


def review(editor, run, **wanted):
    wanted |= {"run": run}
    found = editor.expect("sr-lsp/review", lambda each: each.items() >= wanted.items())["params"]
    assert found.keys() >= REVIEW_KEYS
    return found


def type_murky_code(editor):
    editor.type(MURKY)
    editor.expect(
        "textDocument/publishDiagnostics",
        lambda each: each["uri"] == editor.uri and each["diagnostics"],
    )


def test_action_kinds_and_their_commands(editor):
    type_murky_code(editor)
    offered = {each["kind"]: each["command"]["command"] for each in editor.actions(1, 4).values()}
    expected = {
        "quickfix.selfRefine": "sr-lsp.fix",
        f"{KIND}.readability": "sr-lsp.refine",
        f"{KIND}.optimization": "sr-lsp.refine",
        f"{KIND}.docstring": "sr-lsp.refine",
        f"{KIND}.critique": "sr-lsp.critique",
    }
    assert offered.items() >= expected.items()


def test_a_review_from_refine_to_accept(editor, model):
    run = refined(editor, model, RENAMING, task="readability")
    assert model.requests[-1]["model"] == "named-by-the-editor"
    review(editor, run, state="running")
    shown = review(editor, run, state="proposed", reveal="ready", uri=editor.uri, version=1)
    assert (shown["task"], shown["name"]) == ("readability", "Cart.total")
    assert shown["iterations"][1].keys() >= {"number", "title", "passing", "lines", "html"}
    proposal = shown["proposal"]
    assert proposal.keys() >= {"iteration", "label", "evidence", "text", "hunks"}
    assert (proposal["iteration"], proposal["text"]) == (1, RENAMED)
    first, second = proposal["hunks"]
    assert first.keys() >= {"number", "title", "why", "verdict", "reason", "interface", "ranges"}

    kinds = {each["kind"] for each in editor.actions(2, 8).values()}
    assert kinds >= {f"{KIND}.{name}" for name in ("show", "accept", "again", "reject")}
    executed(editor, "show", run=run)
    review(editor, run, reveal="asked")

    executed(editor, "reject", run=run, hunks=[first["number"]])
    editor.command("sr-lsp.accept", run=run, hunks=[second["number"]])
    assert editor.apply_edit() == re.sub(r"\bt\b", "doubled", SHOP)
    review(editor, run, state="closed")


def test_again_then_pick_then_a_stale_proposal(editor, model):
    run = refined(editor, model, RENAMING)
    model.replies.append(block(INLINED))
    review(editor, run, reveal="ready")
    again = editor.command("sr-lsp.again", run=run, instruction="Use no variables.")
    assert editor.finished(again) == run
    assert "Use no variables." in model.prompt()
    assert "sum(prices) * 2" in review(editor, run, reveal="ready")["proposal"]["text"]

    executed(editor, "pick", run=run, iteration=1)
    assert review(editor, run, reveal="asked")["proposal"]["text"] == RENAMED
    editor.type(SHOP.replace("2", "3"))
    assert review(editor, run, state="stale")["proposal"] is None


def test_critique(editor, model):
    run = refined(editor, model, [critique()], "critique", task="readability")
    assert review(editor, run, state="finished")["proposal"] is None


def test_fix(editor, model):
    type_murky_code(editor)
    (action,) = editor.actions(1, 4, only=["quickfix"]).values()
    (argument,) = action["command"]["arguments"]
    documented = {key: argument[key] for key in ("uri", "range", "task", "finding")}
    run = refined(editor, model, [critique(), renames(s="text"), PASS], "fix", **documented)
    assert "text = load()" in review(editor, run, reveal="ready")["proposal"]["text"]


def test_cancel(editor, model):
    model.replies.append(Stream([PASS], release=threading.Event()))
    run = executed(editor, "refine", uri=editor.uri, range=CURSOR)["run"]
    assert model.waiting.wait(60)
    executed(editor, "cancel", uri=editor.uri)
    review(editor, run, state="closed")


def test_a_failure_is_a_problem(editor):
    run = executed(editor, "refine", uri=editor.uri, range=CURSOR, task="absent")["run"]
    review(editor, run, state="closed")
    told = editor.expect("sr-lsp/problem", lambda each: "absent" in each["message"])["params"]
    assert (told["isWarning"], told["cure"]) == (False, None)


@pytest.mark.parametrize(("name", "verdict"), [("trusted", "tested"), ("untrusted", "unverified")])
def test_stored_answers_decide_whether_code_is_run(editor, model, home, name, verdict):
    editor.open(home / name / "shop.py", SHOP.replace("prices):", "prices: list[int]):"))
    reply = block(INLINED.replace("prices):", "prices: list[int]):"))
    run = refined(editor, model, [reply], instruction="Use no variables.")
    assert review(editor, run, reveal="ready")["proposal"]["label"] == verdict
