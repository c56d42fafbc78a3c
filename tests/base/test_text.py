import pytest
from hypothesis import given
from hypothesis import strategies as st

from sr_lsp.base.text import (
    Lines,
    Replacement,
    Span,
    apply,
    differences,
    follow,
    split_lines,
    unified_diff,
)

TEXTS = st.text("ab \n\r\f\u2028é🐍", max_size=30)


def test_only_line_feeds_and_returns_end_a_line():
    assert split_lines("a\fb\u2028c\r\nd\re\n") == ["a\fb\u2028c\r\n", "d\r", "e\n"]


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 22), ("utf-16", 17), ("utf-32", 15)])
def test_columns_in_each_encoding(encoding, column):
    text = 'def f(n):\n    s = "🐍🐍é"; t = n\n'
    offset = text.index("t =")
    assert Lines(text).position(offset, encoding) == (1, column)
    assert Lines(text).offset(1, column, encoding) == offset


@given(TEXTS, TEXTS)
def test_differences_turn_one_text_into_the_other(old, new):
    assert apply(old, differences(old, new)) == new


def test_a_rename_is_a_small_edit():
    assert differences("t = 1\nprint(t)\n", "t = 1\nprint(total)\n") == [
        Replacement(Span(12, 13), "total")
    ]


def test_a_span_follows_edits_around_it_but_not_inside():
    assert follow(
        Span(5, 8), [Replacement(Span(0, 1), "abc"), Replacement(Span(8, 9), "")]
    ) == Span(7, 10)
    assert follow(Span(5, 8), [Replacement(Span(6, 6), "x")]) is None


def test_a_diff_ends_with_context_where_lines_repeat():
    old = "if a\nx\ny\nz\nif b\nx\ny\nz\nend\n"
    diff = unified_diff(old, "if a or b\nx\ny\nz\nend\n", "f.py")
    assert diff.endswith(" x\n y\n z\n")
