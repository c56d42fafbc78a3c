"""What every run in the workshop needs: its model, and a way to tell of its progress."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.config.settings import Settings
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.run import Writing
from sr_lsp.lsp.messages import Front, Mark
from sr_lsp.model.chat import Model
from sr_lsp.model.host import ModelHost, Preparation

_TOKENS_PER_REPORT = 10


@dataclass
class Errand:
    run: str
    front: Front
    host: ModelHost
    _tokens: int = 0

    @contextlib.asynccontextmanager
    async def model(self, settings: Settings) -> AsyncIterator[Model]:
        async def may_download(cost: str) -> bool:
            question = f"Self-Refine needs a model. {cost}"
            return await self.front.ask(question, ["Download", "Not now"]) == "Download"

        def on_progress(stage: str, done: int, total: int) -> None:
            self.report(stage, done * 100 // total if total else None)

        how = Preparation(may_download, on_progress, self.report)
        async with self.host.model(settings, how) as model:
            yield model

    def report(self, message: str, percentage: int | None = None) -> None:
        self.front.on_progress(self.run, message, percentage)

    def report_writing(self, event: Writing) -> None:
        self._tokens = self._tokens + 1 if event.text else 0
        if self._tokens % _TOKENS_PER_REPORT == 0:
            self.report(f"{event.stage}: {f'{self._tokens} tokens' if event.text else 'reading'}")

    def mark(self, marks: list[Mark]) -> None:
        self.front.on_iteration(self.run, marks)


def require_passing(iterations: Sequence[Iteration[Any]], number: int) -> None:
    if not (0 < number < len(iterations) and iterations[number].candidate):
        raise InputError(f"iteration {number} did not pass its checks. Pick another.")
