"""The findings that need no model, as the user types."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sr_lsp.analysis import outline
from sr_lsp.analysis.outline import Outline
from tests.support.helpers import code
from tests.support.lsp_client import Editor

SOURCE = code("""
    def first():
        s = load()
        t = parse(s)
        return s, t


    class Shelf:
        def second(self):
            u = load()
            v = parse(u)
            return u, v
""")


def flagged(text, start=None):
    return [finding.span.of(text) for finding in (start or Outline()).updated(text).findings()]


def test_hints_follow_typing_and_a_hover_gives_the_scores(server, project):
    with Editor({"baseUrl": server.url}) as editor:
        editor.open(project / "sample.py", SOURCE)
        found = editor.diagnostics()
        assert [(editor.quoted(each["range"]), each["severity"]) for each in found] == [
            (name, 4) for name in "stuv"
        ]
        editor.type(SOURCE.replace(" t", " tree").replace(" s ", " text ").replace("(s)", "(text)"))
        assert [editor.quoted(each["range"]) for each in editor.diagnostics()] == list("uv")
        where = {"textDocument": {"uri": editor.uri}, "position": {"line": 7, "character": 9}}
        hover = editor.result(editor.request("textDocument/hover", **where))["result"]
        assert editor.quoted(hover["range"]) == "second"
        assert "naming 0.33 (meaningful variables 0.33)" in hover["contents"]["value"]
        assert "- Unclear names: `u` and `v`." in hover["contents"]["value"]
        assert "structure 1.00 (function units 1)" in hover["contents"]["value"]

        editor.notify(
            "workspace/didChangeConfiguration", settings={"sr-lsp": {"liveFindings": False}}
        )
        editor.diagnostics(lambda found: not found)
    assert server.requests == []


def test_a_project_can_leave_paths_out(project):
    (project / "pyproject.toml").write_text('[tool.sr-lsp]\nignore = ["migrations/"]\n')
    with Editor({}) as editor:
        editor.open(project / "migrations" / "one.py", SOURCE)
        editor.open(project / "two.py", SOURCE)
        editor.expect("textDocument/publishDiagnostics", lambda p: p["uri"] == editor.uri)
        editor.type("")
        published = editor.expect("textDocument/publishDiagnostics")["params"]
        assert (published["uri"], published["diagnostics"]) == (editor.uri, [])


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("s = load()", "s = load()  # sr-lsp: ignore", "tuv"),
        ("s = load()", "s = load()  # noqa # sr-lsp: ignore[nesting, meaningful-names]", "tuv"),
        ("s = load()", "s = load()  # sr-lsp: ignore[nesting]", "stuv"),
        ("s = load()", "s = load('# sr-lsp: ignore')", "stuv"),
        ("second(self):", "second(self):  # sr-lsp: ignore-function", "st"),
        ("parse(s)", "parse(s", "uv"),
        ("parse(u)", "'''", "st"),
        ("def first():", "import \ndef first():", "stuv"),
        ("class Shelf:", "def empty():\nclass Shelf:", "stuv"),
    ],
)
def test_comments_silence_and_syntax_errors_stay_local(old, new, left):
    text = SOURCE.replace(old, new)
    assert flagged(text) == flagged(text, Outline().updated(SOURCE)) == list(left)


def test_only_the_edited_function_is_analysed(monkeypatch):
    start, seen, real = Outline().updated(SOURCE), [], outline.measured_findings
    monkeypatch.setattr(
        outline, "measured_findings", lambda unit: seen.append(unit.text) or real(unit)
    )
    start.updated(SOURCE.replace("parse(u)", "parse(u, 1)"))
    start.updated("\n" + SOURCE)
    assert [text.split()[1] for text in seen if "def " in text] == ["second(self):"]


LINES = [
    "",
    "q = 1",
    "    z = 2; y = z",
    "        w = u",
    "def third():",
    "    def inner(k, j):",
    "    pass",
]


@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 1), st.sampled_from(LINES)), max_size=5)
)
def test_an_updated_outline_agrees_with_a_fresh_one(edits):
    lines, current = SOURCE.split("\n"), Outline().updated(SOURCE)
    for at, removed, line in edits:
        lines[at : at + removed] = [line]
        text = "\n".join(lines)
        current = current.updated(text)
        try:
            compile(text, "sample.py", "exec")
        except SyntaxError:
            continue
        assert current.findings() == Outline().updated(text).findings()
