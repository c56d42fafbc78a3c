import json
from collections import Counter

from hypothesis import given

from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.loop.critique import read_critique
from sr_lsp.loop.replies import BadReplyError
from tests.support.generated import BOX, damaged_json
from tests.support.scripted import critique

CRITIQUE = json.loads(critique(findings=[("t = q+1", "naming"), ("return t", "structure")]))


def test_a_damaged_critique_quotes_only_the_code_or_is_refused():
    rubric, outcomes = load_rubric("readability"), Counter()

    @given(damaged_json(CRITIQUE))
    def check(reply):
        try:
            found = read_critique(json.dumps(reply), rubric, (), BOX)
        except BadReplyError:
            outcomes["refused"] += 1
            return
        assert [1 <= found.scores[each] <= 5 for each in rubric.aspects] == [True] * 3
        for finding in found.findings:
            assert finding.quote and finding.quote in BOX
            assert finding.aspect in rubric.aspects
        outcomes["with findings" if found.findings else "without"] += 1

    check()
    assert outcomes["with findings"] >= outcomes.total() / 5, outcomes
    assert outcomes["refused"], outcomes
