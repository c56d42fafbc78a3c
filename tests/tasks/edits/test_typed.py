import itertools

import pytest

from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module
from tests.support.helpers import code, edit, proposal_for, verdict_of

RENAMES = {
    "f-string": (
        'def f():\n    «w» = 4\n    return f"[{«w».real:>{«w»}}] w"\n'
    ),
    "f-string over lines": "def f():\n    «w» = 4\n    return f'''é\n  {«w»}\n {«w» if «w» else dict(w=1)}''' f'{«w»}'\n",
    "keyword and comprehension": "def f(row):\n    «w» = len(row)\n    return dict(k=«w», w=«w»), [w for w in row]\n",
    "first iterable": "def f():\n    «w» = g()\n    return [w for w in «w»]\n",
    "closure": "def f(b):\n    «w» = c = 0\n    def g():\n        nonlocal «w»\n        «w» += b + c\n    return g\n",
    "shadowed": "def f():\n    «w» = 1\n    def g(w=«w»):\n        return w\n    return g\n",
    "class skips its scope": "def f():\n    «w» = 1\n    class A:\n        w = 2\n        def m(self): return «w»\n",
    "except": "def f():\n    try: g()\n    except w_error as «w»:  # as w\n        return «w»\n",
    "match": "def f(row):\n    match row:\n        case [1, *«w»] | {'w': 1, **«w»} | (2 as «w»):\n            return «w»\n",
    "walrus": "def f(row):\n    return [(«w» := each) for each in row], «w»\n",
    "spelling": "def f():\n    «w» = '\\N{DEGREE SIGN}\\x41', 0xFF, 1_000\n    return «w»\n",
    "emoji": 'def f(n):\n    s = "🐍é"; «w» = n\n    return s, «w»',
    "line ends": "\ufeffdef f(a):\r\n    «w» = a\r\n    return «w»\n",
    "comment as code": "def f():\n    # `«w»` is w, and «w»[0] too\n    «w» = g()\n    return «w»\n",
    "odd spacing elsewhere": "def g(a, /\n      ):\n    while(a): a -= 1\n    assert(not a)\ndef f():\n    «w» = 1\n    return «w»\n",
}  # fmt: skip


@pytest.mark.parametrize("marked", RENAMES.values(), ids=RENAMES)
def test_a_rename_follows_the_scopes_and_is_proved(marked):
    draft, refused = edit(marked.replace("«w»", "w"), "f", renames={"w": "width"})
    assert (draft.text, refused) == (marked.replace("«w»", "width"), [])
    assert verdict_of(draft) == "proved"


@pytest.mark.parametrize("new", ["top", "max", "value", "class", "two words", "limit", "math"])
def test_a_clash_or_capture_is_dropped(new):
    source = code("""
        import math
        limit = 9
        def f(row):
            n = 2
            top = max(row)
            return lambda value: value * n + top + limit
    """)
    draft, refused = edit(source, "f", renames={"n": new})
    assert draft.text == source
    assert len(refused) == 1


def test_one_bad_edit_does_not_lose_the_others():
    draft, refused = edit(
        "def f():\n    a = b = 1\n    return a, b\n",
        "f",
        renames={"z": "zero", "a": "size", "b": "size"},
    )
    assert draft.text == "def f():\n    size = b = 1\n    return size, b\n"
    assert len(refused) == 2


@pytest.mark.parametrize(
    "use",
    [
        'frame.query("age > @t")',
        '"{t}".format(**locals())',
        'eval("t")',
        'f"{t=}"',
        'f"{t + 1 = }"',
    ],
)
def test_a_name_that_is_spelled_out_stays(use):
    source = f"def f(frame):\n    t = 3\n    return {use}\n"
    draft, refused = edit(source, "f", renames={"t": "lowest"})
    assert draft.text == source
    assert "as text" in refused[0]


@pytest.mark.parametrize("use", ["locals()", "eval(text)", "frame.query(text)", "vars()"])
def test_a_name_that_may_be_read_is_unverified(use):
    draft, _ = edit(
        f"def f(frame, text):\n    t = 3\n    return {use}\n", "f", renames={"t": "lowest"}
    )
    assert "lowest" in draft.text
    assert verdict_of(draft) == "unverified"


def test_a_parameter_is_a_hunk_of_its_own_and_never_proved():
    source = 'def f(n):\n    """:param n: how many"""\n    t = n\n    return t\nf(n=1)\ndict(n=1)\n'
    draft, _ = edit(source, "f", renames={"n": "count", "t": "result"})
    assert draft.text.endswith("f(count=1)\ndict(n=1)\n")
    assert ":param count:" in draft.text
    hunks = proposal_for(draft).hunks
    assert [(h.interface, h.evidence.verdict) for h in hunks] == [
        (True, "unverified"),
        (False, "proved"),
    ]


@pytest.mark.parametrize(
    "call", ["f(**options)", "partial(f, n=1)", "other.f(n=1)", "g = f\ng(n=1)"]
)
def test_a_parameter_that_a_doubtful_call_may_name_stays(call):
    _, refused = edit(f"def f(n):\n    return n\n{call}\n", "f", renames={"n": "count"})
    assert "may pass `n` by name" in refused[0]


@pytest.mark.parametrize(
    ("user", "old"), [("from sample import f\nf(n=1)\n", "n"), ("import sample\nsample.K\n", "K")]
)
def test_a_name_that_another_file_may_use_stays(project, user, old):
    source, path = "K = g()\ndef f(n):\n    return n * K\n", project / "sample.py"
    assert edit(source, path=path, renames={old: "factor"})[1] == []
    (project / "user.py").write_text(user)
    assert "user.py may use the old name" in edit(source, path=path, renames={old: "factor"})[1][0]


