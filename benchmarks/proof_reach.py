"""The share of changes that is proved with nothing run, and what a proof costs.

    python benchmarks/proof_reach.py PAIRS.jsonl [--results FILE] [--beside-running N]
    python benchmarks/proof_reach.py --growth

Each line of PAIRS has an `id`, a project's `root`, a `path` in it, the `function` that changed and
the `kinds` of change. The old text is the file's, or `before`. The new text is `after`, or else the
old one with `text` in place of the characters from `start` to `end`. If `base` names a pair of the
file given as `--bases`, that edit is made in its `after`. Pairs marked `extra` count only by kind.

Times are processor times, and leave out parsing. Pairs are run without the project's tests.
"""

import argparse
import asyncio
import contextlib
import json
import os
import random
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.checks.evidence import Verdict
from sr_lsp.checks.proof.flow import obstacle_to_flow
from sr_lsp.config.settings import Settings
from sr_lsp.engine.checker import checker_for
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module

Row = dict[str, Any]
ROUNDS = 5
USUAL_STEPS = 5
NESTED = """\
    for line in order.part_{at}:
        if line.is_open:
            if line.price > {at}:
                total += ledger.charge(line)
"""
GUARDED = """\
    for line in order.part_{at}:
        if not (line.is_open and line.price > {at}):
            continue
        total += ledger.charge(line)
"""


def rows_of(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def pairs_of(path: Path, bases: Path) -> list[Row]:
    pairs = rows_of(path)
    if any(each.get("base") for each in pairs):
        texts = {each["id"]: each["after"] for each in rows_of(bases)}
        return [each | {"edited": texts[each["base"]]} if each["base"] else each for each in pairs]
    return pairs


def path_of(pair: Row) -> Path:
    return Path(pair["root"], pair["path"])


def versions(pair: Row) -> tuple[Module, Module]:
    """Parsed anew, so that no measurement gains from what an earlier one worked out."""
    old = pair.get("before") or path_of(pair).read_text(encoding="utf-8")
    base = pair.get("edited", old)
    new = pair.get("after") or base[: pair["start"]] + pair["text"] + base[pair["end"] :]
    return Module(old, pair["path"]), Module(new, pair["path"])


@cache
def project(root: str) -> Snapshot:
    return Snapshot.around(Path(root, "x.py"))


def on_paper(pair: Row) -> Row:
    neighbours = Neighbours(project(pair["root"]), path_of(pair))
    old, new = versions(pair)
    start = time.process_time()
    evidence = Checker(script=False, neighbours=neighbours).on_paper(old, new)
    seconds = time.process_time() - start
    proved = evidence.verdict is Verdict.PROVED
    return {
        **{key: pair.get(key) for key in ("id", "app", "path", "function", "kinds", "extra")},
        "proved": proved,
        "basis": evidence.basis,
        "obstacle": "" if proved else evidence.parting or evidence.cause,
        "seconds": seconds,
    }


def share(results: list[Row]) -> str:
    proved = sum(each["proved"] for each in results)
    return f"{proved} of {len(results)} ({proved / len(results):.1%})"


def reach(pairs: list[Row], output: Path) -> None:
    results, by_kind = [], defaultdict(list)
    with output.open("w", encoding="utf-8") as file:
        for pair in pairs:
            results.append(result := on_paper(pair))
            print(json.dumps(result), file=file, flush=True)
            for kind in pair["kinds"]:
                by_kind[kind].append(result)
    for label, is_extra in (("Proved", False), ("Extra pairs proved", True)):
        if group := [each for each in results if bool(each["extra"]) == is_extra]:
            print(f"{label}: {share(group)}")
    print("By kind, where a pair counts for each of its kinds:")
    for kind, group in sorted(by_kind.items()):
        print(f"  {kind}: {share(group)}")
    print("Commonest obstacles:")
    obstacles = (each["obstacle"] for each in results if not each["proved"])
    shapes = Counter(re.sub(r"`[^`]*`|\d+", "_", each) for each in obstacles)
    for obstacle, count in shapes.most_common(15):
        print(f"  {count} {obstacle}")
    print(f"Median time: {median(each['seconds'] for each in results) * 1000:.1f} ms")
    print(f"Each pair's result is in {output}")


def seconds_with_children() -> float:
    """A child that is still alive is not yet in this process's own account."""
    total = sum(os.times()[:4])
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:4])
    return total


