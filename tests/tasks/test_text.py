"""`sr-lsp run`, its measures, validators, two models, saved runs and the API."""

import asyncio
import io
import json
import sys
from pathlib import Path

import pytest

import sr_lsp
from sr_lsp.cli.main import main
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.settings import user_config_path
from sr_lsp.tasks.inflections import missing_from
from sr_lsp.tasks.text_measures import read
from tests.support.helpers import refine
from tests.support.scripted import PASS, ScriptedServer, block, critique, renames

pytestmark = pytest.mark.usefixtures("project")

TITLE = "Regional Emergency Alert and Dispatch Yard"
SOURCE = "def f():\n    s = load()\n    t = parse(s)\n    return s, t\n"
PAGE = "<!doctype html><title>A</title><p>Hello</p>"


def review(rubric, verdict="REVISE", score=2):
    return critique(verdict, score, aspects=load_rubric(rubric).aspects)


def run(server, capsys, *arguments, status=0):
    assert main(["run", *arguments, "--base-url", server.url]) == status
    return capsys.readouterr()


@pytest.mark.parametrize(
    ("name", "text", "given", "fix"),
    [
        ("concepts", "She threw knives while running.", {"concepts": "throw, knife, run"}, ""),
        (
            "concepts",
            "A cartoon about a heading.",
            {"concepts": "cart, head, ice cream"},
            "Work in: cart, ice cream.",
        ),
        ("acronym", "READY", {"title": TITLE}, ""),
        (
            "acronym",
            "YEAR",
            {"title": "Regional Alert"},
            "Take the letters from the title, in its order.",
        ),
        ("acronym", "It is READY", {"title": TITLE}, "Reply with the acronym alone."),
        ("program", "print('It is', 1200.0)", {"answer": "1,200"}, ""),
        ("program", "print(7)", {"answer": "8"}, "Check each step."),
        ("program", "total = 7", {}, "Print the answer."),
        ("program", "print(1 / 0)", {}, "Make it run."),
        ("program", "print(", {}, "Make it run."),
        ("html", PAGE, {}, ""),
        ("html", f"{PAGE}<div><b>x</div>", {}, "Correct the HTML."),
        ("html", f"{PAGE}<img src=a>", {}, "Correct the HTML."),
        ("words", "two words", {}, "Cut it to 1 words."),
    ],
)
def test_measures(name, text, given, fix):
    reading = asyncio.run(read(name, text, given, 1))
    assert (reading.fix, reading.score == 1) == (fix, not fix)


def test_a_models_program_runs_in_the_sandbox(project):
    program = f"open({str(project / 'made')!r}, 'w')\nprint(1)"
    assert asyncio.run(read("program", program, {}, 1)).fix
    assert not (project / "made").exists()


def test_from_init_a_failed_check_outweighs_the_critic(server, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TITLE.encode())))
    server.replies += [
        "Here it is:\n**ZAP**",
        review("acronym", "PASS", 5),
        "READY",
        review("acronym", "PASS", 3),
    ]
    assert run(server, capsys, "acronym").out == "READY\n"
    assert TITLE in server.prompt(0)
    assert "The title has no Z" in server.prompt(1)


def test_the_critics_praise_does_not_make_up_for_a_lost_concept(server, capsys):
    server.replies += [review("constrained", score=1), "A dog.", review("constrained", score=5)]
    flags = (
        "--input",
        "dog, ball, park, run, rain, tree",
        "--draft",
        "A dog, a ball.",
        "--max-iterations=1",
    )
    printed = run(server, capsys, "constrained", *flags, status=1)
    assert printed.out == "A dog, a ball.\n"
    assert "  | A dog.\n  Refused. It uses 1 of the 6 words." in printed.err


