"""Syntax that the server's own Python lacks."""

import os
import sys
from pathlib import Path

import pytest

from sr_lsp.metrics.measures import measure
from sr_lsp.syntax.module import Module
from tests.support.cases import cases
from tests.support.helpers import edit, problems, refine, rewrite, versions
from tests.support.scripted import PASS, block, critique, renames

RENAME = [critique(), renames(t="count"), PASS]


@cases("syntax/newer.toml", "newer", "newest")
def test_it_is_measured_and_renamed(marked):
    old, new = versions(marked)
    draft, refused = edit(old, "f", renames=[{"old": "t", "new": "count"}])
    assert (draft.text, refused) == (new, [])
    assert measure(draft.unit).meaningful_variable_ratio == 1


def test_comments_and_string_lines_keep_their_places():
    module = Module('x = f"é{"é"}"  # one\ny = f"{\n1}"\n')
    assert [each.span.of(module.text) for each in module.comments] == ["# one"]
    assert sys.version_info >= (3, 12) or module.string_lines == {2}


def test_a_name_that_a_string_echoes_stays():
    source = 'def f():\n    t = 1\n    return f"{t=} {"a"}"\n'
    assert edit(source, "f", renames=[{"old": "t", "new": "count"}])[0].text == source


def test_a_rewrite_cannot_bring_in_syntax_that_the_file_lacks():
    draft = rewrite("def f(a):\n    return [*a]\n", "f", "def f(a):\n    return [*b for b in [a]]")
    assert sys.version_info >= (3, 15) or "needs Python 3.15" in problems(draft)[0]


@cases("syntax/newer.toml", "newest")
def test_without_the_projects_python_nothing_is_proved(server, capsys, project, marked):
    result = refine(server, capsys, versions(marked)[0], RENAME, "--no-run")
    assert result["verdict"] == ("unverified" if sys.version_info < (3, 15) else "proved")


@pytest.mark.other_python
@cases("syntax/newer.toml", "newer")
def test_the_projects_python_proves_it(server, capsys, project, marked):
    old, new = versions(marked)
    result = refine(server, capsys, old, RENAME, "--python", os.environ["NEW_PYTHON"], "--write")
    # A template string shows the text of its expressions.
    verdict = "tested" if "t'" in old else "proved"
    assert (result["verdict"], Path("sample.py").read_text()) == (verdict, new)


@pytest.mark.other_python
@pytest.mark.parametrize(("word", "verdict"), [("rows", "tested"), ("lines", "different")])
def test_the_projects_python_runs_it(server, capsys, project, word, verdict):
    old = 'def f[T](rows: list[str]):\n    size = len(rows)\n    return f"{size} rows: {", ".join(rows)}"\n'
    new = f'def f[T](rows: list[str]):\n    return f"{{len(rows)}} {word}: {{", ".join(rows)}}"'
    replies = [critique(findings=[("size", "structure")]), block(new), PASS]
    flags = "--python", os.environ["NEW_PYTHON"], "--max-iterations", "1"
    assert refine(server, capsys, old, replies, *flags)["iterations"][1]["verdict"] == verdict
