"""The task of refining a unit of Python code by a rubric."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sr_lsp.base.text import differences
from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.config.rubric import Profile, Rubric, Way
from sr_lsp.loop.critique import Finding
from sr_lsp.loop.task import Candidate, Naming, RejectedError
from sr_lsp.metrics.faults import Fault, faults
from sr_lsp.metrics.measures import aspect_scores, measure
from sr_lsp.model.chat import Schema
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.layout import dedented, span_in_dedented
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.briefing import briefing
from sr_lsp.tasks.edits.docstrings import DocstringEdits
from sr_lsp.tasks.edits.rewrites import apply_rewrite
from sr_lsp.tasks.edits.typed import TypedEdits, variable_keys
from sr_lsp.tasks.guided.naming import DraftNaming, loop_variables
from sr_lsp.tasks.guided.roles import role_of
from sr_lsp.timing.timing import Timing


@dataclass(frozen=True)
class CheckedDraft:
    draft: Draft
    evidence: Evidence | None
    """For the draft without its interface changes. The original has none."""
    timing: Timing | None = None


def refusal_of(evidence: Evidence) -> str:
    return f"It does not behave as the original. {evidence.reason}"


class CodeTask:
    def __init__(
        self, unit: Unit, rubric: Rubric, profile: Profile, checker: Checker, neighbours: Neighbours
    ) -> None:
        self._unit, self._rubric, self._profile, self._checker = unit, rubric, profile, checker
        self._edits = (
            DocstringEdits(profile.guided)
            if rubric.edits == "docstrings"
            else TypedEdits(profile.guided, checker.script, neighbours)
        )
        self._aspect_of = rubric.measures
        self.context = briefing(unit, profile, neighbours)

    async def original(self) -> Candidate[CheckedDraft]:
        return await asyncio.to_thread(self._candidate, CheckedDraft(Draft.of(self._unit), None))

    def edit_schema(self, current: Candidate[CheckedDraft]) -> Schema | None:
        names = [fault.name for fault in current.faults if fault.name]
        if self._profile.naming and current.draft.draft.edits:
            names = []  # Each has been asked for twice already.
        wants_words = current.measured.get(self._aspect_of.get("comments", ""), 1) < 1
        return self._edits.schema(current.draft.draft.unit, names, wants_words)

    def naming(
        self, draft: Draft, unclear: list[Binding], *, alone: bool = False
    ) -> Callable[[], Naming] | None:
        edits = self._edits
        if not (unclear and self._profile.naming and isinstance(edits, TypedEdits)):
            return None
        others = [] if alone else loop_variables(draft.unit)
        others = [each for each in others if each not in unclear and edits.can_rename(draft, each)]
        return partial(DraftNaming, draft, edits, unclear, others)

    async def revise(
        self, current: Candidate[CheckedDraft], way: Way, reply: str
    ) -> Candidate[CheckedDraft]:
        parent, dropped = current.draft.draft, list[str]()
        if way == "edits":
            draft, dropped = await asyncio.to_thread(self._edits.apply, parent, reply)
        else:
            draft = await asyncio.to_thread(apply_rewrite, parent, reply)
        if dropped and draft is parent:
            raise RejectedError(*dropped)
        if problems := self._checker.problems(draft):
            raise RejectedError(*(f"{each[0].upper()}{each[1:]}." for each in problems))
        return await self.checked(draft, dropped)

    async def with_examples(
        self, candidate: Candidate[CheckedDraft], reply: str
    ) -> Candidate[CheckedDraft]:
        return await self.checked(candidate.draft.draft, list(candidate.dropped), reply)

    async def checked(
        self, draft: Draft, dropped: list[str], calls: str = ""
    ) -> Candidate[CheckedDraft]:
        evidence = await self._checker.evidence(draft.behind_the_interface, calls)
        whole = (
            await self._checker.evidence(draft, calls)
            if draft.behind_the_interface is not draft
            else evidence
        )
        for each in (evidence, whole):
            if each.verdict is Verdict.DIFFERENT:
                failed = await asyncio.to_thread(self._candidate, CheckedDraft(draft, each))
                raise RejectedError(refusal_of(each), candidate=failed)
        return await asyncio.to_thread(self._candidate, CheckedDraft(draft, evidence), dropped)

    def _candidate(
        self, checked: CheckedDraft, dropped: list[str] | None = None
    ) -> Candidate[CheckedDraft]:
        draft = checked.draft
        unit, text = draft.unit, dedented(draft.unit)
        # A name that cannot be changed is no fault to hold against the critic's PASS.
        found = [
            fault
            for fault in faults(unit, tuple(self._aspect_of), self._unit)
            if not fault.variable or self._edits.can_rename(draft, fault.variable)
        ]
        keys = variable_keys(unit)
        findings: list[Finding] = []
        for fault in found:
            span = span_in_dedented(unit, fault.span)
            aspect, name = (
                self._aspect_of[fault.measure],
                keys[fault.variable] if fault.variable else "",
            )
            findings.append(
                Finding(aspect, span, span.of(text), fault.problem, fault.fix, True, name)
            )
        unclear = [fault.variable for fault in found if fault.variable]
        changes = differences(self._unit.module.text, draft.text)
        return Candidate(
            checked,
            text,
            aspect_scores(unit, self._unit, self._rubric),
            tuple(findings),
            self._report(unit, found, findings),
            passed_checks=not checked.evidence or checked.evidence.verdict.passed,
            needs_examples=self._shortfall(checked.evidence),
            distance=sum(len(each.text) + each.span.end - each.span.start for each in changes),
            dropped=tuple(dropped or ()),
            naming=None if draft.edits else self.naming(draft, unclear),
        )

    def _shortfall(self, evidence: Evidence | None) -> str:
        ran_in_vain = evidence and evidence.runs and not evidence.verdict.passed
        return evidence.reason if evidence and ran_in_vain and not self._checker.script else ""

    def _report(self, unit: Unit, found: list[Fault], findings: list[Finding]) -> str:
        figures = measure(unit)
        parts = [f"complexity {figures.complexity}", f"nesting {figures.nesting}"]
        if "meaningful-names" in self._aspect_of:
            ratio = figures.meaningful_variable_ratio
            parts = [
                *([] if ratio is None else [f"clear names {ratio:.0%}"]),
                f"comments per line {figures.comments_per_line:.2g}",
                f"functions {figures.function_units}",
                *parts,
            ]
        lines, names = [f"Measured: {', '.join(parts)}."], []
        for fault, finding in zip(found, findings, strict=True):
            if fault.variable:
                role = ", ".join(role_of(unit.module, fault.variable).work[:1])
                names.append(f"{finding.name} ({role})" if role else finding.name)
            else:
                lines.append(f"At `{finding.quote}`: {fault.message}")
        if names and not self._profile.naming:
            lines.append(f"Unclear names: {'; '.join(names)}")
        return "\n".join(lines)
