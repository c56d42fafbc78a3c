"""The task of putting one unclear name right, and leaving everything else alone."""

from dataclasses import replace

from sr_lsp.config.rubric import Way
from sr_lsp.loop.naming import name_schema
from sr_lsp.loop.replies import object_schema
from sr_lsp.loop.task import Candidate, RejectedError
from sr_lsp.model.chat import Schema
from sr_lsp.syntax.edits import Rename
from sr_lsp.syntax.scopes import Binding
from sr_lsp.tasks.code import CheckedDraft, CodeTask
from sr_lsp.tasks.edits.typed import variable_keys

_Candidate = Candidate[CheckedDraft]


class OneNameTask:
    def __init__(self, code: CodeTask, variable: Binding) -> None:
        self._code, self._variable = code, variable
        self.context = code.context

    async def original(self) -> _Candidate:
        candidate = await self._code.original()
        key = self._key(candidate)
        own = tuple(each for each in candidate.faults if each.name == key)
        why_not = "" if own else f"`{key}` cannot be renamed safely."
        report = f"Unclear names: {key}"
        naming = self._code.naming(candidate.draft.draft, [self._variable], alone=True)
        return replace(
            candidate, faults=own, report=report, score=0.0, nothing_to_gain=why_not, naming=naming
        )

    def edit_schema(self, current: _Candidate) -> Schema | None:
        return object_schema({"renames": object_schema({self._key(current): name_schema()})})

    async def with_examples(self, candidate: _Candidate, reply: str) -> _Candidate:
        return replace(await self._code.with_examples(candidate, reply), faults=(), score=1.0)

    async def revise(self, current: _Candidate, way: Way, reply: str) -> _Candidate:
        made = await self._code.revise(current, way, reply)
        draft = made.draft.draft
        address = self._variable.address
        wanted = [e for e in draft.edits if isinstance(e, Rename) and e.address == address]
        if not wanted or draft.is_rewrite:
            raise RejectedError(*made.dropped, f"Rename `{self._key(current)}`, and only that.")
        return replace(await self._code.checked(draft.keeping(wanted), []), faults=(), score=1.0)

    def _key(self, original: _Candidate) -> str:
        return variable_keys(original.draft.draft.unit)[self._variable]
