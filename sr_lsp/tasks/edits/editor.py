"""What makes the typed edits that a model asks for."""

from collections.abc import Sequence
from typing import Protocol

from sr_lsp.model.chat import Schema
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.scopes import Binding


class Editor(Protocol):
    def schema(self, draft: Draft, unclear: Sequence[Binding], wants_words: bool) -> Schema | None:
        """The edits on offer, or None if there are none to make."""

    def apply(self, draft: Draft, answer: str) -> tuple[Draft, list[str]]:
        """The draft with every edit that passes, and the reason for each that does not."""

    def can_rename(self, draft: Draft, binding: Binding) -> bool: ...
