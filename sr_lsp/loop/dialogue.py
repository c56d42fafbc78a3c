"""One question at a time to the model: with the history, one repair, and the cost counted."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from sr_lsp.errors import ContextOverflowError
from sr_lsp.loop.history import History
from sr_lsp.loop.replies import BadReplyError, answer_in
from sr_lsp.model.chat import Message, Model, Reply, Request, Schema, estimate_prompt
from sr_lsp.rubric import Profile, Turn

T = TypeVar("T")
_REPAIR_TEMPERATURE = 0.5
"""At least this: at zero, a model that failed once would fail again in the same way."""


@dataclass
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def add(self, reply: Reply) -> None:
        self.calls += 1
        self.input_tokens += reply.input_tokens
        self.output_tokens += reply.output_tokens


@dataclass(frozen=True)
class Question:
    stage: str
    prompt: str
    schema: Schema | None
    max_tokens: int
    subject: str
    """The work that the question is about."""
    shows_work: bool = False


class Dialogue:
    def __init__(
        self, model: Model, profile: Profile, system: str, on_text: Callable[[str, str], None]
    ) -> None:
        self._model = model
        self._context_tokens = model.context_tokens
        self._profile = profile
        self._on_text = on_text
        self._history = History(system, profile.examples)
        self._started = time.monotonic()
        self.usage = Usage()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    async def ask(self, question: Question, read: Callable[[str], Awaitable[T]]) -> T:
        """The reply as `read` understands it. Raises BadReplyError if the repair fails too."""
        pending = [Message("user", question.prompt)]
        reply = await self._send(question, pending, self._profile.temperature)
        try:
            return await self._read(question, reply, read)
        except BadReplyError as error:
            pending += [
                Message("assistant", reply.text.strip()[:300] or "..."),
                Message(
                    "user", f"Your reply {error}. Answer again, briefly, in the form asked for."
                ),
            ]
        temperature = max(self._profile.temperature, _REPAIR_TEMPERATURE)
        return await self._read(question, await self._send(question, pending, temperature), read)

    async def _read(
        self, question: Question, reply: Reply, read: Callable[[str], Awaitable[T]]
    ) -> T:
        if not reply.complete:
            raise BadReplyError("was cut short")
        answer = answer_in(reply.text, question.subject)
        if self._copies_an_example(answer, question.subject):
            raise BadReplyError("copies the example instead of answering for this code")
        understood = True
        try:
            return await read(answer)
        except BadReplyError:
            understood = False
            raise
        finally:
            # An answer that is rejected stays too, so that the mistake is not made twice.
            if understood:
                kept = answer if question.schema else "(a rewrite, left out here)"
                brief = Turn(f"({question.stage}, of an earlier version)", kept[:400])
                turn = Turn(question.prompt, answer)
                self._history.add(turn, brief, shows_work=question.shows_work)

    def _copies_an_example(self, answer: str, subject: str) -> bool:
        examples = self._profile.examples
        if any(_squeezed(subject) in _squeezed(turn.user + turn.assistant) for turn in examples):
            return False
        return any(_squeezed(turn.assistant) in _squeezed(answer) for turn in examples)

    async def _send(self, question: Question, pending: list[Message], temperature: float) -> Reply:
        overflow = None
        while True:
            limit = min(question.max_tokens, self._context_tokens // 2)
            room = self._context_tokens - limit
            try:
                messages = self._history.ending_with(pending, room, shows_work=question.shows_work)
            except ContextOverflowError as error:
                raise overflow or error from None
            self._on_text(question.stage, "")
            try:
                reply = await self._model.complete(
                    Request(messages, limit, temperature, question.schema),
                    lambda text: self._on_text(question.stage, text),
                )
            except ContextOverflowError as error:
                overflow, smaller = error, int((estimate_prompt(messages) + limit) * 0.8)
                self._context_tokens = min(error.context_tokens or smaller, smaller)
            else:
                self.usage.add(reply)
                return reply


def _squeezed(text: str) -> str:
    return "".join(text.split())
