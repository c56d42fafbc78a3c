"""The loop with a profile and a race in it. The race's samples are scripted, like the replies."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from sr_lsp.cli.main import main
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.tasks import hot_spots, pieces
from sr_lsp.timing.estimate import estimate
from sr_lsp.timing.family import Family
from sr_lsp.timing.profile import LineCost, LineProfile
from sr_lsp.timing.race import Race
from sr_lsp.timing.timing import Point
from tests.support.helpers import code, refine, rewrite, unit_in, verify
from tests.support.scripted import block, critique

pytestmark = pytest.mark.usefixtures("project")

REVISE = critique(aspects=("algorithm", "waste"))
SLOW = code('''
    def total(values: list[int]):
        """Add <b>them</b> up."""
        result = 0
        for value in values:
            result += value
        return result
''')
SUM, FOLD, WRONG = (
    block(f"def total(values: list[int]):\n    return {each}")
    for each in ("sum(values)", "sum(iter(values))", "sum(set(values))")
)


@pytest.fixture
def speedups(monkeypatch):
    """What the races at the largest size will show, in turn."""
    coming = []

    async def at(race, size, most_pairs=None):
        return estimate(size, [(1.0 if most_pairs else coming.pop(0), 1.0)] * 6)

    async def curve(race):
        return [Point(size, seconds, seconds) for size, seconds in race.workload.points]

    monkeypatch.setattr(Race, "at", at)
    monkeypatch.setattr(Race, "curve", curve)
    monkeypatch.setattr("sr_lsp.timing.workloads._KEPT", 1)
    return coming


def optimize(server, capsys, replies, *flags, source=SLOW):
    return refine(server, capsys, source, replies, "--task", "optimization", *flags)


def test_the_profile_and_each_result_go_back_to_the_model(server, capsys, speedups):
    speedups += [1.0, 30.0, 20.0]
    result = optimize(server, capsys, [REVISE, WRONG, FOLD, SUM], "--report", "run.html")
    assert re.search(r"`: \d+% of the time; runs [\d,]+ times at n = ", server.prompt(0))
    assert "Let builtins and comprehensions" in server.prompt(1)
    assert re.search(r"On total\(\[(.+), \1\]\), result differs", server.prompt(2))
    assert "no faster: 1.00 s before and 1.00 s after" in server.prompt(3)
    assert (result["best_iteration"], result["stop_reason"]) == (3, "threshold")
    assert result["timing"]["speedup"] == 20, "the confirming race is the one reported"
    assert '-    """Add' not in result["diff"] and result["notes"] == []

    page = Path("run.html").read_text("utf-8")
    assert page.count("<details") == 4 and "<svg" in page and "sum(set(values))" in page
    assert "<b>" not in page and "&lt;b&gt;them" in page


def test_a_speed_up_that_is_not_confirmed_is_not_proposed(server, capsys, speedups):
    speedups += [30.0, 1.0]
    result = optimize(server, capsys, [REVISE, SUM], "--write")
    assert (result["changed"], result["written"], result["timing"]) == (False, False, None)
    assert "a second did not agree" in " ".join(result["iterations"][1]["refused"])


@pytest.mark.slow
def test_the_fastest_of_several_candidates_is_kept(server, capsys, speedups):
    speedups += [2.0, 40.0, 40.0]
    result = optimize(server, capsys, [REVISE, FOLD, SUM], "--candidates", "2")
    assert (result["usage"]["calls"], len(result["iterations"])) == (3, 2)
    assert result["iterations"][1]["score"] == 0.975


def test_a_small_model_sees_a_lesson_and_not_its_own_mistake(server, capsys, speedups):
    speedups += [30.0, 30.0]
    optimize(server, capsys, [REVISE, WRONG, SUM], "--profile", "small")
    *_, demonstration, question = server.requests[2]["messages"]
    assert "def heavy" in demonstration["content"]
    assert "On total([" in question["content"] and "set(values)" not in server.prompt(2)


def test_no_model_is_asked_about_a_program_that_takes_no_time(server, capsys, monkeypatch):
    monkeypatch.setattr("sr_lsp.timing.timer._SHORTEST_PROGRAM", 60)
    result = optimize(server, capsys, [], source="print(int(input()) + 1)\n")
    assert (result["stop_reason"], server.requests) == ("nothing-to-gain", [])


def test_a_report_never_overwrites_source(server, capsys):
    Path("sample.py").write_text(SLOW)
    assert main(["refine", "sample.py", "--base-url", server.url, "--report", "sample.py"]) == 2
    assert Path("sample.py").read_text() == SLOW and "overwrite" in capsys.readouterr().err


