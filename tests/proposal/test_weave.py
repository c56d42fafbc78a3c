"""What must hold for any versions of a file, and any subset of their changes."""

from hypothesis import given
from hypothesis import strategies as st

from sr_lsp.proposal.needs import needs_in
from sr_lsp.proposal.weave import Weave
from sr_lsp.syntax.layout import dedented
from sr_lsp.tasks.edits.rewrites import apply_rewrite
from tests.support.generated import files
from tests.support.helpers import edit, unit_in


def test_all_changes_give_the_last_version_and_any_subset_with_its_needs_compiles():
    mixtures = []

    @given(files(), st.lists(files(), min_size=1, max_size=2), st.data())
    def check(source, others, data):
        draft, _ = edit(
            source,
            "Box.f",
            renames={"r": "rest"},
            comments={"return p, q, r": "Callers unpack these by position."},
        )
        for other in others:
            reply = dedented(edit(other, "Box.f", renames={"r": "rest"})[0].unit)
            reply = reply.replace("(self):", "(self) -> tuple:")
            draft = apply_rewrite(draft, f"````\n{reply}\n````")
        weave = Weave(draft.versions)
        assert (weave.text(()), weave.text(weave.atoms)) == (source, draft.text)
        needs = needs_in(weave, ())
        chosen = [atom for group in needs.groups() if data.draw(st.booleans()) for atom in group]
        unit = weave.unit(needs.closure(chosen))
        assert unit.statements[0].name == "f"
        assert unit_in(unit.module.text, "Box.f").text in unit.text
        if unit.module.text not in (source, draft.text):
            mixtures.append(unit)

    check()
    assert len(mixtures) >= 20
