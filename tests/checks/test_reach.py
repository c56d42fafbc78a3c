"""What must be reached, what a new name may befall, and what the project's tests vouch for."""

import ast
import json
from pathlib import Path

import pytest

from sr_lsp.checks.dead import dead_probes
from sr_lsp.cli.main import main
from sr_lsp.sandbox.worker.probes import line_of
from tests.support.cases import cases
from tests.support.helpers import verify, versions

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("project")]


def said(capsys, *arguments):
    main(["verify", *arguments, "--format", "json"])
    text = capsys.readouterr().out
    return json.loads(text)["verdict"], text


@cases("checks/reach.toml", "dead")
def test_only_what_cannot_run_is_dead(source):
    found = {line_of(each) for each in dead_probes(ast.parse(source).body[0]) if each > 0}
    assert found == {at for at, e in enumerate(source.splitlines(), 1) if e.endswith("# dead")}


@cases("checks/reach.toml", "judged")
def test_two_files(marked, function, verdict, says, capsys):
    for name, text in zip(("old.py", "new.py"), versions(marked), strict=True):
        Path(name).write_text(text)
    found, text = said(capsys, "old.py", "new.py", *(["--function", function] if function else []))
    assert found == verdict, text
    assert says in text


@pytest.mark.parametrize(
    ("marked", "user", "says"),
    [
        (
            'class Base:\n    def greet(self):\n        return «"hi"→self._word()\n'
            '    def _word(self):\n        return "hi"»\n',
            'from base import Base\nclass Loud(Base):\n    def _word(self):\n        return "HEY"\n',
            "Loud().greet()",
        ),
        (
            "SIZE = 1\n«→def abs(n):\n    return n\n»",
            "from base import *\ndef g(n: int):\n    return abs(n)\n",
            "g(-1)",
        ),
    ],
    ids=["an heir", "a star import"],
)
def test_a_new_name_meets_one_in_another_file(marked, user, says, project, capsys):
    for folder, text in zip(("old", "new"), versions(marked), strict=True):
        (project / folder).mkdir()
        for name, content in {"base.py": text, "user.py": user, "pyproject.toml": ""}.items():
            (project / folder / name).write_text(content)
    verdict, text = said(capsys, "old", "new")
    assert verdict == "different", text
    assert says in text


@cases("checks/reach.toml", "watched")
def test_each_call_that_a_test_makes_is_compared(body, verdict, project):
    (project / "sample.py").touch()
    (project / "test_sample.py").write_text(
        "import sample\nfrom unittest.mock import Mock\n"
        "def test_f():\n    sample.client = Mock()\n    list(sample.f())\n"
    )
    head = "import logging\nclient = None\ndef f():\n    yield 0\n    if client:\n        "
    evidence = verify(*versions(f"{head}{body}\n"))
    assert evidence.verdict == verdict, evidence.reason
    assert "test_f" in evidence.reason or "1 of the project's tests" in evidence.reason
