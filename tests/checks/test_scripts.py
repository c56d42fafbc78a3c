import subprocess
import sys

import pytest

from sr_lsp.cli.main import main
from tests.support.cases import cases
from tests.support.helpers import lay_out, verify, versions

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("project")]


@cases("checks/scripts.toml", "shown")
def test_a_script_shows_the_difference_in_a_plain_interpreter(marked, words):
    evidence = verify(*versions(marked))
    assert words in evidence.reason
    printed = set()
    for text in versions(marked):
        lay_out({"sample.py": text, "show.py": evidence.counterexample.script})
        printed.add(subprocess.check_output([sys.executable, "-B", "show.py"]))
    assert len(printed) == 2


def test_a_difference_that_only_the_checker_sees_is_no_counterexample():
    marked = "import time\ndef f():\n    return «False→time.time.__name__ == '<lambda>' and time.monotonic() == 0»\n"
    assert verify(*versions(marked)).verdict == "unverified"


def test_the_terminal_says_why_there_is_no_script(capsys):
    old, new = versions("import sys\ndef f():\n    return «1→1 + (sys.platform == 'win32')»\n")
    lay_out({"old.py": old, "new.py": new})
    assert main(["verify", "old.py", "new.py"]) == 1
    assert "There is no script for this: it needs the platform win32." in capsys.readouterr().out


def test_saved_tests_leave_out_what_depends_on_the_clock_or_a_variable(project):
    old, new = versions(
        "import os, time\n"
        "def at(n: int):\n    return «n + int(time.time())→int(time.time()) + n»\n"
        "def mode(n: int):\n    return «n + len(os.getenv('MODE', ''))→len(os.getenv('MODE', '')) + n»\n"
        "def double(n: int):\n    return «n + n→2 * n»\n"
    )
    lay_out({"old.py": old, "new.py": new})
    assert main(["verify", "old.py", "new.py", "--save-tests", "test_it.py"]) == 0
    saved = (project / "test_it.py").read_text()
    assert "double(" in saved
    assert "at(" not in saved and "mode(" not in saved
