from tests.support.cases import cases
from tests.support.helpers import problems, rewrite, versions


@cases("checks/static.toml", "faulted")
def test_a_rewrite_is_told_what_is_wrong(marked, complaint):
    old, new = versions(marked)
    (found,) = problems(rewrite(old, None, new))
    assert complaint in found
