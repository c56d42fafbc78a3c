import pytest

from sr_lsp.loop.replies import BadReplyError
from sr_lsp.loop.task import RejectedError
from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.module import Module
from sr_lsp.tasks.edits.rewrites import apply_rewrite
from tests.support.helpers import code, edit, problems, proposal_for, rewrite, unit_in
from tests.support.scripted import block


@pytest.mark.parametrize(
    "source",
    [
        'class A:\n    def m(self):\n        return """up\n  down\n \n"""\n',
        "class A:\r\n\tdef m(self):  \r\n\r\n# low\n\t\treturn (1,\r\n 2)",
        'class A:\n  def m(self):\n    """One.\n\n    Two.\n    """\n    return f"""\n  {self}"""\n',
    ],
)
def test_a_unit_spliced_back_unchanged_gives_the_same_bytes(source):
    assert rewrite(source, "A.m", block(dedented(unit_in(source, "A.m")))).text == source


@pytest.mark.parametrize(
    "reply",
    [
        "def m(self, v):\n    return max(\n        v,\n    )",
        "    def m(self, v):\n        return max(\n            v,\n        )",
        "class A:\n    def m(self, v):\n        return max(\n            v,\n        )",
    ],
)
def test_a_method_goes_back_into_its_class_with_its_tabs(reply):
    draft = rewrite(
        "class A:\n\tdef m(self, v):\n\t\tif v:\n\t\t\treturn 1\n", "A.m", f"```\n{reply}\n```"
    )
    assert draft.text == "class A:\n\tdef m(self, v):\n\t\treturn max(\n\t\t\tv,\n\t\t)\n"


def test_an_import_goes_below_the_header_once():
    header = '#!/usr/bin/env python\n"""Doc."""\nfrom __future__ import annotations\nimport os\n'
    reply = "import math, os\ndef f(v):\n    return math.e * v\n"
    draft = rewrite(header + "def f(v): return v\n", "f", reply)
    assert (
        draft.text
        == header.replace("import os", "import math\nimport os") + reply.partition("\n")[2]
    )
    assert (
        draft.moved_to(Module(draft.original.module.text + "x = 1\n")).text
        == draft.text + "x = 1\n"
    )


def test_a_methods_helper_goes_above_the_class():
    reply = "def twice(v):\n    return v * 2\n\ndef m(self, v):\n    return twice(v)"
    draft = rewrite("class A:\n    def m(self, v):\n        return v + v\n", "A.m", reply)
    assert draft.text == (
        "def twice(v):\n    return v * 2\n\n\nclass A:\n    def m(self, v):\n        return twice(v)\n"
    )


def test_the_block_that_defines_the_unit_is_taken_whole():
    new = 'def f():\n    """\n```\n    """\n    return 2\n'
    reply = f"Here it is:\n```python\n{new}```\nUse it so:\n```python\nprint(f())\n```\nEnjoy!"
    assert rewrite("def f():\n    return 1\n", "f", reply).text == new


def test_repeated_context_and_usage_examples_are_left_out():
    source = "K = 2\n\ndef f(v):\n    return v + v\n"
    reply = "K = 2\n\ndef f(v):\n    return v * K\n\nanswer = f(3)\nprint(answer)"
    assert rewrite(source, "f", reply).text == "K = 2\n\ndef f(v):\n    return v * K\n"


def test_a_change_outside_the_selection_is_refused():
    with pytest.raises(RejectedError, match="outside the selection"):
        rewrite("K = 2\ndef f(v):\n    return v * K\n", "f", "K = 3\ndef f(v):\n    return K * v")


@pytest.mark.parametrize("reply", ["I cannot help with that.", "```python\ndef f(:\n```"])
def test_a_reply_without_code_is_bad(reply):
    with pytest.raises(BadReplyError):
        rewrite("def f():\n    return 1\n", "f", reply)


