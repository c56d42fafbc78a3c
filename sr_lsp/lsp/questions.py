"""The questions that wait for a code action, in an editor that cannot show a question itself."""

import asyncio
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sr_lsp.base.errors import InputError


@dataclass(frozen=True)
class Question:
    text: str
    choices: Sequence[str]
    answer: asyncio.Future[str]


class Questions:
    def __init__(self) -> None:
        self.open: dict[str, Question] = {}
        self.on_change: Callable[[], None] = lambda: None

    async def wait_for(self, text: str, choices: Sequence[str]) -> str:
        key, answer = str(uuid.uuid4()), asyncio.get_running_loop().create_future()
        question = self.open[key] = Question(text, choices, answer)
        self.on_change()
        try:
            return await question.answer
        finally:
            del self.open[key]
            self.on_change()

    def answer(self, key: str, choice: str) -> None:
        """Several runs may wait on the same question, and one answer serves them all."""
        if not (asked := self.open.get(key)):
            raise InputError("that question is no longer open.")
        if choice not in asked.choices:
            raise InputError(f"the answer must be one of: {', '.join(asked.choices)}.")
        for each in self.open.values():
            if each.text == asked.text and not each.answer.done():
                each.answer.set_result(choice)
