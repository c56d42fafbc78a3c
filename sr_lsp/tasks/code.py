"""The task of refining a unit of Python code by a rubric."""

import asyncio
import re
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
from sr_lsp.syntax.additions import additions, as_one, shown_together
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.layout import dedented, span_in_dedented
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.bugs import failure_of
from sr_lsp.tasks.edits.editor import Editor
from sr_lsp.tasks.edits.rewrites import apply_rewrite, code_and_edits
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
    added: tuple[Unit, ...] = ()
    """What it has put outside the unit, and is shown and measured with it."""


def refusal_of(evidence: Evidence) -> str:
    return f"It does not behave as the original. {evidence.reason}"


def _objection_in(evidence: Evidence) -> str:
    doubts = [f"It {each.words}. {each.example}" for each in evidence.open_caveats if each.example]
    return " ".join([*doubts[:3], "Mend that, and keep the rest."]) if doubts else ""


def _doubt_in(evidence: Evidence) -> str:
    if evidence.verdict is not Verdict.UNVERIFIED or not evidence.parting:
        return ""
    parting = re.sub(r" \(line \d+\)", "", evidence.parting)  # The model sees no line numbers.
    return (
        f"It could not be checked. {parting} A version is proved if it makes the original's calls, "
        "attribute reads, subscripts and comparisons in the same order, whatever its helpers, "
        "guards and names. Keep to that wherever it reads as well, and nowhere else."
    )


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
    _has_asked: bool = False
    """For set-up code."""

    async def original(self, reply: str = "") -> Candidate[Code]:
        return await asyncio.to_thread(self._candidate, Code(Draft.of(self.unit)))

    def edit_schema(self, current: Candidate[Code]) -> Schema | None:
        draft = current.work.draft
        if current.work.added:
            return None  # They reach only the unit.
        aspects = (self.rubric.measures.get(each, "") for each in ("comments", "comments-per-line"))
        wants_words = any(current.measured.get(each, 1) < 1 for each in aspects)
        return self.editor.schema(draft, variables_in(draft.unit, current.findings), wants_words)

    async def revise(self, current: Candidate[Code], way: Way, reply: str) -> Candidate[Code]:
        parent = current.work.draft
        code, edits = self._parts_of(reply, way)
        draft, dropped = await asyncio.to_thread(self._drafted, current, code, edits)
        if dropped and draft is parent:
            raise RejectedError(*dropped)
        if problems := self.checker.problems(draft):
            raise RejectedError(*(f"{each[0].upper()}{each[1:]}." for each in problems))
        return replace(
            await self.checked(draft), dropped=tuple(dropped), way=None if code else "edits"
        )

    def _parts_of(self, reply: str, way: Way) -> tuple[str, str]:
        """Its code and its typed edits. A strong model's rewrite may hold both."""
        if way == "edits":
            return "", reply
        takes_edits = "edits" in self.profile.ways and not self.profile.guided
        return code_and_edits(reply) if takes_edits else (reply, "")

    def _drafted(self, current: Candidate[Code], code: str, edits: str) -> tuple[Draft, list[str]]:
        parent = current.work.draft
        draft = apply_rewrite(parent, code) if code else parent
        if code and current.doubt and parent.is_rewrite:
            # Its hunks would keep the step that could not be checked.
            draft = replace(draft, earlier=parent.earlier)
        return self.editor.apply(draft, edits) if edits else (draft, [])

    async def failure(self, call: str, raises: str) -> str:
        site = self.checker.site
        return await failure_of(call, raises, self.unit, site) if site and call and raises else ""

    def unreached(self, candidate: Candidate[Code]) -> str:
        evidence = candidate.work.evidence
        return evidence.reason if evidence and could_help(evidence) else ""

    async def with_inputs(self, candidate: Candidate[Code], ask: AskForInputs) -> Candidate[Code]:
        draft, evidence, site = candidate.work.draft, candidate.work.evidence, self.checker.site
        assert evidence and site
        inner = draft.behind_the_interface
        check = partial(self.checker.evidence, inner)
        versions = draft.original.module, inner.unit.module
        # A first revision seldom stays as it is, and the next one may ask again.
        attempts = 1 if self.profile.review and not self._has_asked else 2
        _, code = await with_set_up(ask, check, evidence, versions, site.path, attempts)
        self._has_asked = True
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
        unit = draft.unit
        is_alone = self.profile.guided and not self.profile.choosing
        added = () if is_alone else tuple(additions(self.unit, unit))
        whole = as_one(unit, added)
        # A name that cannot be changed is no fault to hold against the critic's PASS.
        findings = tuple(
            replace(each, aspect=aspect_of[each.aspect], span=span_in_dedented(unit, each.span))
            for each in measured_findings(unit, tuple(aspect_of), self.unit)
            if all(self.editor.can_rename(draft, e) for e in variables_in(unit, [each]))
        )
        for at, helper in enumerate(added):
            start = len(shown_together(unit, added[: at + 1])) - len(dedented(helper))
            findings += tuple(
                replace(
                    each,
                    aspect=aspect_of[each.aspect],
                    span=span_in_dedented(helper, each.span).moved(start),
                    variable=None,
                )
                for each in measured_findings(helper, tuple(aspect_of))
            )
        return Candidate(
            replace(code, added=added),
            shown_together(unit, added),
            aspect_scores(whole, self.unit, self.rubric),
            findings,
            self._report(unit, whole, findings),
            doubt=_doubt_in(code.evidence) if code.evidence and self._can_be_proved else "",
            passed_checks=not code.evidence or code.evidence.verdict.passed,
            objection=_objection_in(code.evidence) if code.evidence else "",
        )

    @property
    def _can_be_proved(self) -> bool:
        """A faster version does other operations, and a small model cannot act on the reason."""
        return not (self.rubric.timed or self.profile.guided)

    def _report(self, unit: Unit, whole: Unit, findings: Sequence[Finding]) -> str:
        figures = measure(whole)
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
