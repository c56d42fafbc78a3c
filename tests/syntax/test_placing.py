from tests.support.cases import cases
from tests.support.helpers import proposal_for, rewrite, versions


@cases("syntax/placing.toml", "placed")
def test_imports_and_constants_go_where_they_belong(name, reply, source):
    old, new = versions(source)
    draft = rewrite(old, name, reply)
    assert draft.text == new
    assert draft.unit.name == name
    proposal = proposal_for(draft)
    assert proposal.draft(proposal.all).text == new
