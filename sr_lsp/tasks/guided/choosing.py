"""Restructuring by a model that cannot write a sound rewrite: it picks moves, and names helpers."""

import asyncio
import contextlib
import textwrap
from dataclasses import dataclass, replace

from sr_lsp.checks.check import Checker
from sr_lsp.config.rubric import Way, fill
from sr_lsp.loop.history import Accepted, History, Iteration
from sr_lsp.loop.replies import BadReplyError, fenced, json_object, object_schema
from sr_lsp.loop.task import Candidate, Question
from sr_lsp.syntax.additions import additions, shown_together
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.moves.catalog import moved
from sr_lsp.syntax.moves.move import Move
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.code import Code
from sr_lsp.tasks.guided.options import Option, options_in
from sr_lsp.tasks.guided.steps import NamingSteps

_MOST_CHOICES, _MOST_HELPERS, _LINES_SHOWN, _LONGEST_LINE = 8, 2, 10, 90
_SURE_OF_A_HELPER = 0.02
"""Lower than for a variable, since a step has many right names."""


@dataclass(frozen=True)
class ChoosingSteps(NamingSteps):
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
        checker = Checker(self.editor.script, neighbours=self.editor.neighbours)
        unit, rubric = draft.unit, self.policy.rubric
        helpers, passed_over = 0, set[str]()
        for _ in range(_MOST_CHOICES):
            options = await asyncio.to_thread(
                options_in, unit, draft.original, rubric, checker, passed_over
            )
            helpers += any(each.move.kind == "extract" for each in options)
            if not options or helpers > _MOST_HELPERS:
                break
            option = await self._picked(options)
            if move := await self._named(unit, option.move):
                unit = moved(unit, move)
            else:
                passed_over.add(option.title)
        return unit

    async def _picked(self, options: list[Option]) -> Option:
        numbers = [*range(1, len(options) + 1)]

        async def read(answer: str) -> Option:
            if (pick := json_object(answer, ["pick"])["pick"]) not in numbers:
                raise BadReplyError("picks none of the numbers")
            return options[numbers.index(pick)]

        listed = "\n".join(f"{at}. {e.title}" for at, e in zip(numbers, options, strict=True))
        prompt = fill(self.policy.profile.choosing, {"options": listed})
        schema = object_schema({"pick": {"type": "integer", "enum": numbers}})
        question = Question("rewrite", prompt, schema, 20, prompt, is_terse=True)
        return await self.ask(question, read) if options[1:] else options[0]

    async def _named(self, unit: Unit, move: Move) -> Move | None:
        """None if it is an extraction, and the model has no name for it."""
        if move.kind != "extract":
            return move
        lines = [unit.module.lines[at].rstrip() for at in range(move.first, move.last + 1)]
        shown = textwrap.dedent("\n".join(filter(None, lines))).split("\n")[:_LINES_SHOWN]
        values = {
            "lines": "\n".join(each[:_LONGEST_LINE] for each in shown),
            "name": "step",
            "role": "a function that runs these lines",
        }
        if name := await self.name_for(values, "rewrite", _SURE_OF_A_HELPER):
            with contextlib.suppress(RefusedError):
                moved(unit, named := replace(move, name=f"_{name}"))
                # A step that has its function's name would say nothing.
                is_new = all(name != each.name.strip("_") for each in unit.functions)
                return named if is_new else None
        return None
