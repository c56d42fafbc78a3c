"""The task of refining a unit of Python code by a rubric."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from sr_lsp.base.finding import Finding
from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.config.rubric import Profile, Rubric, Way
from sr_lsp.loop.task import AskForInputs, Candidate, RejectedError, Task
from sr_lsp.metrics.findings import measured_findings
from sr_lsp.metrics.measures import aspect_scores, measure
from sr_lsp.model.chat import Schema
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.layout import dedented, span_in_dedented
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.edits.editor import Editor
from sr_lsp.tasks.edits.rewrites import apply_rewrite
from sr_lsp.tasks.edits.typed import variable_keys
from sr_lsp.tasks.set_up import could_help, with_set_up
from sr_lsp.timing.timing import Timing


@dataclass(frozen=True)
class Code:
    draft: Draft
    evidence: Evidence | None = None
    """For the draft without its interface changes. The original has none."""
    timing: Timing | None = None
    calls: str = ""
    """The set-up code that the model wrote for it."""


def refusal_of(evidence: Evidence) -> str:
    return f"It does not behave as the original. {evidence.reason}"


def _objection_in(evidence: Evidence) -> str:
    doubts = [f"It {each.words}. {each.example}" for each in evidence.open_caveats if each.example]
    return " ".join([*doubts[:3], "Mend that, and keep the rest."]) if doubts else ""


def variables_in(unit: Unit, findings: Sequence[Finding]) -> list[Binding]:
    """Those whose names the findings call unclear."""
    found = (unit.module.scopes.find(each.variable) for each in findings if each.variable)
    return list(filter(None, found))


@dataclass
class CodeTask(Task[Code]):
    unit: Unit
    rubric: Rubric
    profile: Profile
    checker: Checker
    editor: Editor
    context: str = ""

    async def original(self, reply: str = "") -> Candidate[Code]:
        return await asyncio.to_thread(self._candidate, Code(Draft.of(self.unit)))

    def edit_schema(self, current: Candidate[Code]) -> Schema | None:
        draft = current.work.draft
        wants_words = current.measured.get(self.rubric.measures.get("comments", ""), 1) < 1
        return self.editor.schema(draft, variables_in(draft.unit, current.findings), wants_words)

    async def revise(self, current: Candidate[Code], way: Way, reply: str) -> Candidate[Code]:
        parent, dropped = current.work.draft, list[str]()
        if way == "edits":
            draft, dropped = await asyncio.to_thread(self.editor.apply, parent, reply)
        else:
            draft = await asyncio.to_thread(apply_rewrite, parent, reply)
        if dropped and draft is parent:
            raise RejectedError(*dropped)
        if problems := self.checker.problems(draft):
            raise RejectedError(*(f"{each[0].upper()}{each[1:]}." for each in problems))
        return replace(await self.checked(draft), dropped=tuple(dropped))

    def unreached(self, candidate: Candidate[Code]) -> str:
        evidence = candidate.work.evidence
        return evidence.reason if evidence and could_help(evidence) else ""

    async def with_inputs(self, candidate: Candidate[Code], ask: AskForInputs) -> Candidate[Code]:
        draft, evidence, site = candidate.work.draft, candidate.work.evidence, self.checker.site
        assert evidence and site
        inner = draft.behind_the_interface
        check = partial(self.checker.evidence, inner)
        versions = draft.original.module, inner.unit.module
        _, code = await with_set_up(ask, check, evidence, versions, site.path)
        if not code:
            return candidate
        return replace(await self.checked(draft, code), dropped=candidate.dropped)

    async def checked(self, draft: Draft, calls: str = "") -> Candidate[Code]:
        evidence = await self.checker.evidence(draft.behind_the_interface, calls)
        whole = await self.checker.evidence(draft, calls) if draft.interface_changes else evidence
        for each in (evidence, whole):
            if each.verdict is Verdict.DIFFERENT:
                failed = await asyncio.to_thread(self._candidate, Code(draft, each))
                raise RejectedError(refusal_of(each), candidate=failed)
        return await asyncio.to_thread(self._candidate, Code(draft, evidence, calls=calls))

    def _candidate(self, code: Code) -> Candidate[Code]:
        draft, aspect_of = code.draft, self.rubric.measures
        unit, text = draft.unit, dedented(draft.unit)
        # A name that cannot be changed is no fault to hold against the critic's PASS.
        findings = tuple(
            replace(each, aspect=aspect_of[each.aspect], span=span_in_dedented(unit, each.span))
            for each in measured_findings(unit, tuple(aspect_of), self.unit)
            if all(self.editor.can_rename(draft, e) for e in variables_in(unit, [each]))
        )
        return Candidate(
            code,
            text,
            aspect_scores(unit, self.unit, self.rubric),
            findings,
            self._report(unit, findings),
            passed_checks=not code.evidence or code.evidence.verdict.passed,
            objection=_objection_in(code.evidence) if code.evidence else "",
        )

    def _report(self, unit: Unit, findings: Sequence[Finding]) -> str:
        figures = measure(unit)
        parts = [f"complexity {figures.complexity}", f"nesting {figures.nesting}"]
        if "meaningful-names" in self.rubric.measures:
            ratio = figures.meaningful_variable_ratio
            parts = [
                *([] if ratio is None else [f"clear names {ratio:.0%}"]),
                f"comments per line {figures.comments_per_line:.2g}",
                f"functions {figures.function_units}",
                *parts,
            ]
        lines = [f"Measured: {', '.join(parts)}."]
        lines += (f"At `{each.quote}`: {each.message}" for each in findings if not each.variable)
        keys = variable_keys(unit)
        if (unclear := variables_in(unit, findings)) and not self.profile.naming:
            lines.append(f"Unclear names: {'; '.join(keys[each] for each in unclear)}")
        return "\n".join(lines)
