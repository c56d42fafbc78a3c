"""`sr-lsp refine`"""

import asyncio
import json
import sys
from argparse import Namespace
from itertools import groupby
from pathlib import Path

from rich.console import Console

from sr_lsp.base.errors import InputError, ModelError
from sr_lsp.cli.arguments import settings_near
from sr_lsp.cli.choosing import Chooser
from sr_lsp.cli.display import show_result
from sr_lsp.cli.dry_run import show_first_request
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.cli.saving import check_report_path, save_report, save_tests_to
from sr_lsp.engine.batch import Batch
from sr_lsp.engine.plan import Planned, Wanted, plan
from sr_lsp.engine.refinement import Result
from sr_lsp.engine.schema import Refined
from sr_lsp.engine.settle import Merged, merge
from sr_lsp.engine.targets import Targets

_Finished = list[tuple[Planned, Result[Refined]]]


def run(options: Namespace) -> int:
    options.write |= options.interactive
    if options.report:
        check_report_path(Path(options.report))
    is_script = bool(options.script or options.stdin_dir)
    targets = Targets(options.targets, options.top, options.changed, is_script)
    wanted = Wanted(targets, options.task, options.stdin_dir, options.example, options.write)
    command = _Command(options, progress := LiveProgress())
    if not (planned := plan(wanted, settings_near(options), progress.tell)):
        progress.say("There is nothing to refine.")
        return command.finish([])
    if options.dry_run:
        return show_first_request(planned, options.format, progress.say)
    return command.run(Batch(wanted, planned, progress.tell, options.jobs))


class _Command:
    def __init__(self, options: Namespace, progress: LiveProgress) -> None:
        self._options, self._progress = options, progress
        self._status = 0

    def run(self, batch: Batch) -> int:
        options, say = self._options, self._progress.say
        try:
            with self._progress:
                asyncio.run(batch.run(options.total_tokens, self._show))
        except BaseException:
            # What was finished is worth having. Writing it would change what --top chooses next.
            if batch.finished:
                options.write = options.interactive = False
                self.finish(batch.finished)
            if batch.can_resume:
                say("No file was written. Run the same command again to resume.")
            raise
        status = self.finish(batch.finished)
        has_proposals = any(result.proposal for _, result in batch.finished)
        if has_proposals and options.format == "text" and not options.write:
            say("Nothing was written. Add --write to apply, or -i to choose.")
        if batch.is_out_of_budget:
            say(
                f"The token budget is spent, with {batch.left} left to do. Run again to go on.",
                "yellow",
            )
        batch.close()
        return status or (ModelError.exit_status if batch.failures else 0)

    def finish(self, finished: _Finished) -> int:
        options, chooser = self._options, Chooser(self._options, self._progress.say)
        by_file = sorted(finished, key=lambda each: each[0].source.path)
        for source, group in groupby(by_file, key=lambda each: each[0].source):
            if options.write or options.format == "diff":
                chosen = [(result, chooser.choose(result)) for _, result in group]
                self._settle(asyncio.run(merge(source, chosen, self._progress.tell)))
        told = [result.told for _, result in finished]
        for _, result in finished:
            if result.proposal and options.write:
                result.log.decided(accepted=result.told["written"])
        if options.format == "json":
            print(json.dumps({"results": told}, indent=2))
        if options.report:
            save_report(Path(options.report), told)
        if options.save_tests:
            checked = [(e.job.checker, r.proposal.evidence) for e, r in finished if r.proposal]
            save_tests_to(Path(options.save_tests), checked)
        return self._status

    def _show(self, result: Refined) -> None:
        self._progress.stop()
        is_shown_by_hunk = self._options.interactive and result["changed"]
        if self._options.format == "text" and not is_shown_by_hunk:
            show_result(Console(highlight=False), result)

    def _settle(self, merged: Merged) -> None:
        if self._options.format == "diff":
            sys.stdout.flush()
            sys.stdout.buffer.write(merged.patch())
            sys.stdout.flush()
        if not (self._options.write and merged.applied):
            return
        try:
            merged.write()
        except InputError as error:
            self._progress.say(f"sr-lsp: {error}", "yellow")
            self._status = error.exit_status
            return
        for result in merged.applied:
            result.told["written"] = True
        self._progress.say(f"Wrote {merged.applied[0].told['path']}.")
