"""`sr-lsp run`"""

import asyncio
import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import ContextOverflowError, InputError, ModelError, UnusableRepliesError
from sr_lsp.base.text import printable
from sr_lsp.cli.arguments import settings_near
from sr_lsp.cli.drafts import lines_about
from sr_lsp.cli.given import is_batch, require_one_input, standard_input, text_of
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.cli.saving import check_report_path, save_report
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.tables import json_lines, keyed
from sr_lsp.engine.events import Event, Iterated
from sr_lsp.engine.models import model_for
from sr_lsp.engine.refinement import Refinement
from sr_lsp.engine.schema import Ran
from sr_lsp.engine.text import TextJob, text_job
from sr_lsp.report.wording import summary_of

_Jobs = list[tuple[dict[str, Any], TextJob]]
"""Each with the keys that its result is to keep."""


def run(options: Namespace) -> int:
    if options.report:
        check_report_path(Path(options.report))
    jobs, progress, results = _jobs(options), LiveProgress(), list[Ran]()
    try:
        with progress:
            asyncio.run(_run_all(options, jobs, progress, results))
    finally:
        if options.report and results:
            save_report(Path(options.report), results)
    if len(results) < len(jobs):
        return ModelError.exit_status
    return 0 if all(each["valid"] for each in results) else 1


def _jobs(options: Namespace) -> _Jobs:
    """All are made now, so that a bad line costs no model time."""
    rubric, settings = load_rubric(options.rubric, Path.cwd()), settings_near(options)(Path.cwd())
    rubric.require("text")
    if any("=" not in each for each in options.set):
        raise InputError("--set takes NAME=VALUE, as in --set target=negative.")
    fields = dict(each.split("=", 1) for each in options.set)
    draft = text_of(options.draft or "", "--draft")
    if not is_batch(options.input):
        is_given = options.input or rubric.input in fields or (draft and not rubric.input)
        text = text_of(options.input or "", "--input") if is_given else standard_input()
        require_one_input(text, options.input, rubric.fields)
        if rubric.input:
            return [({}, text_job(rubric, settings, {rubric.input: text} | fields, draft))]
        return [({}, text_job(rubric, settings, fields, draft or text))]
    jobs = []
    for number, record in json_lines(Path(options.input)):
        row = keyed(record, [*rubric.fields, "id", "draft"], f"{options.input}:{number}")
        own = {key: row[key] for key in rubric.fields if key in row}
        try:
            job = text_job(rubric, settings, fields | own, str(row.get("draft") or draft))
        except InputError as error:
            raise InputError(f"{options.input}:{number}: {error}") from error
        jobs.append(({"id": row.get("id", number)}, job))
    if not jobs:
        raise InputError(f"{options.input} is empty. Put one JSON object on each line.")
    return jobs


async def _run_all(
    options: Namespace, jobs: _Jobs, progress: LiveProgress, results: list[Ran]
) -> None:
    def tell(event: Event) -> None:
        if isinstance(event, Iterated):
            for line, style in lines_about(event.iteration):
                progress.say(line, style)
        else:
            progress.tell(event)

    async with model_for(jobs[0][1].settings, progress.tell) as model:
        for place, (kept, job) in enumerate(jobs, 1):
            if kept:
                progress.say(f"\n{kept['id']} ({place} of {len(jobs)})", "bold")
            try:
                with progress:
                    result = (await Refinement(job, tell).run(model)).told
            except (UnusableRepliesError, ContextOverflowError) as error:
                if not is_batch(options.input):
                    raise
                progress.say(str(error), "yellow")
                print(json.dumps(kept | {"error": str(error)}), flush=True)
                continue
            results.append(result)
            progress.say(summary_of(f"\nIteration {result['best_iteration']} is the best", result))
            if not result["valid"]:
                progress.say("No draft passed the checks.", "yellow")
            print(_shown(kept, result, options), flush=True)


def _shown(kept: dict[str, Any], result: Ran, options: Namespace) -> str:
    if is_batch(options.input) or options.format == "json":
        return json.dumps({**kept, **result}, indent=None if is_batch(options.input) else 2)
    if answer := result.get("answer"):
        # As a comment, so that what is printed is still the program.
        doubt = "" if result["valid"] else " (failed the checks)"
        return printable(f"{result['output']}\n# Answer: {answer}{doubt}")
    return printable(result["output"])
