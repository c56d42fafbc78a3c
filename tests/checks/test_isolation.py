from tests.support.cases import cases
from tests.support.helpers import verify, versions


def holds(marked, verdict, words):
    evidence = verify(*versions(marked))
    assert (evidence.verdict, words in evidence.reason) == (verdict, True), evidence.reason


@cases("checks/isolation.toml", "different")
def test_different(project, marked, words):
    holds(marked, "different", words)


@cases("checks/isolation.toml", "tested")
def test_tested(project, marked, words):
    holds(marked, "tested", words)


@cases("checks/isolation.toml", "unverified")
def test_only_real_objects_could_tell(project, marked, words):
    holds(marked, "unverified", words)


def test_a_search_that_is_cut_short_passes_nothing(project, monkeypatch):
    monkeypatch.setattr("sr_lsp.checks.search.DEADLINE", 0)
    holds("def f(n: int):\n    return «n + 1→1 + n»", "unverified", "cut short")
