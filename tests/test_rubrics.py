"""The shipped rubrics' examples must be answers that the product itself would accept."""

import json
import re

import pytest
from helpers import edit, problems, rewrite

from sr_lsp.loop.critique import read_critique
from sr_lsp.metrics.measures import SCORES
from sr_lsp.rubric import load_rubric, rubric_names

PROFILES = [(name, profile) for name in rubric_names() for profile in ("small", "capable")]


@pytest.mark.parametrize(("name", "profile"), PROFILES)
def test_examples_pass_the_products_own_checks(name, profile):
    rubric = load_rubric(name)
    assert {each for aspect in rubric.aspects.values() for each in aspect.measures} <= SCORES.keys()
    for turn in rubric.profiles[profile].examples:
        if shown := re.search(r"(?s)```python\n(.*?)```", turn.user):
            source = shown[1]
            assert read_critique(turn.assistant, rubric, (), source).dropped == 0
        elif turn.assistant.startswith("{"):
            draft, refused = edit(source, script=True, **json.loads(turn.assistant))
            assert draft.edits
            assert refused == []
        else:
            assert problems(rewrite(source, None, turn.assistant)) == []
