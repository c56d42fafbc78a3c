"""A critique that goes through the unclear names one by one.

A small model names well only what it has just read. So in long code a line is put to it again, and
it writes nothing but the name.
"""

import ast
import contextlib
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import TypeVar

from sr_lsp.config.rubric import fill
from sr_lsp.loop.critique import Critique
from sr_lsp.loop.history import Accepted, History, Iteration
from sr_lsp.loop.replies import BadReplyError, object_schema
from sr_lsp.loop.steps import Steps
from sr_lsp.loop.task import Candidate, D, Question, RejectedError
from sr_lsp.metrics.names import is_meaningful, split_name
from sr_lsp.metrics.silence import is_silenced
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import last_name
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.code import Code, variables_in
from sr_lsp.tasks.edits.typed import TypedEdits, variable_keys
from sr_lsp.tasks.guided.edits import NAME_CUT_AT, NAME_SCHEMA
from sr_lsp.tasks.guided.prompts import for_one_line, with_a_stop
from sr_lsp.tasks.guided.roles import in_words, says_only_its_role, telling_line
from sr_lsp.tasks.guided.trust import Grounds

T = TypeVar("T")
_IN_VIEW_LINES = 12
_SURE_OF_A_SENTENCE = 0.3
"""The least probability of its typical token."""


class GuidedSteps(Steps[D]):
    async def ask(
        self,
        question: Question,
        read: Callable[[str], Awaitable[T]],
        merit: Callable[[T], float] = lambda _: 0,
    ) -> T:
        return await super().ask(with_a_stop(question), read, merit)


@dataclass(frozen=True)
class NamingSteps(GuidedSteps[Code]):
    editor: TypedEdits

    async def ask(
        self,
        question: Question,
        read: Callable[[str], Awaitable[T]],
        merit: Callable[[T], float] = lambda _: 0,
    ) -> T:
        """Its typed edits are sentences, which it makes up if it cannot tell what code does."""

        async def if_sure(answer: str) -> T:
            # Of the sentence alone. The schema forces the keys, however unlikely they are.
            sentence = answer.rstrip('"} \t\n').rpartition('"')[2]
            odds = self.dialogue.odds[-len(sentence.split()) :]
            if odds and geometric_mean(odds) < _SURE_OF_A_SENTENCE:
                raise RejectedError("The model was unsure of its words.")
            return await read(answer)

        if question.stage == "edits":
            return await super().ask(replace(question, wants_odds=True), if_sure, merit)
        return await super().ask(question, read, merit)

    async def feedback(self, history: History[Code]) -> Iteration[Code]:
        """With a name as the fix of each finding that gets one. Each is told as it comes."""
        critiqued = await super().feedback(history)
        if isinstance(critiqued, Accepted) and (critique := critiqued.critique):
            async for names in self._names(critiqued.candidate):
                named = _with_names(critique, critiqued.candidate.work.draft.unit, names)
                history.put(critiqued := replace(critiqued, critique=named))
        return critiqued

    async def _names(self, candidate: Candidate[Code]) -> AsyncIterator[dict[Binding, str]]:
        """Those so far, after each. Each is chosen with the earlier ones in place."""
        draft, names = candidate.work.draft, dict[Binding, str]()
        unclear = variables_in(draft.unit, candidate.findings)
        if draft.edits or not unclear:
            return
        along = [e for e in _loop_variables(draft.unit) if self.editor.can_rename(draft, e)]
        for variable in dict.fromkeys([*unclear, *along]):
            if renamed := await self._renamed(draft, variable, is_needed=variable in unclear):
                draft, names[variable] = renamed, renamed.in_unit(variable).name
                yield names

    async def name_for(self, values: Mapping[str, str], stage: str, grounds: Grounds) -> str:
        """Empty if the model is not sure enough."""

        async def read(answer: str) -> str:
            # It may be in quotes, or in JSON if a rubric's examples are.
            found = re.fullmatch(r'\W*(?:\w+":\s*")?([A-Za-z]\w*(?: [a-z]+)?)\W*', answer)
            return "_".join(split_name(found[1])) if found else ""

        profile = self.policy.profile
        question = for_one_line(stage, fill(profile.naming, values))
        if not (profile.choosing and profile.examples):  # Nothing else shows it how to answer.
            question = replace(question, schema=object_schema({"to": NAME_SCHEMA}), stop=None)
        try:
            name = await self.ask(replace(question, wants_odds=True), read)
        except BadReplyError:
            return ""
        grounds = replace(grounds, taught=" ".join(each.assistant for each in profile.examples))
        if 0 < len(name) < NAME_CUT_AT and grounds.bear_out(name, self.dialogue.odds):
            return name
        self.dialogue.forget_last()
        return ""

    async def _renamed(self, draft: Draft, in_base: Binding, *, is_needed: bool) -> Draft | None:
        """In short code the line is shown only if it does not find a name without."""
        module, variable = draft.unit.module, draft.in_unit(in_base)
        line, grounds = telling_line(module, variable), Grounds.of(draft.unit, variable)
        tries = [line]
        if is_in_view(draft.unit):
            tries = ["", line] if is_needed else [""]
        for shown in tries:
            values = {"lines": shown, "role": in_words(module, variable), "name": variable.name}
            if not (name := await self.name_for(values, "critique", grounds)):
                continue
            with contextlib.suppress(RefusedError):
                renamed = self.editor.rename(draft, in_base, name)
                if is_needed or not says_only_its_role(renamed.in_unit(in_base).name):
                    return renamed
            self.dialogue.forget_last()  # Left in view, a poor name is copied.
        return None


def is_in_view(unit: Unit) -> bool:
    """Whether the model finds a place in it unaided, which saves reading lines again."""
    return len(unit.lines) <= _IN_VIEW_LINES


def _with_names(critique: Critique, unit: Unit, names: Mapping[Binding, str]) -> Critique:
    keys = variable_keys(unit)
    renames = {"renames": {keys[each]: name for each, name in names.items()}}
    fixes = {each.address: f"Call it `{name}`." for each, name in names.items()}
    findings = (
        replace(e, fix=fixes[e.variable]) if e.variable in fixes else e for e in critique.findings
    )
    return replace(critique, findings=tuple(findings), revision=json.dumps(renames))


def _loop_variables(unit: Unit) -> list[Binding]:
    """Short ones that earn no finding, but go along when the names around them are put right.

    One that is never read, or that several loops use for different things, has no good name.
    """
    found = []
    for variable in unit.variables:
        loops = [unit.module.parents[use.node] for use in variable.uses if use.binds]
        sources = [each.iter for each in loops if isinstance(each, ast.For | ast.comprehension)]
        is_one_thing = len(sources) == len(loops) and len(set(map(ast.dump, sources))) == 1
        if is_meaningful(variable.name) or not is_one_thing or len(variable.uses) == len(loops):
            continue
        is_inline_index = (
            variable.scope.kind == "comprehension" and last_name(sources[0]) == "range"
        )
        if not (
            is_inline_index
            or is_silenced(unit.module, variable.definition.line, "meaningful-names")
        ):
            found.append(variable)
    return found
