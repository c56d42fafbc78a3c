import threading
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest

from tests.support.helpers import is_alive, until
from tests.support.lsp_client import Editor
from tests.support.scripted import PASS, Refusal, Stream, block, critique, renames

READABILITY = "Self-Refine selection: readability"
SOURCE = 'def f():\r\n    s = "🐍🐍é"; t = g()\r\n    return s, t\r\n'
REPLIES = [critique(), renames(t="reading"), PASS]


@pytest.fixture
def editor(server, project):
    settings = {"baseUrl": server.url, "model": "scripted", "noRun": True, "liveFindings": False}
    with Editor(settings) as running:
        running.open(project / "sample.py", SOURCE)
        yield running


def page_of(editor, place=0):
    return Path(url2pathname(urlsplit(editor.shown[place]).path))


def starts(edits):
    return [(each["range"]["start"]["line"], each["range"]["start"]["character"]) for each in edits]


def proposal(editor, server):
    server.replies += REPLIES
    editor.run(READABILITY)
    return editor.expect("window/showMessageRequest")


def test_actions_call_no_model_and_honour_only(editor, server):
    assert list(editor.actions(only=["refactor"])) == [
        READABILITY,
        "Self-Refine selection: optimization",
        "Self-Refine selection: docstring",
        "Self-Refine selection: critique only",
    ]
    assert editor.actions(only=["quickfix"]) == {}
    assert server.requests == []


def test_diagnostics_a_diff_and_small_versioned_edits(editor, server):
    question = proposal(editor, server)
    assert starts(editor.diagnostics(bool)) == [(1, 4), (1, 17)]
    page = page_of(editor)
    assert "+    return s, reading" in page.read_text(encoding="utf-8")

    editor.type("import os\r\n" + SOURCE)
    assert starts(editor.diagnostics()) == [(2, 4), (2, 17)]
    editor.answer(question, {"title": "Accept"})
    request = editor.expect("workspace/applyEdit")
    (change,) = request["params"]["edit"]["documentChanges"]
    assert change["textDocument"]["version"] == 2
    assert starts(change["edits"]) == [(2, 17), (3, 14)]
    assert [each["newText"] for each in change["edits"]] == ["reading"] * 2
    editor.answer(request, {"applied": True})
    editor.diagnostics(lambda found: not found)
    assert not page.exists()


def test_an_edit_inside_the_unit_makes_the_proposal_stale(editor, server):
    question = proposal(editor, server)
    editor.type(SOURCE.replace("g()", "h()"))
    editor.answer(question, {"title": "Accept"})
    assert "stale" in editor.expect("window/showMessage")["params"]["message"]


def test_a_dismissed_proposal_can_be_settled_from_the_actions(editor, server):
    editor.answer(proposal(editor, server), None)
    editor.result(editor.run("Self-Refine: reject the proposal for f"))
    editor.diagnostics(lambda found: not found)
    assert len(editor.actions()) == 4


def test_a_plain_client_can_choose_hunks_and_give_an_instruction(editor, server):
    server.replies += [critique(), renames(s="snakes", t="reading"), PASS]
    editor.run(READABILITY)
    editor.answer(editor.expect("window/showMessageRequest"), {"title": "Refine again"})
    question = editor.expect("window/showMessageRequest")
    page_of(editor, -1).write_text("Return a list.")
    server.replies.append(
        block('def f():\n    snakes = "🐍🐍é"; reading = g()\n    return [snakes, reading]')
    )
    editor.answer(question, {"title": "Done"})
    editor.answer(editor.expect("window/showMessageRequest"), {"title": "Reject"})
    assert "The author asks: Return a list." in server.prompt()

    server.replies += [critique(), renames(s="snakes", t="reading"), PASS]
    editor.run(READABILITY)
    for answer in ("Choose hunks", "Leave", "Take"):
        editor.answer(editor.expect("window/showMessageRequest"), {"title": answer})
    assert editor.apply_edit() == SOURCE.replace(" t", " reading")


@pytest.mark.parametrize("how", ["progress", "action", "close"])
def test_cancelling_hangs_up_on_the_model(editor, server, how):
    server.replies.append(Stream([PASS], release=threading.Event()))
    editor.run(READABILITY)
    token = editor.expect("$/progress")["params"]["token"]
    assert server.waiting.wait(60)
    if how == "progress":
        editor.notify("window/workDoneProgress/cancel", token=token)
    elif how == "action":
        editor.run(next(title for title in editor.actions() if "cancel" in title))
    else:
        editor.notify("textDocument/didClose", textDocument={"uri": editor.uri})
        assert "sample.py was closed" in editor.expect("window/showMessage")["params"]["message"]
    assert server.hung_up.wait(60)
    editor.expect("$/progress", lambda params: params["value"]["kind"] == "end")
    assert len(server.requests) == 1


@pytest.mark.parametrize("how", ["politely", "killed"])
def test_quitting_leaves_no_process(server, project, how):
    editor = Editor({"baseUrl": server.url, "noRun": True})
    editor.open(project / "sample.py", SOURCE)
    server.replies.append(Stream([PASS], release=threading.Event()))
    editor.run(READABILITY)
    assert server.waiting.wait(60)
    children = psutil.Process(editor.process.pid).children(recursive=True)
    editor.__exit__() if how == "politely" else editor.process.kill()
    assert server.hung_up.wait(60)
    assert children
    until(lambda: not any(map(is_alive, children)))


def test_a_failure_is_one_message(editor, server):
    server.replies.append(Refusal(404, {"error": "no such [model](command:x)"}))
    editor.run(READABILITY)
    message = editor.expect("window/showMessage")["params"]["message"]
    assert "404" in message
    assert "](" not in message


def test_a_plain_client_sees_the_diff_in_the_question(server, project):
    plain = {"general": {"positionEncodings": ["utf-8"]}, "window": {"showMessage": {}}}
    with Editor({"sr-lsp": {"baseUrl": server.url, "noRun": True}}, plain) as editor:
        editor.open(project / "sample.py", SOURCE)
        assert "+    return s, reading" in proposal(editor, server)["params"]["message"]
        assert starts(editor.diagnostics(bool)) == [(1, 4), (1, 22)]


@pytest.mark.parametrize(
    ("answer", "verdict"), [("Allow", "tested"), ("Never for this project", "unverified")]
)
def test_the_editor_is_asked_once_before_code_is_run(server, project, answer, verdict):
    source = "def f(rows: list[int]):\n    return len(rows) == 0\n"
    for is_first in (True, False):
        with Editor({"baseUrl": server.url}) as editor:
            editor.open(project / "sample.py", source)
            server.replies += [
                critique(findings=[("len(rows) == 0", "structure")]),
                block("def f(rows: list[int]):\n    return not rows"),
                PASS,
            ]
            request = editor.run(READABILITY)
            if is_first:
                editor.answer(editor.expect("window/showMessageRequest"), {"title": answer})
            editor.finished(request)
            assert f"({verdict})" in editor.expect("window/showMessageRequest")["params"]["message"]
    assert [each.name for each in project.iterdir()] == ["pyproject.toml"]
