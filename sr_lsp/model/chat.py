"""What the loop needs from a model."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

Schema = dict[str, Any]


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float
    schema: Schema | None = None
    seed: int | None = None
    stop: str | None = None
    """Text at which the reply may end."""
    is_critique: bool = False
    described_by: Literal["prompt"] | None = None
    """Set if the prompt's own words describe the schema, which is then not sent.

    OpenAI puts a schema before the messages, so each other schema is another cached prefix.
    """
    wants_odds: bool = False
    fixed: int = 0
    """How many of the first messages are the same in every run, and hold no text of the user's."""

    @property
    def sent_schema(self) -> Schema | None:
        return None if self.described_by else self.schema


@dataclass(frozen=True)
class Reply:
    text: str
    complete: bool
    """Whether the model itself ended it, and not a token limit or a broken stream."""
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    """Those of the input that the server did not have to read again."""
    odds: Sequence[float] = ()
    """How likely the model found each token that has a letter or digit, if the server says."""


class Model(Protocol):
    name: str
    context_tokens: int

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """Stream one reply. Cancelling the call stops the model."""


class Pair:
    """Mixed-Refine: one model critiques, and another does the rest."""

    def __init__(self, refiner: Model, critic: Model) -> None:
        self._refiner, self._critic = refiner, critic
        self.name = f"{refiner.name}, critiqued by {critic.name}"
        self.context_tokens = min(refiner.context_tokens, critic.context_tokens)

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        return await (self._critic if request.is_critique else self._refiner).complete(
            request, on_text
        )


def estimate_tokens(text: str) -> int:
    """A count that few tokenizers exceed: one per short word, digit, sign or run of blanks."""
    return len(re.findall(r" ?[A-Za-z]{1,5}|\s{2,8}|.", text, re.DOTALL))


def estimate_prompt(messages: Sequence[Message]) -> int:
    return sum(estimate_tokens(message.content) + 8 for message in messages)
