"""Live progress on standard error: a download bar, the reply as it is written, each critique."""

import textwrap
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Column
from rich.text import Text

from sr_lsp.base.text import printable
from sr_lsp.engine.refinement import Event, Working
from sr_lsp.engine.text import TextEvent
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.run import Checked, Critiqued, Writing
from sr_lsp.model.host import Preparation
from sr_lsp.syntax.units import Unit

_DOING = {
    "draft": "Drafting",
    "critique": "Critiquing",
    "edits": "Editing",
    "rewrite": "Rewriting",
    "inputs": "Finding inputs",
    "profile": "Profiling",
    "check": "Checking",
    "race": "Timing",
    "confirm": "Timing again, on fresh inputs",
}


class LiveProgress:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._live: Progress | None = None
        self._stage = self._written = self._count = ""
        self._tenths = -1

    def preparation(self) -> Preparation:
        async def announce(cost: str) -> bool:
            self.say(cost)
            return True

        def name(description: str) -> None:
            self.stop()
            self.say(f"Model: {description}")

        return Preparation(announce, self._show, name)

    def say(self, line: str, style: str = "dim") -> None:
        self._console.print(Text(printable(line), style), soft_wrap=True)

    def begin(self, unit: Unit, task: str) -> None:
        self.say(f"\nRefining {unit.module.name}::{unit.name} for {task}{self._count}", "bold")

    def count(self, done: int, total: int, tokens: int) -> None:
        """How far a run of several units has come."""
        if total > 1:
            self._count = f" ({min(done + 1, total)} of {total})"
            self._show("Units", done, total, f"{done} of {total}, {tokens:,} tokens")

    def stop(self) -> None:
        if self._live:
            self._live.stop()
        self._live, self._stage = None, ""

    def on_event(self, event: Event | TextEvent) -> None:
        match event:
            case Working(stage=stage):
                self._show(_DOING[stage], 0, 0)
            case Writing(stage=stage, text=text):
                self._written = self._written + text if text else ""
                room = max(10, self._console.width - 30)
                self._show(_DOING[stage], 0, 0, " ".join(self._written.split())[-room:])
            case Checked(iteration=iteration):
                self._checked(iteration)
            case Critiqued(iteration=iteration):
                self._critiqued(iteration)

    def _checked(self, iteration: Iteration[Any]) -> None:
        candidate = iteration.candidate
        if not candidate:
            self.say(
                f"Iteration {iteration.number} failed. {' '.join(iteration.failure)}", "yellow"
            )
        elif isinstance(candidate.draft, str):
            opening = textwrap.shorten(candidate.text, 200)
            self.say(f"Iteration {iteration.number}: {opening}", "none")
            if candidate.report:
                self.say(f"  {candidate.report}")
        elif evidence := candidate.draft.evidence:
            speed = f", {timing.times}" if (timing := candidate.draft.timing) else ""
            self.say(
                f"Iteration {iteration.number}: {iteration.way}, {evidence.verdict}{speed}", "none"
            )
            for reason in candidate.dropped:
                self.say(f"  {reason}", "yellow")
        else:
            self.say(candidate.report)

    def _critiqued(self, iteration: Iteration[Any]) -> None:
        critique = iteration.critique
        assert critique
        scores = ", ".join(
            f"{name} {score}/{critique.scales[name]}" for name, score in critique.scores.items()
        )
        subject = f"iteration {iteration.number}" if iteration.number else "the original"
        self.say(f"Critique of {subject}: {scores}; {len(iteration.findings)} to fix", "none")

    def _show(self, stage: str, done: int, total: int, detail: str = "") -> None:
        if not self._console.is_terminal:
            self._log(stage, done, total)
            return
        if stage != self._stage or not self._live:
            self.stop()
            self._stage, self._live = stage, self._display(has_bar=bool(total))
            self._live.add_task(stage, detail="")
            self._live.start()
        detail = printable(detail) or (f"{done / total:.0%}" if total else "")
        self._live.update(
            self._live.task_ids[0], completed=done, total=total or None, detail=detail
        )

    def _log(self, stage: str, done: int, total: int) -> None:
        """Without a terminal to redraw, a line for each stage and each tenth of it."""
        tenths = done * 10 // total if total else 0
        if (stage, tenths) != (self._stage, self._tenths):
            self.say(f"{stage}: {tenths * 10}%" if total else f"{stage}...")
        self._stage, self._tenths = stage, tenths

    def _display(self, *, has_bar: bool) -> Progress:
        return Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            *([BarColumn()] if has_bar else []),
            TimeElapsedColumn(),
            TextColumn(
                "{task.fields[detail]}", "dim", markup=False, table_column=Column(no_wrap=True)
            ),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        )
