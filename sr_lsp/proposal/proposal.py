"""A proposal: hunks that can be taken or left one by one, each with its own evidence."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sr_lsp.base.text import differences
from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.loop.critique import Finding
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import Edit, changes_interface
from sr_lsp.syntax.layout import span_in_file
from sr_lsp.syntax.parts import Part, joined, parts_of, with_part
from sr_lsp.syntax.units import Unit


@dataclass(frozen=True)
class Hunk:
    """Changes that only make sense together, such as every use of a renamed name."""

    title: str
    why: str
    evidence: Evidence
    change: Edit | Part

    @property
    def interface(self) -> bool:
        return not isinstance(self.change, Part) and changes_interface(self.change)


@dataclass(frozen=True)
class Proposal:
    draft: Draft
    evidence: Evidence
    hunks: tuple[Hunk, ...]
    checker: Checker

    def only(self, hunks: Collection[Hunk]) -> Draft:
        if len(hunks) == len(self.hunks):
            return self.draft
        return _drafted(self.draft, [hunk.change for hunk in hunks])


async def propose(
    draft: Draft,
    checker: Checker,
    findings: Sequence[Finding] = (),
    *,
    purpose: str = "",
    divisible: bool = True,
) -> Proposal:
    """`findings` are about the original. A hunk that answers none of them serves the `purpose`."""
    changes: list[Edit | Part] = list(draft.edits)
    if draft.is_rewrite:
        parts = await _parts(draft.behind_the_interface, checker, divisible=divisible)
        changes = [*parts, *filter(changes_interface, draft.edits)]
    # Typed edits leave the flow alone, so the inputs that were found for all serve for each.
    runs = None if draft.is_rewrite else (await checker.evidence(draft)).runs
    hunks, known = [], runs.telling_inputs if runs else []
    for change in changes:
        alone = _drafted(draft, [change])
        title = _title(draft.original, change, changes)
        evidence = await checker.evidence(alone, known=known)
        # A hunk that differs is never offered, even where another one hides the difference.
        if evidence.verdict is not Verdict.DIFFERENT:
            hunks.append(Hunk(title, _answered(alone, findings) or purpose, evidence, change))
    if len(hunks) < len(changes):
        draft = _drafted(draft, [hunk.change for hunk in hunks])
    return Proposal(draft, await checker.evidence(draft), tuple(hunks), checker)


def _drafted(whole: Draft, changes: Collection[Edit | Part]) -> Draft:
    parts = [each for each in changes if isinstance(each, Part)]
    edits = tuple(each for each in whole.edits if each in changes)
    if not whole.is_rewrite:
        return whole.keeping(edits)
    base = with_part(whole.original, joined(parts)) if parts else whole.original
    return Draft(whole.original, base, edits, whole.formatter)


async def _parts(rewrite: Draft, checker: Checker, *, divisible: bool) -> list[Part]:
    """Parts that do not hold by themselves depend on one another, whatever their names say."""
    parts = parts_of(rewrite.original, rewrite.unit)
    whole = await checker.evidence(rewrite)
    # Without a run, nothing shows that a part makes sense alone.
    if len(parts) == 1 or not (divisible and whole.verdict.passed):
        return [joined(parts)]

    async def holds(part: Part) -> bool:
        alone = _drafted(rewrite, [part])
        return not checker.problems(alone) and (await checker.evidence(alone)).verdict.passed

    sound = [part for part in parts if await holds(part)]
    rest = [part for part in parts if part not in sound]
    if not rest:
        return parts
    return [joined(rest), *sound] if await holds(joined(rest)) else [joined(parts)]


def _title(unit: Unit, change: Edit | Part, changes: Collection[Edit | Part]) -> str:
    if not isinstance(change, Part):
        return str(change)
    if sum(isinstance(each, Part) for each in changes) == 1:
        return f"rewrite {unit.name}"
    spans = [each.span.moved(unit.span.start) for each in change.inside]
    first = unit.module.lines.line_of(min(spans).start)
    quote = next(filter(None, (unit.module.lines[at].strip() for at in range(first, -1, -1))), "")
    return f"rewrite at `{quote[:40]}`"


def _answered(draft: Draft, findings: Sequence[Finding]) -> str:
    """The finding about the very text that the draft changes, or else one about those lines."""
    unit, lines = draft.original, draft.original.module.lines
    spans = [each.span for each in differences(unit.module.text, draft.text)]
    touched = {
        line
        for span in spans
        for line in range(lines.line_of(span.start), lines.line_of(max(span.end - 1, 0)) + 1)
    } | {lines.line_of(span.start) for span in spans}
    placed = [(span_in_file(unit, each.span), each) for each in findings]
    fitting = [each for span, each in placed if span in spans]
    fitting += (
        each for span, each in placed if lines.line_of(span.start) in touched and not each.name
    )
    return fitting[0].message if fitting else ""
