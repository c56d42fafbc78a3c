import os
import subprocess
from pathlib import Path

import pytest

from sr_lsp.cli.main import main
from tests.support.scripted import PASS, critique, renames

SOURCE = "def f(a):\n    q = a + 1\n    return q\n"
NAMES = ["a\x1b[2Jb.py", "a\tb.py", 'a\n"b\\ é.py', os.fsdecode(b"a\xff\x9b.py")]


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_an_odd_name_stays_text_and_its_patch_applies(project, server, capfdbinary, name):
    Path(name).write_text(SOURCE)
    refine = ["refine", ".", "--base-url", server.url, "--no-run", "--report", f"{name}.html"]
    for flags in ([], ["--format", "diff"]):
        server.replies[:] = critique(findings=[("q", "naming")]), renames(q="successor"), PASS
        assert main([*refine, *flags]) == 0
        patch, said = capfdbinary.readouterr()
        assert not {*patch, *said} & {0x1B, 0x9B}
    subprocess.run(["git", "apply"], input=patch, check=True)
    assert Path(name).read_text() == SOURCE.replace("q", "successor")
    for command in (["score", "."], ["verify", name, f"x{name}"], ["report", name]):
        main(command)
        assert not {*b"".join(capfdbinary.readouterr())} & {0x1B, 0x9B}
