"""Race code against itself on real calls, from microseconds to milliseconds. Keep the cores busy.

python benchmarks/false_alarms.py [TRIALS]

The second version differs only by a comment. Each trial is a whole verdict, in fresh processes.
"""

import asyncio
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from sr_lsp.checks.differential import Plan
from sr_lsp.config.settings import Settings
from sr_lsp.engine.checker import checker_for, timer_for
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module

CALLS = {
    "f('Ann Lee')": "def f(name):\n    return name.lower().replace(' ', '-')\n",
    "f('1.20.3')": "def f(version):\n    return tuple(int(e) for e in version.split('.'))\n",
    "f(list(range(300)))": "def f(items):\n    return {str(e): e % 7 for e in items}\n",
    "f(list(range(400)))": "def f(items):\n    return [e for e in items if -e not in items]\n",
}


async def main(trials: int, path: Path) -> None:
    for call, source in CALLS.items():
        checker = checker_for(path, Settings(), Snapshot.around(path), script=False)
        timer = await timer_for(checker, Module(source), Plan(examples=[call]), ["f"])
        timer, same = replace(timer, made_up=()), Module(f"# The same.\n{source}")
        found = [await timer.measure(same) for _ in range(trials // len(CALLS))]
        verdicts = dict(Counter(each.verdict.value for each in found))
        ratios = sorted(each.large.speedup for each in found)
        print(f"{call}: {verdicts}, ratios {ratios[0]:.3f} to {ratios[-1]:.3f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(int("".join(sys.argv[1:]) or 200), Path(folder, "subject.py")))
