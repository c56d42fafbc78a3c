"""The docstring rubric."""

import ast
import json
from pathlib import Path

import pytest

from sr_lsp.metrics.findings import measured_findings
from tests.support.cases import cases
from tests.support.helpers import code, refine, unit_in
from tests.support.scripted import critique

pytestmark = pytest.mark.usefixtures("project")

FUNCTION = code("""
    def share(total: float, people: int) -> float:
        DOC
        try:
            raise KeyError
        except KeyError:
            pass
        if people < 1:
            raise ValueError(people)
        return total / people
""")
SAID = {
    "summary": "Split an amount.",
    "parameter people": "How many share it.",
    "parameter invented": "It is not there.",
    "returns": "One share.",
    "raises ValueError": "If there is nobody.",
}
PROSE = """`total`: All.
`people`: How many share it.
Returns one share.
Raises ValueError if there is nobody."""


def with_docstring(text):
    return FUNCTION.replace(
        "DOC", '"""' + text.replace("\n", "\n    ") + '\n    """' if text else ""
    )


def documented(server, capsys, source, said):
    aspects = ("truth", "clarity")
    replies = [
        critique(aspects=aspects),
        json.dumps({"docstrings": {"share": said}}),
        critique("PASS", 5, aspects=aspects),
    ]
    result = refine(
        server,
        capsys,
        source,
        replies,
        "--task",
        "docstring",
        "--write",
        "--no-run",
        target="sample.py::share",
    )
    assert result["verdict"] == "proved"
    unit = unit_in(Path("sample.py").read_text(), "share")
    assert measured_findings(unit, ("docstring",)) == []
    return ast.get_docstring(unit.statements[0])


@cases("tasks/docstrings.toml", "styles")
def test_it_is_made_true_in_its_own_style_and_the_rest_is_kept(server, capsys, old, new):
    assert documented(server, capsys, with_docstring(old), SAID) == new


@pytest.mark.parametrize(
    ("others", "mark"), [("", "Args:"), (":param a: A.", ":param people:"), ("Only words.", PROSE)]
)
def test_a_new_one_takes_the_files_style(server, capsys, others, mark):
    neighbours = f'def g(a):\n    """Do.\n\n    {others}\n    """\n' * 2 * bool(others)
    made = documented(
        server, capsys, with_docstring("") + neighbours, SAID | {"parameter total": "All."}
    )
    assert mark in made


def test_prose_is_not_written_twice(server, capsys):
    neighbours = 'def g(a):\n    """Do."""\n' * 2
    old = with_docstring("Old.\n\nReturns soon,\nas a rule.\n\n" + PROSE.replace("one", "a"))
    made = documented(server, capsys, old + neighbours, SAID | {"parameter total": "All."})
    assert made == f"Split an amount.\n\nReturns soon,\nas a rule.\n\n{PROSE}"


def test_the_finding_says_what_is_untrue():
    untrue = code("""
        Old.

        More.

        Args:
            total (float): The whole
                amount.
            gone: Was once.

        Example:
            Kept.""")
    (finding,) = measured_findings(unit_in(with_docstring(untrue)), ("docstring",))
    assert finding.problem == (
        "The docstring of `share` leaves out: parameter people, returns, raises ValueError; "
        "and has what the code lacks: parameter gone."
    )
