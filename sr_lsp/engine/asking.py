"""`verify` with a model, which is asked only for set-up code."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from sr_lsp.checks.changes import Version
from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.checks.evidence import Evidence
from sr_lsp.config.rubric import Profile
from sr_lsp.config.settings import Settings
from sr_lsp.engine.events import Tell
from sr_lsp.engine.models import model_for
from sr_lsp.loop.dialogue import Dialogue
from sr_lsp.loop.replies import fenced
from sr_lsp.loop.task import INPUT_TOKENS, Question
from sr_lsp.model.gated import Gated
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import unit_of
from sr_lsp.tasks.briefing import briefing
from sr_lsp.tasks.set_up import could_help, with_set_up

_SYSTEM = "You write Python that takes a function down a given path. Answer with one code block."
_PROFILE = Profile(_SYSTEM, "", (), "", temperature=0.2, shows_callers=True)


async def with_a_model(
    checker: Checker,
    versions: tuple[Module, Module],
    plan: Plan,
    evidence: Evidence,
    settings: Settings,
    tell: Tell,
) -> Evidence:
    if not (could_help(evidence) and evidence.runs and checker.site):
        return evidence
    site, shown = checker.site, _shown(checker, versions, evidence.runs.functions)
    async with model_for(settings, tell) as model:
        dialogue = Dialogue(Gated(model, site.sandbox.gate), _PROFILE, _SYSTEM, lambda *_: None)

        async def ask(why: str, request: str, read: Callable[[str], Awaitable[str]]) -> str:
            lead = "" if dialogue.usage.calls else shown
            prompt = f"{lead}The two versions could not be compared. {why}\n{request}"
            return await dialogue.ask(Question("inputs", prompt, None, INPUT_TOKENS, shown), read)

        def check(code: str) -> Awaitable[Evidence]:
            return checker.between(*versions, replace(plan, set_up=code))

        found, code = await with_set_up(ask, check, evidence, versions, site.path)
    outcome = "helped, and is kept for the next check" if code else "did not help"
    return replace(found, notes=(*found.notes, f"Set-up code from {model.name} {outcome}."))


def _shown(checker: Checker, versions: tuple[Module, Module], names: tuple[str, ...]) -> str:
    site = checker.site
    assert site
    parts = [f"The module is `{site.module_name}`."]
    for side, version in zip(("old", "new"), map(Version, versions), strict=True):
        for node in (v for k, v in version.functions.items() if version.name_of(k) in names):
            unit = unit_of(version.module, [node])
            if side == "new":
                parts.append(briefing(unit, _PROFILE, site.snapshot, site.path))
            parts.append(f"The {side} version, from line {unit.first + 1}:\n{fenced(unit.text)}")
    return "\n".join([*filter(None, parts), ""])
