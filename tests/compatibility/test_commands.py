import io
import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.compatibility.promises import (
    ACRONYM_PASS,
    EVIDENCE_KEYS,
    MEASURE_KEYS,
    MURKY,
    REFINE_KEYS,
    RENAMED,
    RENAMING,
    RUN_KEYS,
    SCORED_FILE_KEYS,
    SHOP,
    TIMING_KEYS,
    TITLE,
    USAGE_KEYS,
)
from tests.support.scripted import PASS, Refusal, block, critique, renames

MODEL = "--base-url --model --critic-base-url --critic-model --profile --reasoning-effort"
BUDGET = "--max-iterations --max-tokens"
RUNNING = "--script --stdin-dir --example --no-run --python --no-project-tests --allow-native --save-tests"
FLAGS = {
    "refine": f"""
        --task --format --write -i --interactive --top --changed --jobs --total-tokens --report
        --allow-unverified --allow-interface --candidates --max-seconds --save-runs
        {BUDGET} {MODEL} {RUNNING}
    """,
    "run": f"--input --draft --set --format --report --max-seconds --save-runs {BUDGET} {MODEL}",
    "score": "--format --top --fail-under",
    "verify": f"--git --function --time --format {RUNNING}",
    "rubrics new": "--kind --extends",
    "report": "--out",
    "eval": f"""
        --task --out --count --seed --arm --judge-model --judge-base-url --format --python
        {BUDGET} {MODEL}
    """,
    "doctor": f"--python {MODEL}",
    "serve": "--stdio",
}
DOUBLE = "def double(size: int):\n    return 2 * size\n"


@pytest.fixture
def branch(shop):
    """`shop.py` has changed since `main`, and `other.py` has not."""
    shop.write_text(RENAMED)
    Path("other.py").write_text(SHOP)
    git = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    for step in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    shop.write_text(SHOP)


@pytest.mark.parametrize("name", FLAGS)
def test_every_flag_is_still_offered(command, name):
    offered = re.findall(r"(?<![\w-])--?[a-z][a-z-]*", command(*name.split(), "--help").out)
    assert set(offered) >= set(FLAGS[name].split())


def test_the_version(command):
    assert re.fullmatch(r"sr-lsp \d+\.\d+\S*\n", command("--version").out)


@pytest.mark.parametrize(
    "line",
    [
        "refine absent.py",
        "refine shop.py --no-such-flag",
        "refine shop.py --max-iterations 0",
        "run absent --input text",
        "score absent.py",
        "verify shop.py absent.py",
        "rubrics check absent",
        "report shop.py",
        "eval --arm absent",
    ],
)
def test_a_bad_argument_setting_or_file_exits_2(command, line):
    assert command(*line.split(), status=2).err


@pytest.mark.parametrize("target", [".", "shop.py", "shop.py::Cart.total", "shop.py:2-5"])
def test_refine_as_json(asking, shop, target):
    (result,) = asking(RENAMING, "refine", target, "--format", "json").json["results"]
    expected = {
        "path": "shop.py",
        "unit": "Cart.total",
        "task": "readability",
        "model": "scripted",
        "changed": True,
        "written": False,
        "verdict": "proved",
        "best_iteration": 1,
        "error": None,
        "timing": None,
    }
    assert result.keys() >= REFINE_KEYS
    assert {key: result[key] for key in expected} == expected
    assert result["usage"].keys() >= USAGE_KEYS
    assert result["before"].keys() & result["after"].keys() >= MEASURE_KEYS
    assert [hunk["verdict"] for hunk in result["hunks"]] == ["proved", "proved"]
    assert shop.read_text() == SHOP


def test_refine_has_no_verdict_if_nothing_changed(asking, shop):
    shop.write_text(RENAMED)
    (result,) = asking([PASS], "refine", "shop.py", "--format", "json").json["results"]
    assert result.keys() >= REFINE_KEYS
    assert (result["changed"], result["verdict"], result["hunks"]) == (False, None, [])


def test_refine_writes_the_file_and_a_report(asking, shop):
    asking(RENAMING, "refine", "shop.py", "--write", "--report", "run.html")
    assert shop.read_text() == RENAMED
    assert "subtotal" in Path("run.html").read_text()


