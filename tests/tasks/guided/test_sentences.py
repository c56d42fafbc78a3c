import ast
import json

import pytest

from sr_lsp.syntax.draft import Draft
from sr_lsp.tasks.guided.edits import GuidedDocstrings
from tests.support.helpers import edit, unit_in

SOURCE = "import csv\ndef f():\n    return csv.reader(meter.dial)\n"


def docstring(text, *, guided=True):
    draft, refused = edit(SOURCE, "f", guided=guided, docstrings={"f": text})
    return " ".join((ast.get_docstring(draft.unit.statements[0]) or refused[0]).split())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Parse the dial as JSON rows.", "nothing in the file is about JSON"),
        ("Parse the rows of `meter.display`.", "nothing in the file is about meter.display"),
        ("The code is clean and tidy.", "remarks on the code"),
        ("Parse rows in a way that is easy to follow.", "remarks on the code"),
        ("Parse the dial of the meter, and the dial of the meter.", "repeats itself"),
        ("Parse dials " + " ".join(map(str, range(100, 135))) + " and.", "breaks off"),
    ],
)
def test_only_a_small_model_is_refused_babble(text, reason):
    assert reason in docstring(text)
    assert docstring(text, guided=False) == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Parse CSV rows from `meter.dial`.", "Parse CSV rows from `meter.dial`."),
        ("This function parses the dial's rows.", "Parses the dial's rows."),
        ("Parse the dial's rows. The code is clean.", "Parse the dial's rows."),
        ("Parse the dial, e.g. Monday's rows.", "Parse the dial, e.g. Monday's rows."),
    ],
)
def test_its_first_sentence_is_kept(text, kept):
    assert docstring(text) == kept


def test_the_docstring_rubric_has_the_same_guard():
    draft = Draft.of(unit_in(SOURCE, "f"))
    said = {"summary": "Parse the dial.", "returns": "Its rows, as XML."}
    assert GuidedDocstrings().apply(draft, json.dumps({"docstrings": {"f": said}})) == (
        draft,
        ["Did not document `f`: nothing in the file is about XML."],
    )
