"""From what the user pointed at to jobs. It is all done at once, so a slip costs no model time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sr_lsp.base.cells import with_its_magics
from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Span, unix_newlines
from sr_lsp.checks.given import example_codes, stdin_samples
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.rubrics.load import load_rubric, rubric_by_path
from sr_lsp.config.settings import Settings, SettingsNear, load_settings
from sr_lsp.engine.code import CodeJob
from sr_lsp.engine.events import Tell
from sr_lsp.engine.job import Job
from sr_lsp.engine.status import Order
from sr_lsp.engine.targets import Targets, UnitFinder, skipping
from sr_lsp.engine.text import text_job
from sr_lsp.project.files import SourceFile, read_source, require_small
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import project_of, shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.proposal.proposal import Excerpt
from sr_lsp.syntax.broken import without_broken_blocks
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import is_script, named, select, whole_file


@dataclass(frozen=True)
class Wanted:
    targets: Targets
    task: str = "readability"
    stdin_dir: str | None = None
    examples: Sequence[str] = ()
    set_up: str | None = None
    will_write: bool = False
    is_of_a_workload: bool = False


@dataclass(frozen=True)
class Planned:
    job: CodeJob
    source: SourceFile


def plan(wanted: Wanted, settings_near: SettingsNear, tell: Tell) -> list[Planned]:
    targets = wanted.targets
    rubric_near = rubric_by_path(wanted.task)
    found = UnitFinder(targets, settings_near, rubric_near, tell).units()
    stdin = stdin_samples(wanted.stdin_dir)
    examples = example_codes(wanted.examples, wanted.set_up)
    planned = []
    for file, unit in found:
        path = file.path
        settings, rubric = settings_near(path), rubric_near(path)
        rubric.require("python")
        with skipping(targets.are_chosen or len(found) > 1, tell):
            # A workload's calls are known, so even a script is checked function by function.
            script = file.script and not wanted.is_of_a_workload
            job = CodeJob(rubric, settings, unit, path, file.snapshot, script, stdin, examples)
            job = replace(job, must_be_timed=wanted.is_of_a_workload)
            if wanted.will_write:
                file.source.require_writable()
            planned.append(Planned(job, file.source))
        if len(planned) == targets.top:
            break
    if not (planned or targets.are_chosen):
        raise InputError(
            f"{' '.join(targets.arguments)} holds no code to refine. Name a file that does."
        )
    return planned


def job_for_name(path: Path, name: str | None, rubric: Rubric, settings: Settings) -> CodeJob:
    """The function or class with that name, or else the whole file."""
    module = Module(read_source(path).text, shown_name(path))
    unit = named(module, name) if name else whole_file(module)
    if not unit.statements:
        raise InputError(f"{module.name} holds no code. Name a file that does.")
    snapshot = Snapshot.around(path, settings.ignore)
    script = is_script(module, Neighbours(snapshot, path))
    return CodeJob(rubric, settings, unit, path, snapshot, script)


def job_for_selection(order: Order) -> tuple[Job[Any, Any], list[int]]:
    """With it, the lines of the syntax errors whose blocks are left out."""
    path, selection = order.path, order.selection
    require_small(path, len(order.text))
    settings = load_settings(order.settings, "the editor's settings", path)
    rubric = load_rubric(order.task, path)
    if rubric.kind == "text":
        span = selection if selection.of(order.text).strip() else Span(0, len(order.text))
        text = span.of(order.text)
        span = Span(span.end - len(text.lstrip()), span.start + len(text.rstrip()))
        job = text_job(rubric, settings, draft := unix_newlines(text.strip()), draft)
        return replace(job, folder=project_of(path), selection=Excerpt(order.text, span)), []
    module, errors = without_broken_blocks(order.text, path.name)
    # A selection of whole lines ends at the start of the next one.
    first, last = map(
        module.lines.line_of, (selection.start, max(selection.start, selection.end - 1))
    )

    def require_sound(span: Span) -> None:
        if span.of(module.text) != span.of(order.text):
            raise min(errors, key=lambda error: abs(error.line - first))

    require_sound(module.lines.span(first, last))
    unit = select(module, first, last)
    require_sound(unit.span)
    snapshot = Snapshot.around(path, settings.ignore).overlaid(order.buffers)
    if order.cell:
        cell = replace(order.cell, source=with_its_magics(order.cell.source, order.text))
        snapshot = replace(snapshot, cell=cell)
    script = not (errors or order.cell) and is_script(module, Neighbours(snapshot, path))
    return CodeJob(rubric, settings, unit, path, snapshot, script), [each.line for each in errors]
