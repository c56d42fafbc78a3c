"""Names and docstrings that something reads as text."""

import asyncio
import json
from pathlib import Path

import pytest

from sr_lsp.checks.differential import Plan
from sr_lsp.config.settings import Settings
from sr_lsp.engine.checker import checker_for
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.prose import holds_data
from tests.support.cases import cases
from tests.support.helpers import refine, versions
from tests.support.scripted import PASS, block, critique, renames

pytestmark = pytest.mark.usefixtures("project")


def checked(source, others, *, run=False):
    old, new = versions(source)
    for name, text in {"tool.py": old, **others}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    path = Path("tool.py").absolute()
    checker = checker_for(path, Settings(no_run=not run), Snapshot.around(path), script=False)
    return asyncio.run(checker.between(Module(old), Module(new), Plan()))


@cases("checks/readers.toml", "proved")
def test_what_nothing_reads_is_proved(source, others):
    assert checked(source, others).verdict == "proved"


@cases("checks/readers.toml", "unverified")
def test_what_may_be_read_is_in_doubt(source, others):
    evidence = checked(source, others)
    assert (evidence.verdict, evidence.interface) == ("unverified", False)
    assert "Not run" not in evidence.reason


@cases("checks/readers.toml", "interface")
def test_what_others_see_is_interface(source, others):
    evidence = checked(source, others)
    assert (evidence.verdict, evidence.interface) == ("unverified", True)


@cases("checks/readers.toml", "different")
def test_a_dotted_path_that_leads_nowhere_is_a_difference(source, others):
    assert checked(source, others).verdict == "different"


@pytest.mark.parametrize(
    "source",
    [
        'def f(a: int):\n    """«Old→New» words."""\n    return «a + a→2 * a»\nCOMMANDS = [f]\n',
        "def f(frame, text: str):\n    «m→most» = 1\n    return «m→most», frame.query(text)\n",
    ],
)
def test_a_run_does_not_clear_a_doubt(source):
    assert checked(source, {}, run=True).verdict == "unverified"


@pytest.mark.parametrize(
    "text",
    [
        "Constructor",
        "TODO: say more.",
        ":param a: the first\n:return: the sum",
        "Add two.\n\nUsage:\n    >>> add(1, 2)",
        "Return `a[0]`, or None if it is empty.",
        "计算总数。",
    ],
)
def test_prose_is_not_data(text):
    module = Module(f'"""{text}"""')
    assert not holds_data(module, module.tree)


def asked(reply):
    """A rewrite is asked for once the edits change nothing."""
    return [reply] if reply[0] == "{" else [renames(), reply]


LEXER = 'def t_NUMBER(t):\n    r"\\d+"\n    v = int(t)\n    return v\n'


@pytest.mark.parametrize(
    ("aspect", "reply"),
    [
        ("comments", json.dumps({"docstrings": {"t_NUMBER": "Convert the matched digits."}})),
        ("structure", block(LEXER.replace('r"\\d+"', '"""Convert the matched digits."""'))),
    ],
)
def test_a_pattern_is_never_replaced(server, capsys, aspect, reply):
    server.answer = lambda request: PASS
    replies = [critique(findings=[("v = int(t)", aspect)]), *asked(reply)]
    flags = "--write", "--no-run", "--allow-unverified", "--allow-interface"
    result = refine(server, capsys, LEXER, replies, *flags)
    assert "data for a program" in str([each["refused"] for each in result["iterations"]])
    assert Path("sample.py").read_text() == LEXER


SCRIPT = (
    "import sys\ndef go():\n    v = sys.argv\n    print(v)\nif __name__ == '__main__':\n    go()\n"
)


@pytest.mark.parametrize(
    ("aspect", "reply"),
    [
        ("naming", renames(go="show", v="words")),
        (
            "structure",
            block(SCRIPT.replace("go", "show").replace(" v ", " words ").replace("(v)", "(words)")),
        ),
    ],
)
def test_an_entry_point_is_held_back_and_the_rest_is_written(server, capsys, aspect, reply):
    Path("pyproject.toml").write_text('[project.scripts]\ntool = "sample:go"\n')
    replies = [critique(findings=[("def go", aspect)]), *asked(reply), PASS]
    result = refine(server, capsys, SCRIPT, replies, "--write", "--no-run")
    assert [each["interface"] for each in result["hunks"]] == [True, False]
    assert "def go():\n    words =" in Path("sample.py").read_text()


def test_a_docstring_that_users_see_is_held_back(server, capsys):
    Path("cli.py").write_text("import typer, sample\ntyper.run(sample.f)\n")
    source = "def f(name):\n    v = name\n    return v\n"
    reply = json.dumps({"docstrings": {"f": "Echo it back."}, "renames": {"v": "echoed"}})
    replies = [critique(findings=[("v = name", "naming")]), reply, PASS]
    result = refine(server, capsys, source, replies, "--write", "--allow-unverified")
    assert [(e["kind"], e["interface"]) for e in result["hunks"]] == [
        ("docstring", True),
        ("rename", False),
    ]
    assert Path("sample.py").read_text() == source.replace("v", "echoed")
