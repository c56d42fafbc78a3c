"""A model behind an OpenAI-compatible endpoint."""

import asyncio
import ipaddress
import re
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from sr_lsp.base import limits
from sr_lsp.base.errors import ContextOverflowError, InputError, ModelError
from sr_lsp.base.text import printable
from sr_lsp.model import complaints
from sr_lsp.model.chat import Reply, Request, estimate_prompt, estimate_tokens
from sr_lsp.model.complaints import DroppedError
from sr_lsp.model.dialect import Dialect

_STREAM_ATTEMPTS = 3
_MAX_BLANKS = 200
_MAX_CHARACTERS_PER_TOKEN = 16
_HARMLESS_HEADERS = {"host", "accept", "accept-encoding", "connection", "user-agent"}
_FAILURES = (
    openai.OpenAIError,
    httpx2.HTTPError,
    TimeoutError,
    AttributeError,
    TypeError,
    ValueError,
)
"""The last three come from an answer that is not of this API."""


class Endpoint:
    def __init__(
        self,
        base_url: str,
        name: str,
        api_key: str | None,
        context_tokens: int,
        request_seconds: float,
    ) -> None:
        self.name, self.context_tokens, self._key = name, context_tokens, api_key
        self._seconds = request_seconds
        url = urlsplit(base_url)
        self.address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        self._query = dict(parse_qsl(url.query))
        secrets = [
            api_key,
            url.password,
            *(v for k, v in self._query.items() if "version" not in k),
        ]
        self._secrets = [each for each in secrets if each]
        self._dialect = Dialect()
        self._proxied = _goes_by_proxy(url.scheme, url.hostname or "")
        try:
            http = httpx2.AsyncClient(
                trust_env=not _is_loopback(url.hostname or ""),
                event_hooks={"request": [self._own_headers]},
            )
        except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
            raise InputError(
                f"The proxy or certificate settings cannot be used ({type(error).__name__}). "
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from error
        self._client = openai.AsyncOpenAI(
            base_url=url._replace(query="").geturl(),
            api_key=api_key or "none",
            default_query=self._query,
            timeout=httpx2.Timeout(None, connect=10),
            http_client=http,
        )

    async def close(self) -> None:
        await self._client.close()

    async def served_models(self) -> list[str]:
        try:
            return [model.id async for model in self._client.models.list(timeout=20)]
        except _FAILURES as error:
            raise self._explained(error) from None

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """The openai package retries a request that fails; a stream that fails is retried here."""
        attempts = _STREAM_ATTEMPTS
        while True:
            try:
                # For the whole call, since keep-alive pings would defeat a read timeout.
                async with asyncio.timeout(self._seconds):
                    return self._reply(request, await self._stream(request, on_text))
            except (DroppedError, *_FAILURES) as error:
                if complaints.is_overflow(error):
                    self._make_room(request, complaints.stated_context(error))
                elif isinstance(error, DroppedError) and (attempts := attempts - 1):
                    on_text("")
                elif getattr(error, "status_code", 0) in (400, 422) and (
                    dialect := self._dialect.after_refusal(complaints.complaint_in(error), request)
                ):
                    self._dialect = dialect
                else:
                    # Without its cause, which may quote the key.
                    raise self._explained(error) from None

    async def _stream(self, request: Request, on_text: Callable[[str], None]) -> "_Received":
        limit = min(
            self._dialect.limit(request) * _MAX_CHARACTERS_PER_TOKEN, limits.REPLY_CHARACTERS
        )
        stream = await self._client.chat.completions.create(
            model=self.name, stream=True, **self._dialect.parameters(request)
        )
        received = _Received()
        async with stream:
            if "html" in stream.response.headers.get("Content-Type", ""):
                raise ValueError("a web page")
            try:
                async for chunk in stream:
                    if piece := received.add(chunk):
                        on_text(piece)
                    if received.is_endless(limit):
                        return replace(received, finish="endless")
            except (httpx2.TransportError, openai.APIError) as error:
                if not received.finish:
                    raise DroppedError(error) from error
        if received.finish in (None, "error"):
            raise DroppedError
        return received

    def _reply(self, request: Request, received: "_Received") -> Reply:
        text, usage = received.text, received.usage
        if received.refusal or received.finish == "content_filter":
            said = self._quoted(received.refusal or "its content filter")
            raise ModelError(
                f"{self.name} declined ({said}). Try another selection or model.", cure="model"
            )
        # Some models think out of sight, and only a short reply at the limit shows it.
        is_starved = received.finish == "length" and len(text) < request.max_tokens
        if received.thought or is_starved or text.lstrip().startswith("<think>"):
            self._dialect = replace(self._dialect, thinks=True)
        sent = estimate_prompt(request.messages)
        read = (usage and usage.prompt_tokens) or sent
        if 1000 <= read < sent * 0.45:
            # Ollama cuts a long prompt and answers as if all were well.
            raise self._overflow(read)
        written = (usage and usage.completion_tokens) or estimate_tokens(text)
        cached = getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", 0) or 0
        return Reply(text, received.finish in ("stop", "eos"), read, written, cached)

    def _make_room(self, request: Request, context_tokens: int | None) -> None:
        """Give up room for thinking, if that is what did not fit. Raises otherwise."""
        spare = (context_tokens or 0) - estimate_prompt(request.messages) - request.max_tokens
        if not (self._dialect.thinks and 0 <= spare < self._dialect.thinking_tokens):
            raise self._overflow(context_tokens) from None
        self._dialect = replace(self._dialect, thinking_tokens=spare)

    async def _own_headers(self, request: httpx2.Request) -> None:
        """The openai package adds headers from OPENAI_* variables, meant for another endpoint."""
        basic = request.headers.get("Authorization", "")
        for name in list(request.headers):
            if name not in _HARMLESS_HEADERS and not name.startswith("content-"):
                del request.headers[name]
        if self._key and "api-version" in self._query:  # Azure's older, dated API.
            request.headers["api-key"] = self._key
        elif self._key or basic.startswith("Basic "):
            request.headers["Authorization"] = f"Bearer {self._key}" if self._key else basic

    def _overflow(self, context_tokens: int | None) -> ContextOverflowError:
        return ContextOverflowError(
            f"The prompt is too long for {self.name} at {self.address}. Raise the server's "
            "context size (for Ollama, OLLAMA_CONTEXT_LENGTH).",
            context_tokens,
        )

    def _explained(self, error: Exception) -> ModelError:
        cause, said, cure, setting = complaints.explained(error, proxied=self._proxied)
        quote = f" ({self._quoted(said)})" if said else ""
        return ModelError(f"{self.address} {cause}{quote}. {cure}", cure=setting)

    def _quoted(self, said: str) -> str:
        for secret in self._secrets:
            said = said.replace(secret, "[key]")
        return printable(" ".join(re.sub(r"//\S*@", "//", said).split()))[:300]


@dataclass
class _Received:
    text: str = ""
    refusal: str = ""
    thought: int = 0
    finish: str | None = None
    usage: Any = None

    def add(self, chunk: Any) -> str:
        """Gives the chunk's part of the answer. Any field may be null or missing."""
        self.usage, piece = chunk.usage or self.usage, ""
        for choice in chunk.choices or ():
            delta = dict(choice.delta or ())
            self.finish = choice.finish_reason or self.finish
            self.thought += len(str(delta.get("reasoning_content") or delta.get("reasoning") or ""))
            self.refusal += delta.get("refusal") or ""
            piece += delta.get("content") or ""
        self.text += piece
        return piece

    def is_endless(self, limit: int) -> bool:
        is_blank = len(self.text) > _MAX_BLANKS and self.text[-_MAX_BLANKS:].isspace()
        return is_blank or len(self.text) + len(self.refusal) + self.thought > limit


def _goes_by_proxy(scheme: str, host: str) -> bool:
    is_set = urllib.request.getproxies().keys() & {scheme, "all"}
    return bool(is_set) and not (_is_loopback(host) or urllib.request.proxy_bypass(host))


def _is_loopback(host: str) -> bool:
    """A proxy from the environment cannot reach a server on this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
