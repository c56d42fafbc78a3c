"""`sr-lsp eval`"""

import asyncio
import json
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.table import Table

from sr_lsp.cli.arguments import settings_from
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.errors import InputError
from sr_lsp.evaluate.dataset import Problem, draw
from sr_lsp.evaluate.experiment import ARMS, Experiment, Row
from sr_lsp.evaluate.summary import Summary, summarise
from sr_lsp.model.host import ModelHost
from sr_lsp.settings import Settings
from sr_lsp.timing.timing import figure

_LINES: dict[str, Callable[[Summary], object]] = {
    "problems": lambda arm: arm.problems,
    "changed": lambda arm: arm.changed,
    "fail the dataset's tests": lambda arm: arm.broken,
    "pass them and are faster": lambda arm: arm.optimized,
    "verified speed-ups": lambda arm: arm.verified,
    "  95% interval": lambda arm: "{:.0%} to {:.0%}".format(*arm.verified_interval),
    "  median speed-up": lambda arm: figure(arm.median_speedup) if arm.median_speedup else "-",
    "  in any iteration": lambda arm: arm.verified_at_any_iteration,
    "calls": lambda arm: arm.calls,
    "tokens in": lambda arm: f"{arm.input_tokens:,}",
    "tokens out": lambda arm: f"{arm.output_tokens:,}",
    "model seconds": lambda arm: f"{arm.model_seconds:,.0f}",
}


def run(options: Namespace) -> int:
    if options.count is not None and options.count < 1:
        raise InputError("--count must be above zero.")
    problems = draw([Path(each) for each in options.datasets], options.count, options.seed)
    settings = settings_from(options, Path.cwd())
    if settings.no_run:
        raise InputError("The experiment has to run the code. Turn the no-run setting off.")
    arms = summarise(asyncio.run(_experiment(options, settings, problems)))
    if options.format == "json":
        print(json.dumps({"arms": {name: asdict(each) for name, each in arms.items()}}, indent=2))
        return 0
    table = Table("", *arms, box=None, padding=(0, 2), header_style="bold")
    for name, cell in _LINES.items():
        table.add_row(name, *(str(cell(arm)) for arm in arms.values()))
    Console(highlight=False).print(table)
    return 0


async def _experiment(options: Namespace, settings: Settings, problems: list[Problem]) -> list[Row]:
    progress = LiveProgress()
    try:
        async with ModelHost().only_model(settings, progress.preparation()) as (model, description):
            progress.stop()
            progress.say(f"Model: {description}. Problems: {len(problems)}.")
            experiment = Experiment(model, settings, options.seed, Path(options.out))
            arms = [each for each in ARMS if each in (options.arm or ARMS)]
            return await experiment.run(
                problems, arms, lambda row: progress.say(_line(row), "none")
            )
    finally:
        progress.stop()


def _line(row: Row) -> str:
    judged = row["judgement"]
    if not (judged and judged["passes_tests"]):
        outcome = "fails the dataset's tests" if judged else "unchanged"
    else:
        speed = f"{figure(judged['speedup'])} times faster" if judged["speedup"] else "no faster"
        outcome = f"{judged['verdict']}, {speed}"
    return f"{row['id']}, {row['arm']}: {outcome}"