@pytest.mark.parametrize(
    ("concept", "forms", "others"),
    [
        ("leaf", "leaves leafs", "leaflet left"),
        ("leave", "leaves left leaving", "leaf"),
        ("life", "lives", "lived"),
        ("see", "saw seen seeing", "sing"),
        ("rise", "rose risen rising", "rice"),
        ("grind", "ground", "grin"),
        ("hop", "hopped hopping", "hoped hoping"),
        ("car", "cars car's", "cared caring"),
        ("axis", "axes", "axle"),
        ("lie", "lying lay lied", "lid"),
        ("picnic", "picnicking", "pick"),
        ("work", "working", "worker"),
    ],
)
def test_a_concept_is_found_in_each_of_its_forms(concept, forms, others):
    found = [each for each in f"{forms} {others}".split() if not missing_from(each, [concept])]
    assert found == forms.split()


def test_each_draft_is_shown_with_what_was_said_of_it(server, capsys):
    aspect, *_ = aspects = load_rubric("sentiment").aspects
    said = json.loads(critique(findings=[("Fair", aspect)], aspects=aspects))
    said["summary"] = "Too mild."
    better = f"Great. {'Really. ' * 40}\nCome back."
    server.replies += ["Fair.", json.dumps(said), better, review("sentiment", "PASS", 5)]
    shown = run(server, capsys, "sentiment", "--input", "Bad.").err
    parts = "| Fair.", f"{aspect} 2/5", "Too mild.", "Make it clear.", "| Come back.", "5/5"
    places = [shown.index(each) for each in parts]
    assert places == sorted(places)


def test_maths_gives_the_answer_of_the_best_program(server, capsys):
    replies = [block("print(6 + 7)"), review("maths"), block("print(6 * 7)")]
    server.replies += [*replies, review("maths", "PASS", 5)] * 2
    flags = "maths", "--input", "Six sevens?"
    assert run(server, capsys, *flags).out == "print(6 * 7)\n# Answer: 42\n"
    assert json.loads(run(server, capsys, *flags, "--format", "json").out)["answer"] == "42"


def test_a_rewrite_that_copies_the_example_is_asked_for_again(server, capsys):
    copied = load_rubric("sentiment").examples[0].better
    server.replies += [review("sentiment"), copied, "Great.", review("sentiment", "PASS", 5)]
    assert run(server, capsys, "sentiment", "--input", "Bad.", "--draft", "Fair.").out == "Great.\n"
    assert "copies the example" in server.prompt(2)


def test_the_oracle_says_wrong_and_keeps_its_answer_to_itself(server, capsys):
    rows = [
        {"id": "a", "question": "Six sevens?", "answer": 42},
        {"question": "Two?", "answer": 2, "draft": "print(3)"},
    ]
    Path("sums.jsonl").write_text("\n".join(map(json.dumps, rows)))
    good, bad = review("maths", "PASS", 5), review("maths")
    server.replies += [
        block("print(6 + 7)"),
        good,
        block("print(6 * 7)"),
        good,
        bad,
        block("print(4)"),
        bad,
    ]
    output = run(
        server, capsys, "maths", "--input", "sums.jsonl", "--max-iterations", "1", status=1
    ).out
    results = [json.loads(line) for line in output.splitlines()]
    assert [(each["id"], each["output"], each["valid"]) for each in results] == [
        ("a", "print(6 * 7)", True),
        (2, "print(3)", False),
    ]
    assert "It prints 13, which is wrong" in server.prompt(2)
    assert "42" not in server.prompt(2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["readability", "--input", "x"], "Use `sr-lsp refine --task readability`"),
        (["acronim", "--input", "x"], "Did you mean acronym?"),
        (["sentiment", "--input", "x", "--set", "targt=y"], "Did you mean target?"),
        (["sentiment", "--input", "review.txt"], "Cannot read review.txt"),
        (["sentiment", "--input", "rows.jsonl"], "rows.jsonl:2: sentiment needs its review"),
    ],
)
def test_bad_input_costs_no_model_time(server, capsys, arguments, message):
    Path("rows.jsonl").write_text('{"review": "Bad."}\n{"text": "Bad."}')
    assert message in run(server, capsys, *arguments, status=2).err
    assert server.requests == []


