"""Every arm of `sr-lsp eval`, for control flow."""

import json
from pathlib import Path

import pytest

from sr_lsp.cli.main import main
from sr_lsp.evaluate.arms import ARMS
from sr_lsp.evaluate.baselines import prompts_for
from tests.support.scripted import PASS, block, critique, renames

pytestmark = pytest.mark.usefixtures("project")

CODE = "n = int(input())\nt = n * 2\nprint(t)\n"
CLEAR = CODE.replace("n = ", "size = ").replace("t = n", "double = size").replace("(t)", "(double)")
WRONG = CLEAR.replace("2", "3")


def model(request):
    last = request["messages"][-1]["content"]
    if "These do the same job" in last:
        return json.dumps({"better": "A" if "* 2" in last.partition("B:")[0] else "B"})
    if "The code to review" in last:
        return PASS if "size" in last + request["messages"][-2]["content"] else critique()
    if '"rewordings"' in last:
        return renames(n="size", t="double")
    if "Review the latest" in last:
        return "Rename n, which says nothing of what it holds. This code is readable."
    return block(CLEAR if request.get("seed") == 1 or "not behave" in last else WRONG)


def test_every_arm(server, capsys):
    row = {"id": "a", "code": CODE, "tests": [{"input": "617\n", "output": "1234\n"}]}
    Path("data.jsonl").write_text(json.dumps(row))
    server.answer = model
    flags = ["--base-url", server.url, "--max-iterations=2", "--judge-model=judge", "--arm=all"]
    assert main(["eval", "data.jsonl", *flags, "--format=json"]) == 0
    found, asked = json.loads(capsys.readouterr().out), len(server.requests)
    arms = found["arms"]
    assert list(arms) == list(ARMS)
    assert {name for name, arm in arms.items() if arm["broken"]} == {
        "direct",
        *(e for e in ARMS if "paper" in e),
    }
    assert [
        arms[name]["working_ratio"]["value"]
        for name in ("paper", "ours", "best-of-n", "ours-no-edits")
    ] == [0, 1, 1, 1]
    assert arms["ours"]["by_iteration"] == [0, 1, 1]
    assert [
        arms[name]["usage"]["calls"]["value"] for name in ("direct", "paper", "paper-no-feedback")
    ] == [1, 4, 2]
    assert found["preferences"]["paper"] == {"wins": 1, "losses": 0, "ties": 0}
    prompts = [request["messages"][-1]["content"] for request in server.requests]
    assert any("The code to review" in each and "Measured" not in each for each in prompts)
    assert "1234" not in str(server.requests)

    assert main(["eval", "data.jsonl", *flags]) == 0
    assert len(server.requests) == asked
    assert "100% (21% to 100%)" in Path("eval-readability/report.html").read_text()


def test_the_sample_works_at_once(server, capsys):
    server.answer = lambda request: request["messages"][-1]["content"].replace(
        "```\n", "pass\n```\n"
    )
    assert main(["eval", "--base-url", server.url, "--arm=direct", "--format=json"]) == 0
    direct = json.loads(capsys.readouterr().out)["arms"]["direct"]
    assert (direct["changed"], direct["broken"]) == (6, 0)


@pytest.mark.parametrize("arm", ["ours", "ours-no-counterexamples"])
def test_a_counterexample_can_be_withheld(server, arm):
    row = {"id": "a", "code": CLEAR, "tests": [{"input": "1\n", "output": "2\n"}]}
    Path("data.jsonl").write_text(json.dumps(row))
    server.replies += [critique(findings=[("* 2", "structure")]), block(WRONG), block(WRONG)]
    assert main(["eval", "data.jsonl", "--base-url", server.url, "--arm", arm]) == 0
    assert ("It is wrong." in server.prompt(), "does not behave" in server.prompt()) == (
        arm != "ours",
        arm == "ours",
    )


def test_without_measurements_a_small_model_still_acts_on_its_own_findings(server):
    row = {"id": "a", "code": CLEAR, "tests": [{"input": "1\n", "output": "2\n"}]}
    Path("data.jsonl").write_text(json.dumps(row))
    server.replies += [critique(findings=[("* 2", "structure")]), block(WRONG), block(WRONG)]
    flags = ["--base-url", server.url, "--profile=small", "--arm=ours-no-measurements"]
    assert main(["eval", "data.jsonl", *flags]) == 0
    assert "Act on your findings" in server.prompt()


@pytest.mark.parametrize(
    ("feedback", "ends"),
    [
        ("This code is not slow.", True),
        ("This code is not slow. It uses a set instead of a list, and needs no change.", True),
        ('The use of a heap is optimal, and no line is wrong. "This code is not slow."', True),
        ("The inner loop is still quadratic. This code is not slow.", False),
        ("This code is not slow. Use a deque for the queue.", False),
        ("This code is not slow\n- **Use** a deque for the queue", False),
        ("This code is not slow\n1) Move the sort out of the loop", False),
        ("The names don't convey their purpose. This code is not slow.", False),
        ("The nested loops are hard to follow. This code is not slow.", False),
        ("Sorting is optimal here. No further changes are needed.", True),
        ("The sort is the costliest line.", False),
    ],
)
def test_the_papers_loop_ends_on_closing_words_with_praise_but_not_with_a_fault(feedback, ends):
    assert prompts_for("optimization").is_satisfied_in(feedback) is ends


def test_a_problem_that_fails_its_own_tests_is_refused_before_any_request(server, capsys):
    rows = [
        {"id": name, "code": CODE, "tests": [{"input": "1\n", "output": output}]}
        for name, output in (("sound", "2\n"), ("faulty", "3\n"))
    ]
    Path("data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert main(["eval", "data.jsonl", "--base-url", server.url]) == 2
    assert "fail before any change: faulty." in capsys.readouterr().err
    assert server.requests == []


def test_one_run_of_a_program_leaves_its_memory_to_the_next(server, capsys):
    hungry = "def size():\n    return len(table)\ntable = bytes(600 * 2**20)\nprint(size() > 0)\n"
    row = {"id": "a", "code": hungry, "tests": [{"input": "", "output": "True\n"}] * 3}
    Path("data.jsonl").write_text(json.dumps(row))
    server.replies.append(block(hungry.replace("table", "zeros")))
    flags = ["--base-url", server.url, "--arm=direct", "--format=json"]
    assert main(["eval", "data.jsonl", *flags]) == 0
    direct = json.loads(capsys.readouterr().out)["arms"]["direct"]
    assert (direct["changed"], direct["broken"]) == (1, 0)
