"""Refine functions of real packages for readability on the configured model, resumably.

    python benchmarks/readability.py OUT.jsonl KIND PACKAGE_FOLDER... COUNT

It draws functions of 15 to 60 lines by a fixed seed. KIND is `any`, `poor` (a score under 0.7),
`untidy` (three or more unclear names) or `unexplained` (involved, and without a docstring). OUT
gets each diff, to be read.
"""

import asyncio
import json
import random
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.settings import load_settings
from sr_lsp.engine.code import CodeJob
from sr_lsp.engine.events import ignore
from sr_lsp.engine.models import model_for
from sr_lsp.engine.refinement import Refinement
from sr_lsp.loop.policy import weighted_score
from sr_lsp.metrics.measures import aspect_scores, unexplained
from sr_lsp.metrics.readability import unclear_variables
from sr_lsp.project.files import read_source
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.walk import python_files
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, function_units

RUBRIC = load_rubric("readability")
KINDS: dict[str, Callable[[Unit], object]] = {
    "any": lambda _: True,
    "poor": lambda unit: weighted_score(RUBRIC, 0, aspect_scores(unit, unit, RUBRIC), {}) < 0.7,
    "untidy": lambda unit: len(unclear_variables(unit)) >= 3,
    "unexplained": unexplained,
}


def units_in(folders: list[Path]) -> list[tuple[Unit, Path]]:
    return [
        (unit, path)
        for folder in folders
        for path, _ in python_files(folder.absolute())
        if "tests" not in path.parts
        for unit in function_units(
            Module(read_source(path).text, str(path.relative_to(folder.parent)))
        )
        if 15 <= len(unit.lines) <= 60
    ]


def draw(kind: str, folders: list[Path], count: int) -> list[tuple[Unit, Path]]:
    cases = [(unit, path) for unit, path in units_in(folders) if KINDS[kind](unit)]
    return random.Random(0).sample(cases, count)


async def main(out: Path, cases: list[tuple[Unit, Path]]) -> None:
    out.touch()
    rows = [json.loads(line) for line in out.read_text(encoding="utf-8").splitlines()]
    done = {(row["path"], row["unit"]) for row in rows}
    settings = load_settings({}, "the benchmark", out)
    async with model_for(settings, ignore) as model:
        for unit, path in cases:
            if (unit.module.name, unit.name) not in done:
                job = CodeJob(RUBRIC, settings, unit, path, Snapshot.around(path), script=False)
                rows.append((await Refinement(job).run(model)).told)
                with out.open("a", encoding="utf-8") as file:
                    print(json.dumps(rows[-1]), file=file)

    print(f"{len(rows)} functions on {rows[0]['model']}")
    print("verdicts:", dict(Counter(row["verdict"] or "unchanged" for row in rows)))
    for side in ("before", "after"):
        ratios = [row[side]["meaningful_variable_ratio"] for row in rows]
        print(f"ratio {side}: {mean(each for each in ratios if each is not None):.2f}")
    for key in ("seconds", "output_tokens"):
        print(f"median {key}: {median(row['usage'][key] for row in rows):.0f}")


if __name__ == "__main__":
    if len(sys.argv) < 5 or sys.argv[2] not in KINDS:
        sys.exit(__doc__)
    _, out_file, wanted, *packages, how_many = sys.argv
    asyncio.run(main(Path(out_file), draw(wanted, list(map(Path, packages)), int(how_many))))
