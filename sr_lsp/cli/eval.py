"""`sr-lsp eval`"""

import asyncio
import json
import os
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

from rich.console import Console
from rich.table import Table

from sr_lsp.base.errors import InputError
from sr_lsp.base.figures import figure
from sr_lsp.cli.arguments import settings_near
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.settings import Settings
from sr_lsp.config.tables import nearest
from sr_lsp.engine.models import model_for
from sr_lsp.evaluate.arms import ARMS
from sr_lsp.evaluate.cache import CachedModel
from sr_lsp.evaluate.dataset import SAMPLE, draw
from sr_lsp.evaluate.experiment import Experiment, Row
from sr_lsp.evaluate.preference import preferences
from sr_lsp.evaluate.summary import summarise
from sr_lsp.evaluate.table import html_page, table

_ARMS_SIDE_BY_SIDE = 3


def run(options: Namespace) -> int:
    folder = Path(options.out or f"eval-{options.task}")
    rows, judged = asyncio.run(_experiment(options, folder))
    arms = summarise(rows)
    title = f"{options.task} with {rows[0]['model']}, seed {options.seed}"
    (folder / "report.html").write_text(html_page(title, options.task, arms), "utf-8")
    if options.format == "json":
        summaries = {name: asdict(each) for name, each in arms.items()}
        print(json.dumps({"arms": summaries, "preferences": judged}, indent=2))
        return 0
    console, (head, *lines) = Console(highlight=False), table(options.task, arms)
    for start in range(1, len(head), _ARMS_SIDE_BY_SIDE):
        columns = slice(start, start + _ARMS_SIDE_BY_SIDE)
        shown = Table("", *head[columns], box=None, header_style="bold")
        for line in lines:
            shown.add_row(line[0], *line[columns])
        console.print("", shown)
    for arm, tally in judged.items():
        print(
            f"Ours against {arm}, by the judge: {', '.join(f'{n} {k}' for k, n in tally.items())}"
        )
    print(f"\nBrackets hold 95% intervals. The plots are in {folder / 'report.html'}.")
    return 0


async def _experiment(
    options: Namespace, folder: Path
) -> tuple[list[Row], dict[str, dict[str, int]]]:
    problems = draw([*map(Path, options.datasets)] or [SAMPLE], options.count, options.seed)
    settings, arms, progress = settings_near(options)(Path.cwd()), _arms(options), LiveProgress()
    rubric = load_rubric(options.task)
    if settings.no_run:
        raise InputError("The experiment has to run the code. Turn the no-run setting off.")
    try:
        async with model_for(settings, progress.tell) as model:
            progress.say(f"Problems: {len(problems)}. Arms: {', '.join(arms)}.")
            experiment = Experiment(model, rubric, settings, options.seed, folder)
            rows = await experiment.run(
                problems, arms, lambda row: progress.say(_line(row), "none")
            )
        if not (judging := _judge(options, settings)):
            return rows, {}
        async with model_for(judging, progress.tell) as judge:
            cached = CachedModel(judge, folder / "replies", options.seed)
            return rows, await preferences(cached, problems, rows)
    finally:
        progress.stop()


def _arms(options: Namespace) -> list[str]:
    wanted = set(options.arm or ("direct", "paper", "ours"))
    if unknown := wanted - {"all", *ARMS}:
        name = min(unknown)
        raise InputError(f"There is no arm called {name}. {nearest(name, ARMS)}")
    if "best-of-n" in wanted or options.judge_model or options.judge_base_url:
        wanted.add("ours")
    return [name for name in ARMS if wanted & {name, "all"}]


def _judge(options: Namespace, settings: Settings) -> Settings | None:
    """It is named as a critic would be, and so gets a key by the same rule."""
    judge = replace(
        settings,
        critic_base_url=options.judge_base_url,
        critic_model=options.judge_model,
        critic_api_key=os.environ.get("SR_LSP_JUDGE_API_KEY"),
    ).critic
    return judge and replace(judge, critic_base_url=None, critic_model=None)


def _line(row: Row) -> str:
    judged = row["judgement"]
    if not (judged and judged["passes_tests"]):
        outcome = "fails the dataset's tests" if judged else "unchanged"
    elif row["task"] == "readability":
        outcome = f"meaningful variables {row['after']['meaningful_variable_ratio'] or 0:.2f}"
    else:
        speed = f"{figure(judged['speedup'])} times faster" if judged["speedup"] else "no faster"
        outcome = f"{judged['verdict']}, {speed}"
    return f"{row['id']}, {row['arm']}: {outcome}"
