"""A model that is sent only what has passed the gate."""

from collections.abc import Callable
from dataclasses import replace

from sr_lsp.model.chat import Model, Reply, Request
from sr_lsp.project.gate.gate import Gate
from sr_lsp.project.gate.placeholders import PLACEHOLDER


class Gated:
    """Whatever keeps requests or replies goes inside this, and so keeps only placeholders."""

    def __init__(self, model: Model, gate: Gate) -> None:
        self.name, self.context_tokens = model.name, model.context_tokens
        self._model, self._gate = model, gate

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        texts, schema = self._gate.data(([e.content for e in request.messages], request.schema))
        pairs = zip(request.messages, texts, strict=True)
        messages = [replace(each, content=text) for each, text in pairs]
        reply = await self._model.complete(
            replace(request, messages=messages, schema=schema), on_text
        )
        text = self._gate.restored(reply.text, is_json=bool(schema))
        # What a model makes up may look like a credential, and must come back to it whole too.
        self._gate.ledger.admit(PLACEHOLDER.sub("", text))
        return replace(reply, text=text)
