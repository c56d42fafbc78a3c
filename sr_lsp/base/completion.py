"""What passes between the engine and an editor that provides a model."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Prompt:
    model: str
    messages: list[dict[str, str]]
    """Each with `role` and `content`."""
    max_tokens: int


@dataclass(frozen=True)
class Failure:
    kind: str | None
    """`consent`, `quota` or `missing`, if the editor said which."""
    message: str


Complete = Callable[[Prompt, Callable[[str], None]], Awaitable[str | Failure]]
"""Asks the editor, and passes each piece on as it comes. Cancelling it stops the model."""
