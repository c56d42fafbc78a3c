"""The model's state after a fixed prompt, kept on disk so that no later run reads it again."""

import asyncio
import contextlib
import hashlib
from collections.abc import Callable

import httpx2

from sr_lsp.model.chat import Message, Model, Reply, Request
from sr_lsp.model.embedded.process import Runtime

_MOST_KEPT = 12
"""Each takes some tens of megabytes."""


class Primed:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self.name, self.context_tokens = model.name, model.context_tokens
        self._model, self._runtime = model, runtime
        self._read: set[str] = set()
        """The runtime remembers these by itself."""
        self._turn = asyncio.Lock()

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """One at a time, as the runtime works anyway, so that a saved state has no user's text."""
        prefix = request.messages[: request.fixed]
        name = hashlib.sha256(ascii([self._runtime.identity, prefix]).encode()).hexdigest()[:24]
        async with self._turn:
            if prefix and name not in self._read and not await self._ask("restore", name):
                alone = Request([*prefix, Message("user", ".")], 1, 0)
                await self._model.complete(alone, lambda _: None)
                await self._save(name)
            self._read.add(name)
            return await self._model.complete(request, on_text)

    async def _save(self, name: str) -> None:
        await self._ask("save", name)
        with contextlib.suppress(OSError):  # Another process may be tidying up too.
            kept = sorted(self._runtime.states.iterdir(), key=lambda each: each.stat().st_mtime)
            for each in kept[:-_MOST_KEPT]:
                each.unlink()

    async def _ask(self, action: str, name: str) -> bool:
        """A state that is missing or damaged is only worked out again."""
        address = f"{self._runtime.base_url.removesuffix('/v1')}/slots/0?action={action}"
        headers = {"Authorization": f"Bearer {self._runtime.token}"}
        with contextlib.suppress(httpx2.HTTPError):
            async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
                answer = await client.post(address, json={"filename": name}, headers=headers)
            return answer.is_success
        return False
