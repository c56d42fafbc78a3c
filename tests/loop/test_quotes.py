import json
from pathlib import Path

import pytest

from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Span
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.loop.critique import read_critique
from sr_lsp.loop.quotes import relocated
from tests.support.helpers import code
from tests.support.scripted import critique

TEXT = code("""
    class Old:
        def read(self):
            return None


    class New:
        def read(
            self,
        ):
            return None

        def write(self, row_count):
            return None
""")


def lines_of(*findings):
    usual = {"quote": "return None", "aspect": "structure", "problem": "Idle.", "fix": "Drop it."}
    answer = json.loads(critique()) | {"findings": [usual | each for each in findings]}
    found = read_critique(json.dumps(answer), load_rubric("readability", Path()), (), TEXT).findings
    return [TEXT.count("\n", 0, each.span.start) + 1 for each in found]


@pytest.mark.parametrize(
    ("findings", "lines"),
    [
        ([{}], [3]),
        ([{}, {}], [3]),
        ([{"function": "New.read"}], [10]),
        ([{"problem": "write gives nothing."}], [13]),
        ([{"problem": "New.read gives nothing."}], [10]),
        ([{"fix": "Return `row_count`."}], [13]),
        ([{}, {"problem": "So is this."}], [3, 10]),
        ([{"quote": "def write"}, {}], [12, 13]),
    ],
)
def test_a_quote_that_occurs_twice_goes_where_the_finding_points(findings, lines):
    assert lines_of(*findings) == lines


def test_a_finding_about_a_later_version_stays_in_its_function():
    later = TEXT.replace("return None", "pass", 2)
    start = later.index("return None")
    finding = Finding("structure", Span(start, start + 11), "", "", "return None")
    assert relocated(finding, later, TEXT).start == TEXT.rindex("return None")
    assert relocated(finding, later, TEXT[: TEXT.rindex("return")] + "pass\n") is None
