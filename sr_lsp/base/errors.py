"""Failures that reach the user. Each message names the cause and the cure."""

from typing import Literal

from sr_lsp.base.editor_words import editor_words

Cure = Literal["key", "model", "endpoint", "timeout", "python"]
"""The setting that would put it right, for which an editor offers a button."""


class UserError(Exception):
    """A failure that is shown as one message, never as a traceback."""

    exit_status = 2

    def __init__(self, message: str = "", *, cure: Cure | None = None) -> None:
        super().__init__(message)
        self.cure = cure

    @property
    def editor_message(self) -> str:
        return editor_words(str(self))


class InputError(UserError):
    """A bad argument, setting, rubric, file or selection."""


class ModelError(UserError):
    """The model could not be fetched, started or reached."""

    exit_status = 4


class ContextOverflowError(ModelError):
    """The prompt does not fit the model's context."""

    def __init__(self, message: str, context_tokens: int | None = None) -> None:
        super().__init__(message, cure="model")
        self.context_tokens = context_tokens


class UnusableRepliesError(ModelError):
    """The model answered, but never in a form that could be used."""


class BudgetSpentError(ModelError):
    """The next request could cost more tokens than the whole run has left."""
