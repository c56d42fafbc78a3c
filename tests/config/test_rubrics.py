"""Rubrics as data. The shipped ones' examples must be answers that the product would accept."""

import asyncio
import json
import re
import tomllib
from pathlib import Path
from typing import get_args

import jsonschema
import pytest

from sr_lsp.cli.main import main
from sr_lsp.config.rubric import CodeMeasure
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.rubrics.schema import rubric_schema
from sr_lsp.config.settings import user_config_path
from sr_lsp.loop.critique import read_critique
from sr_lsp.loop.replies import json_object
from sr_lsp.metrics.measures import SCORES
from sr_lsp.tasks.text import TextTask, example_turns
from tests.support.helpers import ROOT, edit, problems, rewrite
from tests.support.lsp_client import RICH, Editor
from tests.support.scripted import block, critique

PROFILES = [
    (name, each) for name in ("readability", "optimization") for each in ("small", "capable")
]
TEXTS = ["acronym", "constrained", "dialogue", "maths", "sentiment", "webpage"]
MANUAL = ROOT / "docs/rubrics.md"


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode())


def keeps_every_finding(reply, rubric, text):
    listed = json_object(reply, ["scores"]).get("findings", [])
    return len(read_critique(reply, rubric, (), text).findings) == len(listed)


@pytest.mark.parametrize(("name", "profile"), PROFILES)
def test_examples_pass_the_products_own_checks(name, profile):
    rubric = load_rubric(name)
    for turn in rubric.profiles[profile].examples:
        if shown := re.search(r"(?s)```python\n(.*?)```", turn.user):
            source = shown[1]
            assert turn.assistant == "Read." or keeps_every_finding(turn.assistant, rubric, source)
        elif turn.user.startswith("def step():"):
            assert turn.assistant.isidentifier()
        elif turn.user.startswith("1. "):
            assert f"\n{turn.assistant}. " in f"\n{turn.user}"
        elif asked := re.search(r"Rename `(\w+)`", turn.user):
            renames = {asked[1]: turn.assistant}
            assert edit(source, script=True, renames=renames)[1] == []
        elif turn.assistant.startswith("{"):
            draft, refused = edit(source, script=True, **json.loads(turn.assistant))
            assert draft.edits
            assert refused == []
        else:
            assert problems(rewrite(source, None, turn.assistant)) == []


@pytest.mark.parametrize("name", TEXTS)
def test_a_text_rubrics_example_meets_its_own_measures(name):
    rubric = load_rubric(name)
    (example,) = rubric.examples
    review, _ = example_turns(rubric, rubric.profiles["small"])
    assert keeps_every_finding(review.assistant, rubric, example.draft)
    assert example.scores.keys() == rubric.aspects.keys()
    task = TextTask(rubric, rubric.profiles["small"], example.given, example.better)
    assert asyncio.run(task.original()).findings == ()


def test_the_schema_is_current_and_fits_every_rubric():
    schema = json.loads((ROOT / "rubrics/rubric.schema.json").read_text())
    assert schema == rubric_schema()
    assert set(get_args(CodeMeasure)) == SCORES.keys()
    for path in (ROOT / "rubrics").rglob("*.toml"):
        jsonschema.validate(tomllib.loads(path.read_text("utf-8")), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"version": 1, "aspects": {"a": {"wieght": 1}}}, schema)


def test_the_project_extends_the_users_which_extends_ours(project):
    own = 'version = 1\nextends = "readability"\n'
    put(
        user_config_path().with_name("rubrics") / "readability.toml",
        f"{own}aspects.comments.weight = 0\nprompts.temperature = 0.3",
    )
    put(
        ".sr-lsp/rubrics/readability.toml",
        f"\ufeff{own}aspects.naming.scale = 3\r\nprofiles.small.temperature = 0.1",
    )
    rubric = load_rubric("readability", project / "src" / "a.py")
    assert {name: each.scale for name, each in rubric.aspects.items()} == {
        "naming": 3,
        "structure": 5,
    }
    assert [each.temperature for each in rubric.profiles.values()] == [0.1, 0.3]
    assert rubric.measures["meaningful-names"] == "naming"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("aspects.tone.wieght = 2", "aspects.tone: unknown key wieght. Did you mean weight?"),
        ("aspects.tone.measures.nestin = 2", "unknown key nestin. Did you mean nesting?"),
        ("aspects.tone.measures.html = 1", "html, which is for text"),
        ("aspects.tone.scale = 1", "scale must be from 2 to 100"),
        ("aspects.tone.weight = nan", "weight must be from 0"),
        ("aspects.tone.weight = 0", "aspects has none"),
        ('extends = "readabilty"', "Did you mean readability?"),
        ('extends = "team"', "circle"),
        ('extend = "readability"', "Did you mean extends?"),
        ('prompts.feedback = "$cod"', "unknown variable $cod. Did you mean code?"),
        ('prompts.fedback = "$code"', "prompts: unknown key fedback"),
        ("aspects.other.scale = 3", "aspects.other: question is missing"),
        ('aspects.other.qestion = "Is it?"', "Did you mean question?"),
        ("aspects.tone.scale = true", "aspects.tone: scale must be a whole number"),
        ("stop.max-seconds = 0", "stop: max-seconds must be at least 1"),
        ('languages = "python"', "languages must be a list"),
        ("prompts = 3", "prompts must be a table"),
        ('profiles.smal.system = "x"', "Did you mean small?"),
        ('validator = ["rm", "x"]', "unknown key validator"),
        ('checks = ["html"]', 'checks needs kind = "text"'),
        ('kind = "text"\naspects.tone.measures.acronym = 1', 'Set input = "title"'),
        ('kind = "text"\ninput = "title"\ntask = "$titel"', "Did you mean title?"),
        ("[", "not valid TOML"),
    ],
)
def test_a_mistake_gets_its_file_key_and_cure(project, capsys, lines, message):
    put(".sr-lsp/rubrics/team.toml", f'version = 1\naspects.tone.question = "Is it kind?"\n{lines}')
    assert main(["rubrics", "check"]) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert message in said
    assert "team.toml" in said


