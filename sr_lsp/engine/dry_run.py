"""The first request of a run, with no model behind it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sr_lsp.config.settings import Settings
from sr_lsp.engine.plan import Planned
from sr_lsp.engine.refinement import Refinement
from sr_lsp.model.chat import Reply, Request
from sr_lsp.model.dialect import Dialect


class _AskedError(Exception):
    def __init__(self, request: Request) -> None:
        self.request = request


class _Absent:
    def __init__(self, settings: Settings) -> None:
        self.name, self.context_tokens = settings.model or "", settings.context

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        raise _AskedError(request)


async def first_request(
    planned: Sequence[Planned], instruction: str | None = None
) -> dict[str, Any] | None:
    """Its body. The `model` is null where the server or the machine would settle that."""
    for job in (each.job for each in planned):
        settings = replace(job.settings, save_runs=None)
        try:
            await Refinement(replace(job, settings=settings)).run(_Absent(settings), instruction)
        except _AskedError as asked:
            to = (settings.critic if asked.request.is_critique else None) or settings
            sent = Dialect.at(to.reasoning_effort).parameters(asked.request)
            return {"model": to.model, "stream": True, **sent}
    return None