def test_the_users_validator_command_becomes_feedback(server, capsys):
    program = "import sys; sys.exit('no trees' if 'tree' in sys.stdin.read() else 0)"
    setting = f"validators.readability = {json.dumps([sys.executable, '-c', program])}"
    user_config_path().parent.mkdir()
    user_config_path().write_text(setting)
    replies = [critique(), renames(s="text", t="tree"), renames(s="text", t="parsed"), PASS]
    assert "+    return text, parsed" in refine(server, capsys, SOURCE, replies)["diff"]
    assert "The validator says: no trees" in server.prompt(2)
    Path("pyproject.toml").write_text(f"[tool.sr-lsp]\n{setting}")
    assert main(["refine", "sample.py", "--base-url", server.url]) == 2
    assert "a project may not set validators" in capsys.readouterr().err


@pytest.mark.parametrize("critic_key", ["critic-key", None])
def test_each_model_gets_its_own_stage_and_key(server, capsys, monkeypatch, critic_key):
    monkeypatch.setenv("SR_LSP_API_KEY", "refiner-key")
    monkeypatch.setenv("SR_LSP_CRITIC_API_KEY", critic_key or "")
    with ScriptedServer() as critic:
        critic.replies += [critique(findings=[("load()", "naming")]), PASS]
        result = refine(
            server,
            capsys,
            SOURCE,
            [renames(s="text", t="tree")],
            "--critic-base-url",
            critic.url,
            "--critic-model",
            "big",
        )
    assert (result["model"], result["stop_reason"]) == ("scripted, critiqued by big", "pass")
    assert "It is unclear." in server.prompt()
    assert [each["Authorization"] for each in server.headers] == ["Bearer refiner-key"]
    assert {each.get("Authorization") for each in critic.headers} == {
        critic_key and f"Bearer {critic_key}"
    }


def test_runs_are_saved_on_request_without_the_key_and_shown_again(
    server, capsys, monkeypatch, project
):
    monkeypatch.setenv("SR_LSP_API_KEY", key := "sk-in-the-code")
    replies = [critique(), renames(s="text", t="tree"), PASS]
    refine(server, capsys, SOURCE, replies)
    assert not list(project.rglob("*.jsonl"))
    refine(
        server,
        capsys,
        SOURCE.replace("load()", f"load('{key}')"),
        replies,
        "--save-runs",
        "runs",
        "--write",
    )
    (saved,) = project.glob("runs/*.jsonl")
    records = [json.loads(line) for line in saved.read_text().splitlines()]
    assert [each["type"] for each in records] == [
        "run",
        "call",
        "call",
        "call",
        "result",
        "decision",
    ]
    assert (records[0]["version"], records[2]["reply"]["text"]) == (1, replies[1])
    assert key not in saved.read_text()

    server.replies += [review("sentiment", "PASS", 5)]
    run(
        server, capsys, "sentiment", "--input", "Bad.", "--draft", "<b>Good.", "--save-runs", "runs"
    )
    assert main(["report", "runs"]) == 0
    page = Path("report.html").read_text()
    assert all(each in page for each in ("It was accepted.", "return text, tree", "&lt;b&gt;Good."))
    saved.write_text(saved.read_text().replace('"version": 1', '"version": 2'))
    assert main(["report", str(saved)]) == 2


def test_the_api(server):
    Path("old.py").write_text(SOURCE)
    server.replies += [critique(), renames(s="text", t="tree"), PASS]
    Path("new.py").write_text(sr_lsp.refine("old.py", "f", base_url=server.url)["source"])
    assert sr_lsp.verify("old.py", Path("new.py"))["verdict"] == "proved"
    before, after = sr_lsp.score("old.py", "new.py")["files"]
    assert before["score"] < after["score"]
    with pytest.raises(sr_lsp.InputError, match="Did you mean base-url"):
        sr_lsp.refine("old.py", baseurl=server.url)

    async def in_a_notebook():
        def validator(text):
            return None if "!" in text else "It needs a bang."

        return sr_lsp.run(
            "sentiment", "Bad.", draft="Good.", validator=validator, base_url=server.url
        )

    server.replies += [review("sentiment", "PASS", 5), "Good!", review("sentiment", "PASS", 4)]
    assert asyncio.run(in_a_notebook())["output"] == "Good!"
    assert "It needs a bang." in server.prompt()
