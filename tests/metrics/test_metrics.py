import pytest

from sr_lsp.metrics.findings import measured_findings
from sr_lsp.metrics.measures import SCORES, Measures, measure
from sr_lsp.metrics.names import is_meaningful
from sr_lsp.tasks.guided.name_guards import tightened
from tests.support.cases import cases
from tests.support.helpers import code, unit_in


@pytest.mark.parametrize(
    "name",
    [
        *("ans", "cand", "number", "user_input", "maxLen", "HTTPResponse", "lineno", "fname"),
        *("idx", "n_items", "x_values", "sha256_digest", "anzahl", "precio", "größe", "合計"),
        *("сумма", "temperature", "_cache"),
    ],
)
def test_meaningful_names(name):
    assert is_meaningful(name)


@pytest.mark.parametrize(
    "name",
    [
        *("x", "X", "i", "p", "aa", "x1", "a_b", "qzx", "tmp", "foo", "temp2", "variable_one"),
        *("var1", "my_list", "value_a", "list2", "temp_value", "sdfghj", "numberTwo"),
    ],
)
def test_meaningless_names(name):
    assert not is_meaningful(name)


def test_the_papers_measures():
    source = code('''
        import os
        async def walk(folder, n):
            """Not a comment."""

            def inner(): ...  # one
            for _ in "# no":
                if n:
                    pass
                elif folder:
                    # two
                    n = 1
    ''')
    assert measure(unit_in(source)) == Measures(0.5, 0.2, 2, 4, 2, 4)


@cases("metrics/findings.toml", "names")
def test_findings_are_quieter_than_the_ratio(source, flagged):
    unit = unit_in(source)
    assert [each.quote for each in measured_findings(unit, ("meaningful-names",))] == flagged


@cases("metrics/findings.toml", "nesting")
def test_nesting(source, depth):
    assert measure(unit_in(source)).nesting == depth


def test_deep_nesting_is_one_finding():
    source = "".join(f"{' ' * depth}if ready:\n" for depth in range(7)) + "       pass\n"
    assert [finding.problem for finding in measured_findings(unit_in(source), ("nesting",))] == [
        "Blocks nest 7 deep here."
    ]


TANGLE = "def f(row):\n    a = b = 0\n" + "    if row: a += b\n" * 45 + "    return a\n"


def scores(source):
    targets = {"meaningful-names": 1, "comments": 0.05, "function-length": 40, "complexity": 12}
    return [
        SCORES[name](unit_in(source), unit_in(TANGLE), each).score for name, each in targets.items()
    ]


@pytest.mark.parametrize(
    "gamed",
    [
        TANGLE.replace(" a", " variable_one").replace(" b", " temp2"),
        TANGLE.replace("    return", "    # Return the value of a\n    return"),
        TANGLE.replace("    return", "    # pylint: disable-next, too many branches\n    return"),
        TANGLE.replace("    return", "    # print(earlier, attempt)\n    return"),
        TANGLE.replace("\n", '\n    """Function f takes row."""\n', 1),
        TANGLE + "def add(first, second):\n    return first + second\n",
        TANGLE + "def run(row):\n    return f(row)\n",
    ],
)
def test_the_score_cannot_be_gamed(gamed):
    assert scores(gamed) == scores(TANGLE)


def test_real_improvements_do_score():
    better = TANGLE.replace(" a", " total").replace("\n", '\n    """Tally meter readings."""\n', 1)
    assert [new > old for new, old in zip(scores(better), scores(TANGLE), strict=True)] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("formula", ["a" + "+a" * 5000, "-" * 7000 + "a"], ids=["sum", "signs"])
def test_a_comment_that_is_too_deep_to_parse_is_still_scored(formula):
    assert scores(TANGLE.replace("    return", f"    # a = {formula}\n    return"))


@cases("metrics/findings.toml", "costs")
def test_costly_patterns(source, costly):
    unit = unit_in(source)
    assert bool(measured_findings(unit, ("costly-patterns",))) is costly


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("number_of_nodes", "num_nodes"),
        ("sorted_list_of_integers", "sorted_integers"),
        ("individual_word_from_the_line", "word"),
        ("page_number", "page_number"),
    ],
)
def test_a_phrase_is_tightened_to_a_name(phrase, name):
    assert tightened(phrase) == name
