"""A model behind an OpenAI-compatible endpoint."""

import asyncio
import ipaddress
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from sr_lsp.errors import ContextOverflowError, ModelError
from sr_lsp.model.chat import Reply, Request, estimate_prompt, estimate_tokens
from sr_lsp.model.dialect import REASONING_TOKENS, Dialect
from sr_lsp.text import printable

_DEADLINE_SECONDS = 900
"""For one whole call: keep-alive pings would defeat a read timeout."""
_MAX_BLANKS = 200
_MAX_CHARACTERS_PER_TOKEN = 16
_OVERFLOW = re.compile(r"context.(size|length|window)|too many tokens|prompt is too long", re.I)
_CURES = {
    401: "Set SR_LSP_API_KEY to a key for this endpoint.",
    403: "Check that the key may use this model.",
    404: "Check the model's name, and the base URL, which usually ends in /v1.",
    429: "Wait and try again, or check the account's quota.",
}
_HARMLESS_HEADERS = {"host", "accept", "accept-encoding", "connection", "user-agent"}


class Endpoint:
    def __init__(self, base_url: str, name: str, api_key: str | None, context_tokens: int) -> None:
        self.name = name
        self.context_tokens = context_tokens
        self._key = api_key
        self.address = re.sub(r"//[^/]*@|\?.*", lambda m: "//" * m[0].startswith("/"), base_url)
        self._dialect = Dialect()
        self._client = openai.AsyncOpenAI(
            base_url=base_url,
            api_key=api_key or "none",
            timeout=httpx2.Timeout(_DEADLINE_SECONDS, connect=10),
            http_client=httpx2.AsyncClient(
                trust_env=not _is_loopback(base_url), event_hooks={"request": [self._own_headers]}
            ),
        )

    async def close(self) -> None:
        await self._client.close()

    async def served_models(self) -> list[str]:
        try:
            return [model.id async for model in self._client.models.list(timeout=20)]
        except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
            raise self._explained(error) from error

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        while True:
            try:
                async with asyncio.timeout(_DEADLINE_SECONDS):
                    return await self._stream(request, on_text)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                complaint = str(error.body or error.message)
                if _OVERFLOW.search(complaint):
                    raise self._overflow(_stated_context(complaint)) from error
                if not (dialect := self._dialect.after_refusal(complaint, request)):
                    raise self._explained(error) from error
                self._dialect = dialect
            except (openai.OpenAIError, httpx2.HTTPError, TimeoutError, ValueError) as error:
                raise self._explained(error) from error

    async def _stream(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        limit = (request.max_tokens + self._dialect.reasoning_tokens) * _MAX_CHARACTERS_PER_TOKEN
        stream = await self._client.chat.completions.create(
            model=self.name, stream=True, **self._dialect.parameters(request)
        )
        text, finish, usage, thought = "", None, None, 0
        async with stream:
            try:
                async for chunk in stream:
                    usage = chunk.usage or usage
                    for choice in chunk.choices or ():
                        finish = choice.finish_reason or finish
                        thought += len(_reasoning(choice.delta))
                        if piece := getattr(choice.delta, "content", None):
                            text += piece
                            on_text(piece)
                    if len(text) + thought > limit or len(text) - len(text.rstrip()) > _MAX_BLANKS:
                        finish = "length"
                        break
            except (httpx2.TransportError, openai.APIConnectionError):
                finish = None
        if thought or text.lstrip().startswith("<think>"):
            self._dialect = replace(self._dialect, reasoning_tokens=REASONING_TOKENS)
        sent = estimate_prompt(request.messages)
        read = (usage and usage.prompt_tokens) or sent
        if 1000 <= read < sent * 0.45:
            # Ollama cuts a long prompt and answers as if all were well.
            raise self._overflow(read)
        written = (usage and usage.completion_tokens) or estimate_tokens(text)
        return Reply(text, finish == "stop", read, written)

    async def _own_headers(self, request: httpx2.Request) -> None:
        """The openai package adds headers from OPENAI_* variables, meant for another endpoint."""
        for name in list(request.headers):
            if name not in _HARMLESS_HEADERS and not name.startswith("content-"):
                del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _overflow(self, context_tokens: int | None) -> ContextOverflowError:
        return ContextOverflowError(
            f"The prompt is too long for {self.name} at {self.address}. Select less code, or "
            "raise the server's context size (for Ollama, OLLAMA_CONTEXT_LENGTH).",
            context_tokens,
        )

    def _explained(self, error: Exception) -> ModelError:
        if isinstance(error, openai.APIStatusError):
            body = (
                error.body.get("message", error.body)
                if isinstance(error.body, dict)
                else error.body
            )
            cure = _CURES.get(error.status_code, "Check the server's log and the model's name.")
            cause = f"answered {error.status_code} ({self._quoted(body)})"
        elif isinstance(error, TimeoutError | openai.APITimeoutError):
            cause, cure = "did not answer in time", "Check the server, or use a smaller model."
        elif isinstance(error, openai.APIConnectionError):
            cause, cure = "cannot be reached", "Start the server, or correct the base URL."
        else:
            cause = f"gave no usable answer ({self._quoted(error)})"
            cure = "Check that the base URL is that of an OpenAI-compatible API."
        return ModelError(f"{self.address} {cause}. {cure}")

    def _quoted(self, said: object) -> str:
        text = str(said).replace(self._key, "[key]") if self._key else str(said)
        return printable(" ".join(text.split()))[:300]


def _reasoning(delta: Any) -> str:
    return str(getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None) or "")


def _stated_context(complaint: str) -> int | None:
    match = re.search(r"(?:n_ctx\W+|context (?:length|size) (?:is |of |\())(\d+)", complaint)
    return int(match[1]) if match else None


def _is_loopback(url: str) -> bool:
    """A proxy from the environment cannot reach a server on this machine."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
