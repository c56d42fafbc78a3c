import pytest

from sr_lsp.tasks.edits.name_types import wrong_type
from tests.support.helpers import unit_in


def objection(body, name):
    unit = unit_in(f"def f(row):\n    {body}\n    return t\n")
    (variable,) = (each for each in unit.variables if each.name == "t")
    return wrong_type(unit.module, variable, name)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("t = [each for each in row]", "count"),
        ("t = sorted(row)", "num_items"),
        ("t = len(row)", "numbers_list"),
        ("t = 3", "numbers_list"),
        ("t = []", "price_dict"),
    ],
)
def test_a_name_that_claims_another_type_is_refused(body, name):
    assert "it holds a value of type" in objection(body, name)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        *(("t = row.get()", name) for name in ("product", "product_id", "temp_dir", "test_case")),
        ("t = []", "unused_imports"),
        ("t = 1.5", "aspect_ratio"),
        ("t = str(row)", "phone_number"),
        ("t = {}", "word_index"),
        ("t = f'--{row}'", "cli_flag"),
        ("t = len(row)", "size_of_list"),
        ("t = []; t = len(t)", "count"),
        ("sorted = g; t = sorted(row)", "count"),
        ("t, u = [1, 2]", "count"),
    ],
)
def test_any_other_name_passes(body, name):
    assert objection(body, name) is None
