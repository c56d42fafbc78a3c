"""How a small model restructures: it picks among proved moves, and names what is new."""

import json
import math

import pytest

from tests.support.helpers import code, refine
from tests.support.scripted import Stream, critique

pytestmark = pytest.mark.usefixtures("project")

NESTED = code('''
    def ship(orders, post):
        """Post each paid parcel that has an address, and say how many went."""
        sent = 0
        for order in orders:
            if order.paid:
                if order.address:
                    if not order.held:
                        post(order)
                        sent += 1
        return sent
''')
TWO_STEPS = code('''
    def busiest(visits):
        """The page with the most visits that were not made by robots."""
        by_page = {}
        for visit in visits:
            if visit.is_human:
                by_page[visit.page] = by_page.get(visit.page, 0) + 1
                visit.mark()
        best = None
        for page in by_page:
            if best is None or by_page[page] > by_page[best]:
                best = page
        return best
''')


def said(text, odds):
    tokens = [{"token": "x", "logprob": math.log(odds), "top_logprobs": []}]
    choice = {"index": 0, "delta": {"content": text}, "logprobs": {"content": tokens}}
    return Stream([{"choices": [choice]}])


def run(server, capsys, source, name='{"to":"count_visits"}', pick=1):
    def answer(request):
        asked = request["messages"][-1]["content"]
        return json.dumps({"pick": pick}) if asked.startswith("Which change") else name

    server.answer = answer
    return refine(server, capsys, source, [critique("PASS", 5)], "--profile", "small", "--no-run")


def test_nested_tests_are_made_flat_whatever_the_critic_says(server, capsys):
    result = run(server, capsys, NESTED)
    assert (result["verdict"], result["after"]["nesting"]) == ("proved", 2)
    assert sum("def ship" in each["messages"][-1]["content"] for each in server.requests) == 1


def test_the_model_picks_the_step_and_names_it(server, capsys):
    first, second = (run(server, capsys, TWO_STEPS, pick=each) for each in (1, 2))
    assert first["verdict"] == second["verdict"] == "proved"
    assert {"by_page = _count_visits(visits)" in e["diff"] for e in (first, second)} == {
        True,
        False,
    }


@pytest.mark.parametrize(
    ("name", "odds"), [("count_visits", 0.001), ("count_the_visits_of_each_page_but_for_ro", 0.9)]
)
def test_a_step_for_which_the_model_has_no_sure_and_whole_name_stays(server, capsys, name, odds):
    assert not run(server, capsys, TWO_STEPS, said(json.dumps({"to": name}), odds))["changed"]


@pytest.mark.parametrize(("odds", "is_taken"), [(0.9, True), (0.001, False)])
def test_a_variable_keeps_its_name_where_the_model_is_unsure(server, capsys, odds, is_taken):
    source = "def f(row):\n    zz = sum(row)\n    qq = zz * 2\n    return qq + zz\n"
    result = run(server, capsys, source, said('{"to":"total"}', odds))
    assert ("total = sum(row)" in result["diff"]) == is_taken
    assert server.requests[1]["logprobs"] is True
