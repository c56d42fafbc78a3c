"""A review as VS Code and Neovim conduct it: through `sr-lsp/review` and the commands."""

import json
import re
import threading
from pathlib import Path

import pytest

from sr_lsp.config.rubrics.load import load_rubric
from tests.support.helpers import code
from tests.support.lsp_client import RICH, Editor, offset_in
from tests.support.scripted import PASS, Refusal, Stream, block, critique, critique_saying, renames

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


def again(editor, server, run, rewrite, instruction="Inline it."):
    server.replies.append(block(rewrite))
    editor.finished(editor.command("sr-lsp.again", run=run, instruction=instruction))
    return review(
        editor, holds=lambda e: instruction in e["iterations"][-1]["html"] and e["reveal"]
    )


def picked(editor, run, iteration):
    editor.result(editor.command("sr-lsp.pick", run=run, iteration=iteration))
    return review(editor, holds=lambda review: review["reveal"] == "asked")


INLINED = "def first():\n    text = load()\n    return text, parse(text[:])\n"
SECOND = SOURCE[SOURCE.index("\n\ndef second") :]


def test_a_fix_can_be_refined_again(editor, server):
    server.replies += [critique(), critique(), renames(s="text")]
    editor.finished(editor.run("Self-Refine selection: critique only"))
    editor.diagnostics(lambda found: len(found) == 2)
    run = editor.finished(editor.run("Self-Refine: fix this finding (s)", 1, 4))
    assert again(editor, server, run, INLINED)["proposal"]["iteration"] == 2
    assert "t = parse(text)" in server.requests[-1]["messages"][-1]["content"]
    editor.command("sr-lsp.accept", run=run)
    assert editor.apply_edit() == INLINED + SECOND


def test_again_and_pick_go_on_from_accepted_hunks(editor, server):
    run = proposed(editor, server)["run"]
    editor.command("sr-lsp.accept", run=run, hunks=[0])
    editor.type("import os\n" + editor.apply_edit())
    shown = again(editor, server, run, INLINED)
    assert shown["proposal"]["text"] == "import os\n" + INLINED + SECOND
    assert [(e["line"], e["why"]) for e in shown["proposal"]["hunks"]] == [
        (4, "You asked: Inline it.")
    ]
    assert titles(picked(editor, run, 1)) == ["rename `t` to `tree`"]
    editor.command("sr-lsp.accept", run=run)
    assert "    text = load()\n    tree = parse(text)\n" in editor.apply_edit()


def test_picking_an_earlier_iteration_keeps_what_was_accepted_from_a_later_one(editor, server):
    replies = [critique(), renames(s="text"), critique(score=3), renames(t="tree"), PASS]
    run = proposed(editor, server, replies)["run"]
    editor.command("sr-lsp.accept", run=run, hunks=[1])
    editor.apply_edit()
    assert titles(picked(editor, run, 1)) == ["rename `s` to `text`"]


def test_again_and_pick_go_on_from_an_edit_by_hand(editor, server):
    run = proposed(editor, server)["run"]
    editor.type(SOURCE.replace("s = load()", "s = load(1)"))
    assert "text = load(1)" in picked(editor, run, 1)["proposal"]["text"]
    editor.type(SOURCE.replace("return s, t\n", "t = t or s\n    return t, s\n"))
    review(editor, "stale")
    shown = again(editor, server, run, INLINED)
    assert "    t = t or s\n    return t, s\n" in server.prompt()
    assert shown["proposal"]["text"] == INLINED + SECOND


def test_a_refused_key_has_a_cure_and_a_new_one_is_used(editor, server):
    run = proposed(editor, server)["run"]
    server.replies.append(Refusal(401, {"error": "no"}))
    editor.finished(editor.command("sr-lsp.again", run=run, instruction="Inline it."))
    problem = editor.expect("sr-lsp/problem")["params"]
    assert problem["cure"] == "key"
    assert problem["message"].endswith("answered 401 (no). Set a key for this endpoint.")
    settings = {"baseUrl": server.url, "model": "other", "noRun": True, "apiKey": "new-key"}
    editor.notify("workspace/didChangeConfiguration", settings={"sr-lsp": settings})
    shown = again(editor, server, run, INLINED)
    assert server.headers[-1]["Authorization"] == "Bearer new-key"
    assert shown["summary"].startswith("other: 400 tokens in")


