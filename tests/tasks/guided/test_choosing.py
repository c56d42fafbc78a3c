"""How a small model restructures: it picks among proved moves, and names what is new."""

import pytest

from tests.support.helpers import code, refine
from tests.support.scripted import with_odds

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


def run(server, capsys, source, name="count_visits", pick="1"):
    def answer(request):
        return pick if "Which is the best" in request["messages"][-1]["content"] else name

    server.answer = answer
    return refine(server, capsys, source, [], "--profile", "small", "--no-run")


def test_nested_tests_are_made_flat_with_no_call(server, capsys):
    result = run(server, capsys, NESTED)
    assert (result["verdict"], result["after"]["nesting"], server.requests) == ("proved", 2, [])


def test_the_model_reads_the_function_once_and_names_the_step(server, capsys):
    result = run(server, capsys, TWO_STEPS)
    assert result["verdict"] == "proved"
    assert "+    by_page = _count_visits(visits)" in result["diff"]
    assert server.prompt().count("visit.is_human") == 1


def test_lines_with_no_result_and_no_heading_stay_where_they_are(server, capsys):
    source = TWO_STEPS.replace("by_page = {}", "by_page = visits.counts").partition("    best =")[0]
    source += "".join(f"    print({at})\n" for at in range(9))
    assert "def _" not in run(server, capsys, source)["diff"]


@pytest.mark.parametrize(("of_words", "is_taken"), [(0.5, True), (0.1, False)])
def test_a_docstring_is_judged_by_its_own_words_alone(server, capsys, of_words, is_taken):
    """The schema forces the name of the function, which the model may find most unlikely."""
    source = "def busiest(visits):\n" + "    if visits.pop():\n        print()\n" * 12
    reply = '{"docstrings":{"busiest":"Find the favourite page of humans."}}'
    sentence = with_odds(reply, 1e-9, 1e-9, *[of_words] * 6)
    server.answer = lambda request: sentence if "sentence" in str(request["messages"][-1]) else ""
    result = refine(server, capsys, source, [], "--profile", "small", "--no-run")
    assert ("favourite page" in result["diff"]) == is_taken


def test_the_model_picks_between_two_cuts_that_are_as_good(server, capsys):
    steps = "".join(f"            print(row, {at})\n" for at in range(19))
    source = (
        'def show(rows):\n    """Print each row that is set."""\n    for row in rows:\n'
        f"        # The row.\n        print(row)\n        if row:\n            # Its cells.\n{steps}"
        "        print(row)\n"
    ) + "    print()\n" * 20
    diffs = {run(server, capsys, source, "print_row", pick)["diff"] for pick in "12"}
    assert len(diffs) == 2 and all("def _print_row" in each for each in diffs)


@pytest.mark.parametrize(
    "body",
    [
        # An even `if` and `else` is no guard clause.
        "for row in rows:\n        if row.a:\n            for each in row:\n                if each:\n                    f()\n"
        "        else:\n            for each in row:\n                if each:\n                    g()\n",
        # A helper that only fills its caller's list hides what happens to it.
        "found = []\n    f(found)\n    for row in rows:\n        if row:\n            for each in row:\n"
        "                found.append(each)\n    g(found)\n    return found\n",
    ],
)
def test_a_move_that_is_worth_nothing_to_a_reader_is_not_made(server, capsys, body):
    source = (
        f'def use(rows, f, g):\n    """Hand on the parts of each row that is set."""\n    {body}'
    )
    assert not run(server, capsys, source)["changed"]


@pytest.mark.parametrize(
    ("name", "odds"),
    [
        ("count_visits", 0.001),
        ("count_the_visits_of_each_page_but_for_ro", 0.9),
        ("I would say", 0.9),
        ("find_best", 0.5),
    ],
)
def test_with_no_sure_and_whole_name_a_step_is_named_for_its_result(server, capsys, name, odds):
    source = TWO_STEPS.replace("by_page", "tally")
    assert "_get_tally(visits)" in run(server, capsys, source, with_odds(name, odds))["diff"]


def test_a_step_with_no_name_stays(server, capsys):
    source = TWO_STEPS.replace("by_page", "foo").replace("best", "bar")
    assert not run(server, capsys, source, "I would say")["changed"]


@pytest.mark.parametrize(("odds", "is_taken"), [(0.9, True), (0.001, False)])
def test_a_variable_keeps_its_name_where_the_model_is_unsure(server, capsys, odds, is_taken):
    source = "def f(row):\n    zz = sum(row)\n    qq = zz * 2\n    return qq + zz\n"
    result = run(server, capsys, source, with_odds("total", odds))
    assert ("total = sum(row)" in result["diff"]) == is_taken
    assert server.requests[0]["logprobs"] is True
