"""`sr-lsp refine`"""

import asyncio
import json
from argparse import Namespace
from collections import defaultdict
from pathlib import Path

from rich.console import Console

from sr_lsp.base.errors import InputError, ModelError
from sr_lsp.cli.arguments import settings_near
from sr_lsp.cli.chart import show_whole_run
from sr_lsp.cli.display import EXIT_STATUS, show_result
from sr_lsp.cli.dry_run import show_first_request
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.cli.saving import check_report_path, save_report, save_tests_to
from sr_lsp.cli.settling import Settler
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.engine.batch import Batch
from sr_lsp.engine.plan import Planned, Wanted, plan
from sr_lsp.engine.refinement import Result
from sr_lsp.engine.schema import Refined, WholeRun
from sr_lsp.engine.shown import Offered, OfferedFile, Shown
from sr_lsp.engine.targets import Targets
from sr_lsp.engine.workload import Workload

_TO_APPLY = "Nothing was written. Run `sr-lsp apply` for the checked hunks, or add -i to choose."
_TO_PROFILE = " To find the slow code by running it, add --workload 'COMMAND'."
_THE_REST = "To decide on the hunks that were held back, run `sr-lsp apply -i`."


def run(options: Namespace) -> int:
    options.write |= options.interactive
    if options.report:
        check_report_path(Path(options.report))
    progress = LiveProgress()
    workload = _workload(options, progress)
    options.task = options.task or "readability"
    if workload:
        targets = Targets(workload.targets)
    elif options.targets:
        is_script = bool(options.script or options.stdin_dir)
        targets = Targets(options.targets, options.top, options.changed, is_script)
    else:
        raise InputError("Name what to refine: a folder, FILE, FILE::name or FILE:10-24.")
    given = options.stdin_dir, options.example, options.setup
    wanted = Wanted(targets, options.task, *given, options.write, bool(workload))
    command = _Command(options, progress, workload)
    if not (planned := targets.arguments and plan(wanted, settings_near(options), progress.tell)):
        hint = _TO_PROFILE if options.task == "optimization" and not workload else ""
        progress.say(f"There is nothing to refine.{hint}")
        return command.finish(None)
    if options.dry_run:
        return show_first_request(planned, options.format, progress.say, options.instruction)
    asked, may_go_on = options.instruction, options.interactive
    return command.run(
        Batch(wanted, planned, progress.tell, options.jobs, asked, may_go_on=may_go_on)
    )


def _workload(options: Namespace, progress: LiveProgress) -> Workload | None:
    if options.workload is None:
        return None
    options.task = options.task or "optimization"
    if not load_rubric(options.task, Path.cwd()).timed:
        raise InputError(f"--workload is about speed, and {options.task} is not. Drop --task.")
    for flag in ("changed", "script", "stdin-dir"):
        if getattr(options, flag.replace("-", "_")):
            raise InputError(f"--workload chooses the code itself. Drop --{flag}.")
    where = options.targets, options.top or 1, settings_near(options)
    workload = Workload.profiled(options.workload, *where, progress.tell)
    with progress:
        asyncio.run(workload.record(progress.tell))
    return workload


def _by_file(finished: list[tuple[Planned, Result[Refined]]]) -> list[OfferedFile]:
    """Each cell of a notebook counts as a file, so the path alone does not tell them apart."""
    sources, offers = {}, defaultdict(list)
    for planned, result in sorted(finished, key=lambda each: each[0].source.path):
        if result.proposal:
            name = planned.job.unit.module.name
            sources[name] = planned.source
            offers[name].append(Offered(planned.job, result))
    return [OfferedFile(source, source.text, offers[name]) for name, source in sources.items()]


class _Command:
    def __init__(
        self, options: Namespace, progress: LiveProgress, workload: Workload | None
    ) -> None:
        self._options, self._progress, self._workload = options, progress, workload

    def run(self, batch: Batch) -> int:
        options, say = self._options, self._progress.say
        try:
            with self._progress:
                asyncio.run(batch.run(options.total_tokens, self._show))
        except BaseException:
            # What was finished is worth having. Writing it would change what --top chooses next.
            if batch.finished:
                options.write = options.interactive = False
                self._workload = None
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
        files = _by_file(batch.finished if batch else [])
        whole = self._raced(files)
        if is_broken := bool(whole and whole["verdict"] == "different"):
            files = []
        is_any_left = Shown(options.task, options.stdin_dir).keep([*map(settler.settled, files)])
        if is_any_left and options.format == "text" and not options.interactive:
            self._progress.say(_THE_REST if options.write else _TO_APPLY)
        finished = batch.finished if batch else []  # The user may have asked for others.
        told = [result.told for _, result in finished]
        if options.format == "json":
            print(json.dumps({"results": told} | ({"workload": whole} if whole else {}), indent=2))
        if options.report:
            save_report(Path(options.report), told)
        if options.save_tests:
            checked = [(e.job.checker, r.proposal.evidence) for e, r in finished if r.proposal]
            save_tests_to(Path(options.save_tests), checked)
        return EXIT_STATUS["different"] if is_broken else settler.status

    def _raced(self, files: list[OfferedFile]) -> WholeRun | None:
        """Before anything is written, since it may show a difference."""
        if not (self._workload and files):
            return None
        with self._progress:
            whole = asyncio.run(self._workload.race(files, self._progress.tell))
        show_whole_run(Console(stderr=self._options.format != "text", highlight=False), whole)
        return whole

    def _show(self, result: Refined) -> None:
        self._progress.stop()
        is_shown_by_hunk = self._options.interactive and result["changed"]
        if self._options.format == "text" and not is_shown_by_hunk:
            show_result(Console(highlight=False), result)
