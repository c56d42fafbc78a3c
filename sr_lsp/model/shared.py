"""One model for many units: a bound on requests and tokens, and replies that outlast the run."""

import asyncio
import contextlib
import hashlib
import shutil
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import platformdirs

from sr_lsp.base.errors import BudgetSpentError
from sr_lsp.model.chat import Model, Reply, Request, estimate_prompt
from sr_lsp.model.remembered import remembered


class Rationed:
    """A request starts only if the most that it can cost is still in the budget."""

    def __init__(self, model: Model, requests: int, tokens: int | None) -> None:
        self.name, self.context_tokens = model.name, model.context_tokens
        self._model, self._requests, self._tokens = model, requests, tokens
        self.spent = 0
        self._reserved: list[int] = []
        self._freed = asyncio.Event()

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        async with self._turn(estimate_prompt(request.messages) + request.max_tokens):
            reply = await self._model.complete(request, on_text)
            self.spent += reply.input_tokens + reply.output_tokens
            return reply

    @contextlib.asynccontextmanager
    async def _turn(self, cost: int) -> AsyncIterator[None]:
        while len(self._reserved) >= self._requests or not self._affords(cost):
            if not self._reserved:
                raise BudgetSpentError(
                    f"The budget of {self._tokens:,} tokens is spent. Raise --total-tokens."
                )
            self._freed.clear()
            await self._freed.wait()
        self._reserved.append(cost)
        try:
            yield
        finally:
            self._reserved.remove(cost)
            self._freed.set()

    def _affords(self, cost: int) -> bool:
        return not self._tokens or self.spent + sum(self._reserved) + cost <= self._tokens


class Journal:
    """The replies of a run that has not ended, in the user's cache."""

    def __init__(self, run: object) -> None:
        self._folder = _home() / _digest(run)

    @property
    def exists(self) -> bool:
        return self._folder.is_dir()

    def of(self, unit: object, model: Model) -> Model:
        return _Replaying(model, self._folder, [model.name, unit])

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


class _Replaying:
    """Replies go by their order, not by the prompt, in which a timing is never the same twice.

    That is safe, since a reply from the journal is read and checked like any other.
    """

    def __init__(self, model: Model, folder: Path, key: list[object]) -> None:
        self.name, self.context_tokens = model.name, model.context_tokens
        self._model, self._folder, self._key = model, folder, key

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        # Once a run asks for another kind of answer, no later reply of the journal fits.
        self._key.append(bool(request.schema))
        path = self._folder / f"{_digest(self._key)}.json"
        reply, _ = await remembered(path, self._model, request, on_text)
        return reply


def _home() -> Path:
    return platformdirs.user_cache_path("sr-lsp") / "unfinished-1"


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:24]
