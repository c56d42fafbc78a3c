"""Workers that stay for the next check."""

import asyncio

import psutil

from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.sandbox.process import Worker
from sr_lsp.syntax.module import Module
from tests.support.helpers import site_of

OLD = "def f(n: int):\n    return n + n\n"


def test_the_original_is_imported_and_run_once_for_all_candidates(project, monkeypatch):
    asked, real = [], Worker._write

    def write(worker, message):
        if worker._subject["source"] == OLD:
            asked[-1].append(message.get("do", "import"))
        real(worker, message)

    async def verdicts():
        checker, found = Checker(False, site_of("sample.py")), []
        for comment in ("", "# again\n"):
            asked.append([])
            new = Module(OLD.replace("n + n", "2 * n") + comment)
            found.append((await checker.between(Module(OLD), new, Plan("f"))).verdict)
        return found

    monkeypatch.setattr(Worker, "_write", write)
    before = set(psutil.Process().children())
    assert asyncio.run(verdicts()) == ["tested", "tested"]
    assert {"import", "run"} <= set(asked[0])
    assert not {"import", "run"} & set(asked[1])
    assert set(psutil.Process().children()) <= before
