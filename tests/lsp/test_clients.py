"""The habits of clients, imitated."""

import threading

import pytest

from tests.support.lsp_client import CAPABILITIES, RICH, Editor
from tests.support.scenario import BOTH_HUNKS, ONE_HUNK, REPLIES, SOURCE, held_back
from tests.support.scripted import PASS, Refusal, Stream, renames

READABILITY = "Self-Refine selection: readability"


@pytest.fixture
def settings(server):
    return {"baseUrl": server.url, "model": "scripted", "noRun": True, "liveFindings": False}


@pytest.fixture
def rich(settings, project):
    with Editor(settings, RICH) as running:
        running.open(project / "sample.py", SOURCE)
        yield running


def review(editor, run, holds):
    return editor.expect("sr-lsp/review", lambda e: e["run"] == run and holds(e))["params"]


def test_zed_cancels_every_request_and_the_work_goes_on(rich, server):
    release = held_back(server)
    started = rich.run(READABILITY)
    assert server.waiting.wait(60)
    rich.notify("$/cancelRequest", id=started)
    release.set()
    accepting = rich.command("sr-lsp.accept", run=rich.finished(started))
    rich.notify("$/cancelRequest", id=accepting)
    assert rich.result(accepting)["error"]["code"] == -32800
    assert rich.apply_edit() == BOTH_HUNKS


def test_a_proposal_outlives_a_run_that_finds_nothing_and_a_rename(rich, server, project):
    server.replies += REPLIES
    first = rich.finished(rich.run(READABILITY))
    server.answer = lambda _: renames()
    server.replies.append(REPLIES[0])
    second = rich.finished(rich.run(READABILITY))
    assert "is still open" in rich.expect("window/showMessage")["params"]["message"]
    review(rich, second, lambda each: each["state"] == "closed")

    for name, opens_first in (("early.py", True), ("late.py", False)):
        old, new = rich.uri, (project / name).as_uri()
        if opens_first:
            rich.open(new, SOURCE)
        rich.notify("sr-lsp/renamed", oldUri=old, newUri=new)
        rich.notify("textDocument/didClose", textDocument={"uri": old})
        if not opens_first:
            rich.open(new, SOURCE)
        assert review(rich, first, lambda each, new=new: each["uri"] == new)["state"] == "proposed"
    rich.command("sr-lsp.accept", run=first)
    assert rich.apply_edit() == BOTH_HUNKS


def test_restore_and_a_double_click(rich, server):
    server.replies += REPLIES
    run = rich.finished(rich.run(READABILITY))
    rich.result(rich.command("sr-lsp.reject", run=run, hunks=[1]))
    rich.command("sr-lsp.accept", run=run, hunks=[1])
    assert "Restore it" in rich.expect("sr-lsp/problem")["params"]["message"]
    rich.command("sr-lsp.accept", run=run, hunks=[7])
    assert "no hunk 7" in rich.expect("sr-lsp/problem")["params"]["message"]
    rich.result(rich.command("sr-lsp.restore", run=run, hunks=[1]))

    for argument, text in (({"hunks": [1]}, ONE_HUNK), ({"checked": True}, BOTH_HUNKS)):
        clicks = [rich.command("sr-lsp.accept", run=run, **argument) for _ in range(2)]
        # The editor answers before it reports the change.
        rich.answer(rich.expect("workspace/applyEdit"), {"applied": True})
        rich.result(clicks[0])
        rich.type(text)
        rich.result(clicks[1])
    rich.result(rich.command("sr-lsp.accept", run=run))
    assert not rich.unread() & {"sr-lsp/problem", "workspace/applyEdit"}


def test_a_problem_has_a_cure_in_the_editors_words(rich, server):
    server.replies.append(Refusal(401, {"error": "bad key"}))
    rich.run(READABILITY)
    problem = rich.expect("sr-lsp/problem")["params"]
    assert (problem["cure"], problem["isWarning"]) == ("key", False)
    assert "SR_LSP" not in problem["message"]


def test_a_client_that_declares_next_to_nothing(server, project):
    settings = {"baseUrl": server.url, "liveFindings": False}
    with Editor(settings, {"workspace": {"applyEdit": True}}) as editor:
        editor.open(project / "sample.py", SOURCE)
        assert editor.actions()[READABILITY]["command"] == "sr-lsp.refine"
        server.replies += REPLIES
        editor.run(READABILITY)
        (reminder,) = editor.diagnostics(bool)
        assert "May it start the interpreter" in reminder["message"]
        editor.run(next(title for title in editor.actions() if "“Never" in title))
        editor.diagnostics(lambda found: any("Proposed" in each["message"] for each in found))

        where = {"textDocument": {"uri": editor.uri}, "position": {"line": 1, "character": 0}}
        hover = editor.result(editor.request("textDocument/hover", **where))["result"]["contents"]
        assert hover["kind"] == "plaintext"
        assert "+    return text, size" in hover["value"]
        editor.result(editor.run("Self-Refine: accept the proposal for snakes"))
        request = editor.expect("workspace/applyEdit")
        (edit,) = request["params"]["edit"]["changes"][editor.uri]
        assert {end["character"] for end in edit["range"].values()} == {0}
        assert SOURCE.replace(editor.quoted(edit["range"]), edit["newText"]) == BOTH_HUNKS
        assert editor.unread() <= {"window/showMessage", "textDocument/publishDiagnostics"}


def test_a_question_that_the_client_refuses_moves_to_the_code_actions(server, project):
    with Editor({"baseUrl": server.url}, CAPABILITIES) as editor:
        editor.open(project / "sample.py", SOURCE)
        server.replies.append(Stream([PASS], release=threading.Event()))
        editor.run(READABILITY)
        editor.refuse(editor.expect("window/showMessageRequest"), -32601)
        editor.expect("window/showMessage")
        editor.run(next(title for title in editor.actions() if "“Never" in title))
        assert server.waiting.wait(60)


def test_a_request_after_shutdown_is_invalid():
    editor = Editor({})
    try:
        editor.result(editor.request("shutdown"))
        assert editor.result(editor.command("sr-lsp.cancel"))["error"]["code"] == -32600
        editor.notify("exit")
        assert editor.process.wait(60) == 0
    finally:
        editor.process.kill()
