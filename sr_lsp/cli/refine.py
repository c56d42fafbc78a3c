"""`sr-lsp refine`"""

import asyncio
import json
from argparse import Namespace
from itertools import groupby
from pathlib import Path

from rich.console import Console

from sr_lsp.base.errors import ModelError
from sr_lsp.cli.arguments import settings_near
from sr_lsp.cli.display import show_result
from sr_lsp.cli.dry_run import show_first_request
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.cli.saving import check_report_path, save_report, save_tests_to
from sr_lsp.cli.settling import Settler
from sr_lsp.engine.batch import Batch
from sr_lsp.engine.plan import Wanted, plan
from sr_lsp.engine.schema import Refined
from sr_lsp.engine.shown import Offered, OfferedFile, Shown
from sr_lsp.engine.targets import Targets

_TO_APPLY = "Nothing was written. Run `sr-lsp apply` for the checked hunks, or add -i to choose."
_THE_REST = "To decide on the hunks that were held back, run `sr-lsp apply -i`."


def run(options: Namespace) -> int:
    options.write |= options.interactive
    if options.report:
        check_report_path(Path(options.report))
    is_script = bool(options.script or options.stdin_dir)
    targets = Targets(options.targets, options.top, options.changed, is_script)
    wanted = Wanted(
        targets, options.task, options.stdin_dir, options.example, options.setup, options.write
    )
    command = _Command(options, progress := LiveProgress())
    if not (planned := plan(wanted, settings_near(options), progress.tell)):
        progress.say("There is nothing to refine.")
        return command.finish(None)
    if options.dry_run:
        return show_first_request(planned, options.format, progress.say, options.instruction)
    asked, may_go_on = options.instruction, options.interactive
    return command.run(
        Batch(wanted, planned, progress.tell, options.jobs, asked, may_go_on=may_go_on)
    )


class _Command:
    def __init__(self, options: Namespace, progress: LiveProgress) -> None:
        self._options, self._progress = options, progress

    def run(self, batch: Batch) -> int:
        options, say = self._options, self._progress.say
        try:
            with self._progress:
                asyncio.run(batch.run(options.total_tokens, self._show))
        except BaseException:
            # What was finished is worth having. Writing it would change what --top chooses next.
            if batch.finished:
                options.write = options.interactive = False
                self.finish(batch)
            if batch.can_resume:
                say("No file was written. Run the same command again to resume.")
            raise
        status = self.finish(batch)
        if batch.is_out_of_budget:
            say(
                f"The token budget is spent, with {batch.left} left to do. Run again to go on.",
                "yellow",
            )
        batch.close()
        return status or (ModelError.exit_status if batch.failures else 0)

    def finish(self, batch: Batch | None) -> int:
        options, settler = self._options, Settler(self._options, self._progress, batch)
        finished = batch.finished if batch else []
        proposed = [each for each in finished if each[1].proposal]
        by_file = sorted(proposed, key=lambda each: each[0].source.path)
        files = [
            OfferedFile(source, source.text, [Offered(e.job, result) for e, result in group])
            for source, group in groupby(by_file, key=lambda each: each[0].source)
        ]
        is_any_left = Shown(options.task, options.stdin_dir).keep([*map(settler.settled, files)])
        if is_any_left and options.format == "text" and not options.interactive:
            self._progress.say(_THE_REST if options.write else _TO_APPLY)
        finished = batch.finished if batch else []  # The user may have asked for others.
        told = [result.told for _, result in finished]
        if options.format == "json":
            print(json.dumps({"results": told}, indent=2))
        if options.report:
            save_report(Path(options.report), told)
        if options.save_tests:
            checked = [(e.job.checker, r.proposal.evidence) for e, r in finished if r.proposal]
            save_tests_to(Path(options.save_tests), checked)
        return settler.status

    def _show(self, result: Refined) -> None:
        self._progress.stop()
        is_shown_by_hunk = self._options.interactive and result["changed"]
        if self._options.format == "text" and not is_shown_by_hunk:
            show_result(Console(highlight=False), result)
