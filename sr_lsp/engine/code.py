"""The job of refining a unit of Python code."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from sr_lsp.base.errors import InputError
from sr_lsp.base.finding import Address, Finding
from sr_lsp.base.text import Span, apply, unified_diff
from sr_lsp.checks.changes import Version
from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.engine.approach import editor_for
from sr_lsp.engine.checker import checker_for, timer_for
from sr_lsp.engine.events import Notice, Tell, Working
from sr_lsp.engine.job import Job, Setup
from sr_lsp.engine.results import (
    evidence_json,
    hunk_json,
    iteration_json,
    measures_json,
    timing_json,
)
from sr_lsp.engine.schema import HunkJson, IterationJson, Looped, Refined
from sr_lsp.loop.history import Accepted, History, Iteration
from sr_lsp.loop.quotes import relocated
from sr_lsp.loop.task import Task
from sr_lsp.metrics.findings import measured_findings
from sr_lsp.metrics.marks import marks_of
from sr_lsp.metrics.measures import measure
from sr_lsp.project.gate.gate import Gate
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import project_of
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.proposal.code import CodeProposal, Step, excerpt_of, propose
from sr_lsp.proposal.hunk import Hunk
from sr_lsp.proposal.moves import merged
from sr_lsp.proposal.proposal import Excerpt, Proposal
from sr_lsp.proposal.reasons import Motives
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.syntax.additions import additions, as_one, shown_lines
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError, Rename, StaleError
from sr_lsp.syntax.focus import focused
from sr_lsp.syntax.formatter import formatter_for
from sr_lsp.syntax.layout import dedented, span_in_file
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, select
from sr_lsp.tasks.briefing import briefing
from sr_lsp.tasks.code import Code, CodeTask
from sr_lsp.tasks.one_name import OneNameTask
from sr_lsp.tasks.size import require_workable, smaller_parts
from sr_lsp.tasks.speed import SpeedTask
from sr_lsp.tasks.validated import Validated, command_validator
from sr_lsp.timing.timer import Timer

_LINES_LOADED_EARLY = 5000


@dataclass(frozen=True)
class CodeJob(Job[Code, Refined]):
    unit: Unit
    path: Path
    snapshot: Snapshot
    script: bool
    stdin: Sequence[str] = ()
    examples: Sequence[str] = ()
    """Inputs that the user gave: samples for a script, and calls of a function."""
    only: Address | None = None
    """The variable, if the job is just to rename one."""
    must_be_timed: bool = False

    def __post_init__(self) -> None:
        self.rubric.require("python")
        require_workable(self.unit, self.settings.context)

    @property
    def name(self) -> str:
        return self.unit.name

    @property
    def excerpt(self) -> Excerpt:
        return excerpt_of(self.unit)

    @property
    def runs_code_of(self) -> Path | None:
        return None if self.settings.no_run else project_of(self.path)

    @cached_property
    def checker(self) -> Checker:
        checker = checker_for(self.path, self.settings, self.snapshot, script=self.script)
        return replace(checker, stdin=self.stdin, examples=self.examples)

    def _gate_of_its_runs(self) -> Gate | None:
        return self.checker.site.sandbox.gate if self.checker.site else None

    async def trouble_running(self) -> str | None:
        """A large file takes seconds to load, so there the first verdict is left to say it."""
        if len(self.unit.module.lines) > _LINES_LOADED_EARLY:
            return None
        return await self.checker.trouble_running(self.unit.module)

    def smaller_parts(self, context_tokens: int | None) -> str:
        return smaller_parts(self.unit, context_tokens or self.settings.context)

    def narrowed_to(self, finding: Span) -> Self | None:
        variables = (each.variable for each in measured_findings(self.unit) if each.span == finding)
        return next((replace(self, only=each) for each in variables if each), None)

    async def set_up(self, tell: Tell) -> Setup[Code]:
        rubric, neighbours = self.limited, Neighbours(self.snapshot, self.path)
        profile = replace(self.profile, ways=("edits",)) if self.only else self.profile
        editor = editor_for(rubric, profile, self.script, neighbours, self.only)
        unit = self._in_focus()
        context = await asyncio.to_thread(briefing, unit, profile, self.snapshot, self.path)
        code = CodeTask(unit, rubric, profile, self.checker, editor, context)
        task: Task[Code] = code
        unmeasured = ""
        if self.only:
            task = OneNameTask(code, self.only)
        elif rubric.timed:
            tell(Working("profile"))
            timer, unmeasured = await self._timer()
            if unmeasured:
                tell(Notice(unmeasured, is_warning=True))
            futile = unmeasured if self.must_be_timed else ""
            task = SpeedTask(code, timer, lambda stage: tell(Working(stage)), futile)
        if command := self.settings.validator_for(rubric.name):
            validator = command_validator(command, project_of(self.path), self.gate)
            task = Validated(task, rubric, validator, lambda work: work.draft.text)
        return Setup(task, rubric, profile, editor, unmeasured=unmeasured)

    async def propose(self, history: History[Code], chosen: Accepted[Code]) -> Proposal | None:
        said = {e.candidate.work.draft.behind_the_interface.text: e for e in history.accepted[::-1]}
        motives = Motives(
            self.rubric,
            {text: each.findings for text, each in said.items()},
            {text: each.attempt.instruction for text, each in said.items()},
        )
        work = chosen.candidate.work
        return await self._proposal(work.draft, motives, work.calls)

    async def proposed_again(
        self, steps: Sequence[Step], renames: Sequence[Rename], calls: str
    ) -> CodeProposal | None:
        unit = self._in_focus()
        module = unit.module
        *earlier, last = [
            unit,
            *(Unit(module.edited(apply(module.text, e.changes)), e.span) for e in steps),
        ]
        draft = Draft(unit, last, tuple(renames), tuple(earlier[1:]))
        return await self._proposal(draft, Motives(self.rubric), calls)

    def retold(self, result: Refined, proposal: Proposal) -> Refined:
        hunks = [self._hunk(proposal, each) for each in proposal.hunks]
        return {**result, **evidence_json(proposal.evidence), "hunks": hunks}

    async def carried_over(
        self, proposal: Proposal, text: str, pristine: str | None, instruction: str
    ) -> Proposal | None:
        assert isinstance(proposal, CodeProposal)
        whole, name = proposal.draft(proposal.all), self.unit.module.name
        module = Module(text := proposal.readable(text), name)
        now = replace(self, unit=_selected(module, self.selection_in(text)))
        # Renames that other code can see stay apart, unless they have been accepted.
        renames = [each for each in whole.interface_changes if module.scopes.find(each.address)]
        inner = whole.behind_the_interface.text
        wanted = [merged(whole.original.module.text, text, inner)]
        if pristine is not None:
            with contextlib.suppress(RefusedError, StaleError):
                moved = whole.moved_to(Module(pristine, name))
                # What was asked for is taken at its word, and may well undo an accepted hunk.
                made = moved.keeping({*moved.edits} - {*renames}).text
                wanted.insert(0 if instruction else 1, made)
        reasons = {each.title: each.why for each in proposal.hunks}
        for document in filter(None, wanted):
            if document == text and not renames:
                return None
            with contextlib.suppress(RefusedError, InputError):
                unit = now._in_focus()
                span = _selected(Module(document, name), now.selection_in(document)).span
                base = unit if document == text else Unit(unit.module.edited(document), span)
                motives = Motives(self.rubric, instructions={document: instruction})
                draft = Draft(unit, base, tuple(renames))
                if left := await now._proposal(draft, motives, proposal.mixer.calls):
                    hunks = (replace(e, why=reasons.get(e.title, e.why)) for e in left.hunks)
                    return replace(left, hunks=tuple(hunks))
        return None

    def place_of(self, finding: Finding, version: Accepted[Code]) -> Span | None:
        unit = self.unit
        if not (version.number or finding.quote):
            return unit.module.lines.span(unit.first, unit.first)
        span = relocated(finding, version.candidate.text, dedented(unit))
        return span_in_file(unit, span) if span else None

    def iteration_json(self, iteration: Iteration[Code]) -> IterationJson:
        work = iteration.candidate.work if iteration.candidate else None
        lines = shown_lines(work.draft.unit, work.added) if work else [0]
        told = iteration_json(iteration, lambda at: lines[min(at, len(lines) - 1)] + 1)
        evidence = evidence_json(work.evidence) if work and work.evidence else None
        told["verdict"], told["evidence"] = evidence["verdict"] if evidence else None, evidence
        told["timing"] = timing_json(work.timing) if work else None
        told["diff"] = self._diff(self.unit.module.text, work.draft.text) if work else ""
        if work:
            whole = as_one(work.draft.unit, work.added)
            told["marks"] = marks_of(whole, work.draft.original, self.rubric)
        return told

    def result_json(
        self, looped: Looped, setup: Setup[Code], history: History[Code], proposal: Proposal | None
    ) -> Refined:
        after = (
            proposal.draft(proposal.all).unit if isinstance(proposal, CodeProposal) else self.unit
        )
        before = self._in_focus()
        return {
            "path": self.unit.module.name,
            "unit": self.name,
            **looped,
            **evidence_json(proposal.evidence if proposal else None),
            "timing": looped["iterations"][looped["best_iteration"]]["timing"],
            "unmeasured": setup.unmeasured or None,
            "diff": self._diff(self.unit.module.text, after.module.text),
            "hunks": [self._hunk(proposal, each) for each in proposal.hunks] if proposal else [],
            "written": False,
            "before": measures_json(measure(before)),
            "after": measures_json(measure(as_one(after, additions(before, after)))),
        }

    def _in_focus(self) -> Unit:
        """A script's variables are shared by all of it, and a race profiles all that runs."""
        return self.unit if self.script or self.rubric.timed else focused(self.unit)

    async def _proposal(self, draft: Draft, motives: Motives, calls: str) -> CodeProposal | None:
        draft = replace(draft, formatter=formatter_for(self.path))
        return await propose(draft, self.checker, motives, calls, divisible=not self.rubric.timed)

    async def _timer(self) -> tuple[Timer | None, str]:
        """Or else why there is none."""
        unit, plan = self.unit, Plan(None, self.script, self.stdin, examples=self.examples)
        names = [name for name, e in Version(unit.module).functions.items() if e in unit.functions]
        try:
            return await timer_for(self.checker, unit.module, plan, names), ""
        except CannotRunError as error:
            return None, f"No speed-up is claimed. It could not be timed: {error}."

    def _hunk(self, proposal: Proposal, hunk: Hunk) -> HunkJson:
        old, new = (proposal.version(e).document for e in (hunk.needs, hunk.needs | {hunk.number}))
        return {**hunk_json(hunk), "diff": self._diff(old, new)}

    def _diff(self, old: str, new: str) -> str:
        return unified_diff(old, new, self.unit.module.name)


def _selected(module: Module, span: Span) -> Unit:
    return select(module, *map(module.lines.line_of, (span.start, max(span.start, span.end - 1))))
