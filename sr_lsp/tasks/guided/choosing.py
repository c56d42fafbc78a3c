"""Restructuring by a model that cannot write a sound rewrite: it picks moves, and names helpers."""

import asyncio
import re
from dataclasses import dataclass, replace

from sr_lsp.checks.check import Checker
from sr_lsp.config.rubric import Way, fill
from sr_lsp.loop.critique import Critique
from sr_lsp.loop.history import Accepted, History, Iteration
from sr_lsp.loop.replies import BadReplyError, fenced
from sr_lsp.loop.task import Candidate
from sr_lsp.metrics.names import is_meaningful
from sr_lsp.syntax.additions import additions, shown_together
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.moves.catalog import moved
from sr_lsp.syntax.moves.move import Move
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.code import Code
from sr_lsp.tasks.guided.options import IN_PLACE, Option, Options
from sr_lsp.tasks.guided.prompts import for_one_line
from sr_lsp.tasks.guided.roles import says_only_its_role
from sr_lsp.tasks.guided.steps import NamingSteps, is_in_view
from sr_lsp.tasks.guided.trust import Grounds

_MOST_CHOICES, _MOST_HELPERS, _LINES_SHOWN, _LONGEST_LINE = 10, 3, 7, 70


@dataclass(frozen=True)
class ChoosingSteps(NamingSteps):
    async def critique(self, iteration: Accepted[Code]) -> Critique:
        """It gives all code the same scores, so it is asked only where no measure gives one."""
        candidate = iteration.candidate
        if candidate.measured.keys() < self.policy.rubric.aspects.keys():
            return await super().critique(iteration)
        self.dialogue.suppose(self.prompts.critique(candidate), "Read.")
        return Critique({}, {}, candidate.findings, passed=not candidate.findings)

    async def refine(
        self, history: History[Code], parent: Accepted[Code], way: Way
    ) -> Iteration[Code]:
        if way == "edits":
            return await super().refine(history, parent, way)
        return await self.attempt(history, parent, way, self._restructured(parent.candidate))

    async def _restructured(self, candidate: Candidate[Code]) -> Candidate[Code]:
        draft = candidate.work.draft
        if (unit := await self._moved(draft)) is draft.unit:
            return replace(candidate, dropped=(), way=None)
        code = shown_together(unit, additions(draft.original, unit))
        return await self.task.revise(candidate, "rewrite", fenced(code))

    async def _moved(self, draft: Draft) -> Unit:
        """Code is made flat before any of it is moved out."""
        checker = Checker(self.editor.script, neighbours=self.editor.neighbours)
        options = Options(draft.original, self.policy.rubric, checker)
        unit, helpers, passed_over = draft.unit, 0, set[str]()
        for _ in range(_MOST_CHOICES):
            offered = await asyncio.to_thread(options.best, unit, IN_PLACE, passed_over)
            if not offered and (helpers := helpers + 1) <= _MOST_HELPERS:
                offered = await asyncio.to_thread(options.best, unit, ["extract"], passed_over)
            if not offered:
                break
            option = await self._picked(offered) if offered[1:] else offered[0]
            if move := await self._named(unit, option):
                unit = moved(unit, move)
            else:
                passed_over.update(each.title for each in offered)
        return unit

    async def _picked(self, options: list[Option]) -> Option:
        by_number = {str(at): each for at, each in enumerate(options, 1)}

        async def read(answer: str) -> Option:
            if not (number := re.search(r"\d+", answer)) or number[0] not in by_number:
                raise BadReplyError("picks none of the numbers")
            return by_number[number[0]]

        listed = "\n".join(f"{number}. {each.title}" for number, each in by_number.items())
        prompt = fill(self.policy.profile.choosing, {"options": listed})
        try:
            return await self.ask(for_one_line("rewrite", prompt), read)
        except BadReplyError:
            return options[0]

    async def _named(self, unit: Unit, option: Option) -> Move | None:
        """None if it is an extraction, and neither the model nor its result gives it a name."""
        if (move := option.move).kind != "extract":
            return move
        lines = [unit.module.lines[at] for at in range(move.first, move.last + 1)]
        results = [each.name for each in option.change.handed_back]
        values = {"lines": _in_brief(unit, lines, results), "name": "step", "role": "a function"}
        grounds = Grounds(" ".join(lines), unit.text, is_a_step=True)
        name = await self.name_for(values, "rewrite", grounds)
        if not name and len(results) == 1 and _says_something(results[0]):
            name = f"get_{results[0].strip('_')}"
        # A step that has its function's name would say nothing.
        if not name or any(name == each.name.strip("_") for each in unit.functions):
            return None
        try:
            moved(unit, named := replace(move, name=f"_{name}"))
        except RefusedError:
            return None
        return named


def _says_something(name: str) -> bool:
    return is_meaningful(name) and not says_only_its_role(name)


def _in_brief(unit: Unit, lines: list[str], results: list[str]) -> str:
    """Enough to call the lines to mind. Shown their last steps, the model names only those."""
    shown = [each.strip()[:_LONGEST_LINE] for each in lines if each.strip()]
    ending = [f"return {', '.join(results)}"] if results else []
    opening = shown[: 2 if is_in_view(unit) else _LINES_SHOWN]
    return "\n".join(["def step():", *opening, "...", *ending])
