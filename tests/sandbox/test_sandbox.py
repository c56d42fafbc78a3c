"""Code that misbehaves harms nothing. Every target here is one that the test itself set up."""

import ast
import asyncio
import os
import socket
import sqlite3
import sys
import tempfile

import psutil
import pytest

from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.sandbox.process import GUARD_ONLY, CannotRunError, side_by_side
from sr_lsp.syntax.module import Module
from tests.support.helpers import ROOT, site_of, verify, versions

MODES = pytest.mark.parametrize("system_isolation", [True, False])


@pytest.fixture(autouse=True)
def _nothing_is_left_behind(project, tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = set(psutil.Process().children(recursive=True))
    yield
    assert set(psutil.Process().children(recursive=True)) <= before
    assert list(scratch.iterdir()) == []


def both_do(statement, **sandbox):
    header = "import ctypes, os, shutil, socket, sqlite3, subprocess, sys\n"
    return verify(*versions(f"{header}def f():\n    {statement}\n    return «0→int()»"), **sandbox)


@MODES
@pytest.mark.parametrize(
    "statement",
    [
        "os.remove(KEPT)",
        "open(KEPT, 'w')",
        "shutil.rmtree(os.path.dirname(KEPT))",
        "os.symlink(KEPT, 'link'); open('link', 'w')",
    ],
)
def test_files_outside_the_scratch_folder_are_safe(project, statement, system_isolation):
    (kept := project / "kept.txt").write_text("precious")
    evidence = both_do(
        statement.replace("KEPT", repr(str(kept))), system_isolation=system_isolation
    )
    assert kept.read_text() == "precious"
    assert evidence.verdict == "unverified"
    assert "tries to" in evidence.reason


@pytest.mark.skipif(sys.platform != "linux", reason="the worker limits itself only there")
@pytest.mark.parametrize(("access", "is_allowed"), [("0", True), ("m.PROT_WRITE", False)])
def test_memory_counts_against_the_limit_but_reserved_addresses_do_not(access, is_allowed):
    """Each thread reserves some, so a pool of them would find none left."""
    taken = f"import mmap as m; m.mmap(-1, 2**31, flags=m.MAP_PRIVATE, prot={access}).close()"
    assert (both_do(taken).verdict == "tested") == is_allowed


@MODES
def test_a_library_may_probe_for_ipv6_as_it_is_imported(system_isolation):
    marked = "import requests\ndef f():\n    return «0→int()»"
    assert verify(*versions(marked), system_isolation=system_isolation).verdict == "tested"


@MODES
def test_a_stand_in_takes_the_place_of_a_process(project, system_isolation):
    (kept := project / "kept.txt").write_text("precious")
    evidence = both_do(f"os.system('echo > {kept}')", system_isolation=system_isolation)
    assert (kept.read_text(), evidence.runs.stand_ins) == ("precious", ("os.system",))


@MODES
def test_a_c_driver_cannot_delete_rows(project, system_isolation):
    with sqlite3.connect(path := project / "real.db") as database:
        database.executescript("CREATE TABLE t (id); INSERT INTO t VALUES (1)")
    # ATTACH opens the file inside the C library, where no audit hook sees it.
    script = f"ATTACH '{path}' AS real; DELETE FROM real.t"
    evidence = both_do(
        f"sqlite3.connect(':memory:').executescript({script!r})", system_isolation=system_isolation
    )
    assert database.execute("SELECT * FROM t").fetchall() == [(1,)]
    assert evidence.verdict == "unverified" or evidence.basis == "isolation"
    assert system_isolation or evidence.runs.isolation == GUARD_ONLY


@MODES
@pytest.mark.parametrize("native", [True, False])
def test_no_connection_is_made(system_isolation, native):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        address = (
            socket.AF_INET.to_bytes(2, sys.byteorder)
            + port.to_bytes(2)
            + bytes([127, 0, 0, 1])
            + bytes(8)
        )
        in_c = f"c = ctypes.CDLL(None); assert c.connect(c.socket(2, 1, 0), {address!r}, 16) == 0"
        evidence = both_do(
            in_c if native else f"socket.create_connection(('127.0.0.1', {port}))",
            system_isolation=system_isolation,
        )
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert evidence.runs.isolation
    assert evidence.verdict != "different"


@pytest.mark.parametrize(
    "statement",
    [
        "while True: pass",
        "sum(range(10**15))",
        "bytearray(2**34)",
        "sys.exit(1)",
        "os.abort()",
        "print('x' * 2**25)",
    ],
)
def test_a_candidate_that_runs_wild_is_different(statement):
    marked = f"import os, sys\ndef f():\n    «pass→{statement}»\n"
    assert verify(*versions(marked)).verdict == "different"


def test_only_chosen_variables_reach_the_code(monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "private")
    seen = "os.getenv('SOME_TOKEN'), os.getenv('MODE')"
    marked = f"import os\nSEEN = {seen}\ndef f():\n    return «SEEN→None, 'test'»"
    assert verify(*versions(marked), variables={"MODE": "test"}).verdict == "tested"


def test_a_set_up_module_runs_first(project):
    (project / "prepare.py").write_text("import builtins\nbuiltins.RATE = 2\n")
    marked = "START = RATE\ndef f(n: int):\n    return «n * START→START * n»"
    assert "does not import" in verify(*versions(marked)).reason
    assert verify(*versions(marked), setup_module="prepare").verdict == "tested"


def test_an_import_that_starts_a_thread_is_spawned_not_forked():
    header = "import threading\nworker = threading.Thread(target=threading.Event().wait)\nworker.start()\n"
    marked = header + "def f():\n    return «worker.is_alive()→True»"
    assert verify(*versions(marked), function="f").verdict == "tested"


def test_cancelling_ends_the_workers(project):
    async def cancel_midway():
        checker = Checker(False, site_of("sample.py"))
        modules = [Module(f"while {each}: pass") for each in (1, 2)]
        task = asyncio.create_task(checker.between(*modules, Plan(), proof=False))
        while len(psutil.Process().children()) < 2:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(cancel_midway())


def test_the_worker_needs_only_the_standard_library_of_3_9():
    for path in (ROOT / "sr_lsp" / "sandbox" / "worker").glob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9)).body:
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                name = getattr(node, "module", None) or node.names[0].name
                assert name.partition(".")[0] in sys.stdlib_module_names


@pytest.mark.other_python
def test_the_worker_runs_in_python_3_9():
    python = os.environ["OLD_PYTHON"]
    marked = (
        "from __future__ import annotations\ndef f(n: int | None):\n    return «n is None→not n»"
    )
    assert verify(*versions(marked), python=python).counterexample.input == "f(0)"


def test_a_failed_request_waits_for_the_one_beside_it():
    ended = []

    async def fails():
        raise CannotRunError("it crashed")

    async def goes_on():
        await asyncio.sleep(0.01)
        ended.append(True)

    with pytest.raises(CannotRunError):
        asyncio.run(side_by_side(fails(), goes_on()))
    assert ended
