import subprocess

import sr_lsp
from sr_lsp.project.git import changes_since
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.trees import changes_between
from sr_lsp.project.walk import named_files
from tests.support.helpers import lay_out


def test_a_link_to_a_folder_is_not_followed(project):
    (project / "shop").mkdir()
    (project / "shop" / "cart.py").write_text("total = 1\n")
    (project / "alias").symlink_to(project / "shop")
    assert [each["path"] for each in sr_lsp.score(".")["files"]] == ["shop/cart.py"]


def test_a_walk_follows_no_link_out_of_the_project_or_to_an_ignored_file(project, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "far.py").write_text("total = 1\n")
    lay_out({"kept.py": "a = 1\n", "local.py": "a = 1\n", ".gitignore": "local.py", "shop/x": ""})
    for name, target in {"far": outside, "hidden": "../local.py", "near": "../kept.py"}.items():
        (project / "shop" / f"{name}.py").symlink_to(target)
    assert [each["path"] for each in sr_lsp.score("shop")["files"]] == ["shop/near.py"]
    assert Snapshot.around(project / "kept.py").paths() == [
        project / "kept.py",
        project / "shop/near.py",
    ]


def test_a_notebook_is_found_and_compared_whatever_the_case_of_its_suffix(project):
    lay_out({"old/X.IPYNB": "before", "new/X.IPYNB": "before", "new/notes.txt": ""})
    assert list(named_files([project / "new"], ())) == ["new/X.IPYNB"]
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *words], check=True)
    (book := project / "new/X.IPYNB").write_text("after")
    for found in (changes_since("HEAD", project), changes_between(project / "old", book.parent)):
        assert [(e.before, e.after) for e in found if e.path == book] == [(b"before", b"after")]
