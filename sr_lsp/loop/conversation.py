"""The conversation. It only grows at its end, so a server can reuse the prefix it has read."""

from dataclasses import dataclass

from sr_lsp.base.errors import ContextOverflowError
from sr_lsp.config.rubric import Turn
from sr_lsp.model.chat import Message, estimate_prompt


@dataclass(frozen=True)
class _Exchange:
    turn: Turn
    brief: Turn
    """What stands in for the turn once there is no room for it."""
    shows_work: bool


class Conversation:
    def __init__(self, system: str, examples: tuple[Turn, ...]) -> None:
        self._system = system
        self._examples = list(examples)
        self._exchanges: list[_Exchange] = []

    @property
    def fixed(self) -> int:
        """How many messages come before the first exchange."""
        return 1 + 2 * len(self._examples)

    def add(self, turn: Turn, brief: Turn, *, shows_work: bool) -> None:
        self._exchanges.append(_Exchange(turn, brief, shows_work))

    def turns_within(self, tokens: int) -> list[Turn]:
        """All of them, or none if the conversation is longer than that."""
        is_short = estimate_prompt(self._messages()) <= tokens
        return [each.turn for each in self._exchanges] if is_short else []

    def drop_last(self) -> None:
        self._exchanges.pop()

    def ending_with(self, pending: list[Message], room: int, *, shows_work: bool) -> list[Message]:
        """All that was said and then `pending`, shortened from its oldest end to fit the room."""
        while estimate_prompt(messages := self._messages() + pending) > room:
            if not self._shorten(keep_work=not shows_work):
                raise ContextOverflowError(
                    "The prompt is too long for the model's context. Use a model with a larger "
                    "one, and set context-tokens to it."
                )
        return messages

    def _messages(self) -> list[Message]:
        messages = [Message("system", self._system)]
        for turn in (*self._examples, *(exchange.turn for exchange in self._exchanges)):
            messages += Message("user", turn.user), Message("assistant", turn.assistant)
        return messages

    def _shorten(self, *, keep_work: bool) -> bool:
        """Abridge the oldest turn; failing that drop it; failing that drop the examples."""
        showing = [at for at, exchange in enumerate(self._exchanges) if exchange.shows_work]
        needed = showing[-1] if keep_work and showing else None
        spare = [at for at in range(len(self._exchanges)) if at != needed]
        for at in spare:
            if (exchange := self._exchanges[at]).turn != exchange.brief:
                self._exchanges[at] = _Exchange(exchange.brief, exchange.brief, shows_work=False)
                return True
        if spare:
            del self._exchanges[spare[0]]
            return True
        had_examples, self._examples = bool(self._examples), []
        return had_examples
