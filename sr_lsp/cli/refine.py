"""`sr-lsp refine`"""

import asyncio
import json
import sys
from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console

from sr_lsp.cli.display import show_result
from sr_lsp.cli.given import example_calls, stdin_samples
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.cli.saving import check_report_path, save_report, save_tests
from sr_lsp.cli.targets import Target, resolve, settings_from
from sr_lsp.engine import Job, checker_for, refine
from sr_lsp.model.chat import Model
from sr_lsp.model.host import ModelHost
from sr_lsp.review.proposal import Hunk, Proposal
from sr_lsp.review.result import Result
from sr_lsp.rubric import Rubric, load_rubric
from sr_lsp.settings import Settings
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.units import Unit
from sr_lsp.text import differences, stretch, unified_diff
from sr_lsp.verify.evidence import Verdict


def run(options: Namespace) -> int:
    rubric = load_rubric(options.task)
    targets = resolve(options.targets, script=options.script or bool(options.stdin_dir))
    examples = example_calls(options.example, (target.module for target in targets))
    settings = settings_from(options, targets[0].source.path)
    command = _Command(options, rubric, settings, stdin_samples(options.stdin_dir), examples)
    if options.report:
        check_report_path(Path(options.report))
    try:
        asyncio.run(command.run(targets))
    except BaseException:
        # What was finished before a failure is still worth having.
        if command.results:
            command.publish()
        raise
    command.publish()
    if options.save_tests:
        save_tests(
            Path(options.save_tests), [(each.checker, each.evidence) for each in command.proposals]
        )
    return 0


@dataclass
class _Command:
    options: Namespace
    rubric: Rubric
    settings: Settings
    stdin: list[str]
    examples: list[str]
    results: list[dict[str, Any]] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)
    progress: LiveProgress = field(default_factory=LiveProgress)

    async def run(self, targets: list[Target]) -> None:
        host = ModelHost()
        try:
            for target in targets:
                checker = checker_for(target.source.path, self.settings, script=target.script)
                if trouble := await checker.trouble_running(target.module):
                    self.progress.say(f"{target.module.name}: {trouble}", "yellow")
            async with host.model(self.settings, self.progress.preparation()) as (
                model,
                description,
            ):
                self.progress.say(f"Model: {description}")
                for target in targets:
                    await self._refine_file(target, model)
        finally:
            self.progress.stop()
            await host.close()

    def publish(self) -> None:
        if self.options.format == "json":
            print(json.dumps({"results": self.results}, indent=2))
        if self.options.report:
            save_report(Path(self.options.report), self.results)

    async def _refine_file(self, target: Target, model: Model) -> None:
        """Where changes add up, in the file or in one patch, each unit starts from the last."""
        module, spans = target.module, list(target.spans)
        try:
            while spans:
                unit = Unit(module, spans.pop(0))
                self.progress.begin(unit, self.rubric.name)
                job = Job(
                    unit,
                    target.source.path,
                    self.rubric,
                    self.settings,
                    target.script,
                    self.stdin,
                    self.examples,
                )
                result = await refine(job, model, self.progress.on_event)
                self.progress.stop()
                if kept := await self._settle(result, target):
                    changes = differences(module.text, kept.text)
                    module, spans = kept.unit.module, [stretch(span, changes) for span in spans]
        finally:
            if self.options.format == "diff":
                _print_patch(target, module.text)

    async def _settle(self, result: Result, target: Target) -> Draft | None:
        proposal, options = result.proposal, self.options
        if options.format == "text":
            show_result(Console(highlight=False), result)
        self.results.append(result.as_json() | {"written": False})
        self.proposals += filter(None, [proposal])
        if not proposal or not options.write:
            if proposal and options.format == "text":
                self.progress.say("Nothing was written. Add --write to apply.")
            return proposal.draft if proposal and options.format == "diff" else None
        if result.unmeasured and not options.allow_unverified:
            self.progress.say("Not written without --allow-unverified: its speed is unmeasured.")
            return None
        draft = await self._writable(proposal)
        if draft:
            target.source = target.source.write(draft.text)
            self.results[-1]["written"] = True
            self.progress.say(f"Wrote {target.module.name}.")
        return draft

    async def _writable(self, proposal: Proposal) -> Draft | None:
        taken = []
        for hunk in proposal.hunks:
            if flag := self._flag_needed(hunk):
                self.progress.say(f"Not written without {flag}: {hunk.title}")
            else:
                taken.append(hunk)
        if not taken:
            return None
        draft, evidence = await proposal.checked_subset(taken)
        was_passed = all(hunk.evidence.verdict.passed for hunk in taken)
        is_weaker = was_passed and not evidence.verdict.passed and not self.options.allow_unverified
        if is_weaker or evidence.verdict is Verdict.DIFFERENT:
            self.progress.say(
                f"Not written: together, these hunks are {evidence.verdict}. {evidence.reason}"
            )
            return None
        return draft

    def _flag_needed(self, hunk: Hunk) -> str | None:
        if hunk.interface:
            return None if self.options.allow_interface else "--allow-interface"
        allowed = hunk.evidence.verdict.passed or self.options.allow_unverified
        return None if allowed else "--allow-unverified"


def _print_patch(target: Target, text: str) -> None:
    """In the file's own bytes, so that the patch applies."""
    encoding, old = target.source.encoding, target.module.text
    old, new = (each.encode(encoding).decode("utf-8", "surrogateescape") for each in (old, text))
    sys.stdout.buffer.write(
        unified_diff(old, new, target.module.name).encode("utf-8", "surrogateescape")
    )
    sys.stdout.flush()
