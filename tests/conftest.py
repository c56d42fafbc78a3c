import os

import pytest
from hypothesis import settings

from sr_lsp.checks.recordings import store
from sr_lsp.checks.suite import reach
from sr_lsp.engine import shown
from sr_lsp.model import shared
from tests.support.scripted import ScriptedServer

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_user_settings(monkeypatch, tmp_path_factory):
    for name in list(os.environ):
        if name.startswith("SR_LSP_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture(autouse=True)
def _no_unfinished_runs(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(shared, "_home", lambda: tmp_path_factory.getbasetemp() / "unfinished")
    monkeypatch.setattr(reach, "_home", lambda: tmp_path_factory.getbasetemp() / "reach")
    monkeypatch.setattr(shown, "_home", lambda: tmp_path_factory.getbasetemp() / "shown")
    monkeypatch.setattr(store, "_home", lambda: tmp_path_factory.getbasetemp() / "recorded")


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project that is the working folder."""
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path
