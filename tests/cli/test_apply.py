"""What `refine` showed can be applied later, with no model."""

from pathlib import Path

import pytest

from sr_lsp.cli.main import main
from sr_lsp.engine import shown
from tests.support.helpers import code, refine
from tests.support.scripted import PASS, block, critique, renames

pytestmark = pytest.mark.usefixtures("project")

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
SOURCE = code(f"""
    def sign(text):
        t = text.strip()
        if t:
            return mac(t, "{TOKEN}")
        else:
            return None
""")
RENAMED = SOURCE.replace(" t ", " body ").replace(" t:", " body:").replace("(t,", "(body,")
FLAT = f'def sign(text):\n    body = text.strip()\n    return mac(body, "{TOKEN}") if len(body) else None\n'


@pytest.fixture
def propose(server, capsys):
    about_structure = critique(findings=[("if body:", "structure")])
    replies = [critique(), renames(t="body"), about_structure, block(FLAT), PASS]
    return lambda *flags: refine(server, capsys, SOURCE, replies, "--no-run", *flags)


def test_the_checked_hunks_and_then_the_rest(propose, capsys):
    assert [each["verdict"] for each in propose()["hunks"]] == ["proved", "unverified"]
    assert TOKEN not in shown._path().read_text()
    assert (main(["apply"]), Path("sample.py").read_text()) == (0, RENAMED)
    assert "Not written without --allow-unverified: rewrite sign" in capsys.readouterr().err
    assert (main(["apply", "--allow-unverified"]), Path("sample.py").read_text()) == (0, FLAT)
    assert main(["apply"]) == 2
    assert "No proposal is waiting" in capsys.readouterr().err


def test_a_file_that_was_edited_since_is_left_alone(propose, capsys):
    assert propose("--write")["written"]
    Path("sample.py").write_text(edited := f"{RENAMED}# Mine.\n")
    assert (main(["apply", "--allow-unverified"]), Path("sample.py").read_text()) == (2, edited)
    assert "sample.py has changed since it was refined" in capsys.readouterr().err