async def beside_running(pairs: list[Row]) -> None:
    proofs, runs, verdicts = [], [], Counter[str]()
    settings = Settings(no_project_tests=True)
    for pair in pairs:
        proofs.append(on_paper(pair)["seconds"])
        checker = checker_for(path_of(pair), settings, project(pair["root"]), script=False)
        old, new = versions(pair)
        start = seconds_with_children()
        evidence = await checker.between(old, new, Plan(function=pair["function"]), proof=False)
        runs.append(seconds_with_children() - start)
        verdicts[evidence.verdict.value] += 1
    proof, run = median(proofs), median(runs)
    print(f"Of {len(pairs)} pairs, running gave {dict(verdicts)}")
    print(f"Median proof {proof * 1000:.1f} ms, median run {run:.2f} s: 1/{run / proof:.0f}")


def synthetic(step: str, steps: int, others: int) -> Module:
    def function(name: str, body: str, count: int) -> str:
        lines = "".join(body.format(at=at) for at in range(count))
        return f"def {name}(order, ledger):\n    total = 0\n{lines}    return total\n\n\n"

    rest = "".join(function(f"other_{at}", NESTED, USUAL_STEPS) for at in range(others))
    return Module(rest + function("bill", step, steps), "billing.py")


def growth() -> None:
    def whole_verdict(old: Module, new: Module) -> str | None:
        evidence = Checker(script=False).on_paper(old, new)
        return None if evidence.verdict is Verdict.PROVED else evidence.cause

    def cost(prove: Callable[[Module, Module], object], steps: int, others: int) -> float:
        old, new = synthetic(NESTED, steps, others), synthetic(GUARDED, steps, others)
        start = time.process_time()
        if obstacle := prove(old, new):
            sys.exit(f"The synthetic function of {steps} loops was not proved: {obstacle}")
        return time.process_time() - start

    sizes = (USUAL_STEPS, 0), (USUAL_STEPS * 10, 0), (USUAL_STEPS, 200)
    for label, prove in (("The proof by flow", obstacle_to_flow), ("The verdict", whole_verdict)):
        rounds = [[cost(prove, *size) for size in sizes] for _ in range(ROUNDS)]
        usual, long, crowded = map(min, zip(*rounds, strict=True))
        print(
            f"{label}: {usual * 1000:.1f} ms; {long / usual:.1f} times that at 10 times the "
            f"length; {crowded / usual:.1f} times that among 200 other functions"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pairs", nargs="?", type=Path)
    parser.add_argument("--bases", type=Path, help="default: copies.jsonl beside PAIRS")
    parser.add_argument("--results", type=Path, help="default: PAIRS, ending in .results.jsonl")
    parser.add_argument("--beside-running", type=int, metavar="N", help="only time N seeded pairs")
    parser.add_argument("--growth", action="store_true")
    options = parser.parse_args()
    if options.growth:
        growth()
    if not options.pairs:
        if options.beside_running or not options.growth:
            parser.error("give a file of pairs")
        return
    pairs = pairs_of(options.pairs, options.bases or options.pairs.with_name("copies.jsonl"))
    drawn = [each for each in pairs if not each.get("extra")]
    if options.beside_running is None:
        if not pairs:
            parser.error(f"{options.pairs} holds no pairs")
        reach(pairs, options.results or options.pairs.with_suffix(".results.jsonl"))
    elif 0 < options.beside_running <= len(drawn):
        asyncio.run(beside_running(random.Random(0).sample(drawn, options.beside_running)))
    else:
        parser.error(f"--beside-running takes a number from 1 to {len(drawn)}")


if __name__ == "__main__":
    main()
