import pytest

from tests.support.cases import cases
from tests.support.helpers import verify, versions

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("project")]


@cases("checks/edges.toml", "different")
def test_an_edge_tells_two_operations_apart(marked):
    evidence = verify(*versions(marked))
    assert evidence.verdict == "different", evidence.reason


@cases("checks/edges.toml", "tested")
def test_inputs_keep_to_hints_and_constructors(marked):
    evidence = verify(*versions(marked))
    assert evidence.verdict == "tested", evidence.reason


@cases("checks/edges.toml", "unverified")
def test_a_value_of_which_nothing_is_known_may_be_changed_by_a_call(marked):
    evidence = verify(*versions(marked))
    assert evidence.verdict == "unverified"
    assert "a read has crossed a call" in evidence.reason
