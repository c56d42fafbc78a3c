"""A review as VS Code and Neovim conduct it: through `sr-lsp/review` and the commands."""

import threading

import pytest

from tests.support.helpers import code
from tests.support.lsp_client import RICH, Editor
from tests.support.scripted import PASS, Stream, block, critique, renames

READABILITY = "Self-Refine selection: readability"
SOURCE = code("""
    def first():
        s = load()
        t = parse(s)
        return s, t


    def second():
        u = load()
        v = parse(u)
        return u, v
""")
RENAMES = [critique(), renames(s="text", t="tree"), PASS]


@pytest.fixture
def editor(server, project):
    settings = {"baseUrl": server.url, "model": "scripted", "noRun": True, "liveFindings": False}
    with Editor(settings, RICH) as running:
        running.open(project / "sample.py", SOURCE)
        yield running


def review(editor, state="proposed", holds=lambda review: True):
    def is_it(review):
        return (review["state"], review["version"]) == (state, editor.version) and holds(review)

    return editor.expect("sr-lsp/review", is_it)["params"]


def proposed(editor, server, replies=RENAMES, line=0):
    server.replies += replies
    run = editor.finished(editor.run(READABILITY, line))
    return review(editor, holds=lambda review: review["run"] == run and review["reveal"])


def titles(review):
    return [hunk["title"] for hunk in review["proposal"]["hunks"]]


def test_hunks_are_settled_one_by_one_and_an_undo_brings_one_back(editor, server):
    shown = proposed(editor, server)
    assert titles(shown) == ["rename `s` to `text`", "rename `t` to `tree`"]
    for hunk in shown["proposal"]["hunks"]:
        assert (hunk["verdict"], bool(hunk["why"])) == ("proved", True)
    assert [len(hunk["ranges"]) for hunk in shown["proposal"]["hunks"]] == [3, 2]

    editor.command("sr-lsp.accept", run=shown["run"], hunks=[1])
    assert editor.apply_edit() == SOURCE.replace(" t", " tree")
    assert titles(review(editor)) == ["rename `s` to `text`"]
    editor.type(SOURCE)
    assert titles(review(editor)) == titles(shown)

    editor.result(editor.command("sr-lsp.reject", run=shown["run"], hunks=[0]))
    editor.command("sr-lsp.accept", run=shown["run"])
    assert editor.apply_edit() == SOURCE.replace(" t", " tree")
    editor.expect("sr-lsp/review", lambda review: review["state"] == "closed")


def test_a_proposal_goes_stale_and_comes_back(editor, server):
    run = proposed(editor, server)["run"]
    editor.type(SOURCE.replace("parse(s)", "parse(s, 1)"))
    assert review(editor, "stale")["proposal"] is None
    assert "Nothing will be overwritten" in editor.expect("sr-lsp/problem")["params"]["message"]
    editor.type(SOURCE.replace("parse(u)", "parse(u"))
    review(editor)
    editor.command("sr-lsp.accept", run=run, hunks=[1])
    assert editor.apply_edit() == SOURCE.replace("parse(u)", "parse(u").replace(" t", " tree")


def test_a_moved_proposal_is_checked_again(editor, server):
    run = proposed(editor, server)["run"]
    editor.type("import sys\nload = lambda: sys._getframe(1).f_locals\n" + SOURCE + "    w = 1\n")
    assert "    w = 1\n" in review(editor)["proposal"]["text"]
    editor.type(SOURCE.replace("    return s, t\n", "    return s, t\n    tree = 1\n"))
    editor.result(editor.command("sr-lsp.accept", run=run))
    editor.expect("sr-lsp/problem", lambda params: "Nothing changed" in params["message"])


def test_two_runs_go_on_together(editor, server):
    release = threading.Event()
    server.replies.append(Stream([critique()], release=release))
    slow = editor.run(READABILITY)
    assert server.waiting.wait(60)
    quick = proposed(editor, server, [critique(), renames(u="text"), PASS], line=7)
    editor.command("sr-lsp.accept", run=quick["run"])
    editor.apply_edit()
    server.replies += RENAMES[1:]
    release.set()
    editor.command("sr-lsp.accept", run=editor.finished(slow))
    assert editor.apply_edit().count("text = load()") == 2


def test_an_instruction_joins_the_history_and_any_passing_iteration_can_be_picked(editor, server):
    run = proposed(editor, server)["run"]
    rewrite = "def first():\n    text = load()\n    return text, parse(text)"
    server.replies.append(block(rewrite))
    editor.finished(editor.command("sr-lsp.again", run=run, instruction="Inline tree."))
    assert '"new": "tree"' in server.prompt()
    assert "Inline tree." in server.prompt()
    shown = review(editor, holds=lambda review: review["proposal"]["iteration"] == 2)
    assert shown["proposal"]["text"].startswith(rewrite)
    assert [each["passing"] for each in shown["iterations"]] == [False, True, True]

    editor.result(editor.command("sr-lsp.pick", run=run, iteration=0))
    assert "Pick another" in editor.expect("sr-lsp/problem")["params"]["message"]
    editor.result(editor.command("sr-lsp.pick", run=run, iteration=1))
    editor.command("sr-lsp.accept", run=run)
    assert "tree = parse(text)" in editor.apply_edit()


def test_critique_only_then_fix_one_finding(editor, server):
    server.replies.append(critique(findings=[("load()", "structure")]))
    editor.finished(editor.run("Self-Refine selection: critique only"))
    assert (review(editor, "finished")["proposal"], len(server.requests)) == (None, 1)
    found = editor.diagnostics(lambda found: len(found) == 3)
    assert [(editor.quoted(each["range"]), each["code"]) for each in found] == [
        ("s", "naming"),
        ("t", "naming"),
        ("load()", "structure"),
    ]
    assert found[2]["message"] == "It is unclear. Make it clear."

    server.replies += RENAMES
    assert list(editor.actions(2, 4, only=["quickfix"])) == ["Self-Refine: fix this finding (t)"]
    editor.run("Self-Refine: fix this finding (t)", 2, 4)
    fix = review(editor)
    assert titles(fix) == ["rename `t` to `tree`"]
    editor.command("sr-lsp.accept", run=fix["run"])
    editor.apply_edit()
    assert [editor.quoted(each["range"]) for each in editor.diagnostics()] == ["s", "load()"]


def test_a_hunk_brings_the_hunks_that_it_needs(editor, server):
    source = "def first():\n    text = load(1)\n    tree = parse(text)\n    return load(1), tree\n"
    helper = "def _fetch():\n    return load(1)\n\n\n"
    editor.type(source)
    rewrite = block(helper + source.replace("load(1)", "_fetch()"))
    shown = proposed(editor, server, [critique(findings=[("load(1)", "structure")]), rewrite, PASS])
    assert [hunk["needs"] for hunk in shown["proposal"]["hunks"]] == [[], [0], [0]]
    editor.command("sr-lsp.accept", run=shown["run"], hunks=[1])
    assert editor.apply_edit() == helper + source.replace("load(1)", "_fetch()", 1)


def test_a_caller_that_is_not_yet_saved_is_context(editor, server, project):
    (project / "pyproject.toml").touch()
    (project / "caller.py").touch()
    sample = editor.uri
    editor.open(project / "caller.py", "from sample import first\n\nunsaved = first()\n")
    editor.uri, editor.text = sample, SOURCE
    proposed(editor, server)
    assert "unsaved = first()" in server.prompt(0)
