"""A model whose replies are kept on disk, by model, prompt and seed."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from sr_lsp.loop.dialogue import Usage
from sr_lsp.model.chat import Model, Reply, Request
from sr_lsp.model.remembered import remembered

_HINTS = ("wants_odds", "fixed")
"""These follow from the messages, and change no reply's text."""


class CachedModel:
    def __init__(self, model: Model, folder: Path, seed: int) -> None:
        self.name, self.context_tokens = model.name, model.context_tokens
        self._model, self._folder, self._seed = model, folder, seed
        self.usage = Usage()
        """Its seconds are those that the replies took when they were first made."""
        self.waited = 0.0
        """The seconds that were spent on replies this time."""

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        request = replace(request, seed=self._seed + (request.seed or 0))
        asked = {k: v for k, v in asdict(request).items() if v is not None and k not in _HINTS}
        key = json.dumps([self.name, asked])
        path = self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
        started = time.monotonic()
        reply, seconds = await remembered(path, self._model, request, on_text)
        self.waited += time.monotonic() - started
        self.usage = replace(self.usage.after(reply), seconds=self.usage.seconds + seconds)
        return reply
