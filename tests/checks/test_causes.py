"""A verdict follows from the code, and never from the words of a message."""

import asyncio
import sys

import pytest

from sr_lsp.checks.site import isolation_of
from sr_lsp.cli.main import main
from sr_lsp.sandbox.process import Sandbox
from tests.support.helpers import verify, versions

pytestmark = pytest.mark.usefixtures("project")


def test_a_variable_named_docstring_is_judged_as_any_other():
    marked = "def f():\n    «docstring→text» = 1\n    return locals()\n"
    assert verify(*versions(marked)).verdict == "different"


def test_a_docstring_that_is_read_has_a_cause_and_a_cure():
    evidence = verify(*versions("def f():\n    '>>> «1→2»'\n"))
    assert evidence.cause.startswith("The docstring of `f` changed")
    assert evidence.cure == "Run the doctests."


def test_a_setter_is_told_from_its_getter():
    marked = """
        class Box:
            @property
            def size(self):
                return self._size

            @size.setter
            def size(self, size: int):
                self._size = «size→abs(size)»
    """
    assert ".size(-1)" in verify(*versions(marked)).counterexample.input


def test_a_sandbox_names_its_python():
    version, _ = asyncio.run(isolation_of(Sandbox(sys.executable)))
    assert version == sys.version.split()[0]


@pytest.mark.parametrize(("start", "verdict"), [("{}", "proved"), ("make()", "unverified")])
def test_a_dicts_get_is_not_the_projects_get_that_reads_frames(project, capsys, start, verdict):
    peeks = "import sys\nclass Scope:\n    def get(self, name):\n        return sys._getframe(1).f_locals[name]\n"
    marked = f"def f(key):\n    «d→totals» = {start}\n    return «d→totals».get(key)\n"
    for name, text in zip(("old", "new", "scope"), (*versions(marked), peeks), strict=True):
        (project / f"{name}.py").write_text(text)
    main(["verify", "old.py", "new.py", "--no-run"])
    assert capsys.readouterr().out.startswith(verdict)