def test_the_gain_comes_first_and_a_rejected_hunk_can_be_restored(editor, server):
    shown = proposed(editor, server)
    run, proposal = shown["run"], shown["proposal"]
    assert proposal["headline"] == "Clear names 0% → 100%"
    assert (proposal["chart"], proposal["unchecked"]) == ([], [])
    editor.type("\n" + SOURCE)
    editor.result(editor.command("sr-lsp.reject", run=run, hunks=[0]))
    proposal = review(editor, holds=lambda review: review["proposal"]["rejected"])["proposal"]
    assert proposal["gains"] == [{"label": "Clear names", "before": "0%", "after": "50%"}]
    naming = proposal["scores"][0]
    assert (naming["before"], naming["after"]) == ("0.00, scores 0.00", "1.00, scores 1.00")
    assert naming["reasons"][0].startswith("+ No longer: Unclear names")
    assert [(e["line"], e["ranges"]) for e in proposal["rejected"]] == [(3, [])]
    editor.result(editor.command("sr-lsp.restore", run=run, hunks=[0]))
    editor.command("sr-lsp.accept", run=run)
    assert "return text, tree" in editor.apply_edit()


def test_a_second_click_on_accept_does_nothing(editor, server):
    run = proposed(editor, server)["run"]
    for hunks in ([0], None):
        clicks = [editor.command("sr-lsp.accept", run=run, hunks=hunks) for _ in range(2)]
        editor.apply_edit()
        assert all("error" not in editor.result(each) for each in clicks)
    assert not {"workspace/applyEdit", "sr-lsp/problem"} & {e.get("method") for e in editor._unread}


def unchecked(proposal):
    text = proposal["text"]
    return [
        text[offset_in(text, e["start"]) : offset_in(text, e["end"])] for e in proposal["unchecked"]
    ]


def test_where_nothing_ran_a_whole_rewrite_is_unchecked_and_can_be_left(editor, server):
    run = proposed(editor, server)["run"]
    proposal = again(editor, server, run, INLINED)["proposal"]
    assert unchecked(proposal) == ["return text, parse(text[:])"]
    assert [each["checked"] for each in proposal["hunks"]] == [True, True, False]
    editor.command("sr-lsp.accept", run=run, checked=True)
    assert "    tree = parse(text)\n    return text, tree\n" in editor.apply_edit()


def running(editor, server, source, replies, **argument):
    settings = {"baseUrl": server.url, "model": "scripted", "maxIterations": 1}
    editor.notify(
        "workspace/didChangeConfiguration", settings={"sr-lsp": settings | {"noRun": False}}
    )
    editor.type(source)
    server.replies += replies
    server.answer = lambda request: PASS
    top = {key: {"line": 0, "character": 0} for key in ("start", "end")}
    started = editor.command("sr-lsp.refine", uri=editor.uri, range=top, **argument)
    question = editor.expect("window/showMessageRequest")
    editor.answer(question, question["params"]["actions"][0])
    editor.finished(started)
    return review(editor, holds=lambda review: review["reveal"])


def test_only_the_lines_that_no_input_reached_are_unchecked(editor, server):
    source = code("""
        def size(n: int):
            t = n + n
            if n * n < 0:
                return n + n + n
            return t
    """)
    rewrite = source.replace("t = n + n", "t = 2 * n").replace("n + n + n", "3 * n")
    rewrite = rewrite.replace("if n * n < 0", "if 0 > n * n").replace(" t", " doubled")
    proposal = running(editor, server, source, [block(rewrite)], instruction="Tidy.")["proposal"]
    assert unchecked(proposal) == ["return 3 * n"]
    assert proposal["evidence"][0].startswith("unverified: No input reached")
    assert "--example" not in json.dumps(proposal)


