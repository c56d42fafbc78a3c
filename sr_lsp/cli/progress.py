"""Live progress on standard error: a download bar, the reply as it is written, each critique."""

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Column
from rich.text import Text

from sr_lsp.base.figures import figure
from sr_lsp.base.text import printable
from sr_lsp.engine.events import (
    Begun,
    Counted,
    Event,
    Iterated,
    ModelReady,
    Notice,
    Preparing,
    Working,
    Writing,
)
from sr_lsp.engine.schema import IterationJson
from sr_lsp.report.wording import scores_of

_DOING = {
    "draft": "Drafting",
    "critique": "Critiquing",
    "edits": "Editing",
    "rewrite": "Rewriting",
    "inputs": "Finding inputs",
    "profile": "Profiling",
    "check": "Checking",
    "hunks": "Checking each hunk",
    "race": "Timing",
    "confirm": "Timing again, on fresh inputs",
}


class LiveProgress:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._live: Progress | None = None
        self._stage = self._written = self._count = self._critique = ""
        self._tenths = -1

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.stop()

    def say(self, line: str, style: str = "dim") -> None:
        self._console.print(Text(printable(line), style), soft_wrap=True)

    def stop(self) -> None:
        if self._live:
            self._live.stop()
        self._live, self._stage = None, ""

    def tell(self, event: Event) -> None:
        match event:
            case Notice(text, is_warning):
                self.say(text, "yellow" if is_warning else "dim")
            case Preparing(stage, done, total):
                self._show(stage, done, total)
            case ModelReady(description):
                self.stop()
                self.say(f"Model: {description}")
            case Counted(done, total, tokens) if total > 1:
                self._count = f" ({done + 1} of {total})"
                self._show("Units", done, total, f"{done} of {total}, {tokens:,} tokens")
            case Begun(name, task):
                self._critique = ""
                self.say(f"\nRefining {name} for {task}{self._count}", "bold")
            case Working(stage):
                self._show(_DOING[stage], 0, 0)
            case Writing(stage, text):
                self._written = self._written + text if text else ""
                room = max(10, self._console.width - 30)
                self._show(_DOING[stage], 0, 0, " ".join(self._written.split())[-room:])
            case Iterated(iteration) if iteration["scores"] is not None:
                subject = (
                    f"iteration {iteration['number']}" if iteration["number"] else "the original"
                )
                to_fix = f"{len(iteration['findings'])} to fix"
                found = "; ".join(filter(None, [scores_of(iteration), to_fix]))
                if self._critique != (line := f"Critique of {subject}: {found}"):
                    self.say(line, "none")
                self._critique = line
            case Iterated(iteration):
                self._checked(iteration)

    def _checked(self, iteration: IterationJson) -> None:
        name, refused = f"Iteration {iteration['number']}", iteration["refused"]
        if iteration["score"] is None:
            self.say(f"{name} failed. {' '.join(refused)}", "yellow")
        elif iteration["number"]:
            timing = iteration["timing"]
            speed = f", {figure(timing['speedup'])} times faster" if timing else ""
            self.say(f"{name}: {iteration['way']}, {iteration['verdict']}{speed}", "none")
            for reason in refused:
                self.say(f"  {reason}", "yellow")
        else:
            self.say(iteration["measured"] or "")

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
