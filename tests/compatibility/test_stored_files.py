import json
import shutil
from pathlib import Path

import pytest

from tests.compatibility.promises import REFINE_KEYS, RENAMED, RENAMING, STORED
from tests.support.scripted import critique, renames

ARMS = {
    *("direct", "paper", "ours", "best-of-n", "paper-generic-feedback", "paper-no-feedback"),
    *("paper-no-history", "ours-no-measurements", "ours-no-counterexamples", "ours-no-edits"),
}


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize("name", ["house", "every-code-key", "every-text-key"])
def test_a_rubric_is_sound(command, team_rubrics, name):
    assert name in command("rubrics", "check", name).out


def test_a_users_rubric_extends_a_shipped_one(asking, server, shop, config_folder):
    shutil.copytree(STORED / "rubrics", config_folder / "rubrics")
    shop.write_text(RENAMED)
    passed = critique("PASS", 5, aspects=["naming", "structure", "early-exits"])
    printed = asking([passed], "refine", "shop.py", "--task", "house", "--format", "json")
    assert printed.json["results"][0]["task"] == "house"
    assert "Does each function leave early" in server.prompt()


def test_a_rubrics_own_prompts_are_filled_and_sent(asking, server, shop, team_rubrics):
    replies = [
        critique(aspects=["naming", "shape"]),
        renames(s="subtotal", t="doubled"),
        critique("PASS", 5, aspects=["naming", "shape"]),
    ]
    asking(replies, "refine", "shop.py", "--task", "every-code-key", "--write")
    assert shop.read_text() == RENAMED
    assert server.requests[0]["temperature"] == 0.6
    for said in ("Keep to the house style.", "An example question.", "It costs $5.", "s = sum("):
        assert said in server.prompt(0)
    assert "List your edits." in server.prompt(1)


def test_saved_runs_make_a_report(command):
    command("report", STORED / "runs" / "code.jsonl", "--out", "code.html")
    assert "subtotal" in Path("code.html").read_text()
    command("report", STORED / "runs")
    assert all(each in Path("report.html").read_text() for each in ("subtotal", "SLOT"))


def test_a_run_is_saved_with_all_that_it_had(asking):
    asking(RENAMING, "refine", "shop.py", "--write", "--save-runs", "runs")
    (path,) = Path("runs").glob("*.jsonl")
    saved = lines_of(path)
    assert [each["type"] for each in saved] == ["run", "call", "call", "call", "result", "decision"]
    start, call, *_, result, decision = saved
    assert (start["version"], start["task"], decision["accepted"]) == (1, "readability", True)
    assert "sr_lsp" in start
    assert result.keys() >= REFINE_KEYS
    stored = lines_of(STORED / "runs" / "code.jsonl")[1]
    assert call["request"]["messages"][0].keys() >= stored["request"]["messages"][0].keys()
    assert call["reply"].items() >= stored["reply"].items()


@pytest.fixture
def experiment(asking):
    """Goes on with the stored experiment, with a model that answers nothing."""
    shutil.copytree(STORED / "experiment", "out")
    flags = ["--out", "out", "--seed", "1", "--count", "1", "--max-iterations", "2"]
    return lambda *more: asking([], "eval", STORED / "problems.jsonl", *flags, *more)


def test_an_experiment_resumes_from_its_results(experiment, server):
    shutil.rmtree("out/replies")
    arms = experiment("--arm", "all", "--format", "json").json["arms"]
    assert server.requests == []
    assert arms.keys() >= ARMS
    assert [(arms[name]["changed"], arms[name]["broken"]) for name in ("direct", "ours")] == [
        (1, 0),
        (1, 0),
    ]
    assert Path("out/report.html").exists()


def test_an_experiment_resumes_from_its_replies(experiment, server):
    """A reply is found by its prompt, and only the baselines' prompts are frozen."""
    Path("out/results.jsonl").unlink()
    experiment("--arm", "direct", "--arm", "paper")
    assert server.requests == []
    stored = {row["arm"]: row for row in lines_of(STORED / "experiment" / "results.jsonl")}
    rows = lines_of("out/results.jsonl")
    assert [row["arm"] for row in rows] == ["direct", "paper"]
    for row in rows:
        assert row.keys() >= stored[row["arm"]].keys()
        assert row["code"] == stored[row["arm"]]["code"]


def test_a_downloaded_model_is_found(command, project, monkeypatch):
    """The file is empty, so the model is found and then fails to load."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("SR_LSP_NO_RUN", "true")
    monkeypatch.setenv("XDG_CACHE_HOME", str(project / "cache"))
    models = project / "cache" / "sr-lsp" / "models"
    models.mkdir(parents=True)
    (weights := models / "ibm-granite--granite-3.3-2b-instruct.gguf").touch()
    assert str(weights) in command("doctor", status=4).out
