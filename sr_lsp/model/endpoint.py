"""A model behind an OpenAI-compatible endpoint."""

import asyncio
import contextlib
import ipaddress
import re
import urllib.request
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from sr_lsp.base import limits
from sr_lsp.base.errors import ContextOverflowError, InputError, ModelError
from sr_lsp.base.text import printable
from sr_lsp.model import complaints
from sr_lsp.model.chat import Reply, Request, estimate_prompt, estimate_tokens
from sr_lsp.model.complaints import DroppedError
from sr_lsp.model.cuts import Cuts
from sr_lsp.model.dialect import Dialect
from sr_lsp.model.received import Received

_STREAM_ATTEMPTS = 3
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
        effort: str | None = None,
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
        self._dialect, self._cuts = Dialect.at(effort), Cuts()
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
            listed = self._client.models.list(timeout=20)
            return [self._quoted(model.id) async for model in listed]
        except _FAILURES as error:
            raise self._explained(error) from None

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """A reply whose thinking left no room for its answer is asked for again, with more."""
        read = written = cached = 0
        while True:
            received, asked_in = await self._received(request, on_text)
            self._require_an_answer(request, received)
            read += received.read or estimate_prompt(request.messages)
            written, cached = written + received.written, cached + received.cached
            if not self._has_grown(request, received, asked_in):
                is_complete = received.finish in ("stop", "eos")
                return Reply(received.text, is_complete, read, written, cached, received.odds)
            on_text("")

    async def _received(
        self, request: Request, on_text: Callable[[str], None]
    ) -> tuple[Received, Dialect]:
        """The openai package retries a request that fails; a stream that fails is retried here."""
        attempts = _STREAM_ATTEMPTS
        while True:
            dialect = self._dialect  # A request beside this one may change it meanwhile.
            try:
                # For the whole call, since keep-alive pings would defeat a read timeout.
                async with asyncio.timeout(self._seconds):
                    return await self._stream(request, on_text), dialect
            except (DroppedError, *_FAILURES) as error:
                if complaints.is_overflow(error):
                    self._make_room(request, dialect, complaints.stated_context(error))
                elif isinstance(error, DroppedError) and (attempts := attempts - 1):
                    on_text("")
                elif getattr(error, "status_code", 0) in (400, 422) and (
                    simpler := dialect.after_refusal(complaints.complaint_in(error), request)
                ):
                    self._dialect = simpler
                else:
                    # Without its cause, which may quote the key.
                    raise self._explained(error, await self._particular_cure(error)) from None

    async def _stream(self, request: Request, on_text: Callable[[str], None]) -> Received:
        limit = min(
            self._dialect.limit(request) * _MAX_CHARACTERS_PER_TOKEN, limits.REPLY_CHARACTERS
        )
        stream = await self._client.chat.completions.create(
            model=self.name, stream=True, **self._dialect.parameters(request)
        )
        received = Received()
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

    def _require_an_answer(self, request: Request, received: Received) -> None:
        """One to the whole of the request."""
        if received.refusal or received.finish == "content_filter":
            said = self._quoted(received.refusal or "its content filter")
            raise ModelError(
                f"{self.name} declined ({said}). Try another selection or model.", cure="model"
            )
        if context_tokens := self._cuts.context_if_cut(request, received):
            raise self._overflow(context_tokens)

    def _has_grown(self, request: Request, received: Received, asked_in: Dialect) -> bool:
        """Learn how much the model thinks. True if to ask again would now give it more room."""
        is_cut, limit = received.finish == "length", asked_in.limit(request)
        # Some models think out of sight, and only a short reply at the limit shows it.
        if received.has_thought or (is_cut and len(received.text) < request.max_tokens):
            self._dialect = self._dialect.thinking()
        is_starved = is_cut and estimate_tokens(received.answer) < request.max_tokens
        if not (is_starved and received.has_thought):
            return False
        # A long reply that ends well short of our limit has met one of the server's own.
        is_at_the_servers_limit = 1000 < received.written < 0.8 * limit
        larger = asked_in.with_more_room()
        if larger.limit(request) > limit and not is_at_the_servers_limit:
            room = max(larger.thinking_tokens, self._dialect.thinking_tokens)
            self._dialect = replace(self._dialect, thinking_tokens=room)
            return True
        if not received.answer:
            raise ModelError(
                f"{self.name} thought for {received.written:,} tokens, and had no room left to "
                "answer. Lower reasoning-effort, or raise the server's context size.",
                cure="model",
            )
        return False

    def _make_room(self, request: Request, refused: Dialect, context_tokens: int | None) -> None:
        """Give up room for thinking, if that is what did not fit. Raises otherwise."""
        fitted = replace(refused, context_tokens=context_tokens)
        needed = estimate_prompt(request.messages) + request.max_tokens
        if needed > (context_tokens or 0) or fitted.limit(request) >= refused.limit(request):
            raise self._overflow(context_tokens) from None
        self._dialect = fitted

    async def _particular_cure(self, error: Exception) -> str:
        """Where the setting that is at fault is known, or nothing."""
        if self._dialect.effort and complaints.is_about_effort(error):
            return f"Change or remove reasoning-effort, which is {self._dialect.effort}."
        if complaints.is_about_the_name(error):
            with contextlib.suppress(ModelError):  # Then the usual cure is all that there is.
                served = await self.served_models()
                # A server may go on listing a model that it has retired.
                is_wrong = self.name not in served or getattr(error, "status_code", 0) in (404, 410)
                if is_wrong and (others := [each for each in served if each != self.name]):
                    return f"Name one of its models: {complaints.offered(others, self.name)}."
        return ""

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

    def _explained(self, error: Exception, own_cure: str = "") -> ModelError:
        cause, said, cure, setting = complaints.explained(error, proxied=self._proxied)
        quote = f" ({self._quoted(said)})" if said else ""
        return ModelError(f"{self.address} {cause}{quote}. {own_cure or cure}", cure=setting)

    def _quoted(self, said: str) -> str:
        for secret in self._secrets:
            said = said.replace(secret, "[key]")
        return printable(" ".join(re.sub(r"//\S*@", "//", said).split()))[:300]


def _goes_by_proxy(scheme: str, host: str) -> bool:
    is_set = urllib.request.getproxies().keys() & {scheme, "all"}
    return bool(is_set) and not (_is_loopback(host) or urllib.request.proxy_bypass(host))


def _is_loopback(host: str) -> bool:
    """A proxy from the environment cannot reach a server on this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
