"""The editor's own models, which the server asks through the client."""

from tests.support.lsp_client import CAPABILITIES, Editor
from tests.support.scenario import BOTH_HUNKS, REPLIES, SOURCE

READABILITY = "Self-Refine selection: readability"
SETTINGS = {"editorModel": "vendor/large", "noRun": True, "liveFindings": False}


def asked(editor):
    return editor.expect("sr-lsp/complete")


def test_streaming_refusals_and_cancel(project):
    extras = {"experimental": {"srLspReview": True, "srLspModels": True}}
    with Editor(SETTINGS, CAPABILITIES | extras) as editor:
        editor.open(project / "sample.py", SOURCE)
        for kind, words in [("consent", "allow it"), ("quota", "is spent"), ("missing", "Sign in")]:
            editor.run(READABILITY)
            editor.refuse(asked(editor), data={"kind": kind})
            problem = editor.expect("sr-lsp/problem")["params"]
            assert words in problem["message"]
            assert problem["cure"] == "model"

        editor.run(READABILITY)
        request = asked(editor)
        assert request["params"].keys() == {"id", "model", "messages", "maxTokens"}
        assert request["params"]["model"] == "vendor/large"
        for _ in range(10):
            editor.notify("sr-lsp/completing", id=request["params"]["id"], text="a ")
        editor.expect(
            "$/progress", lambda params: "10 tokens" in params["value"].get("message", "")
        )
        editor.command("sr-lsp.cancel")
        assert editor.expect("$/cancelRequest")["params"] == {"id": request["id"]}
        editor.refuse(request, -32800)

        started = editor.run(READABILITY)
        for reply in REPLIES:
            editor.answer(asked(editor), {"text": reply})
        editor.command("sr-lsp.accept", run=editor.finished(started))
        assert editor.apply_edit() == BOTH_HUNKS


def test_a_client_that_offers_no_models_is_not_asked(project):
    with Editor(SETTINGS) as editor:
        editor.open(project / "sample.py", SOURCE)
        editor.run(READABILITY)
        assert "editorModel" in editor.expect("window/showMessage")["params"]["message"]
