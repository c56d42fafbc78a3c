"""How a small model is asked for names, and which of its names are let through."""

import pytest

from sr_lsp.tasks.guided.trust import Grounds
from tests.support.helpers import code, edit, refine
from tests.support.scripted import with_odds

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


def named(server, capsys, source, *names):
    """Each is a name of which the model is sure, or a name with its odds."""
    replies = [with_odds(*(each if isinstance(each, tuple) else (each, 0.9))) for each in names]
    result = refine(server, capsys, source, replies, "--profile", "small")
    assert len(server.requests) == len(replies)
    return result


def test_the_code_is_read_once_and_each_name_is_asked_for_alone(server, capsys):
    result = named(server, capsys, MEAN, "total", "`count`", '{"to": "Mean value"}')
    assert server.prompt().count("sum(row)") == 1 and "Rename `c`" in server.prompt()
    assert all(e["stop"] == ["\n"] and "response_format" not in e for e in server.requests)
    assert result["iterations"][0]["findings"][0]["fix"] == "Call it `total`."
    assert (result["stop_reason"], result["verdict"]) == ("threshold", "proved")
    assert "+    mean_value = total / count" in result["diff"]


def test_in_long_code_a_telling_line_is_shown_with_the_earlier_names_in_place(server, capsys):
    source = MEAN.replace("    return", "    print(row)\n" * 9 + "    return")
    named(server, capsys, source, "total", "count", "average")
    assert server.requests[-1]["messages"][-1]["content"] == "c = total / count\nRename `c`."


@pytest.mark.parametrize("poor", ["len", "temp2", "size_int", "It is the length of the row."])
def test_a_refused_name_is_forgotten_and_the_variable_keeps_its_own(server, capsys, poor):
    result = named(server, capsys, MEAN, "total", poor, poor, "average")
    assert "+    average = total / b" in result["diff"]
    assert all(each["content"] != poor for each in server.requests[-1]["messages"])


def test_in_short_code_it_is_asked_again_with_the_line(server, capsys):
    result = named(server, capsys, MEAN, "total", ("width", 0.1), "count", "average")
    assert server.requests[2]["messages"][-1]["content"] == "b = len(row)\nRename `b`."
    assert "+    average = total / count" in result["diff"]


@pytest.mark.parametrize(("name", "is_taken"), [("order_index", True), ("current_index", False)])
def test_a_loop_variable_goes_along_only_if_its_name_says_more(server, capsys, name, is_taken):
    result = named(server, capsys, LOOP, "total", name)
    assert len(result["hunks"]) == 1 + is_taken


@pytest.mark.parametrize(
    ("name", "refused_at", "taken_at"),
    [("parcel_weights", 0.04, 0.06), ("masses", 0.3, 0.4), ("driver_weights", 0.5, 0.7)],
)
def test_the_less_the_code_bears_a_name_out_the_surer_the_model_must_be(name, refused_at, taken_at):
    grounds = Grounds("t = weigh(parcels)", "t = weigh(parcels); tell(driver)")
    assert not grounds.bear_out(name, [refused_at])
    assert grounds.bear_out(name, [taken_at])
    assert grounds.bear_out(name, []) == (name == "parcel_weights")


def renamed(body, name, *, guided=True):
    source = f"def f(row):\n    {body}\n    return t\n"
    return edit(source, "f", guided=guided, renames={"t": name})[0].text.split()[-1]


def test_a_name_for_a_collection_is_put_in_the_plural():
    assert renamed("t = {}; t[row] = t.get(row, 0) + 1", "word_count") == "word_counts"


@pytest.mark.parametrize(
    ("name", "unfounded", "founded"),
    [
        ("p1_previous", "p1 = t = g()", "t = g()"),
        ("get_price", "t = row.cost", "t = row.cost; t(1)"),
        ("start_date", "for t in ['startDate', 'end']: g(t)", "for t in row.dates: g(t)"),
        ("star_count", "num_stars = t = len(row)", "num_moons = t = len(row)"),
        ("empty_rows", "t = []; t.append(row)", "t = []"),
        ("first_value", "t = row[0]; t *= 2", "t = row[0]"),
        ("rows", "for t in row.parts: g(t)", "t = row.parts"),
        ("channel", "t = connect(row); t.channel()", "t = row.channel()"),
        ("new_line", "t = [row.new_line()]", "t = row.new_line()"),
        ("x_offset", "x = t = g()", "t = g()"),
    ],
)
def test_a_small_models_name_must_not_contradict_the_code(name, unfounded, founded):
    assert renamed(unfounded, name) == "t"
    assert renamed(founded, name) == name
    assert renamed(unfounded, name, guided=False) == name


@pytest.mark.parametrize(("returned", "is_taken"), [("load(t)", True), ("found", False)])
def test_only_what_is_returned_is_named_after_its_function(returned, is_taken):
    source = f"def get_plugin(row):\n    t = row.name\n    found = load(t)\n    return {returned}\n"
    assert (edit(source, guided=True, renames={"t": "plugin"})[0].text != source) == is_taken


def test_a_word_that_only_the_examples_have_is_never_taken():
    assert not Grounds("t = g()", "t = g()", taught="shipment").bear_out("shipment", [1])
    assert Grounds("t = ship()", "t = ship()", taught="shipment").bear_out("shipment", [1])


def test_a_name_that_breaks_off_is_refused():
    assert renamed("t = len(row)", "length_of") == "t"


def test_each_of_several_values_that_are_set_at_once_has_its_own_role():
    body = "t, u = min(row), max(row)"
    assert (renamed(body, "max_size"), renamed(body, "min_size")) == ("t", "min_size")
