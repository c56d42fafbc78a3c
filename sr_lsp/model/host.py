"""Turn settings into a model that is ready to answer, and keep it between runs."""

import asyncio
import contextlib
import importlib
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sr_lsp.base.completion import Complete
from sr_lsp.base.errors import InputError, ModelError
from sr_lsp.config.settings import Settings
from sr_lsp.model.chat import Model, Pair
from sr_lsp.model.editor import EditorModel
from sr_lsp.model.embedded.catalog import Weights, find_weights
from sr_lsp.model.embedded.process import (
    Runtime,
    require_it_to_load,
    require_runtime,
    start_runtime,
)

if TYPE_CHECKING:
    from sr_lsp.model.endpoint import Endpoint


@dataclass(frozen=True)
class Preparation:
    """How a front end takes part in getting a model ready."""

    may_download: Callable[[str], Awaitable[bool]]
    """Is told what the download costs."""
    on_progress: Callable[[str, int, int], None] = lambda *_: None
    """The stage, the work done and its total, which is 0 if unknown."""
    on_ready: Callable[[str], None] = lambda _: None
    """Is given a line that tells the user which model it is."""


@dataclass
class _Loaded:
    endpoint: "Endpoint"
    runtime: Runtime | None
    description: str
    model: Model
    """The endpoint, or what stands in front of it."""
    users: int = 0
    unloading: asyncio.Task[None] | None = None


class ModelHost:
    def __init__(self, idle_seconds: float = 300, editor: Complete | None = None) -> None:
        self._idle_seconds, self._editor = idle_seconds, editor
        self._loaded: dict[tuple[object, ...], _Loaded] = {}
        self._loading = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def model(self, settings: Settings, how: Preparation) -> AsyncIterator[Model]:
        async with self._one(settings, how) as (refiner, description):
            if not settings.critic:
                how.on_ready(description)
                yield refiner
                return
            async with self._one(settings.critic, how) as (critic, of_critic):
                how.on_ready(f"{description}, critiqued by {of_critic}")
                yield Pair(refiner, critic)

    @contextlib.asynccontextmanager
    async def _one(self, settings: Settings, how: Preparation) -> AsyncIterator[tuple[Model, str]]:
        """With its description."""
        if name := settings.editor_model:
            if not self._editor:
                raise InputError(
                    f"Only an editor can reach {name}. Move editor-model to the editor's settings."
                )
            model = EditorModel(name, settings.context, settings.request_seconds, self._editor)
            yield model, f"{name}, through the editor"
            return
        where = settings.base_url, settings.model, settings.api_key
        key = (*where, settings.context, settings.request_seconds, settings.reasoning_effort)
        async with self._loading:
            loaded = self._loaded.get(key)
            if loaded and loaded.unloading:
                loaded.unloading.cancel()
            if loaded and loaded.runtime and not loaded.runtime.is_running:
                await _unload(self._loaded.pop(key))
                loaded = None
            if not loaded:
                opening = _connect(settings) if settings.base_url else _embed(settings, how)
                loaded = self._loaded[key] = await opening
        loaded.users += 1
        try:
            yield loaded.model, loaded.description
        finally:
            loaded.users -= 1
            if not loaded.users and self._loaded.get(key) is loaded:
                loaded.unloading = asyncio.create_task(self._unload_when_idle(key))

    def runtimes(self) -> list[Runtime]:
        return [loaded.runtime for loaded in self._loaded.values() if loaded.runtime]

    async def close(self) -> None:
        while self._loaded:
            _, loaded = self._loaded.popitem()
            if loaded.unloading:
                loaded.unloading.cancel()
            await _unload(loaded)

    async def _unload_when_idle(self, key: tuple[object, ...]) -> None:
        await asyncio.sleep(self._idle_seconds)
        if loaded := self._loaded.pop(key, None):
            await _unload(loaded)


@contextlib.asynccontextmanager
async def only_model(settings: Settings, how: Preparation) -> AsyncIterator[Model]:
    """For a command, which has no later run to keep it for."""
    host = ModelHost()
    try:
        async with host.model(settings, how) as model:
            yield model
    finally:
        await host.close()


async def _unload(loaded: _Loaded) -> None:
    if loaded.runtime:
        await loaded.runtime.stop()
    await loaded.endpoint.close()


async def served_models(settings: Settings) -> list[str]:
    endpoint = _endpoint(settings)
    try:
        return await endpoint.served_models()
    finally:
        await endpoint.close()


def _endpoint(settings: Settings) -> "Endpoint":
    from sr_lsp.model.endpoint import Endpoint

    assert settings.base_url
    return Endpoint(
        settings.base_url,
        settings.model or "",
        settings.api_key,
        settings.context,
        settings.request_seconds,
        settings.reasoning_effort,
    )


async def _import_the_client() -> None:
    """Importing openai takes a second, in which an editor must still get answers."""
    await asyncio.to_thread(importlib.import_module, "sr_lsp.model.endpoint")


async def _connect(settings: Settings) -> _Loaded:
    await _import_the_client()
    from sr_lsp.model.complaints import offered

    endpoint = _endpoint(settings)
    if not settings.model:
        async with contextlib.AsyncExitStack() as on_failure:
            on_failure.push_async_callback(endpoint.close)
            served = await endpoint.served_models()
            if len(served) != 1:
                raise InputError(
                    f"{endpoint.address} serves {len(served)} models. Name one with --model or "
                    f"SR_LSP_MODEL{': ' + offered(served) if served else ''}.",
                    cure="model",
                )
            endpoint.name = served[0]
            on_failure.pop_all()
    return _Loaded(endpoint, None, f"{endpoint.name} at {endpoint.address}", endpoint)


async def _embed(settings: Settings, how: Preparation) -> _Loaded:
    require_runtime()
    weights = await asyncio.to_thread(find_weights, settings.model)
    if weights.files:
        await require_it_to_load()
        if not await how.may_download(weights.cost()):
            raise ModelError(
                "No model was downloaded. To use a server instead, set baseUrl.", cure="model"
            )
        await _download(weights, how)
    how.on_progress(f"Loading {weights.name}", 0, 0)
    runtime, _ = await asyncio.gather(
        start_runtime(weights.path, settings.context), _import_the_client()
    )
    from sr_lsp.model.embedded.prefixes import Primed
    from sr_lsp.model.endpoint import Endpoint

    endpoint = Endpoint(
        runtime.base_url,
        weights.name,
        runtime.token,
        settings.context,
        settings.request_seconds,
        settings.reasoning_effort,
    )
    return _Loaded(endpoint, runtime, f"{weights.name} (embedded)", Primed(endpoint, runtime))


async def _download(weights: Weights, how: Preparation) -> None:
    loop, cancelled = asyncio.get_running_loop(), threading.Event()
    shown = None

    def report(stage: str, done: int, total: int) -> None:
        nonlocal shown
        if cancelled.is_set():
            raise asyncio.CancelledError
        if (step := (stage, done * 200 // total)) != shown:
            shown = step
            loop.call_soon_threadsafe(how.on_progress, f"{stage} {weights.name}", done, total)

    def work() -> None:
        from sr_lsp.model.embedded.download import download

        download(weights, report)

    try:
        await asyncio.to_thread(work)
    finally:
        cancelled.set()
