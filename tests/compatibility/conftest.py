"""What version 0.1.0 promised its users, seen only from outside.

The files in `stored/` are those that 0.1.0 wrote or read. They are never brought up to date.
"""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from sr_lsp.cli.main import main
from tests.compatibility.promises import SHOP, STORED


@dataclass(frozen=True)
class Printed:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def shop(project):
    """The project's one file."""
    (project / "shop.py").write_text(SHOP)
    return project / "shop.py"


@pytest.fixture
def config_folder():
    folder = Path(os.environ["XDG_CONFIG_HOME"], "sr-lsp")
    folder.mkdir()
    return folder


@pytest.fixture
def team_rubrics(project):
    shutil.copytree(STORED / "rubrics", project / ".sr-lsp" / "rubrics")


@pytest.fixture
def command(capsys):
    """Runs `sr-lsp`, and requires that exit status."""

    def run(*arguments, status=0):
        try:
            ended = main([str(each) for each in arguments])
        except SystemExit as leaving:
            ended = leaving.code
        printed = Printed(*capsys.readouterr())
        assert ended == status, printed.err
        return printed

    return run


@pytest.fixture
def asking(command, server):
    """Runs `sr-lsp` against a model that gives those replies."""

    def run(replies, *arguments, status=0):
        server.replies += replies
        return command(*arguments, "--base-url", server.url, "--model", "scripted", status=status)

    return run
