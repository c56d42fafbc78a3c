"""The one place that knows of `tasks.guided`, which only a profile for small models loads."""

from dataclasses import replace
from typing import Any

from sr_lsp.base.finding import Address
from sr_lsp.config.rubric import Profile, Rubric
from sr_lsp.engine.events import Tell, Writing
from sr_lsp.engine.job import Setup
from sr_lsp.loop.dialogue import Dialogue
from sr_lsp.loop.policy import Policy
from sr_lsp.loop.prompts import Prompts
from sr_lsp.loop.reviewing import ReviewingPolicy
from sr_lsp.loop.steps import Steps
from sr_lsp.model.chat import Model
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.tasks.edits.docstrings import DocstringEdits
from sr_lsp.tasks.edits.editor import Editor
from sr_lsp.tasks.edits.typed import TypedEdits


def editor_for(
    rubric: Rubric, profile: Profile, script: bool, neighbours: Neighbours, only: Address | None
) -> Editor:
    is_for_docstrings = rubric.edits == "docstrings"
    if not profile.guided:
        return DocstringEdits() if is_for_docstrings else TypedEdits(script, neighbours, only)
    from sr_lsp.tasks.guided.edits import GuidedDocstrings, GuidedEdits

    if is_for_docstrings:
        return GuidedDocstrings()
    return GuidedEdits(script, neighbours, only, names_in_critique=bool(profile.naming))


def steps_for(setup: Setup[Any], model: Model, candidates: int, tell: Tell) -> Steps[Any]:
    task, profile = setup.task, setup.profile
    about = task, setup.rubric, profile
    prompts = Prompts(*about, candidates)
    dialogue = Dialogue(model, profile, prompts.system(), lambda *piece: tell(Writing(*piece)))
    if not (
        profile.guided or profile.naming or profile.needs_measured_gain or profile.starts_afresh
    ):
        if setup.rubric.kind == "python" and not setup.rubric.timed and not _is_one_name(setup):
            prompts = replace(prompts, said=dialogue.in_view, reviews="rewrite" in profile.ways)
            return Steps(task, dialogue, prompts, ReviewingPolicy(*about))
        return Steps(task, dialogue, prompts, Policy(*about))
    from sr_lsp.tasks.guided.choosing import ChoosingSteps
    from sr_lsp.tasks.guided.policy import GuidedPolicy
    from sr_lsp.tasks.guided.prompts import GuidedPrompts
    from sr_lsp.tasks.guided.steps import GuidedSteps, NamingSteps

    prompts, policy = GuidedPrompts(*about, candidates), GuidedPolicy(*about)
    if profile.naming and isinstance(setup.editor, TypedEdits):
        kind = ChoosingSteps if profile.choosing else NamingSteps
        return kind(task, dialogue, prompts, policy, setup.editor)
    return GuidedSteps(task, dialogue, prompts, policy)


def _is_one_name(setup: Setup[Any]) -> bool:
    return isinstance(setup.editor, TypedEdits) and bool(setup.editor.only)
