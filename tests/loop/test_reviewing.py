"""A strong model's run: one whole revision, its review, and what follows from that."""

import json
import time

import pytest

from sr_lsp import api
from sr_lsp.checks.check import Checker
from sr_lsp.cli.main import main
from tests.support.helpers import code, refine
from tests.support.scripted import PASS, block, critique, renames

pytestmark = pytest.mark.usefixtures("project")

CART = code("""
    class Cart:
        def price(self, item):
            if item.stocked:
                if item.cost > 10:
                    return item.cost * 2
            return 0
""")
TARGET = "sample.py::Cart.price"
FAULTED = critique(findings=[("if item.stocked:", "structure")])
PROVABLE, UNPROVABLE = "item.stocked and item.cost > 10", "item.cost > 10 and item.stocked"


def rewrite(test=PROVABLE, name="_is_dear"):
    helper = f"def {name}(item):\n    return {test}\n\n\n" if test else ""
    return block(f"{helper}def price(self, item):\n    return item.cost * 2 if {name}(item) else 0")


def run(server, capsys, *replies, flags=("--no-run",)):
    return refine(server, capsys, CART, replies, *flags, target=TARGET)


def asked(server, at):
    return server.requests[at]["messages"][-1]["content"]


def test_three_calls_and_the_code_is_sent_once(server, capsys):
    result = run(server, capsys, FAULTED, rewrite(), PASS)
    assert (result["verdict"], result["usage"]["calls"]) == ("proved", 3)
    assert server.prompt().count("def price") == 2  # Ours, and the model's own.
    assert server.prompt().count("The file uses") == 1
    assert "functions 2" in asked(server, 2)
    assert result["after"]["function_units"] == 2


def reviewed(revision):
    return f"{critique(score=4, findings=[('def price', 'structure')])}\n{revision}"


def test_where_the_proof_failed_goes_into_the_review_whose_reply_holds_the_mend(server, capsys):
    result = run(server, capsys, FAULTED, rewrite(UNPROVABLE), reviewed(rewrite()))
    assert "the original reads `item.stocked`" in asked(server, 2)
    assert (result["stop_reason"], result["best_iteration"]) == ("settled", 2)
    assert {each["verdict"] for each in result["hunks"]} == {"proved"}
    assert result["usage"]["calls"] == 3


def test_the_model_may_keep_a_version_that_is_not_proved(server, capsys):
    result = run(server, capsys, FAULTED, rewrite(UNPROVABLE), PASS)
    assert (result["verdict"], result["error"]) == ("unverified", None)


def test_a_second_revision_that_fails_its_check_costs_nothing(server, capsys):
    result = run(server, capsys, FAULTED, rewrite(), reviewed(rewrite("missing(item)")))
    assert (result["verdict"], result["best_iteration"]) == ("proved", 1)


def test_a_rubrics_own_feedback_prompt_is_used_for_revisions_too(server, capsys, project):
    (project / "team.toml").write_text(
        'version = 1\nextends = "readability"\n[prompts]\nfeedback = "Our way: $code"'
    )
    run(server, capsys, FAULTED, rewrite(), PASS, flags=("--no-run", "--task", "team.toml"))
    assert asked(server, 2).startswith("Our way:")


def test_the_critic_names_what_a_measure_suspects_or_lets_it_stand(server, capsys):
    source = "def area(qq, zz):\n    return qq * zz + qq\n"
    names = [{"old": "qq", "new": "width"}, {"old": "zz", "new": "zz"}]
    first = json.dumps(json.loads(PASS) | {"names": names})
    result = refine(server, capsys, source, [first, renames(), block(source)], "--no-run")
    assert [each["fix"] for each in result["iterations"][0]["findings"]] == ["Name it `width`."]


@pytest.mark.parametrize("later", [rewrite(name="_doubles"), rewrite("")])
def test_a_later_rewrite_may_drop_or_keep_an_earlier_helper(server, capsys, later):
    review = critique(score=4, findings=[("item.cost > 10", "structure")])
    result = run(
        server,
        capsys,
        FAULTED,
        rewrite(),
        review,
        later.replace(
            "    return item.cost *", "    # Dear goods are taxed.\n    return item.cost *"
        ),
    )
    assert result["iterations"][1]["findings"][0]["line"] == 2
    assert (result["verdict"], result["best_iteration"]) == ("proved", 2)
    assert result["diff"].count("+def _") == 1


def test_an_import_goes_with_the_version_that_needed_it(server, capsys):
    first = block("import operator\ndef price(self, item):\n    return operator.mul(item.cost, 2)")
    result = run(server, capsys, FAULTED, first, reviewed(rewrite()))
    assert result["verdict"] == "proved" and "operator" not in result["diff"]


