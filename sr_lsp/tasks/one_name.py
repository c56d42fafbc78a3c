"""The task of putting one unclear name right, and leaving everything else alone."""

from dataclasses import replace

from sr_lsp.base.finding import Address
from sr_lsp.config.rubric import Way
from sr_lsp.loop.task import Candidate, RejectedError, Wrapped
from sr_lsp.syntax.edits import Rename
from sr_lsp.tasks.code import Code, CodeTask


class OneNameTask(Wrapped[Code]):
    def __init__(self, code: CodeTask, variable: Address) -> None:
        super().__init__(code)
        self._code, self._variable = code, variable

    async def adjusted(self, candidate: Candidate[Code]) -> Candidate[Code]:
        own = tuple(each for each in candidate.findings if each.variable == self._variable)
        is_done = bool(candidate.work.draft.edits)
        return replace(candidate, findings=own, outright=1.0 if is_done else 0.0)

    def nothing_to_gain(self, original: Candidate[Code]) -> str:
        return "" if original.findings else f"`{self._variable[1]}` cannot be renamed safely."

    async def revise(self, current: Candidate[Code], way: Way, reply: str) -> Candidate[Code]:
        made = await self._code.revise(current, way, reply)
        draft = made.work.draft
        wanted = [each for each in draft.edits if isinstance(each, Rename)]
        if not wanted or draft.is_rewrite:
            raise RejectedError(*made.dropped, f"Rename `{self._variable[1]}`, and only that.")
        return await self.adjusted(await self._code.checked(draft.keeping(wanted)))
