"""A document that is no local file has the settings and the consent of its own folder."""

from pathlib import Path

import pytest

from sr_lsp.lsp.places import path_of
from sr_lsp.project.paths import project_of
from tests.support.helpers import lay_out
from tests.support.lsp_client import Editor
from tests.support.scripted import PASS, block, critique

SOURCE = "def f(rows: list[int]):\n    return len(rows) == 0\n"


@pytest.fixture
def folders(project):
    lay_out({"app/pyproject.toml": "", "my lib/pyproject.toml": "[tool.sr-lsp]\nno-run = true"})
    return [(project / each).as_uri() for each in ("app", "my lib")]


@pytest.mark.parametrize("prefix", ["untitled:", "vscode-remote://ssh-remote%2Bbox"])
def test_a_path_in_the_uri_counts(project, folders, prefix):
    remote = [each.replace("file://", prefix) for each in folders]
    for workspace in (folders, remote):
        assert path_of(f"{remote[1]}/new.py", workspace) == project / "my lib" / "new.py"


def test_a_nameless_document_is_in_the_only_folder(project, folders):
    assert path_of("untitled:Untitled-1", folders[1:]).parent == project / "my lib"


def test_documents_of_no_project_share_no_consent(project, folders):
    uris = ["untitled:Untitled-1", "untitled:Untitled-2", "ssh://a/src/x.py", "ssh://b/src/x.py"]
    homes = {project_of(path_of(each, folders)) for each in uris}
    assert len(homes) == len(uris)
    assert not any(map(Path.exists, homes))


def test_each_is_run_or_not_by_its_own_folder(server, project, folders):
    workspace = [{"uri": each, "name": each} for each in folders]
    app, lib = (each.replace("file://", "untitled:") + "/new.py" for each in folders)
    cases = [(app, str(project / "app")), (lib, None), ("untitled:Untitled-1", "Untitled-1")]
    with Editor({"baseUrl": server.url}, workspaceFolders=workspace) as editor:
        for uri, asked_about in cases:
            editor.open(uri, SOURCE)
            server.replies += [
                critique(findings=[("len(rows) == 0", "structure")]),
                block("def f(rows: list[int]):\n    return not rows"),
                PASS,
            ]
            request = editor.run("Self-Refine selection: readability")
            if asked_about:
                question = editor.expect(
                    "window/showMessageRequest", lambda params: "May it" in params["message"]
                )
                assert asked_about in question["params"]["message"]
                editor.answer(question, {"title": "Allow"})
            editor.finished(request)
            told = editor.expect("window/showMessageRequest")["params"]["message"]
            assert ("(tested)" if asked_about else "(unverified)") in told
