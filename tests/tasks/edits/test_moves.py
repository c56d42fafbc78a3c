import pytest

from sr_lsp.checks.check import Checker
from sr_lsp.syntax.moves.catalog import moved, moves_in
from tests.support.cases import cases
from tests.support.helpers import code, edit, problems, proposal_for, unit_in, versions


@cases("syntax/moves.toml", "made")
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_moves_are_proved_and_keep_comments_and_line_ends(edits, source, end):
    old, new = (each.replace("\n", end) for each in versions(source))
    draft, refused = edit(old, "f", **edits)
    assert (draft.text, refused, problems(draft)) == (new, [], [])
    assert (
        Checker(script=False).on_paper(draft.original.module, draft.unit.module).verdict == "proved"
    )


@cases("syntax/moves.toml", "refused")
def test_a_move_that_would_change_behaviour_is_dropped(edits, source, why):
    draft, (refusal,) = edit(source, "f", **edits)
    assert draft.text == source
    assert why in refusal


def test_the_review_names_each_comment_that_goes():
    source = "def f(a):\n    # one\n    g(a)\n    h(a)\n    return a  # two\n"
    draft, _ = edit(source, "f", rewordings={"one": "", "two": "Callers chain it."})
    assert [(e.evidence.verdict, e.evidence.notes) for e in proposal_for(draft).hunks] == [
        ("proved", ("Drops the comment `# one`",)),
        ("proved", ("Drops the comment `# two`",)),
    ]


def test_every_listed_move_can_be_made():
    source = code("""
        class Shelf:
            def late(self, rows):
                found = []
                for row in rows:
                    if row.due:
                        if row.days > 3:
                            found.append(row)
                return found""")
    unit = unit_in(source, "Shelf.late")
    listed = moves_in(unit)
    assert [(each.kind, each.first) for each in listed] == [
        ("extract", 2),
        ("comprehension", 3),
        ("extract", 3),
        ("guard", 4),
        ("merge", 4),
        ("guard", 5),
        ("constant", 5),
    ]
    assert len({moved(unit, each).module.text for each in listed} - {source}) == len(listed)
