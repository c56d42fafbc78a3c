"""What must hold for any file, any subset of hunks, any typing and any reply."""

import asyncio
import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from sr_lsp.base.text import apply
from sr_lsp.checks import static
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.loop.critique import read_critique
from sr_lsp.loop.replies import BadReplyError, answer_in
from sr_lsp.loop.task import RejectedError
from sr_lsp.lsp.documents import Document, Revision
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.proposal.decisions import Decisions
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.parts import joined, parts_of, with_part
from sr_lsp.tasks.edits.rewrites import apply_rewrite
from sr_lsp.tasks.edits.typed import TypedEdits
from tests.support.helpers import edit, proposal_for, unit_in
from tests.support.lsp_client import offset_in

STATEMENTS = [
    "p = g(q, '🐍é')",
    "q = [p for p in q]  # noqa: A",
    "if p:\n>>>r = p\n>>else:\n>>>r = (q,\n p)",
    'r = """up\n  down\n \n```\n"""',
    "# a comment\n\n>>p += \\\n  1",
    "for r in q:\n>>>g(f'{r!r:>{p}}')",
    "p=1;q=2   ",
    "\f\n>>g(p)",
]
bodies = st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=5)


def method(body):
    lines = "".join(f">>{each}\n" for each in ["p = q = r = 0", *body, "return p, q, r"])
    return f"class Box:\n>def f(self):\n{lines}"


@st.composite
def files(draw):
    text = method(draw(bodies)).replace(">>>", "§§§").replace("\n>>", "\n§§").replace("\n>", "\n§")
    lines = text.replace("§", draw(st.sampled_from(["\t", "  ", "    "]))).split("\n")[:-1]
    ends = st.sampled_from(draw(st.sampled_from([["\n"], ["\r\n"], ["\n", "\r\n"]])))
    text = draw(st.sampled_from(["", "\ufeff"])) + "".join(line + draw(ends) for line in lines)
    return text.rstrip("\r\n") if draw(st.booleans()) else text


@given(files(), st.sampled_from(["Box", "Box.f", None]))
def test_a_unit_spliced_back_unchanged_gives_the_same_bytes(source, name):
    unit = unit_in(source, name)
    assert apply_rewrite(Draft.of(unit), f"````python\n{dedented(unit)}\n````").text == source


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
    for hunk in [each for each in order if each < len(decisions.proposal.hunks)][:count]:
        source = apply(source, asyncio.run(decisions.accept(source, [hunk])))
        compile(source.removeprefix("\ufeff"), "sample.py", "exec")


@given(files(), files(), st.randoms(use_true_random=False))
def test_any_subset_of_a_rewrites_parts_compiles(source, other, chance):
    old = unit_in(source, "Box.f")
    new = apply_rewrite(Draft.of(old), f"````\n{dedented(unit_in(other, 'Box.f'))}\n````").unit
    parts = parts_of(old, new)
    assert with_part(old, joined(parts)).module.text == new.module.text
    text = with_part(old, joined([each for each in parts if chance.random() < 0.5])).module.text
    compile(text.removeprefix("\ufeff"), "sample.py", "exec")


typing = st.text("a é🐍\n\r\f\u2028\t", max_size=6)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-32-le"])
@given(typing, st.lists(st.tuples(st.integers(0, 40), st.integers(0, 3), typing), max_size=8))
def test_the_servers_text_is_the_editors(codec, text, edits):
    def position(offset):
        offset -= text[max(offset - 1, 0) : offset + 1] == "\r\n" and offset > 0
        lines = text[:offset].replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return {
            "line": len(lines) - 1,
            "character": len(lines[-1].encode(codec)) // len("a".encode(codec)),
        }

    document = Document(Revision("untitled:1", 0, text, codec.removesuffix("-le")))
    for at, length, typed in edits:
        ends = [position(min(each, len(text))) for each in (at, at + length)]
        document.edit(types.Range(*(types.Position(**each) for each in ends)), typed, 1)
        text = (
            text[: offset_in(text, ends[0], codec)]
            + typed
            + text[offset_in(text, ends[1], codec) :]
        )
        assert document.current.text == text


SOURCE = "import os\n\n\nclass Box:\n    def f(self, q):\n        t = q + 1\n        return t\n\n\nAFTER = 1\n"
PIECES = [
    *(
        "```",
        "```python",
        "~~~",
        "````",
        "<think>",
        "</think>",
        "Here you go:",
        "",
        "    ",
        "\0",
        "\ud800",
    ),
    *(
        "def f(self, q):",
        "def g(self, q):",
        "    def f(self, q):",
        "class Box:",
        "    return q + 1",
        "        return q + 1",
    ),
    *(
        "    ...",
        "    # rest as before",
        "import sys",
        "AFTER = 2",
        "return",
        '"""',
        "\\",
        "(" * 300,
        "@",
        "type X = 1",
    ),
    *(
        "    os.system('x')",
        "from __future__ import annotations",
        "# coding: latin-1",
        "\f",
        "\ufeff",
        "f'{",
    ),
]
values = st.recursive(
    st.none()
    | st.floats()
    | st.integers()
    | st.sampled_from(["t", "q", "f", "total", "return t", "naming", "PASS", *PIECES]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                [
                    "old",
                    "new",
                    "t",
                    "above",
                    "text",
                    "of",
                    "lines",
                    "name",
                    "quote",
                    "aspect",
                    "fix",
                ]
            ),
            inner,
        )
    ),
    max_leaves=8,
)


def assert_is_safe(draft):
    compile(draft.text, "sample.py", "exec")
    if not (draft.is_rewrite and static.problems(draft.original, draft.base, script=False)):
        assert draft.text.startswith("import os\n")
        assert draft.text.endswith("\n\n\nAFTER = 1\n")
        assert "def f(self, " in draft.text
        assert not {"```", "</think>", "os.system('x')"} & {
            line.strip() for line in draft.text.split("\n")
        }


@given(
    st.lists(
        st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=9),
        min_size=10,
        max_size=10,
    )
)
def test_any_reply_is_code_or_a_refusal(replies):
    for lines in replies:
        with contextlib.suppress(BadReplyError, RejectedError):
            answer = answer_in("\n".join(lines), SOURCE)
            assert_is_safe(apply_rewrite(Draft.of(unit_in(SOURCE, "Box.f")), answer))


@given(
    st.fixed_dictionaries(
        dict.fromkeys(
            ["renames", "comments", "docstrings", "extractions", "findings", "names", "summary"],
            values,
        )
    ),
    values,
)
def test_any_json_is_edits_a_critique_or_a_refusal(tmp_path_factory, reply, score):
    editor = TypedEdits(
        False,
        False,
        Neighbours(
            Snapshot.around(tmp_path_factory.getbasetemp() / "none" / "sample.py"),
            tmp_path_factory.getbasetemp() / "none" / "sample.py",
        ),
    )
    with contextlib.suppress(BadReplyError):
        assert_is_safe(editor.apply(Draft.of(unit_in(SOURCE, "Box.f")), json.dumps(reply))[0])
    for naming in (score, 3):
        reply |= {"scores": {"naming": naming, "comments": 3, "structure": 3}, "verdict": "PASS"}
        with contextlib.suppress(BadReplyError):
            found = read_critique(json.dumps(reply), load_rubric("readability"), (), SOURCE)
            assert all(each.quote in SOURCE for each in found.findings)
