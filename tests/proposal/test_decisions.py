"""What must hold for any file and any subset of hunks."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from sr_lsp.base.text import apply
from sr_lsp.proposal.decisions import Decisions
from tests.support.generated import files
from tests.support.helpers import edit, proposal_for


@given(files(), st.permutations(range(5)), st.integers(1, 5))
def test_typed_hunks_can_be_accepted_in_any_order_and_number(source, order, count):
    draft, _ = edit(
        source,
        "Box.f",
        renames=[
            {"old": old, "new": new}
            for old, new in (("f.p", "piece"), ("q", "queue"), ("r", "rest"))
        ],
        comments=[{"above": "return p, q, r", "text": "Callers unpack these by position."}],
        docstrings=[{"of": "f", "text": "Gather the spare parts."}],
    )
    decisions = Decisions(proposal_for(draft))
    assert len(decisions.proposal.hunks) >= 4
    chosen = [each for each in order if each < len(decisions.proposal.hunks)][:count]
    assert chosen
    for hunk in chosen:
        before, source = source, apply(source, asyncio.run(decisions.accept(source, [hunk])))
        assert source != before
        compile(source.removeprefix("\ufeff"), "sample.py", "exec")
