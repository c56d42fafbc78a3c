"""How a small model is asked for names, and which of its names are let through."""

import json

import pytest

from sr_lsp.config.rubrics.load import load_rubric
from tests.support.helpers import code, edit, refine
from tests.support.scripted import critique

pytestmark = pytest.mark.usefixtures("project")

MEAN = code("""
    def mean(row):
        a = sum(row)
        b = len(row)
        c = a / b
        return c
""")
LOOP = code("""
    def report(orders):
        t = 0
        for i in range(len(orders)):
            t += orders[i]
        return t
""")


def named(server, capsys, source, *names, review=None):
    replies = [review or critique(), *(json.dumps({"to": name}) for name in names)]
    result = refine(server, capsys, source, replies, "--profile", "small")
    assert len(server.requests) == len(replies)
    return result


def test_each_name_is_asked_for_with_the_earlier_ones_in_place(server, capsys):
    result = named(server, capsys, MEAN, "total", "count", "average")
    assert "c = total / count\nreturn c\nRename `c`" in server.prompt(3)
    assert result["iterations"][0]["findings"][0]["fix"] == "Call it `total`."
    assert (result["stop_reason"], result["verdict"]) == ("threshold", "proved")
    assert result["after"]["meaningful_variable_ratio"] == 1


@pytest.mark.parametrize("poor", ["len", "temp2", "size_int"])
def test_a_refused_name_is_forgotten_and_the_variable_keeps_its_own(server, capsys, poor):
    result = named(server, capsys, MEAN, "total", poor, "average")
    assert "+    average = total / b" in result["diff"]
    assert f'"{poor}"' not in server.prompt()


@pytest.mark.parametrize(("name", "is_taken"), [("order_index", True), ("current_index", False)])
def test_a_loop_variable_goes_along_only_if_its_name_says_more(server, capsys, name, is_taken):
    result = named(server, capsys, LOOP, "total", name)
    assert len(result["hunks"]) == 1 + is_taken


def test_padding_is_cut_short_unless_the_model_thinks(server, capsys):
    named(server, capsys, MEAN, "total", "count", "average")
    assert all(request["stop"] == ["\n\n\t"] for request in server.requests)
    server.requests.clear()
    named(server, capsys, MEAN, "total", "count", "average", review=f"<think>.</think>{critique()}")
    assert ["stop" in request for request in server.requests] == [True, False, False, False]


def test_scores_may_be_the_same_as_the_examples(server, capsys):
    review = load_rubric("readability").profiles["small"].examples[0].assistant
    assert named(server, capsys, MEAN, "total", "count", "average", review=review)["changed"]


def renamed(body, name, *, guided=True):
    source = f"def f(row):\n    {body}\n    return t\n"
    return edit(source, "f", guided=guided, renames={"t": name})[0].text.split()[-1]


def test_a_name_for_a_collection_is_put_in_the_plural():
    assert renamed("t = {}; t[row] = t.get(row, 0) + 1", "word_count") == "word_counts"


@pytest.mark.parametrize(
    ("name", "unfounded", "founded"),
    [
        ("item_count", "t = row[0]", "t = len(row)"),
        ("letter_counts", "t = list(row)", "t = [row.count(each) for each in row]"),
        ("frequency", "t = row[0]", "t = row.count(1)"),
        ("remaining_steps", "t = row[0]", "t = row[0]; t -= 2"),
        ("remaining_steps", "t = row[g - 1]", "t = row[g] - 1"),
        ("p1_previous", "p1 = t = g()", "t = g()"),
        ("next_node", "t = row[0]", "t = row.edges"),
        ("get_price", "t = row.cost", "t = row.cost; t(1)"),
        ("last_digit", "t = row.code; g(t[0])", "t = row.code"),
        ("largest_size", "t = row[0] + 1", "t = row[0]; g(t > row[1])"),
        ("max_size", "t = row[0]", "t = 64"),
        ("node_indices", "t = row.node; g(t - 1)", "t = row.node"),
        ("element", "for t in range(row): g(t)", "for t in row: g(t)"),
        ("start_date", "for t in ['startDate', 'end']: g(t)", "for t in row.dates: g(t)"),
        ("binary_code", "t = row.code", "t = row.code >> 1"),
        ("unit_cost", "t = row[0]", "t = row.price"),
        ("running_gcd", "t = row.a * 2 // gcd(row.a, 2)", "t = gcd(row.a, 2)"),
        ("counter_slots", "t = [0]; t.append(t[row - 1] + row)", "t = [0]; t[row] += 1"),
        ("num_players", "t = len(row)", "t = len(row.team)"),
        ("star_count", "num_stars = t = len(row)", "num_moons = t = len(row)"),
        ("empty_rows", "t = []; t.append(row)", "t = []"),
        ("first_value", "t = row[0]; t *= 2", "t = row[0]"),
        ("size_and_kind", "for t, u in row: g(t * u)", "for t in row: g(*t)"),
        ("size_and_kind", "t, u = row", "t, u = row; g(t[0])"),
        ("x_offset", "x = t = g()", "t = g()"),
    ],
)
def test_a_small_models_word_needs_grounds_in_the_code(name, unfounded, founded):
    assert renamed(unfounded, name) == "t"
    assert renamed(founded, name) == name
    assert renamed(unfounded, name, guided=False) == name


def test_a_parameter_is_not_named_after_a_result_that_the_file_never_mentions():
    source = "def f(t):\n    return t % 7\n"
    for text, is_taken in [(source, False), (f"{source}# Of the product.\n", True)]:
        draft = edit(text, "f", guided=True, renames={"t": "product"})[0]
        assert ("f(product)" in draft.text) == is_taken


def test_a_name_that_breaks_off_is_refused():
    assert renamed("t = len(row)", "length_of") == "t"


def test_each_of_several_values_that_are_set_at_once_has_its_own_role():
    body = "t, u = min(row), max(row)"
    assert (renamed(body, "max_size"), renamed(body, "min_size")) == ("t", "min_size")
