"""The quick fixes that need no model."""

import copy

import pytest

from tests.support.helpers import code
from tests.support.lsp_client import CAPABILITIES, Editor

SOURCE = code("""
    class Shelf:
        def tidy(self, rows):
            for row in rows:
                if row.due:
                    for item in row.items:
                        with item.lock:
                            if item.late:
                                self.chase(item, "🐍")
""")
GUARD = "Self-Refine: make a guard clause of `if row.due`"
LAZY = copy.deepcopy(CAPABILITIES)
LAZY["textDocument"]["codeAction"] |= {
    "dataSupport": True,
    "resolveSupport": {"properties": ["edit"]},
}


@pytest.fixture
def opened(project, server):
    def open_in(editor, source=SOURCE):
        editor.open(project / "sample.py", source)
        editor.diagnostics()

    yield open_in
    assert server.requests == []


def test_a_finding_is_mended_with_no_model_and_no_question(opened, server):
    with Editor({"baseUrl": server.url}) as editor:
        opened(editor)
        assert GUARD not in editor.actions(1, 8)
        stale = editor.actions(6, 26)[GUARD]["command"]
        editor.run(GUARD, 6, 26)
        assert "if not row.due:\n                continue\n            for" in editor.apply_edit()
        assert editor.diagnostics() == []
        editor.command(stale["command"], **stale["arguments"][0])
        assert "edited since" in editor.expect("window/showMessage")["params"]["message"]
        assert not {"window/showMessageRequest", "workspace/applyEdit"} & editor.unread()


def test_an_edit_is_resolved_late_and_only_if_it_is_proved(opened, server):
    def resolved(action):
        return editor.result(editor.request("codeAction/resolve", **action))["result"]

    with Editor({"baseUrl": server.url}, LAZY) as editor:
        opened(editor)
        actions = editor.actions(6, 26)
        assert not {"edit", "command"} & actions[GUARD].keys()
        assert resolved(actions[GUARD])["edit"]["documentChanges"][0]["edits"]
        other = actions["Self-Refine selection: readability"]
        assert resolved(other) == other

        editor.type("def f(a):\n    t = a.b\n    u = t.c\n    return u, locals()\n")
        editor.diagnostics()
        unproved = resolved(editor.actions(1, 4)["Self-Refine: inline `t`"])
        assert "edit" not in unproved
        editor.command(unproved["command"]["command"], **unproved["command"]["arguments"][0])
        assert "fix was not made" in editor.expect("window/showMessage")["params"]["message"]
        assert "workspace/applyEdit" not in editor.unread()