@pytest.mark.parametrize("flags", [[], ["--kind", "text"], ["--extends", "acronym"]])
def test_a_scaffold_is_sound_and_overwrites_nothing(project, capsys, flags):
    assert [main(["rubrics", "new", "team", *flags]) for _ in range(2)] == [0, 2]
    assert [main(["rubrics", *each]) for each in ([], ["show", "team"], ["check", "team"])] == [
        0
    ] * 3
    assert "clarity (weight 1, 1 to 5)" in capsys.readouterr().out


def test_the_manuals_walk_through(server, project):
    walk = MANUAL.read_text().partition("## Add your team's own")[2].partition("\n## ")[0]
    commands = re.findall(r"(?m)^sr-lsp (.*)", walk)
    (title,) = re.findall(r"\*\*(Self-Refine.*?)\*\*", walk)
    source = "def port(text):\n    if not text.isdigit():\n        raise ValueError(text)\n    else:\n        return int(text)\n"
    better = source.replace("    else:\n    ", "")
    with Editor({"baseUrl": server.url}, RICH) as editor:
        editor.open(project / "sample.py", source)
        assert title not in editor.actions()
        assert main(commands[0].split()) == 0
        (path,) = project.glob(".sr-lsp/rubrics/*.toml")
        path.write_text(re.search(r"(?s)```toml\n(.*?)```", walk)[1])
        assert main(commands[1].split()) == 0

        aspects = load_rubric(path.stem, project).aspects
        server.replies += [
            critique(findings=[("else:", "early-exits")], aspects=aspects),
            block(better),
        ]
        server.replies.append(critique("PASS", 5, aspects=aspects))
        request = editor.run(title)
        editor.answer(editor.expect("window/showMessageRequest"), {"title": "Allow"})
        run = editor.finished(request)
        assert aspects["early-exits"].question in server.prompt(0)
        editor.diagnostics(lambda found: "early-exits" in [each["code"] for each in found])
        editor.command("sr-lsp.accept", run=run)
        assert editor.apply_edit() == better


def test_a_text_rubric_is_offered_only_in_its_languages(server, project):
    assert main(["rubrics", "new", "plain", "--kind", "text"]) == 0
    put(".sr-lsp/rubrics/broken.toml", "version = 2")
    with Editor({"baseUrl": server.url, "saveRuns": "runs"}, RICH) as editor:
        editor.open(project / "a.py", "")
        assert {each.partition(": ")[2] for each in editor.actions()} == {
            "readability",
            "optimization",
            "docstring",
            "critique only",
        }
        assert "Upgrade sr-lsp" in editor.expect("sr-lsp/problem")["params"]["message"]
        editor.open(project / "notes.md", "\r\nWe utilise 🐍.\r\nIt works.\r\n", "markdown")
        assert list(editor.actions()) == ["Self-Refine selection: plain"]
        server.replies += [
            critique(findings=[("utilise", "clarity")], aspects=["clarity"]),
            "We use 🐍.\nIt works.",
        ]
        server.replies.append(critique("PASS", 5, aspects=["clarity"]))
        run = editor.finished(editor.run("Self-Refine selection: plain"))
        assert [editor.quoted(each["range"]) for each in editor.diagnostics(bool)] == ["utilise"]
        editor.type(f"# Notes\r\n{editor.text}")
        editor.command("sr-lsp.accept", run=run)
        assert editor.apply_edit() == "# Notes\r\n\r\nWe use 🐍.\r\nIt works.\r\n"
    (saved,) = project.glob("runs/*.jsonl")
    assert json.loads(saved.read_text().splitlines()[-1]) == {"type": "decision", "accepted": True}
