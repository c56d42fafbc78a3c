"""Asking one of the editor's own language models, through `sr-lsp/complete`."""

import asyncio
import uuid
from collections.abc import Callable

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from sr_lsp.base.completion import Failure, Prompt
from sr_lsp.base.errors import InputError
from sr_lsp.lsp.client import Client


async def complete(
    client: Client, prompt: Prompt, on_text: Callable[[str], object]
) -> str | Failure:
    if not client.declares("srLspModels"):
        raise InputError(
            "this editor offers no models of its own. Clear the editorModel setting.", cure="model"
        )
    key = str(uuid.uuid4())
    params = {
        "id": key,
        "model": prompt.model,
        "messages": prompt.messages,
        "maxTokens": prompt.max_tokens,
    }
    client.listeners[key] = on_text
    try:
        text = getattr(await client.request("sr-lsp/complete", params, key), "text", None)
    except JsonRpcException as error:
        kind = error.data.get("kind") if isinstance(error.data, dict) else None
        return Failure(kind if isinstance(kind, str) else None, error.message)
    except asyncio.CancelledError:
        client.notify(types.CANCEL_REQUEST, types.CancelParams(key))
        raise
    finally:
        del client.listeners[key]
    return text if isinstance(text, str) else Failure(None, "its answer holds no text")
