"""Typed edits for a small model: a slot for each that is needed, and guards on what it writes."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from sr_lsp.loop.replies import object_schema
from sr_lsp.metrics.contract import Contract
from sr_lsp.metrics.measures import unexplained
from sr_lsp.model.chat import Schema
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import qualified_name
from sr_lsp.tasks.edits.docstrings import DocstringEdits
from sr_lsp.tasks.edits.typed import TypedEdits, variable_keys
from sr_lsp.tasks.guided.name_guards import tightened, vetted_name
from sr_lsp.tasks.guided.sentences import SENTENCE_SCHEMA, vetted

NAME_CUT_AT = 40
NAME_SCHEMA = {"type": "string", "pattern": f"^[a-z][a-z0-9_]{{2,{NAME_CUT_AT - 1}}}$"}


@dataclass(frozen=True)
class GuidedEdits(TypedEdits):
    names_in_critique: bool = False
    """Whether each name is asked for there, so that asking again is of no use."""

    def schema(self, draft: Draft, unclear: Sequence[Binding], wants_words: bool) -> Schema | None:
        # Names come first and alone: a description written with them in view is more often right.
        unit, keys = draft.unit, variable_keys(draft.unit)
        if unclear and not self.names_in_critique:
            return object_schema(
                {"renames": object_schema({keys[e]: NAME_SCHEMA for e in unclear})}
            )
        # In a script, with no names or callers to go by, a small model's sentence is mostly wrong.
        wanting = unexplained(unit) if wants_words and not self.script else []
        functions = {qualified_name(unit.module, each): SENTENCE_SCHEMA for each in wanting}
        return object_schema({"docstrings": object_schema(functions)}) if functions else None

    def rename(self, draft: Draft, in_base: Binding, new: str) -> Draft:
        if tightened(new) != new:
            with contextlib.suppress(RefusedError):
                return self.rename(draft, in_base, tightened(new))
        new = vetted_name(draft.unit.module, draft.in_unit(in_base), new)
        return super().rename(draft, in_base, new)

    def document(self, draft: Draft, name: str, text: str) -> Draft:
        return super().document(draft, name, vetted(draft.unit.module, text))


class GuidedDocstrings(DocstringEdits):
    def slots(self, contract: Contract) -> dict[str, Schema] | None:
        """It only fills gaps: what the author wrote is likelier right than its words."""
        return dict.fromkeys(contract.missing, SENTENCE_SCHEMA) if contract.complaint else None

    def sentence(self, module: Module, written: str) -> str:
        return vetted(module, super().sentence(module, written))
