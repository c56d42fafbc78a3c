"""A model that the editor provides, such as Copilot's. It has no key, URL or JSON mode."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass

from sr_lsp.base import limits
from sr_lsp.base.completion import Complete, Failure, Prompt
from sr_lsp.base.errors import ContextOverflowError, ModelError
from sr_lsp.base.text import printable
from sr_lsp.model.chat import Reply, Request, estimate_prompt, estimate_tokens
from sr_lsp.model.dialect import Dialect

_DIALECT = Dialect(json_mode="").thinking()
"""An editor does not say whether its model thinks, so there is room for that."""
_OVERFLOW = re.compile(r"token limit|too many tokens|too long|context.(size|length|window)", re.I)
_REFUSALS = {
    "consent": "The editor did not let Self-Refine use {}. Run again and allow it, or choose "
    "another model.",
    "quota": "The quota for {} is spent. Wait for it to renew, or choose another model.",
    "missing": "The editor has no model {}. Sign in to its provider, or choose another model.",
}


@dataclass
class EditorModel:
    name: str
    context_tokens: int
    request_seconds: float
    ask: Complete

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        messages = _DIALECT.parameters(request)["messages"]
        try:
            async with asyncio.timeout(self.request_seconds):
                text = await self.ask(Prompt(self.name, messages, _DIALECT.limit(request)), on_text)
        except TimeoutError:
            late = f"{self.name} did not answer in time. Try again, or raise request-seconds."
            raise ModelError(late, cure="timeout") from None
        if isinstance(text, Failure):
            raise self._explained(text)
        kept = text[: limits.REPLY_CHARACTERS]
        return Reply(kept, kept == text, estimate_prompt(request.messages), estimate_tokens(kept))

    def _explained(self, failure: Failure) -> ModelError:
        if refusal := _REFUSALS.get(failure.kind or ""):
            return ModelError(refusal.format(self.name), cure="model")
        if _OVERFLOW.search(failure.message):
            return ContextOverflowError(f"The prompt is too long for {self.name}.")
        said = printable(" ".join(failure.message.split()))[:300]
        cure = "Try again, or choose another model."
        return ModelError(f"{self.name} failed in the editor ({said}). {cure}", cure="model")
