"""`verify` on two trees: a branch, or two folders."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from sr_lsp.cli.main import main
from sr_lsp.project.git import changes_since
from tests.support.helpers import ROOT, versions

pytestmark = pytest.mark.slow

CASES = tomllib.loads((ROOT / "tests/cases/checks/trees.toml").read_text("utf-8"))["case"]
SAME = "def f(n: int):\n    «a→b» = n\n    return «a→b»\n"


def write(files, folder="."):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit(files, folder="."):
    write(files, folder)
    for step in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "change"]):
        git("-C", folder, *step)


def verify(capsys, *arguments):
    status = main(["verify", *arguments, "--format", "json"])
    said = capsys.readouterr()
    assert said.out, said.err
    found = json.loads(said.out)
    assert status == {"different": 1, "unverified": 3}.get(found["verdict"], 0)
    return found


def rows(found):
    return {f"{e['path']}::{e['function']}": e["verdict"] for e in found["functions"]}


def changed(ref="HEAD"):
    return {e.path.relative_to(Path.cwd()).as_posix(): e for e in changes_since(ref, Path.cwd())}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_side_is_judged_among_its_own_files(case, tmp_path, monkeypatch, capsys):
    for side, (folder, only) in enumerate((("old", "gone"), ("new", "added"))):
        shared = {name: versions(text)[side] for name, text in case["files"].items()}
        write(shared | case.get(only, {}), tmp_path / folder)
    monkeypatch.chdir(tmp_path / "new")
    found = verify(capsys, "../old", ".")
    assert rows(found) == case["rows"], found
    assert case.get("says", "") in json.dumps(found)


def test_what_gets_no_verdict_is_named(project, capsys):
    commit({"README.md": "a", "test_a.py": "def test_a(): pass"})
    write({"README.md": "b", "test_a.py": "", "new.py": "", "__pycache__/new.pyc": ""})
    assert main(["verify", "--git", "HEAD"]) == 0
    said = capsys.readouterr().out
    assert [e.split()[3] for e in said.splitlines()[:-1]] == ["README.md:", "new.py:", "test_a.py:"]
    assert "Nothing has changed" not in said


def test_neither_the_index_nor_gits_variables_hide_or_make_a_change(project, monkeypatch):
    commit(dict.fromkeys(["a/edited.py", "hidden.py", "kept.py", "kept.txt", "linked.py"], "1\n"))
    git("rm", "--cached", "kept.py", "kept.txt")
    git("update-index", "--assume-unchanged", "hidden.py")
    write({"a/edited.py": "2\n", "hidden.py": "2\n"})
    Path("linked.py").unlink()
    Path("linked.py").symlink_to("kept.py")
    for name in ("GIT_LITERAL_PATHSPECS", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.setenv(name, "1")
    found = changed()
    assert list(found) == ["a/edited.py", "hidden.py", "linked.py"]
    assert "link" in found["linked.py"].trouble


def test_an_edit_in_a_submodule_is_checked(project, capsys):
    old, new = versions(SAME)
    commit({"m.py": old}, "lib")
    commit({})
    assert not changed()
    write({"lib/m.py": new})
    assert rows(verify(capsys, "--git", "HEAD")) == {"lib/m.py::f": "proved"}


def test_what_an_unfinished_merge_brings_is_no_change(project):
    commit({"theirs.py": "1\n", "ours.py": "1\n"})
    git("branch", "side")
    commit({"theirs.py": "2\n"})
    git("checkout", "side")
    commit({"ours.py": "2\n"})
    git("merge", "--no-commit", "main")
    assert list(changed("main")) == ["ours.py"]


CHECK = "import m\ndef test_f(monkeypatch):\n    monkeypatch.setattr(m, 'ON', 1)\n    assert m.f() == 1\n"


@pytest.mark.parametrize(
    ("files", "verdict", "note"),
    [
        (
            {
                "pytest.ini": "[pytest]\naddopts = -x -p extra --junitxml=r.xml\npython_files = check_*.py",
                "extra.py": "import pytest\n@pytest.fixture\ndef given(): pass",
                "check_m.py": "def test_a(): 1 / 0\n" + CHECK.replace("patch):", "patch, given):"),
            },
            "different",
            "",
        ),
        ({"pytest.ini": "[pytest]\naddopts = --absent", "test_m.py": CHECK}, "different", ""),
        ({"conftest.py": "import os\nos.environ['DB']", "test_m.py": CHECK}, "unverified", "KeyError: 'DB'"),
        ({"test_m.py": "import absent\n" + CHECK}, "unverified", "No module named 'absent'"),
    ],
    ids=["addopts", "an absent plugin", "pytest does not start", "not collected"],
)  # fmt: skip
def test_tests_run_by_the_projects_settings_or_are_named(project, capsys, files, verdict, note):
    old, new = versions("ON = 0\ndef f():\n    return «1→2» if ON else 0\n")
    commit({"m.py": old, **files})
    write({"m.py": new})
    (found,) = verify(capsys, "--git", "HEAD")["functions"]
    assert found["verdict"] == verdict, found
    assert not note or all(each in found["notes"][0] for each in ("test_m.py", note))


def test_code_that_nests_too_deeply_is_refused(project, capsys):
    chain = "".join(f"    elif n == {n}:\n        return {n}\n" for n in range(260))
    old, new = versions(f"def f(n):\n    if n < 0:\n        return «0→1»\n{chain}")
    commit({"old.py": old, "new.py": old})
    write({"new.py": new})
    assert main(["verify", "old.py", "new.py"]) == 2
    assert "the limit is 200" in capsys.readouterr().err
    assert "the limit is 200" in verify(capsys, "--git", "HEAD")["functions"][0]["reason"]


def test_a_fault_of_our_own_is_no_verdict(monkeypatch, capsys):
    monkeypatch.setattr("sr_lsp.cli.verify.run", lambda options: 1 / 0)
    assert main(["verify"]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err