@pytest.mark.slow
def test_the_speed_up_is_the_headline_and_its_evidence_is_given_once(editor, server):
    source = code("""
        def common(left: list[int], right: list[int]):
            return [each for each in left if each in right]
    """)
    rewrite = source.replace("    return", "    wanted = set(right)\n    return").replace(
        "in right]", "in wanted]"
    )
    aspects = tuple(load_rubric("optimization", Path()).aspects)
    replies = [critique(aspects=aspects), block(rewrite)]
    shown = running(editor, server, source, replies, task="optimization")
    proposal, last = shown["proposal"], shown["iterations"][-1]
    assert re.fullmatch(r"[\d,.]+ times faster on made-up input", proposal["headline"])
    assert proposal["headline"] in last["title"]
    assert proposal["gains"][0]["label"].startswith("Time at n = ")
    assert {*proposal["chart"][0]} == {"size", "old", "new"}
    assert "Behaved as" in proposal["evidence"][0]
    assert "Behaved as" not in last["html"]


def test_a_finding_is_put_in_the_function_that_the_critic_means(editor, server):
    editor.type(SOURCE.replace("u", "s").replace("retsrn", "return"))
    reason = ("s = load()", "naming", "In `second`, this hides that it is raw text.", "Say so.")
    server.replies.append(critique_saying(reason))
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 10, "character": 0}}
    editor.command("sr-lsp.critique", uri=editor.uri, range=whole)
    found = editor.diagnostics(lambda found: any("raw text" in each["message"] for each in found))
    assert [(e["range"]["start"]["line"], "raw text" in e["message"]) for e in found] == [
        (1, False),
        (2, False),
        (7, True),
        (8, False),
    ]
    assert 'names the "function"' in server.prompt(0)


def test_a_rename_gives_the_critics_reason(editor, server):
    reason = ("t = parse(s)", "naming", "One letter hides that this is a syntax tree.", "Say so.")
    shown = proposed(editor, server, [critique_saying(reason), *RENAMES[1:]])
    assert ["syntax tree" in each["why"] for each in shown["proposal"]["hunks"]] == [False, True]


def test_an_iteration_that_changed_nothing_has_no_critique_of_its_own(editor, server):
    first = critique(findings=[("load()", "structure")])
    shown = proposed(editor, server, [first, renames(), block(INLINED), PASS])
    assert shown["iterations"][1]["lines"][1:] == ["It changed nothing."]
    assert "unclear" not in shown["iterations"][1]["html"]


def test_a_small_models_names_and_hunks_are_shown_as_they_come(editor, server):
    source = code("""
        def busiest(visits):
            \"\"\"The page with the most visits that were not made by robots.\"\"\"
            foo = {}
            for visit in visits:
                if visit.is_human:
                    foo[visit.page] = foo.get(visit.page, 0) + 1
                    visit.mark()
            bar = None
            for page in foo:
                if bar is None or foo[page] > foo[bar]:
                    bar = page
            return bar
    """)
    seen = {"`bar`": threading.Event(), "`step`": threading.Event()}

    def answer(request):
        asked = re.search(r"Rename (`\w+`)", request["messages"][-1]["content"])[1]
        assert asked not in seen or seen[asked].wait(60)
        return {"`foo`": "visits_by_page", "`bar`": "busiest_page", "`step`": "count_visits"}[asked]

    server.answer = answer
    settings = {"baseUrl": server.url, "model": "m", "noRun": True, "profile": "small"}
    editor.notify("workspace/didChangeConfiguration", settings={"sr-lsp": settings})
    editor.type(source)
    run = editor.run(READABILITY, 0)
    editor.diagnostics(lambda found: any("Call it `visits_by_page`" in e["message"] for e in found))
    seen["`bar`"].set()
    early = review(editor, "running", lambda review: review["reveal"])
    assert titles(early) == ["rename `foo` to `visits_by_page`", "rename `bar` to `busiest_page`"]
    editor.result(editor.command("sr-lsp.reject", run=early["run"], hunks=[1]))
    seen["`step`"].set()
    editor.finished(run)
    assert titles(review(editor)) == ["rename `foo` to `visits_by_page`", "extract `_count_visits`"]
