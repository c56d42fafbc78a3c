import pytest

from tests.support.cases import cases
from tests.support.helpers import verify, versions


@pytest.fixture
def evidence(project, marked, caller):
    (project / "caller.py").write_text(caller)
    return verify(*versions(marked))


@cases("checks/caveats.toml", "different")
def test_an_input_that_can_be_passed_is_a_difference(evidence, words):
    assert (evidence.verdict, words in evidence.reason) == ("different", True), evidence.reason


@cases("checks/caveats.toml", "open")
def test_a_caveat_stays_open_while_nothing_rules_it_out(evidence, words):
    assert evidence.verdict == "tested"
    assert words in [each.words for each in evidence.open_caveats]


@cases("checks/caveats.toml", "closed")
def test_a_closed_caveat_blocks_nothing(evidence, words):
    assert evidence.is_settled, evidence.open_caveats
    assert words in [each.words for each in evidence.runs.caveats]
