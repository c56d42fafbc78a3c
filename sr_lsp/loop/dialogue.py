"""One question at a time to the model, with one repair, and with the cost counted."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from sr_lsp.base.errors import ContextOverflowError
from sr_lsp.config.rubric import Profile, Turn
from sr_lsp.loop.conversation import Conversation
from sr_lsp.loop.replies import BadReplyError, answer_in
from sr_lsp.loop.task import Question, RejectedError
from sr_lsp.model.chat import Message, Model, Reply, Request, estimate_prompt

T = TypeVar("T")
_VARYING_TEMPERATURE = 0.5
"""At least this for a repair or a second candidate: at zero, a model says the same again."""


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def computed_tokens(self) -> int:
        return self.tokens - self.cached_tokens

    def after(self, reply: Reply) -> "Usage":
        return Usage(
            self.calls + 1,
            self.input_tokens + reply.input_tokens,
            self.cached_tokens + reply.cached_tokens,
            self.output_tokens + reply.output_tokens,
            self.seconds,
        )


class Dialogue:
    def __init__(
        self, model: Model, profile: Profile, system: str, on_text: Callable[[str, str], None]
    ) -> None:
        self.model = model
        self._context_tokens = model.context_tokens
        self._profile = profile
        self._on_text = on_text
        self._system = system
        self._conversation = Conversation(system, profile.examples)
        self._sends_schemas = profile.guided
        """Each would start another cached prefix, so they wait until the model shows the need."""
        self.spent, self._since = Usage(), time.monotonic()
        self.odds: Sequence[float] = ()
        """Of the last reply's tokens, if its question wanted them and the server gave them."""
        self._waited = 0.0
        self._most_waited: float | None = None

    @property
    def usage(self) -> Usage:
        return replace(self.spent, seconds=self.spent.seconds + time.monotonic() - self._since)

    @property
    def model_usage(self) -> Usage:
        """With only the seconds that were spent waiting for the model."""
        return replace(self.spent, seconds=self._waited)

    @contextlib.contextmanager
    def within(self, seconds: float | None) -> Iterator[None]:
        """Once the model has taken that long, a question raises TimeoutError."""
        self._most_waited = None if seconds is None else self._waited + seconds
        try:
            yield
        finally:
            self._most_waited = None

    def in_view(self) -> list[Turn]:
        """The exchanges so far, if there is room to go on for a round with none left out."""
        return self._conversation.turns_within(int(self._context_tokens * 0.4))

    def pause(self) -> Usage:
        self.spent, self._since = self.usage, time.monotonic()
        return self.spent

    def resume(self, model: Model) -> None:
        """The pause is not counted. The model may have been loaded again."""
        self.model, self._since = model, time.monotonic()

    def suppose(self, question: Question, answer: str) -> None:
        """Put an exchange in view with no call. The model reads it with the next question."""
        self._remember(question, answer)

    def forget_last(self) -> None:
        self._conversation.drop_last()

    async def ask(
        self,
        question: Question,
        read: Callable[[str], Awaitable[T]],
        merit: Callable[[T], float] = lambda _: 0,
    ) -> T:
        """The best reply as `read` understands it. Raises BadReplyError if the repair fails too."""
        pending = [Message("user", question.prompt)]
        temperature = max(self._profile.temperature, question.least_temperature)
        varied = max(temperature, _VARYING_TEMPERATURE)
        replies = await self._awaited(
            self._send(question, pending, varied if number else temperature, number or None)
            for number in range(question.replies)
        )
        try:
            return await self._best_of(question, replies, read, merit)
        except BadReplyError as error:
            self._sends_schemas |= bool(question.schema)
            pending += [
                Message("assistant", replies[0].text.strip()[:300] or "..."),
                Message(
                    "user", f"Your reply {error}. Answer again, briefly, in the form asked for."
                ),
            ]
        replies = await self._awaited([self._send(question, pending, varied, None)])
        return await self._best_of(question, replies, read, merit)

    async def _awaited(self, calls: Iterable[Coroutine[Any, Any, Reply]]) -> list[Reply]:
        began, most = time.monotonic(), self._most_waited
        try:
            async with asyncio.timeout(None if most is None else most - self._waited):
                return await _side_by_side(calls)
        finally:
            self._waited += time.monotonic() - began

    async def _best_of(
        self,
        question: Question,
        replies: list[Reply],
        read: Callable[[str], Awaitable[T]],
        merit: Callable[[T], float],
    ) -> T:
        """They are read one after another, since reading may take a timing."""
        taken: list[tuple[str, T]] = []
        refused: list[tuple[str, RejectedError]] = []
        unusable: list[BadReplyError] = []
        for reply in {each.text: each for each in replies}.values():
            try:
                answer = self._answer(question, reply)
                taken.append((answer, await read(answer)))
            except RejectedError as error:
                refused.append((answer, error))
            except BadReplyError as error:
                unusable.append(error)
        if taken:
            answer, best = max(taken, key=lambda each: merit(each[1]))
            self._remember(question, answer)
            return best
        if refused:
            self._remember(question, refused[0][0])  # So that the mistake is not made twice.
        raise refused[0][1] if refused else unusable[0]

    def _answer(self, question: Question, reply: Reply) -> str:
        if not reply.complete:
            raise BadReplyError("was cut short")
        answer = answer_in(reply.text, question.subject)
        if not question.is_terse and self._copies_an_example(answer, question):
            raise BadReplyError("copies the example instead of answering")
        return answer

    def _remember(self, question: Question, answer: str) -> None:
        if question.demonstration:
            return
        kept = answer if question.schema else "(a rewrite, left out here)"
        brief = Turn(f"({question.stage}, of an earlier version)", kept[:400])
        self._conversation.add(Turn(question.prompt, answer), brief, shows_work=question.shows_work)

    def _copies_an_example(self, answer: str, question: Question) -> bool:
        subject, shown = question.subject, question.demonstration
        examples = (shown,) if shown else self._profile.examples
        # Work that is an example's own may well get its answer. A first draft has only its prompt.
        asked = _squeezed(subject or question.prompt)
        if any(asked in _squeezed(turn.user + turn.assistant) for turn in examples):
            return False
        copied = (_squeezed(turn.assistant) for turn in examples)
        return any(e in _squeezed(answer) and 3 * len(e) > min(60, len(answer)) for e in copied)

    async def _send(
        self, question: Question, pending: list[Message], temperature: float, seed: int | None
    ) -> Reply:
        overflow, shown = None, question.demonstration
        conversation = Conversation(self._system, (shown,)) if shown else self._conversation
        while True:
            limit = min(question.max_tokens, self._context_tokens // 2)
            room = self._context_tokens - limit
            try:
                messages = conversation.ending_with(pending, room, shows_work=question.shows_work)
            except ContextOverflowError as error:
                raise ContextOverflowError(str(overflow or error), self._context_tokens) from None
            self._on_text(question.stage, "")
            try:
                reply = await self.model.complete(
                    Request(
                        messages,
                        limit,
                        temperature,
                        question.schema,
                        seed,
                        question.stop,
                        question.stage == "critique",
                        "prompt" if question.schema and not self._sends_schemas else None,
                        question.wants_odds,
                        conversation.fixed,
                    ),
                    lambda text: self._on_text(question.stage, text),
                )
            except ContextOverflowError as error:
                overflow, smaller = error, int((estimate_prompt(messages) + limit) * 0.8)
                self._context_tokens = min(error.context_tokens or smaller, smaller)
            else:
                self.spent, self.odds = self.spent.after(reply), reply.odds
                return reply


async def _side_by_side(calls: Iterable[Coroutine[Any, Any, Reply]]) -> list[Reply]:
    tasks = [asyncio.create_task(each) for each in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def _squeezed(text: str) -> str:
    return "".join(text.split())
