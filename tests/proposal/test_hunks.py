import asyncio
import itertools
import tomllib

import pytest

from sr_lsp.base.text import apply
from sr_lsp.proposal.decisions import Decisions
from sr_lsp.tasks.edits.rewrites import apply_rewrite
from tests.support.helpers import ROOT, code, drafted, proposal_for, refine, rewrite
from tests.support.scripted import PASS, block, critique_saying, renames

CASES = tomllib.loads((ROOT / "tests/cases/hunks.toml").read_text("utf-8"))["case"]


def described(hunk):
    return (
        f"{hunk.title} needs {', '.join(map(str, sorted(hunk.needs)))}"
        if hunk.needs
        else hunk.title
    )


@pytest.mark.parametrize("case", CASES, ids=[each["name"] for each in CASES])
def test_the_hunks_that_are_offered(case):
    draft = drafted(case["source"], case["unit"], case["steps"])
    proposal = proposal_for(draft)
    assert list(map(described, proposal.hunks)) == case["hunks"]
    assert proposal.version(proposal.all).document == draft.text
    for hunk in proposal.hunks:
        assert hunk.evidence.verdict == "proved" or hunk.kind.is_code
    for number, text in case.get("alone", {}).items():
        assert proposal.version(proposal.with_needs([int(number)])).document == text
    pairs = itertools.combinations_with_replacement(proposal.all, 2)
    for taken in {proposal.with_needs(each) for each in pairs}:
        edits = asyncio.run(Decisions(proposal).accept(case["source"], taken))
        assert apply(case["source"], edits) == proposal.version(taken).document != case["source"]


def test_running_finds_a_need_that_the_text_does_not_show(project):
    source = code("""
        def shift(size: int):
            size += 1
            print("shifting")
            return size * 2
    """)
    new = source.replace("+= 1", "+= 2").replace("* 2", "* 2 - 2")
    assert len(proposal_for(rewrite(source, "shift", new)).hunks) == 2
    (hunk,) = proposal_for(rewrite(source, "shift", new), run=True).hunks
    assert hunk.evidence.verdict == "tested"


def test_a_bolder_change_does_not_cost_a_tested_one_beneath_it(project):
    source = (
        "def sign(value: int):\n    if value < 0:\n        return -1\n    else:\n        return 1\n"
    )
    safe = rewrite(source, "sign", "def sign(value: int):\n    return -1 if 0 > value else 1")
    bold = "def sign(value: int):\n    return 0 if value is ... else -1 if 0 > value else 1"
    hunks = proposal_for(apply_rewrite(safe, bold), run=True).hunks
    assert [(e.evidence.verdict, e.needs) for e in hunks] == [
        ("tested", set()),
        ("unverified", {0}),
    ]


@pytest.mark.parametrize("flags", [(), ("--write",)])
def test_each_hunk_has_its_own_reason_and_an_unverified_one_stands_beside_the_proved(
    server, capsys, project, flags
):
    case = CASES[0]
    first = critique_saying(
        ("r = []", "naming", "r hides that these are late.", "Call it overdue."),
        ("if v.due < today:", "structure", "Two tests only filter.", "Merge them."),
        ("def late(rows, today):", "comments", "Nothing says what late means.", "Add a docstring."),
    )
    second = critique_saying(
        ("if len(overdue) == 0:", "structure", "A length is compared.", "Test its truth.")
    )
    replies = [first, renames(r="overdue", v="invoice"), second, block(case["steps"][0]), PASS]
    result = refine(server, capsys, case["source"], replies, "--no-run", *flags)
    assert [(each["verdict"], each["why"]) for each in result["hunks"]] == [
        ("proved", "Nothing says what late means. Add a docstring."),
        ("proved", "r hides that these are late. Call it overdue."),
        ("proved", "`v` does not say what it holds. Name it after one item of `rows`."),
        ("proved", "Two tests only filter. Merge them."),
        ("proved", "The model's own change, for readability."),
        ("unverified", "A length is compared. Test its truth."),
    ]
    written = (project / "sample.py").read_text()
    assert ("overdue.append(invoice)" in written) == bool(flags)
    assert "if len(" in written
