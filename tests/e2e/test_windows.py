"""Windows' own Python, under Wine. WINDOWS_PYTHON names a conda environment for win-64."""

import json
import os
import subprocess

import psutil
import pytest

from tests.support import wine
from tests.support.helpers import code, until, versions
from tests.support.lsp_client import RICH, Editor
from tests.support.scripted import PASS, block, critique

pytestmark = pytest.mark.wine

TOTAL = code("""
    import click

    def total(prices: list[int]):
        «amount = 0
        for price in prices:
            amount += price
        return amount→return sum(prices)»
""")
ABOUT_THE_LOOP = critique(findings=[("for price", "structure")])


@pytest.fixture(scope="module")
def sr_lsp(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("wheel")
    return [*wine.installed(os.environ["WINDOWS_PYTHON"], scratch, "click"), "-m", "sr_lsp"]


def lay(project, marked):
    for name, text in zip(("old.py", "new.py"), versions(marked), strict=True):
        (project / name).write_bytes(text.replace("\n", "\r\n").encode())


def output_of(*command):
    # Through pipes: under Wine, Python cannot take a file of Linux's as a standard stream.
    done = subprocess.run(command, input=b"", capture_output=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("marked", "verdict"),
    [
        (TOTAL, "tested"),
        (TOTAL.replace("sum(prices)", "sum(prices[:3])"), "different"),
        ("def f(n: int):\n    while «False→n == 3»:\n        pass\n", "different"),
        # No batch may see the count that an earlier one left.
        ("import itertools\nN = itertools.count()\ndef f(a: int):\n    return «next(N) + a→a + next(N)»\n", "tested"),
    ],
)  # fmt: skip
def test_verdicts(sr_lsp, project, marked, verdict):
    lay(project, marked)
    found = output_of(*sr_lsp, "verify", "old.py", "new.py", "--format=json")
    assert found["verdict"] == verdict, found
    assert verdict != "tested" or found["inputs"] > 50


def test_no_call_through_ctypes_is_made(sr_lsp, project):
    (kept := project / "kept.txt").touch()
    call = f"ctypes.windll.kernel32.DeleteFileW({f'Z:{kept}'!r})"
    lay(project, f"import ctypes\ndef f(a: str):\n    return {call}, «a→a[:]»\n")
    found = output_of(*sr_lsp, "verify", "old.py", "new.py", "--format=json")
    assert kept.exists() and (found["verdict"] == "unverified" or found["stand_ins"]), found


def test_refine_writes_the_file_with_its_own_line_ends(sr_lsp, project, server):
    lay(project, TOTAL)
    server.replies += [ABOUT_THE_LOOP, block(versions(TOTAL)[1]), PASS]
    flags = "--base-url", server.url, "--model=m", "--format=json", "--write"
    assert output_of(*sr_lsp, "refine", "old.py", *flags)["results"][0]["verdict"] == "tested"
    assert (project / "old.py").read_bytes() == (project / "new.py").read_bytes()
    assert not [*project.glob(".sr-lsp*")]


def test_a_review_through_the_server(sr_lsp, project, server):
    old, new = versions(TOTAL)
    server.replies += [ABOUT_THE_LOOP, block(new), PASS]
    settings = {"baseUrl": server.url, "model": "m"}
    with Editor(settings, RICH, sr_lsp, stderr=subprocess.PIPE) as editor:
        editor.open(f"file:///z%3A{project}/shop.py", old)
        started = editor.run("Self-Refine selection: readability", 2)
        editor.answer(editor.expect("window/showMessageRequest"), {"title": "Allow"})
        editor.command("sr-lsp.accept", run=editor.finished(started), checked=True)
        assert editor.apply_edit() == new


def test_a_worker_ends_with_a_parent_that_is_killed(sr_lsp, project):
    lay(project, "def f(n):\n    return «n→+n»\nwhile f:\n    pass\n")

    def workers():
        every = psutil.process_iter(["cmdline", "cwd"])
        ours = (e for e in every if str(os.environ["WINEPREFIX"]) in (e.info["cwd"] or ""))
        return [e for e in ours if "boot.py" in " ".join(e.info["cmdline"] or ())]

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*sr_lsp, "verify", "old.py", "new.py"], **pipes) as parent:
        until(workers)
        parent.kill()
    until(lambda: not workers())