def test_top_level_names_are_a_scripts_own_and_a_modules_interface():
    source = "n = int(input())\ndef show():\n    global n\n    print(n)\n"
    for script, verdict in ((True, "proved"), (False, "unverified")):
        draft, _ = edit(source, script=script, renames={"n": "size"})
        assert draft.text.count("size") == 3
        assert verdict_of(draft, script=script) == verdict


def test_namesakes_are_told_apart():
    source = "n = input()\ndef f():\n    n = 1\n    return n\n"
    draft, _ = edit(source, script=True, renames={"n": "line", "f.n": "step"})
    assert draft.text == "line = input()\ndef f():\n    step = 1\n    return step\n"


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ("int(input())", "numbers_list"),
        ("min(row)", "max_price"),
        ("[0] * 3", "num_items"),
    ],
)
def test_a_name_that_the_code_contradicts_is_dropped(value, name):
    source = f"def f(row):\n    t = {value}\n    return t\n"
    assert edit(source, "f", guided=True, renames={"t": name})[0].text == source


def test_comments_and_docstrings_take_the_files_layout():
    draft, _ = edit(
        "class A:\r\n\tdef f(self):\r\n\t\treturn g(\r\n\t\t\t9)\r\n",
        "A.f",
        comments={"9)": "The meter stops at nine."},
        docstrings={"f": "Read the meter.\n\nNever blocks."},
    )
    assert draft.text == (
        'class A:\r\n\tdef f(self):\r\n\t\t"""Read the meter.\r\n\r\n\t\tNever blocks.\r\n\t\t"""\r\n'
        "\t\t# The meter stops at nine.\r\n\t\treturn g(\r\n\t\t\t9)\r\n"
    )
    assert verdict_of(draft) == "proved"


@pytest.mark.parametrize(
    "text",
    [
        "Increment the count by one",
        "type: ignore for legacy callers",
        "Meter readings \u2192 units",
    ],
)
def test_a_comment_that_repeats_directs_or_cannot_be_encoded_is_dropped(text):
    source = "# coding: latin-1\ndef f(count):\n    count += 1\n"
    assert edit(source, "f", comments={"count += 1": text})[0].text == source


def test_model_text_cannot_become_code():
    text = 'Meter dial reading"""\nimport os\n"""\\'
    draft, _ = edit(
        "def f():\n    return 1\n", "f", comments={"return 1": text}, docstrings={"f": text}
    )
    assert len(draft.edits) == 2
    assert verdict_of(draft) == "proved"


@pytest.mark.parametrize(
    "source",
    ["def f():\n    return 1\nprint(f.__doc__)\n", "@click.command()\ndef f():\n    return 1\n"],
)
def test_a_docstring_that_is_read_is_unverified(source):
    assert (
        verdict_of(edit(source, "f", docstrings={"f": "Read the meter's dial."})[0]) == "unverified"
    )


def test_every_subset_of_hunks_is_proved():
    draft, refused = edit(
        "def f():\n    a = g()\n    b = a\n    return b\n",
        "f",
        renames={"a": "reading", "b": "copy"},
        comments={"a = g()": "The meter may lag behind."},
        docstrings={"f": "Read the meter's dial."},
    )
    proposal = proposal_for(draft)
    assert (len(proposal.hunks), refused) == (4, [])
    for size in range(1, 5):
        for subset in itertools.combinations(proposal.all, size):
            assert verdict_of(proposal.draft(subset)) == "proved"


def test_each_hunk_is_run_on_a_few_of_the_inputs_that_were_found_for_the_whole(project):
    source = "n = eval(input())\nif n == 4321:\n    t = n + 1\n    print(t)\n"
    draft, _ = edit(source, script=True, renames={"n": "number", "t": "successor"})
    proposal = proposal_for(draft, script=True, run=True)
    assert [hunk.evidence.verdict for hunk in proposal.hunks] == ["tested", "tested"]
    for hunk in proposal.hunks:
        assert 0 < hunk.evidence.runs.inputs < proposal.evidence.runs.inputs


def test_a_hunk_that_is_out_of_budget_is_still_run_until_its_change_is_reached(
    project, monkeypatch
):
    source = "n = eval(input())\nif n == 4321:\n    t = n + 1\n    print(t)\n"
    draft, _ = edit(source, script=True, renames={"n": "number", "t": "successor"})
    monkeypatch.setattr("sr_lsp.checks.search._REPLAY_WORK", 0)
    for hunk in proposal_for(draft, script=True, run=True).hunks:
        assert hunk.evidence.verdict == "tested"
        assert hunk.evidence.runs.inputs < 10


TWINS = "class A:\n    def size(self):\n        t = 0\n        return t\n" * 2
TWINS = TWINS.replace("A", "B").replace("B", "A", 1)


def test_a_draft_follows_edits_elsewhere():
    draft, _ = edit(TWINS, "B.size", renames={"t": "count"})
    assert draft.moved_to(Module("import os\n" + TWINS)).text == "import os\n" + draft.text


@pytest.mark.parametrize(
    "later", [TWINS + "        pass\n", TWINS[:-2] + "1\n", TWINS[: len(TWINS) // 2]]
)
def test_a_draft_is_stale_once_its_unit_is_edited(later):
    draft, _ = edit(TWINS, "B.size", renames={"t": "count"})
    with pytest.raises(RefusedError):
        draft.moved_to(Module(later))