def test_only_the_hot_piece_of_a_large_function_is_rewritten():
    filler = "".join(f"    step{at} = {at}\n" for at in range(30))
    source = f"def f(row):\n{filler}    for item in row:\n        step0 += item\n    return step0\n"
    unit = unit_in(source, "f")
    piece = pieces.hot_piece(unit, LineProfile(None, (LineCost(32, 900, 0.9),)))
    assert piece.text == "    for item in row:\n        step0 += item\n"
    reply = pieces.with_the_rest(unit, piece, block("import math\nstep0 += math.fsum(row)"))
    expected = f"import math\ndef f(row):\n{filler}    step0 += math.fsum(row)\n    return step0\n"
    assert rewrite(source, "f", reply).text == expected
    assert pieces.with_the_rest(unit, piece, block(source)) == block(source)
    unlike = block(source.replace("step", "part"))
    assert pieces.with_the_rest(unit, piece, unlike) == unlike


def test_a_reply_may_hold_one_function_of_a_program():
    unit = unit_in("def f(n):\n    return n + n\ndef main():\n    print(f(input()))\nmain()\n")
    assert pieces.answered_piece(unit, block("import re\ndef f(n):\n    return 2 * n")).name == "f"
    assert pieces.answered_piece(unit, block("def main():\n    print(2 * input())\nmain()")) is None


RUBRIC = load_rubric("optimization")
SET_UP = {"array-loop": "import pandas\n"}
NOT_TOLD_BY_SYNTAX_ALONE = {"membership", "building", "query-per-row"}


@pytest.mark.parametrize("name", RUBRIC.lessons)
def test_a_lesson_is_true_and_is_picked_for_its_own_slow_code(name):
    lesson = RUBRIC.lessons[name]
    if name not in NOT_TOLD_BY_SYNTAX_ALONE:
        assert hot_spots.lessons(unit_in(lesson.slow), None, RUBRIC)[0] is lesson
    if name != "query-per-row":
        marks = "input()\n" * (name == "top-level-loop") + SET_UP.get(name, "")
        evidence = verify(marks + lesson.slow, marks + lesson.fast)
        assert evidence.verdict == "tested", evidence.reason


@pytest.mark.parametrize(
    ("kind", "before", "lesson"),
    [
        ("list", "", "membership"),
        ("set", "", "plain-loop"),
        ("list", "paid = set(paid); ", "plain-loop"),
    ],
)
def test_the_timed_call_shows_what_an_unhinted_parameter_is(kind, before, lesson):
    unit = unit_in(f"def f(due, paid):\n    {before}return [e for e in due if e in paid]\n")
    family = Family("", None, 1, {"arguments": {"paid": {"t": kind, "v": [1]}}})
    profile = SimpleNamespace(workload=SimpleNamespace(family=family), share_of=lambda node: 1.0)
    assert hot_spots.lessons(unit, profile, RUBRIC)[0] is RUBRIC.lessons[lesson]


@pytest.mark.slow
def test_the_experiment_judges_both_arms_and_resumes(server, capsys, speedups):
    row = {"id": "a", "function": "total", "slow": SLOW, "test": "assert total([2, 2]) == 4"}
    Path("data.jsonl").write_text(json.dumps(row) + "\n")
    command = [
        "eval",
        "data.jsonl",
        "--task=optimization",
        "--arm=paper",
        "--arm=ours",
        "--out",
        "out",
        "--base-url",
        server.url,
        "--format",
        "json",
    ]
    server.replies += [WRONG, "This code is not slow.", REVISE, SUM]
    speedups += [30.0] * 4
    assert main(command) == 0
    arms = json.loads(capsys.readouterr().out)["arms"]
    assert [(arms[arm]["broken"], arms[arm]["verified"]) for arm in arms] == [(1, 0), (0, 1)]
    assert all("total([2, 2])" not in server.prompt(at) for at in range(4))

    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["arms"] == arms
    results = Path("out/results.jsonl")
    assert [json.loads(line)["arm"] for line in results.read_text().splitlines()] == list(arms)
    results.write_text('{"cut sh')
    assert main([each for each in command if each != "--arm=ours"]) == 0
    assert json.loads(results.read_text().splitlines()[1])["arm"] == "paper"
    assert len(server.requests) == 4, "results, and failing those replies, are reused"
    assert main([*command, "--seed", "1"]) == 2
    assert "another seed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "cause"),
    [("{", "is not a JSON object"), ('{"id": 1}', "has no 'code'"), ("", "no problems")],
)
def test_a_bad_dataset_is_named(capsys, line, cause):
    Path("data.jsonl").write_text(line)
    assert main(["eval", "data.jsonl", "--out", "out"]) == 2
    assert cause in capsys.readouterr().err
