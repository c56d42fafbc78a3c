"""Divide a draft into groups of atoms that each hold by themselves, and check each."""

from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.proposal.align import Change
from sr_lsp.proposal.hunk import Kind
from sr_lsp.proposal.mixer import Mixer
from sr_lsp.proposal.needs import Group, Needs, kind_of, needs_in
from sr_lsp.syntax.draft import Draft


async def divided(mixer: Mixer, *, divisible: bool) -> Needs:
    weave = mixer.weave
    needs = needs_in(weave, mixer.whole.interface_changes)
    if not divisible and weave.atoms and kind_of(weave.atoms).is_code:
        needs.tie(weave.atoms)
    for group in needs.groups(Kind.REWRITE, Kind.COMMENT, Kind.DOCSTRING, Kind.LAYOUT):
        if weave.text(needs.closure(group)) == weave.text(()):
            needs.given = needs.closure(group)
    await _join_amendments(mixer, needs)
    await _find_hidden_needs(mixer, needs)
    return needs


async def verdicts(mixer: Mixer, needs: Needs) -> dict[Group, Evidence]:
    """For each group, with all that it needs."""
    whole = await mixer.evidence(needs.everything)
    found = {each: await mixer.evidence(needs.closure(each)) for each in needs.groups(Kind.REWRITE)}
    for group in (each for each in needs.groups() if each not in found):
        closure = needs.closure(group)
        if users := [found[each] for each in needs.users(group) if kind_of(group).is_code]:
            found[group] = max(users, key=lambda each: (each.verdict.passed, each.is_settled))
        elif needed := closure - group - needs.given:
            # A comment on new code is judged against that code.
            before, after = (mixer.draft(each).unit for each in (needed | needs.given, closure))
            found[group] = await mixer.checker.evidence(Draft(before, after))
        else:
            # It leaves the flow alone, so the inputs that were found for the whole serve for it.
            known = whole.runs.telling_inputs if whole.runs else ()
            found[group] = await mixer.evidence(closure, known)
    return found


async def _join_amendments(mixer: Mixer, needs: Needs) -> None:
    """A later change to just one earlier hunk joins it, unless it would cost that hunk its pass."""

    async def passes(group: Group) -> bool:
        return (await mixer.evidence(needs.closure(group))).verdict.passed

    for group in needs.groups(Kind.REWRITE, Kind.COMMENT, Kind.DOCSTRING):
        changes = (each for each in group if isinstance(each, Change))
        beneath = {each for change in changes for each in mixer.weave.lies_on[change]} - group
        earlier = [each for each in needs.groups() if each & beneath]
        if len(earlier) != 1 or kind_of(earlier[0]).is_code != kind_of(group).is_code:
            continue
        if kind_of(earlier[0]) is Kind.HELPER:
            # Only the helper's users reach it.
            needs.add(group, [atom for each in needs.users(earlier[0]) for atom in each])
        elif await passes(group) or not await passes(earlier[0]):
            needs.tie(group | earlier[0])


async def _find_hidden_needs(mixer: Mixer, needs: Needs) -> None:
    """Rewrites that do worse alone than the whole does need one another, or else all the code."""
    atoms = mixer.weave.atoms
    whole = await mixer.evidence(frozenset(atoms))

    async def failing() -> Group:
        found: Group = frozenset()
        for group in needs.groups(Kind.REWRITE):
            verdict = (await mixer.evidence(needs.closure(group))).verdict
            if verdict is Verdict.DIFFERENT or (whole.verdict.passed and not verdict.passed):
                found |= group
        return found

    needs.tie(await failing())
    needs.add(await failing(), [each for each in atoms if kind_of([each]).is_code])
    needs.add(await failing(), atoms)
