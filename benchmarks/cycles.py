"""Start and cancel many refinements in one server, and see what is left behind.

    python benchmarks/cycles.py [CYCLES]

The model is scripted. Runs are cancelled in turn during a model call, and at a random moment, which
mostly falls while sandboxed workers check the rewrite.
"""

import os
import random
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parent.parent))

from tests.support.lsp_client import RICH, Editor
from tests.support.scripted import ScriptedServer, Stream, block, critique

SOURCE = "def total(prices: list[int]):\n    return sum([price for price in prices])\n"
REWRITE = block("def total(prices: list[int]):\n    return sum(prices)")
CRITIQUE = critique(findings=[("return", "structure")])


def left_behind(editor: Editor, scratch: Path) -> str:
    time.sleep(2)
    server = psutil.Process(editor.process.pid)
    family = [server, *server.children(recursive=True)]
    orphans = [
        each
        for each in psutil.process_iter(["environ"])
        if each not in family and str(scratch) in (each.info["environ"] or {}).get("HOME", "")
    ]
    return (
        f"processes {len(family) + len(orphans)}, descriptors {sum(e.num_fds() for e in family)}, "
        f"files {len(list(scratch.rglob('*')))}, "
        f"MB {[round(each.memory_info().rss / 1e6, 1) for each in family]}"
    )


def main(cycles: int, home: Path, model: ScriptedServer) -> None:
    (scratch := home / "scratch").mkdir()
    os.environ |= {"TMPDIR": str(scratch), "XDG_CONFIG_HOME": str(home)}
    chance, stall = random.Random(0), Stream([""], release=threading.Event())
    with Editor({"baseUrl": model.url, "model": "scripted"}, RICH) as editor:
        editor.open(home / "sample.py", SOURCE)
        model.answer = lambda _: stall
        for cycle in range(1, cycles + 1):
            model.waiting.clear()
            model.replies[:] = [CRITIQUE, REWRITE] * (cycle % 2)
            request = editor.run("Self-Refine selection: readability")
            if cycle == 1:
                editor.answer(editor.expect("window/showMessageRequest"), {"title": "Allow"})
            model.waiting.wait(chance.uniform(0, 0.8) if model.replies and cycle > 1 else 60)
            editor.command("sr-lsp.cancel")
            editor.finished(request)
            for title in [each for each in editor.actions() if "reject" in each]:
                editor.result(editor.run(title))
            if cycle % (cycles // 5) == 0:
                print(f"after {cycle}: {left_behind(editor, scratch)}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made, ScriptedServer() as scripted:
        main(int(sys.argv[1]) if sys.argv[1:] else 500, Path(made), scripted)
