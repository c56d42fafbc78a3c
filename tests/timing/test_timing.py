"""What is raced, and what is concluded. No test depends on how fast this machine is."""

import json
import types
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sr_lsp.cli.main import main
from sr_lsp.sandbox.worker.caches import Caches
from sr_lsp.sandbox.worker.values import Builder, recipe_for
from sr_lsp.timing import arguments, stdin
from sr_lsp.timing.estimate import estimate
from sr_lsp.timing.timing import Timing
from tests.support.cases import cases
from tests.support.helpers import versions


def raced(ratios):
    return estimate(100, [(ratio, 1.0) for ratio in ratios])


@pytest.mark.parametrize(
    ("ratios", "verdict", "is_noisy"),
    [
        ([1.04] * 6, "faster", False),
        ([0.5] * 6, "slower", False),
        ([1.02] * 17, "no-difference", False),
        ([9.0] * 5, "no-difference", True),
        ([1.0] * 17, "no-difference", False),
        ([0.6, 1.7, 1.3] * 5, "no-difference", True),
    ],
)
def test_faster_takes_three_per_cent_and_significance(ratios, verdict, is_noisy):
    assert (raced(ratios).verdict, raced(ratios).is_noisy) == (verdict, is_noisy)


def test_the_interval_holds_the_truth_under_wild_noise():
    chance = Random(0)
    races = [raced([2 * chance.paretovariate(1) / chance.paretovariate(1) for _ in range(17)]) for _ in range(400)]  # fmt: skip
    assert 0.93 < sum(each.low <= 2 <= each.high for each in races) / 400 < 0.99


def test_a_speed_up_comes_with_its_costs():
    large = raced([3.0] * 6)
    timing = Timing(large.verdict, "f", large, small=raced([0.5] * 6), peak_bytes=(10, 10**6))
    assert timing.warnings() == ["It is slower on small inputs.", "It uses much more memory."]


@cases("timing/caches.toml", "caches")
def test_every_kind_of_cache_is_emptied(source):
    module = types.ModuleType("cached")
    exec(source, vars(module))
    caches, first = Caches(module), module.f(1)
    assert module.f(1) is first
    caches.clear()
    assert module.f(1) is not first


def grown(value, size):
    case = {"function": "f", "arguments": {"x": recipe_for(value)}, "layout": {"x": ""}, "seed": 0}
    cases = (each.make(size, 1) for each in arguments.families(case) if each.largest > 1)
    return [Builder().build(each["arguments"]["x"], "x") for each in cases]


SCALARS = st.integers(-9, 9), st.text("abc", max_size=3), st.floats(-9, 9)


@given(st.one_of(*(st.lists(each, min_size=1) | st.lists(st.tuples(each, each), min_size=1) for each in SCALARS)))  # fmt: skip
def test_a_list_grows_and_keeps_its_types(items):
    lists = grown(items, 49)
    assert len(lists[0]) == 49
    assert {type(item) for each in lists for item in each} == {type(items[0])}


def test_the_costly_shapes_are_among_those_grown():
    lists = grown([3, 1, 3], 50)
    assert {1, 2, 50} <= {len(set(each)) for each in lists}
    assert any(each == sorted(set(each)) for each in lists)
    assert any(len(each) == len(each[0]) == 7 for each in grown([[1, 2], [3, 4]], 49))
    assert 53 in grown(4, 50)
    assert "(" * 25 + ")" * 25 in grown("()", 50)


def test_a_dictionary_grows():
    assert len(grown({1: "a", 2: "b"}, 49)[1]) == 49


def grown_input(*samples):
    family = next(stdin.families([{"stdin": each} for each in samples]))
    return [line.split() for line in family.make(40, 0)["stdin"].splitlines()]


def test_a_count_grows_with_its_values_and_the_rest_stays():
    header, values = grown_input("3 500\n10 70 90\n", "4 900\n20 30 30 80\n")
    assert (header, len(values)) == (["40", "500"], 40)
    assert values == sorted(values, key=int)


def test_a_permutation_stays_one():
    _, values = grown_input("4\n2 4 1 3\n", "3\n3 1 2\n")
    assert sorted(map(int, values)) == list(range(1, 41))


def test_a_tree_stays_one():
    _, *edges = grown_input("4\n1 2\n2 3\n2 4\n", "3\n1 2\n1 3\n")
    assert [int(child) for _, child in edges] == list(range(2, 41))
    assert all(int(parent) < int(child) for parent, child in edges)


def test_a_grid_grows_both_ways():
    header, *rows = grown_input("2 3\n.#.\n##.\n")
    assert header == ["40", "40"] and [len(row) for (row,) in rows] == [40] * 40
    assert set("".join(row for (row,) in rows)) == {".", "#"}


def timed(project, capsys, marked, *flags):
    for name, text in zip(("old.py", "new.py"), versions(marked), strict=True):
        (project / name).write_text(text)
    status = main(["verify", "old.py", "new.py", "--time", "--format", "json", *flags])
    return status, json.loads(capsys.readouterr().out)


def test_a_workload_on_which_it_returns_at_once_is_passed_over(project, capsys):
    marked = """def f(values: list[int]):
    «for at, value in enumerate(values):
        if any(value == other for other in values[:at]):
            return True
    return False→return len(set(values)) < len(values)»
"""
    _, report = timed(project, capsys, marked)
    timing = report["timing"]
    assert "distinct" in timing["workload"] or "ascending" in timing["workload"] or "large" in timing["workload"]  # fmt: skip
    assert not timing["real"] and "Made-up input: " in timing["summary"]
    assert timing["low"] <= timing["speedup"] <= timing["high"]
    assert [point["size"] for point in timing["curve"]][-1] == timing["size"]
    assert timing["peak_bytes"].keys() == {"old", "new"}


def test_results_are_compared_at_large_sizes(project, capsys):
    marked = "def f(values: list[int]):\n    return len(«values→values[: 50 * 50]»)\n"
    status, report = timed(project, capsys, marked)
    assert (status, report["timing"]) == (1, None)
    assert "at n = " in report["counterexample"]["input"]


def test_the_users_example_is_timed_as_it_is_and_then_grown(project, capsys):
    marked = "def f(data):\n    return [«each→(each)» for each in data]\n"
    _, report = timed(project, capsys, marked, "--example", "f('abc' * 2)")
    timing = report["timing"]
    assert (timing["real"], timing["workload"], timing["size"]) == (True, "your example of f", 1)
    assert "characters" in timing["grown"] and "On made-up input" in timing["details"][0]


def test_what_cannot_run_is_not_timed(project, capsys):
    status, report = timed(project, capsys, "open('absent')\ndef f(n):\n    return «n→+n»\n")
    assert (status, report["timing"]) == (3, None)
    assert report["notes"][0].startswith("Not timed")