ORIGINAL = code("""
    @logged
    def f(row, step=1):
        out = []
        for item in row:  # noqa: PERF401
            out.append(item * step)
        return out
""")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("def f(", "def g(", "`f` is missing"),
        ("step=1", "step=2", "changes `def f(row, step=1)`"),
        ("def f", "async def f", "to `async def"),
        ("return out", "yield out", "generator"),
        ("@logged\n", "", "keep its decorators"),
        ("out.append(item * step)", "out.append(item * stride)", "`stride` is not defined"),
        ("out.append(item * step)", "out.append(item)", "no longer uses `step`"),
        ("out.append(item * step)", "...", "left out"),
        ("out.append(item * step)", "out += [step]  # the rest as before", "left out"),
        ("out = []", "out = eval('[]')", "reaches for eval"),
        ("out = []", "out = list(open('rows'))", "reaches into files"),
        ("    return out\n", "", "no longer returns"),
        (
            "item in row:  # noqa: PERF401\n        out.append(item",
            "each in row:\n        out.append(each",
            "directive",
        ),
    ],
)
def test_static_checks_say_what_is_wrong(old, new, complaint):
    found = problems(rewrite(ORIGINAL, "f", ORIGINAL.replace(old, new)))
    assert any(complaint in each for each in found), found


def test_a_comment_on_code_that_is_all_there_is_no_placeholder():
    new = ORIGINAL.replace("out = []", "out = []  # The rest of the row is unchanged.")
    assert not problems(rewrite(ORIGINAL, "f", new))


def test_a_directive_is_put_back_on_its_line():
    draft = rewrite(
        ORIGINAL, "f", ORIGINAL.replace("  # noqa: PERF401", "").replace("out", "scaled")
    )
    assert draft.text == ORIGINAL.replace("out", "scaled")


def test_a_class_must_keep_its_methods():
    source = "class A:\n    def m(self): return 1\n    def n(self): return 2\n"
    assert problems(rewrite(source, "A", "class A:\n    def m(self): return 1")) == [
        "`A.n` is missing"
    ]


def test_a_lost_comment_is_named_and_blocks_nothing():
    source = "def f(v):\n    # the meter stops at 9\n    if v > 9:\n        v = 9\n    return v\n"
    draft = rewrite(source, "f", "def f(v):\n    return min(v, 9)")
    assert problems(draft) == []
    evidence = proposal_for(draft).evidence
    assert (evidence.verdict, evidence.notes) == (
        "unverified",
        ("Drops the comment `# the meter stops at 9`",),
    )


def test_an_interface_rename_stays_separate_from_a_later_rewrite():
    draft, _ = edit("def f(n):\n    return n + n\nf(n=1)\n", "f", renames={"n": "count"})
    proposal = proposal_for(apply_rewrite(draft, "def f(count):\n    return 2 * count"))
    assert proposal.draft(proposal.all).text == "def f(count):\n    return 2 * count\nf(count=1)\n"
    assert [proposal.draft({hunk.number}).text for hunk in proposal.hunks] == [
        "def f(count):\n    return count + count\nf(count=1)\n",
        "def f(n):\n    return 2 * n\nf(n=1)\n",
    ]


def test_a_helper_does_not_part_a_function_from_its_comment():
    helper, function = "def _one():\n    return 1\n\n\n", "def f():\n    return _one()\n"
    draft = rewrite("# About f.\ndef f():\n    return 1\n", "f", block(helper + function))
    assert draft.text == f"{helper}# About f.\n{function}"


def test_an_import_goes_after_a_byte_order_mark():
    function, rest = "def f(size):\n    return math.sqrt(size)\n", "\n\nUNIT = f(1)\n"
    source = f"\ufeffdef f(size):\n    return size**0.5\n{rest}"
    draft = rewrite(source, "f", block(f"import math\n{function}"))
    assert draft.text == f"\ufeffimport math\n\n\n{function}{rest}"
