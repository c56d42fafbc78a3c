"""`sr-lsp refine`"""

import asyncio
import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from sr_lsp.base.errors import InputError, ModelError
from sr_lsp.checks.given import example_calls, stdin_samples
from sr_lsp.cli.arguments import settings_from
from sr_lsp.cli.batch import Batch
from sr_lsp.cli.display import show_result
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.cli.saving import check_report_path, save_report, save_tests
from sr_lsp.cli.settle import Settlement, print_patch
from sr_lsp.cli.targets import Planner, Target, location_of
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.engine.refinement import Job
from sr_lsp.engine.results import Result
from sr_lsp.model.shared import Journal

_SIDE_BY_SIDE = 4


def run(options: Namespace) -> int:
    return _Command(options).run()


class _Command:
    def __init__(self, options: Namespace) -> None:
        options.write |= options.interactive
        self._options, self._progress = options, LiveProgress()
        near = location_of(options.targets[0])
        self._settings = settings = settings_from(options, near)
        self._rubric = load_rubric(options.task, near)
        if options.report:
            check_report_path(Path(options.report))
        self._work = Planner(options, settings, self._rubric, self._warn).work()
        self._written: list[Result] = []
        self._status = 0

    def run(self) -> int:
        batch, say = self._batch(), self._progress.say
        if batch.journal and batch.journal.exists:
            say("Resuming: the replies of the unfinished run are used again.")
        try:
            if batch.jobs:
                asyncio.run(batch.run())
            else:
                say("There is nothing to refine.")
        except BaseException:
            # What was finished is worth having. Writing it would change what --top chooses next.
            if batch.results:
                self._options.write = self._options.interactive = False
                self._finish(batch)
            if batch.journal and batch.journal.exists:
                say("No file was written. Run the same command again to resume.")
            raise
        self._finish(batch)
        is_unsettled = self._options.format == "text" and not self._options.write
        if is_unsettled and any(each.proposal for each in batch.results.values()):
            say("Nothing was written. Add --write to apply, or -i to choose.")
        if batch.is_out_of_budget:
            left = len(batch.jobs) - len(batch.results) - len(batch.failures)
            self._warn(f"The token budget is spent, with {left} left to do. Run again to go on.")
        elif batch.journal:
            batch.journal.discard()
        return self._status or ModelError.exit_status * bool(batch.failures)

    def _batch(self) -> Batch:
        options, settings, rubric = self._options, self._settings, self._rubric
        stdin = stdin_samples(options.stdin_dir)
        examples = example_calls(options.example, {target.module for target, _ in self._work})
        jobs = [
            Job(unit, target.source.path, rubric, settings, target.script, stdin, examples)
            for target, unit in self._work
        ]
        is_bulk = settings.base_url and (options.top or options.changed)
        # Races would disturb one another.
        side_by_side = 1 if rubric.timed else options.jobs or (_SIDE_BY_SIDE if is_bulk else 1)
        identity = [Path.cwd(), options.targets, rubric, replace(settings, origins={})]
        journal = Journal(identity) if len(jobs) > 1 else None
        side_by_side = min(side_by_side, len(jobs))
        return Batch(jobs, side_by_side, options.total_tokens, journal, self._progress, self._show)

    def _show(self, result: Result) -> None:
        is_shown_by_hunk = self._options.interactive and result.proposal
        if self._options.format == "text" and not is_shown_by_hunk:
            show_result(Console(highlight=False), result)

    def _finish(self, batch: Batch) -> None:
        options, by_file = self._options, dict[Target, list[Result]]()
        results = [result for _, result in sorted(batch.results.items())]
        for place, result in sorted(batch.results.items()):
            by_file.setdefault(self._work[place][0], []).append(result)
        proposals = [each.proposal for each in results if each.proposal]
        if options.write or options.format == "diff":
            settlement = Settlement(options, self._progress.say)
            for target, found in by_file.items():
                self._settle(target, found, settlement)
        told = []
        for result in results:
            is_written = any(result is each for each in self._written)
            told.append(result.as_json() | {"written": is_written})
            if result.proposal and options.write:
                result.log.decided(accepted=is_written)
        if options.format == "json":
            print(json.dumps({"results": told}, indent=2))
        if options.report:
            save_report(Path(options.report), told)
        if options.save_tests:
            save_tests(Path(options.save_tests), [(e.checker, e.evidence) for e in proposals])

    def _settle(self, target: Target, results: list[Result], settlement: Settlement) -> None:
        chosen = [(result, settlement.choose(result)) for result in results]
        text, applied = asyncio.run(settlement.merged(target, chosen))
        if self._options.format == "diff":
            print_patch(target, text)
        if not (self._options.write and applied):
            return
        try:
            target.source.write(text)
        except InputError as error:
            self._warn(f"sr-lsp: {error}")
            self._status = error.exit_status
        else:
            self._written += applied
            self._progress.say(f"Wrote {target.module.name}.")

    def _warn(self, message: str) -> None:
        self._progress.say(message, "yellow")