def test_refine_asks_about_each_hunk(asking, shop, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    asking(RENAMING, "refine", "shop.py", "-i")
    assert shop.read_text() == re.sub(r"\bt\b", "doubled", SHOP)


def test_refine_gives_a_patch_for_a_branch(asking, shop, branch):
    flags = "--changed main --top 20 --jobs 2 --total-tokens 90000 --format diff"
    patch = asking(RENAMING, "refine", ".", *flags.split()).out
    subprocess.run(["git", "apply", "-"], input=patch, text=True, check=True)
    assert (shop.read_text(), Path("other.py").read_text()) == (RENAMED, SHOP)


def test_refine_exits_4_if_the_model_fails(asking):
    assert "401" in asking([Refusal(401, {"error": "no"})], "refine", "shop.py", status=4).err


ONE_RENAME = [critique(), renames(s="subtotal")]
WORSE_AFTER_BETTER = [
    *ONE_RENAME,
    critique(score=3, findings=[("t = subtotal * 2", "naming")]),
    renames(t="doubled"),
    critique(score=1),
]
STOPS = {
    "pass": (SHOP, RENAMING, []),
    "threshold": (RENAMED, [critique(score=5)], []),
    "no-improvement": (SHOP, WORSE_AFTER_BETTER, []),
    "settled": (SHOP, [*ONE_RENAME, critique(score=4), renames(t="doubled")], []),
    "repeated-candidate": (SHOP, [critique(), renames(), block(SHOP)], []),
    "max-iterations": (SHOP, [*ONE_RENAME, critique()], ["--max-iterations", "1"]),
    "token-budget": (SHOP, ONE_RENAME, ["--max-tokens", "1"]),
    "time-budget": (SHOP, ONE_RENAME, ["--max-seconds", "1e-9"]),
    "model-error": (
        MURKY,
        [critique(), renames(s="text", t="tree"), Refusal(401, {"error": "no"})],
        [],
    ),
}


@pytest.mark.parametrize("reason", STOPS)
def test_stop_reasons(asking, shop, reason):
    """`as-asked` comes only in an editor, and `nothing-to-gain` depends on a clock."""
    source, replies, flags = STOPS[reason]
    shop.write_text(source)
    (result,) = asking(replies, "refine", "shop.py", "--format", "json", *flags).json["results"]
    assert result["stop_reason"] == reason


def test_run_prints_the_best_draft(asking):
    assert asking(["SLOT", ACRONYM_PASS], "run", "acronym", "--input", TITLE).out == "SLOT\n"


def test_run_reads_files_and_fields(asking, server, team_rubrics):
    Path("change.txt").write_text("Carts are doubled.")
    Path("mine.txt").write_text("Totals double.")
    flags = "--input change.txt --set reader=buyers --draft mine.txt --format json"
    passed = critique("PASS", 5, aspects=["brevity"])
    result = asking([passed], "run", "every-text-key", *flags.split()).json
    assert result.keys() >= RUN_KEYS
    assert (result["output"], result["changed"], result["valid"]) == ("Totals double.", False, True)
    assert "Tell buyers about this change: Carts are doubled." in server.prompt()


def test_run_gives_a_line_for_each_line_and_exits_1_if_no_draft_passed(asking, server):
    rows = [{"id": draft, "title": TITLE, "draft": draft} for draft in ("SLOT", "ZZZ")]
    Path("titles.jsonl").write_text("\n".join(map(json.dumps, rows)))
    server.answer = lambda request: ACRONYM_PASS
    printed = asking([], "run", "acronym", "--input", "titles.jsonl", status=1)
    results = map(json.loads, printed.out.splitlines())
    assert [(each["id"], each["valid"]) for each in results] == [("SLOT", True), ("ZZZ", False)]


def test_score_as_json(command, shop):
    shop.write_text(MURKY)
    Path("bad.py").write_text("def f(:\n")
    result = command("score", ".", "--format", "json", status=2).json
    bad, good = result["files"]
    assert bad.keys() >= {"path", "error"}
    assert good.keys() >= SCORED_FILE_KEYS
    assert [(each["line"], each["column"]) for each in good["findings"]] == [(2, 5), (3, 5)]
    assert 0 < result["score"] < 1
    assert [each["path"] for each in result["worst"]] == ["shop.py"]


def test_score_as_sarif(command, shop):
    shop.write_text(MURKY)
    (run,) = command("score", ".", "--format", "sarif").json["runs"]
    places = [each["locations"][0]["physicalLocation"] for each in run["results"]]
    assert [each["region"]["startLine"] for each in places] == [2, 3]


@pytest.mark.parametrize(("source", "status"), [(MURKY, 1), (RENAMED, 0)], ids=["below", "above"])
def test_score_as_the_pre_commit_hook_runs_it(command, shop, source, status):
    shop.write_text(source)
    assert "shop.py" in command("score", "--fail-under=0.8", "shop.py", status=status).out


def verified(command, body, *flags, status=0):
    Path("old.py").write_text(DOUBLE)
    Path("new.py").write_text(DOUBLE.replace("2 * size", body))
    result = command("verify", "old.py", "new.py", "--format", "json", *flags, status=status).json
    assert result.keys() >= {*EVIDENCE_KEYS, "timing"}
    return result


def test_verify_exits_0_if_proved(command):
    assert verified(command, "(2 * size)  # Twice.")["verdict"] == "proved"


def test_verify_exits_0_if_tested_and_can_time_and_save_tests(command):
    flags = "--function double --time --save-tests test_pinned.py"
    result = verified(command, "size + size", *flags.split())
    assert (result["verdict"], result["counterexample"]) == ("tested", None)
    assert result["coverage"]["reached"] == result["coverage"]["total"] > 0
    assert result["timing"].keys() >= TIMING_KEYS
    assert result["timing"]["verdict"] in ("faster", "slower", "no-difference")
    assert "def test_" in Path("test_pinned.py").read_text()


def test_verify_exits_1_if_different(command):
    result = verified(command, "3 * size", "--example", "double(4)", status=1)
    assert result["verdict"] == "different"
    assert result["counterexample"].keys() >= {"input", "aspect", "old", "new"}


def test_verify_exits_3_if_unverified(command):
    assert verified(command, "size + size", "--no-run", status=3)["verdict"] == "unverified"


def test_verify_a_branch(command, branch):
    result = command("verify", "--git", "main", "--format", "json").json
    (function,) = result["functions"]
    assert function.keys() >= EVIDENCE_KEYS
    assert (function["path"], function["function"]) == ("shop.py", "Cart.total")
    assert result["verdict"] == "proved"


def test_the_shipped_rubrics(command):
    listed = {line.split()[0] for line in command("rubrics", "list").out.splitlines()}
    assert listed >= {
        *("readability", "optimization", "docstring", "acronym", "constrained", "maths"),
        *("webpage", "sentiment", "dialogue"),
    }
    assert "version = 1" in command("rubrics", "show", "acronym").out
    assert "aspects" in command("rubrics", "schema").json["properties"]


def test_a_new_rubric(command):
    command("rubrics", "new", "house", "--extends", "readability")
    assert 'extends = "readability"' in Path(".sr-lsp/rubrics/house.toml").read_text()
    command("rubrics", "check", "house")
