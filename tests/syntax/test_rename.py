from tests.support.cases import cases
from tests.support.helpers import edit


@cases("syntax/renames.toml", "refused")
def test_an_unsafe_rename_is_refused(source, name, reason):
    draft, (refusal,) = edit(source, renames=[{"old": "t", "new": name}])
    assert draft.text == source
    assert reason in refusal
