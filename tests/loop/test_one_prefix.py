"""A server may put the schema before the messages, so it must not change from call to call."""

import pytest

from tests.support.helpers import refine
from tests.support.scripted import PASS, critique, renames

pytestmark = pytest.mark.usefixtures("project")

SOURCE = "def f():\n    s = load()\n    t = parse(s)\n    return s, t\n"
REPLIES = [critique(), renames(s="text", t="tree"), PASS]


def test_each_request_begins_with_the_whole_of_the_one_before(server, capsys):
    assert refine(server, capsys, SOURCE, REPLIES, "--no-run")["changed"]
    assert not any("response_format" in each for each in server.requests)
    first, *_, last = (each["messages"] for each in server.requests)
    assert last[: len(first)] == first


def test_a_model_that_strays_is_held_to_the_schema_from_then_on(server, capsys):
    assert refine(server, capsys, SOURCE, ["It is fine.", *REPLIES], "--no-run")["changed"]
    assert ["response_format" in each for each in server.requests[:3]] == [False, True, True]