def test_a_wavering_score_does_not_sink_a_later_checked_version(server, capsys):
    review = json.loads(critique(score=4, findings=[("def price", "structure")]))
    review["scores"]["structure"] = 3
    again = {**review, "scores": review["scores"] | {"comments": 3}, "verdict": "PASS"}
    replies = FAULTED, rewrite(), json.dumps(review), rewrite(name="_doubles"), json.dumps(again)
    result = run(server, capsys, *replies)
    first, second = (each["score"] for each in result["iterations"][1:])
    assert second < first and result["best_iteration"] == 2


def test_one_reply_holds_a_rewrite_and_edits(server, capsys):
    result = run(server, capsys, FAULTED, f"{rewrite()}\n{renames(item='product')}", PASS)
    assert [each["kind"] for each in result["hunks"] if each["interface"]] == ["rename"], result[
        "iterations"
    ][1]["refused"]
    assert "def _is_dear(item)" in asked(server, 2) and "(self, product)" in asked(server, 2)


def test_no_edits_lead_to_a_rewrite(server, capsys):
    first = critique(findings=[("item", "naming")])
    assert run(server, capsys, first, renames(), rewrite(), PASS)["best_iteration"] == 2


def test_a_teams_rubric_is_asked_for_what_its_critique_found(server, capsys, project):
    (project / "team.toml").write_text(
        'version = 1\n[aspects.flat]\nquestion = "Flat?"\n[aspects.type-hints]\nquestion = "Typed?"'
    )
    aspects = ("flat", "type-hints")
    first = json.loads(critique(findings=[("def price", e) for e in aspects], aspects=aspects))
    first["scores"]["type-hints"] = 1
    typed = rewrite().replace("self, item)", "self, item) -> float")
    replies = json.dumps(first), typed, critique("PASS", 5, aspects=aspects)
    result = run(server, capsys, *replies, flags=("--no-run", "--task", "team.toml"))
    assert "first: type-hints, flat." in asked(server, 1) and "-> float" in result["diff"]


def test_checking_takes_none_of_the_models_time(server, capsys, monkeypatch):
    real, clock, spent = Checker.evidence, time.monotonic, []

    async def slow(*given):
        spent.append(1000)
        return await real(*given)

    monkeypatch.setattr(Checker, "evidence", slow)
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(spent))
    assert run(server, capsys, FAULTED, rewrite(), PASS)["stop_reason"] == "pass"


def test_a_bug_is_confirmed_only_by_a_call_that_fails_as_foretold(server, capsys):
    source = "def mean(row):\n    return sum(row) / len(row)\n"
    calls = ["rows = []\nmean(rows)", "mean([1])", "1 / 0"]
    bugs = [
        {"quote": "len(row)", "problem": "No rows.", "call": each, "raises": "ZeroDivisionError"}
        for each in calls
    ]
    result = refine(server, capsys, source, [json.dumps(json.loads(PASS) | {"bugs": bugs})])
    first = result["iterations"][0]
    assert [each["failing_input"] for each in first["bugs"]] == [calls[0], None, None]
    assert first["bugs"][0]["failure"].startswith("raises ZeroDivisionError")
    assert (first["bugs"][0]["line"], first["findings"], result["changed"]) == (2, [], False)


def test_an_instruction_takes_one_call(server, capsys, project):
    result = run(server, capsys, rewrite(), flags=("--no-run", "--instruction", "Name the test"))
    assert (result["stop_reason"], result["verdict"]) == ("as-asked", "proved")
    server.replies.append(rewrite())
    given = {"instruction": "Flatten it", "base_url": server.url, "no_run": True}
    assert "_is_dear" in api.refine(project / "sample.py", "Cart.price", **given)["source"]
    assert "Name the test" in asked(server, 0) and "Flatten it" in asked(server, 1)


def test_context_comes_from_resolving_names(capsys, project):
    files = {
        ".gitignore": "private.py\n",
        "private.py": "def token():\n    return 'kept at home'\n",
        "tools.py": "def link(path):\n    return path + '.lnk'\n",
        "user.py": "from sample import Home\nHome().install('real')\n",
        "other.py": "import pip, sample\npip.install('false')\n",
        "sample.py": code("""
            import private, tools
            class Home:  # (a) -> b
                def link(self):
                    return 'the own link'
                def install(self, path):
                    return tools.link(path), private.token()
        """),
    }
    (project / ".git").mkdir(exist_ok=True)
    for name, text in files.items():
        (project / name).write_text(text)
    main(["refine", "sample.py::Home.install", "--dry-run", "--profile", "capable"])
    shown = capsys.readouterr().out
    assert all(each in shown for each in (".lnk", "install('real')", "no type hints"))
    assert not any(each in shown for each in ("own link", "'false'", "kept at home"))
