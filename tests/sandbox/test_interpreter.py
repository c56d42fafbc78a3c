"""Each project's code is run by its own interpreter, and never by one that it ships."""

import base64
import hashlib
import subprocess
import sys
from pathlib import Path

import pytest

from sr_lsp.sandbox.interpreter import find_interpreter
from tests.support.helpers import lay_out


def environment(home):
    (python := Path(home, "bin", "python").absolute()).parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    return str(python)


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def chosen_for(name):
    return find_interpreter(None, Path(name))[0]


@pytest.fixture(autouse=True)
def base(project, monkeypatch, tmp_path_factory):
    """Conda's, which is active."""
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("CONDA_PREFIX", str(home := tmp_path_factory.mktemp("conda")))
    git("init")
    lay_out({"lib/pyproject.toml": "", "app/pyproject.toml": ""})
    return environment(home)


@pytest.mark.parametrize("home", ["lib/.venv", "lib/venv", "lib/env", "lib/.conda", ".venv"])
def test_the_projects_own_comes_before_the_active_one(home, base):
    assert chosen_for("lib/b.py") == base
    assert environment(home) == chosen_for("lib/b.py")


def test_two_projects_keep_their_own(monkeypatch):
    own = [environment(each) for each in ("app/.venv", "lib/venv", ".venv")]
    monkeypatch.setenv("VIRTUAL_ENV", str(Path("app/.venv").absolute()))
    assert [chosen_for(each) for each in ("app/a.py", "lib/b.py", "c.py")] == own


def test_of_a_projects_several_the_active_one_is_taken(monkeypatch):
    environment(".venv")
    monkeypatch.setenv("VIRTUAL_ENV", str(Path("py39").absolute()))
    assert environment("py39") == chosen_for("c.py")


def test_poetrys_is_found_by_the_users_settings_only(project, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("POETRY_CACHE_DIR", str(cache := tmp_path_factory.mktemp("poetry")))
    lay_out({"lib/poetry.toml": '[virtualenvs]\npath = "mine"'})
    digest = base64.urlsafe_b64encode(hashlib.sha256(bytes(project / "lib")).digest())
    name = f"lib-{digest.decode()[:8]}"
    old, new = (environment(cache / "virtualenvs" / f"{name}-py{e}") for e in ("3.9", "3.12"))
    assert chosen_for("lib/b.py") == new != chosen_for("app/a.py")
    (cache / "virtualenvs" / "envs.toml").write_text(f'["{name}"]\nminor = "3.9"')
    assert chosen_for("lib/b.py") == old


@pytest.mark.parametrize("tracked", ["lib/venv/bin/python", "lib/venv/start.pth", "lib/.venv"])
def test_one_that_git_tracks_is_not_started(tracked, base, monkeypatch):
    if tracked.endswith(".venv"):
        environment("lib/tools")
        Path(tracked).symlink_to("tools")
    else:
        environment("lib/venv")
        lay_out({"lib/venv/start.pth": ""})
    git("add", tracked)
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    python, why = find_interpreter(None, Path("lib/b.py"))
    assert (python, "may have come with the project" in why) == (base, True)


def test_outside_git_a_script_is_not_taken_for_an_interpreter(base):
    Path(".git").rename("old")
    lay_out({"venv/bin/python": "#!/bin/sh\n"})
    assert chosen_for("c.py") == base
    assert environment(".venv") == chosen_for("c.py")
