"""A focus saves work, and must change no result."""

from pathlib import Path

import pytest

from sr_lsp.checks import check
from sr_lsp.checks.proof.obstacle import ObstacleError
from sr_lsp.cli.main import main
from sr_lsp.loop.task import RejectedError
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.focus import focused
from sr_lsp.tasks.edits.rewrites import apply_rewrite
from tests.support.helpers import code, problems, proposal_for, unit_in
from tests.support.scripted import PASS, critique, renames

SOURCE = code('''
    import os


    @wrap
    def far(): return open("é")


    # About `near`.
    def near(a):
        """Words."""
        return deep(a)


    def deep(a):
        return a


    class Till:
        def idle(self):
            pass  # Nothing.

        def total(self, prices):
            t = 0
            for p in prices:
                t += near(p)
            return t

        @property
        def spare(self):
            return """
    text"""


    def caller(till):
        return till.total([])


    def by_keyword(g):
        return g(prices=1)


    def last():
        pass
''')
REWRITE = code('''
    import math

    def _each(prices):
        return [near(price) for price in prices]

    def total(self, prices):
        """Add up."""
        amount = 0
        # One by one.
        for price in _each(prices):
            amount += price + math.floor(far())
        return amount
''')


def test_what_the_unit_uses_and_what_may_call_it_stay_in_sight():
    module = focused(unit_in(SOURCE, "Till.total")).module
    assert module.hidden_names == {"far", "Till.idle", "Till.spare", "last"}
    assert module.text == SOURCE


@pytest.mark.parametrize(
    "source",
    [SOURCE, SOURCE.replace("\n", "\r\n"), "\ufeff" + SOURCE.rstrip()],
    ids=["plain", "other line ends", "odd ends"],
)
def test_the_proposal_is_the_same_with_a_focus(source):
    def outcome(unit):
        draft = apply_rewrite(Draft.of(unit), REWRITE)
        proposal = proposal_for(draft)
        hunks = [(e.title, e.why, e.line, e.needs, e.evidence.verdict) for e in proposal.hunks]
        texts = [proposal.version(proposal.with_needs([each])) for each in proposal.all]
        return problems(draft), hunks, texts

    unit = unit_in(source, "Till.total")
    expected = outcome(unit)
    assert len(expected[1]) > 2
    assert outcome(focused(unit)) == expected


def test_a_name_out_of_focus_is_still_taken():
    draft = Draft.of(focused(unit_in(SOURCE, "deep")))
    with pytest.raises(RejectedError, match="`last`, which is outside the selection"):
        apply_rewrite(draft, "def last():\n    return 1\ndef deep(a):\n    return a * last()\n")
    with pytest.raises(RefusedError, match="already taken"):
        draft.renamed(draft.unit.bindings[0], "last", interface=True)


def test_proposals_land_together_only_if_the_merged_text_is_proved(project, server, monkeypatch):
    function = "def {}(prices):\n    t = len(prices)\n    return t\n"
    Path("a.py").write_text("".join(map(function.format, "fgh")))
    server.replies += [critique(findings=[("t = len", "naming")]), renames(t="size"), PASS] * 3
    proof, proved = check.Checker._proof, []

    def objecting(checker, old, new):
        if new.text.count("size = ") == 3:
            return ObstacleError("all three are too many")
        proved.append(new.text)
        return proof(checker, old, new)

    monkeypatch.setattr(check.Checker, "_proof", objecting)
    assert main(["refine", "a.py", "--write", "--no-run", "--base-url", server.url]) == 0
    assert Path("a.py").read_text().count("size = ") == 2
    assert Path("a.py").read_text() in proved
