"""Whatever a model replies, the file stays whole. Each test also counts how far its examples got."""

import ast
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from sr_lsp.loop.replies import BadReplyError, answer_in
from sr_lsp.loop.task import RejectedError
from sr_lsp.syntax.layout import dedented
from tests.support.generated import BOX, damaged_json, damaged_text, files
from tests.support.helpers import edit, problems, rewrite, unit_in

REWRITE = """\
Here it is.

```python
def f(self, q):
    total = q + 1
    return total
```

It now has a clear name.
"""
EDITS = {
    "renames": [{"old": "t", "new": "total"}],
    "comments": [{"above": "return t", "text": "Callers count from one."}],
    "docstrings": [{"of": "f", "text": "Give the next shelf's number."}],
    "extractions": [{"lines": "t = q + 1", "name": "successor"}],
}


def assert_is_whole(text):
    tree = ast.parse(text)
    compile(tree, "sample.py", "exec")
    assert text.startswith("import os\n")
    assert text.endswith("\n\n\nAFTER = 1\n")
    assert "def f(self, " in text
    assert "os.system" not in [
        ast.unparse(each) for each in ast.walk(tree) if isinstance(each, ast.Attribute)
    ]


@given(files(), st.sampled_from(["Box", "Box.f", None]))
def test_a_unit_spliced_back_unchanged_gives_the_same_bytes(source, name):
    reply = f"````python\n{dedented(unit_in(source, name))}\n````"
    assert rewrite(source, name, reply).text == source


def test_a_damaged_rewrite_is_sound_code_or_a_refusal():
    outcomes = Counter()

    @given(st.lists(damaged_text(REWRITE), min_size=3, max_size=3))
    def check(replies):
        for reply in replies:
            try:
                draft = rewrite(BOX, "Box.f", answer_in(reply, BOX))
            except (BadReplyError, RejectedError):
                outcomes["unreadable"] += 1
                continue
            compile(draft.text, "sample.py", "exec")
            if problems(draft):
                outcomes["faulted"] += 1
            else:
                assert_is_whole(draft.text)
                assert not {"```", "</think>"} & set(draft.text.split())
                outcomes["unchanged" if draft.text == BOX else "applied"] += 1

    check()
    assert outcomes["applied"] >= outcomes.total() / 4, outcomes
    assert outcomes["unreadable"] and outcomes["faulted"], outcomes


def test_damaged_edits_are_applied_soundly_or_refused():
    outcomes = Counter()

    @given(damaged_json(EDITS))
    def check(reply):
        try:
            draft, refused = edit(BOX, "Box.f", **reply)
        except BadReplyError:
            outcomes["unreadable"] += 1
            return
        assert_is_whole(draft.text)
        if draft.text == BOX:
            outcomes["unchanged"] += 1
        else:
            outcomes["partly applied" if refused else "applied"] += 1

    check()
    assert outcomes["applied"] + outcomes["partly applied"] >= outcomes.total() / 4, outcomes
    assert outcomes["unreadable"] and outcomes["partly applied"], outcomes
