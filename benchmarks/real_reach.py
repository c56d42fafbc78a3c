"""What running alone says of changes to real applications, and what that costs.

    python benchmarks/real_reach.py PAIRS.jsonl RESULTS.jsonl [--no-project-tests] [--held]

PAIRS is as for proof_reach.py. The proof is off, and each pair is run in the `.venv` of its `root`.
Pairs marked `held` are run only with `--held`, and then alone, so that they play no part in tuning.

The order is random and seeded, and pairs that RESULTS has are not run again. So a run may be
stopped at any time, and what it has done is a fair sample. Each pair has a process of its own,
whose processor time includes its start and its workers. One that fails or runs out of time is
`unverified`.
"""

import argparse
import asyncio
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import median

from proof_reach import Row, pairs_of, path_of, rows_of, versions

from sr_lsp.checks.differential import Plan
from sr_lsp.config.settings import Settings
from sr_lsp.engine.checker import checker_for
from sr_lsp.project.snapshot import Snapshot


async def checked(pair: Row, settings: Settings) -> Row:
    path = path_of(pair)
    checker = checker_for(path, settings, Snapshot.around(path), script=False)
    evidence = await checker.between(*versions(pair), Plan(function=pair["function"]), proof=False)
    return {"verdict": evidence.verdict.value, "reason": evidence.reason, "notes": evidence.notes}


def check_one(options: argparse.Namespace) -> None:
    pair = json.load(sys.stdin)
    given = (each.partition(":") for each in options.env)
    variables = dict(text.split("=", 1) for app, _, text in given if app == pair["app"])
    settings = Settings(
        python=str(Path(pair["root"], ".venv")),
        env=variables,
        no_project_tests=options.no_project_tests,
    )
    print(json.dumps(asyncio.run(asyncio.wait_for(checked(pair, settings), options.seconds))))


def measured(pair: Row) -> Row:
    start = sum(os.times()[2:4])
    command = [sys.executable, *sys.argv, "--one"]
    done = subprocess.run(command, input=json.dumps(pair), capture_output=True, text=True)
    failure = {"verdict": "unverified", "reason": done.stderr.strip().rpartition("\n")[2]}
    return {
        **{key: pair.get(key) for key in ("id", "app", "function", "held")},
        **(failure if done.returncode else json.loads(done.stdout)),
        "seconds": sum(os.times()[2:4]) - start,
    }


def summary(results: list[Row]) -> str:
    counts = Counter(each["verdict"] for each in results).most_common()
    shares = ", ".join(f"{count} {name} ({count / len(results):.0%})" for name, count in counts)
    return f"of {len(results)}, {shares}; median {median(e['seconds'] for e in results):.1f} s"


def report(results: list[Row], *, with_causes: bool) -> None:
    print(f"All: {summary(results)}")
    for app in sorted({each["app"] for each in results}):
        print(f"  {app}: {summary([each for each in results if each['app'] == app])}")
    causes = (e["reason"] for e in results if with_causes and e["verdict"] == "unverified")
    shapes = Counter(re.sub(r"`[^`]*`|\d[\d, -]*", "_", each)[:90] for each in causes)
    for cause, count in shapes.most_common(10):
        print(f"  {count} {cause}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pairs", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--no-project-tests", action="store_true")
    parser.add_argument("--held", action="store_true")
    parser.add_argument("--env", action="append", default=[], metavar="APP:NAME=VALUE")
    parser.add_argument("--first", type=int, metavar="N", help="stop after N pairs")
    parser.add_argument("--seconds", type=float, default=300, help="for each pair, by the clock")
    parser.add_argument("--one", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        check_one(options)
        return
    pairs = pairs_of(options.pairs, options.pairs.with_name("copies.jsonl"))
    pairs = [each for each in pairs if bool(each.get("held")) == options.held]
    if not pairs:
        parser.error(f"{options.pairs} holds no such pairs")
    random.Random(0).shuffle(pairs)
    options.results.touch()
    results = {each["id"]: each for each in rows_of(options.results)}
    with options.results.open("a", encoding="utf-8") as file:
        for pair in (each for each in pairs[: options.first] if each["id"] not in results):
            results[pair["id"]] = measured(pair)
            print(json.dumps(results[pair["id"]]), file=file, flush=True)
    done = [results[each["id"]] for each in pairs if each["id"] in results]
    print(f"Done: {len(done)} of {len(pairs)} pairs")
    if done:
        report(done, with_causes=not options.held)


if __name__ == "__main__":
    main()
