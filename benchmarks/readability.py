"""Refine programs or package functions for readability on the configured model, resumably.

    python benchmarks/readability.py OUT.jsonl programs DATA_FOLDER FIRST COUNT
    python benchmarks/readability.py OUT.jsonl untidy   PACKAGE_FOLDER... COUNT
    python benchmarks/readability.py OUT.jsonl any      PACKAGE_FOLDER... COUNT

`programs` reads DATA_FOLDER/readability.jsonl and runs each proposal on the program's own tests.
The others draw functions of 15 to 80 lines by a fixed seed: `untidy` from those with three or
more unclear names, `any` from all.
"""

import asyncio
import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

from sr_lsp.engine import Event, Job, refine
from sr_lsp.files import read_source
from sr_lsp.loop.run import Critiqued
from sr_lsp.metrics.measures import unclear_variables
from sr_lsp.model.chat import Model
from sr_lsp.model.host import ModelHost, Preparation
from sr_lsp.project import Neighbours, python_files
from sr_lsp.settings import Settings, load_settings
from sr_lsp.shelf.load import load_rubric
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, function_units, is_script, whole_file

Case = tuple[Unit, Path, list[dict[str, str]]]


def programs(folder: str, first: str, count: str) -> Iterator[Case]:
    lines = Path(folder, "readability.jsonl").read_text(encoding="utf-8").split("\n")
    for row in map(json.loads, lines[int(first) : int(first) + int(count)]):
        name = f"{row['id']}.py"
        yield whole_file(Module(row["code"], name)), Path(folder, name), row["tests"]


def functions(*arguments: str, untidy: bool) -> list[Case]:
    *folders, count = arguments
    cases: list[Case] = [
        (unit, path, [])
        for folder in map(Path, folders)
        for path in python_files(folder)
        if "tests" not in path.parts
        for unit in function_units(
            Module(read_source(path).text, str(path.relative_to(folder.parent)))
        )
        if 15 <= len(unit.lines) <= 80 and (not untidy or len(unclear_variables(unit)) >= 3)
    ]
    return random.Random(0).sample(cases, int(count))


def passes(code: str, tests: list[dict[str, str]]) -> bool:
    for test in tests:
        command = [sys.executable, "-c", code]
        run = subprocess.run(
            command, input=test["input"], capture_output=True, text=True, timeout=60
        )
        if run.stdout.split() != test["output"].split():
            return False
    return True


async def run_case(case: Case, model: Model, settings: Settings) -> dict[str, Any]:
    unit, path, tests = case
    started, critiques = time.monotonic(), []

    def on_event(event: Event) -> None:
        if isinstance(event, Critiqued):
            critiques.append(time.monotonic() - started)

    job = Job(
        unit, path, load_rubric("readability"), settings, is_script(unit.module, Neighbours(path))
    )
    result = await refine(job, model, on_event)
    candidates = [each.seconds for each in result.outcome.iterations[1:] if each.candidate]
    return result.as_json() | {
        "first_critique": critiques[0],
        "first_proposal": candidates[0] if result.proposal else None,
        "passes": passes(result.proposal.draft.text, tests) if result.proposal and tests else None,
    }


def summarise(rows: list[dict[str, Any]]) -> None:
    def values(*keys: str) -> list[float]:
        found: list[Any] = rows
        for key in keys:
            found = [each[key] for each in found]
        return [each for each in found if each is not None] or [float("nan")]

    print(f"{len(rows)} units on {rows[0]['model']}; {sum(values('changed'))} changed")
    for side in ("before", "after"):
        print(f"ratio {side}: {mean(values(side, 'meaningful_variable_ratio')):.3f}")
    print("failing their tests:", values("passes").count(False))
    print("verdicts:", {each: values("verdict").count(each) for each in set(values("verdict"))})
    for keys in (
        ["first_critique"],
        ["first_proposal"],
        ["usage", "seconds"],
        ["usage", "output_tokens"],
    ):
        print(f"median {' '.join(keys)}: {median(values(*keys)):.0f}")


async def main(out: Path, kind: str, arguments: list[str]) -> None:
    cases = (
        programs(*arguments)
        if kind == "programs"
        else functions(*arguments, untidy=kind == "untidy")
    )
    out.touch()
    rows = [json.loads(line) for line in out.read_text(encoding="utf-8").splitlines()]
    done = {(row["path"], row["unit"]) for row in rows}
    settings, host = load_settings({}, "the benchmark", out), ModelHost()

    async def agree(_cost: str) -> bool:
        return True

    try:
        for case in cases:
            if (case[0].module.name, case[0].name) not in done:
                async with host.model(settings, Preparation(agree, lambda *_: None)) as (model, _):
                    rows.append(await run_case(case, model, settings))
                with out.open("a", encoding="utf-8") as file:
                    print(json.dumps(rows[-1]), file=file)
    finally:
        await host.close()
    summarise(rows)


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
