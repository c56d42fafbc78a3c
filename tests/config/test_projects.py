"""One command over several projects: each file gets its own project's settings and rubric."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

import sr_lsp
from sr_lsp.base.errors import InputError
from sr_lsp.cli.main import main
from sr_lsp.config.settings import settings_by_path
from sr_lsp.engine.events import ignore
from sr_lsp.engine.plan import Wanted, plan
from sr_lsp.engine.targets import Targets
from tests.support.helpers import ROOT, lay_out

pytestmark = pytest.mark.usefixtures("project")

CODE = "def f(a):\n    q = a + 1\n    return q\n"
TWO = {"app/pyproject.toml": "", "app/a.py": CODE, "lib/pyproject.toml": "", "lib/b.py": CODE}
NO_RUN = "[tool.sr-lsp]\nno-run = true\n"


def jobs(*arguments, given=None, **choice):
    near = settings_by_path(given or {}, "the test")
    planned = plan(Wanted(Targets(arguments, **choice)), near, ignore)
    return {each.job.path.name: each.job for each in planned}


def running(*arguments, **more):
    return {name: bool(job.checker.site) for name, job in jobs(*arguments, **more).items()}


def scored(*paths, **settings):
    return [each["path"] for each in sr_lsp.score(*paths, **settings)["files"]]


@pytest.mark.parametrize("top", [None, 5])
@pytest.mark.parametrize("arguments", [["app/a.py", "lib/b.py"], ["lib", "app"], ["."]])
def test_no_run_holds_for_its_own_project_only(arguments, top):
    lay_out(TWO | {"lib/pyproject.toml": NO_RUN})
    assert running(*arguments, top=top) == {"a.py": True, "b.py": False}


def test_the_working_folder_has_no_say_over_its_sibling(monkeypatch):
    lay_out({"app/pyproject.toml": NO_RUN, "lib/b.py": CODE})
    monkeypatch.chdir("app")
    assert running("../lib/b.py") == {"b.py": True}


@pytest.mark.parametrize("between", ["lib/pyproject.toml", "lib/.git/HEAD"])
def test_no_run_anywhere_above_holds(between, monkeypatch):
    lay_out({"pyproject.toml": NO_RUN, between: "", "lib/b.py": CODE})
    monkeypatch.setenv("SR_LSP_NO_RUN", "0")
    assert running("lib/b.py", given={"noRun": False}) == {"b.py": False}


def test_a_link_does_not_get_round_no_run(project):
    lay_out(TWO | {"lib/pyproject.toml": NO_RUN})
    Path("app/link.py").symlink_to(project / "lib/b.py")
    assert running("app/a.py", "app/link.py") == {"a.py": True, "link.py": False}


@pytest.mark.parametrize(
    "pair", [["app/a.py", "lib/a.py"], ["lib/a.py", "app/a.py"], ["lib", "app"]]
)
def test_no_run_on_either_side_of_a_comparison_holds(pair, capsys):
    lay_out({"app/pyproject.toml": "", "lib/pyproject.toml": NO_RUN})
    lay_out({"app/a.py": CODE, "lib/a.py": CODE.replace("1", "2")})
    main(["verify", *pair, "--format", "json"])
    assert json.loads(capsys.readouterr().out)["verdict"] == "unverified"


def test_another_projects_no_run_holds_for_its_tests():
    test = "from a import f\ndef test_f():\n    assert f(1) == 2\n"
    lay_out({"a.py": CODE, "new.py": CODE.replace("return q", "return q + 0")})
    lay_out({"lib/pyproject.toml": NO_RUN, "lib/test_a.py": test})
    assert "their project sets no-run: test_a.py" in str(sr_lsp.verify("a.py", "new.py"))


def test_a_member_inherits_what_it_does_not_set():
    lay_out(TWO | {"pyproject.toml": "[tool.sr-lsp]\nmax-iterations = 2\nmax-tokens = 900"})
    lay_out({"lib/pyproject.toml": "[tool.sr-lsp]\nmax-iterations = 7"})
    found = {k: (e.settings.max_iterations, e.settings.max_tokens) for k, e in jobs(".").items()}
    assert found == {"a.py": (2, 900), "b.py": (7, 900)}


def test_each_project_has_its_own_rubric():
    rubric = 'version = 1\nextends = "readability"\n[aspects.naming]\nweight = 50\n'
    lay_out(TWO | {"lib/.sr-lsp/rubrics/readability.toml": rubric})
    weights = {name: job.rubric.aspects["naming"].weight for name, job in jobs(".").items()}
    assert weights["a.py"] != weights["b.py"] == 50
    alone = [sr_lsp.score(each)["files"][0] for each in ("app", "lib")]
    assert sr_lsp.score(".")["files"] == alone
    assert alone[0]["score"] != alone[1]["score"]


def test_changes_are_found_in_each_repository():
    lay_out(TWO)
    for folder in ("app", "lib"):
        for command in ("init -q", "add .", "-c user.name=a -c user.email=a@a.test commit -qm a"):
            subprocess.run(["git", *command.split()], cwd=folder, check=True)
    lay_out(dict.fromkeys(["app/a.py", "lib/b.py"], CODE.replace("1", "2")))
    assert list(jobs("app", "lib", changed="HEAD")) == ["a.py", "b.py"]


def test_each_projects_ignore_counts_from_its_own_folder():
    lay_out(TWO | dict.fromkeys(["app/made.py", "lib/made.py", "lib/old.py", "lib/mine.py"], CODE))
    lay_out({"pyproject.toml": '[tool.sr-lsp]\nignore = ["/lib/old.py"]'})
    lay_out({"lib/pyproject.toml": '[tool.sr-lsp]\nignore = ["/made.py"]'})
    for paths in (["."], ["app", "lib"]):
        assert scored(*paths, ignore=["/mine.py"]) == ["app/a.py", "app/made.py", "lib/b.py"]


@pytest.mark.parametrize("table", ["tool.sr_lsp", "tool.SR-LSP", "tools.sr-lsp", "sr-lsp"])
@pytest.mark.parametrize("place", ["pyproject.toml", "lib/pyproject.toml"])
def test_a_misspelt_table_is_named(table, place):
    lay_out(TWO | {place: f"[{table}]\nno-run = true"})
    with pytest.raises(InputError, match=rf"\[{table}\] is not read"):
        jobs("app", "lib")


def test_a_broken_file_matters_only_if_it_speaks_to_us():
    lay_out(TWO | {"lib/pyproject.toml": "{% if name %}"})
    assert scored(".") == ["app/a.py", "lib/b.py"]
    lay_out({"lib/pyproject.toml": NO_RUN + "{% if name %}"})
    with pytest.raises(InputError, match="not valid TOML"):
        scored(".")


def test_the_pre_commit_hook_skips_what_a_walk_skips(capsys):
    ignored = ["migrations/first.py", "made/x.py", ".hidden/y.py"]
    lay_out(dict.fromkeys([*ignored, "a.py"], CODE) | {".gitignore": "made/"})
    lay_out({"pyproject.toml": '[tool.sr-lsp]\nignore = ["migrations/"]'})
    entry = (ROOT / ".pre-commit-hooks.yaml").read_text().split("entry: ")[1].splitlines()[0]
    hook = [*shlex.split(entry)[1:], "--fail-under=0.99"]
    assert main([*hook, *ignored]) == 0
    assert main([*hook, *ignored, "a.py"]) == 1
    assert "over 1 file." in capsys.readouterr().out
    assert main(["score", "--fail-under=0.99", ignored[0]]) == 1
