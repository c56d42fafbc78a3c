"""The request parameters that a server accepts, learnt from what it refuses."""

import json
import re
import sys
from dataclasses import dataclass, replace
from typing import Any

from sr_lsp.model.chat import Request


@dataclass(frozen=True)
class Dialect:
    limit_key: str = "max_tokens"
    takes_temperature: bool = True
    takes_seed: bool = True
    takes_stop: bool = True
    reports_usage: bool = True
    json_mode: str = "json_schema"
    thinks: bool = False
    thinking_tokens: int = 8000
    """Room on top of the answer's limit, for a model that thinks before it answers."""
    most_tokens: int = sys.maxsize

    def limit(self, request: Request) -> int:
        room = self.thinking_tokens if self.thinks else 0
        return min(request.max_tokens + room, self.most_tokens)

    def parameters(self, request: Request) -> dict[str, Any]:
        messages = [{"role": each.role, "content": each.content} for each in request.messages]
        sent: dict[str, Any] = {
            "messages": messages,
            self.limit_key: self.limit(request),
        }
        if self.takes_temperature:
            sent["temperature"] = request.temperature
        if self.takes_seed and request.seed is not None:
            sent["seed"] = request.seed
        # Servers apply it to the thinking too, which would end the reply before its answer.
        if self.takes_stop and request.stop and not self.thinks:
            sent["stop"] = [request.stop]
        if self.reports_usage:
            sent["stream_options"] = {"include_usage": True}
        if request.schema and self.json_mode == "json_schema":
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            sent["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif request.schema:
            messages[-1]["content"] += (
                f"\nReply in json, to this schema: {json.dumps(request.schema)}"
            )
            if self.json_mode:
                sent["response_format"] = {"type": self.json_mode}
        return sent

    def after_refusal(self, complaint: str, request: Request) -> "Dialect | None":
        """The dialect to try next, or None if no parameter of ours explains the complaint."""
        complaint = complaint.lower()
        most = re.search(r"at most (\d+) completion tokens", complaint)
        if most and int(most[1]) < self.limit(request):
            return replace(self, most_tokens=int(most[1]))
        for words, change in _FALLBACKS:
            if any(word in complaint for word in words):
                changed = replace(self, **change)
                if changed != self:
                    return changed
        about_json = any(word in complaint for word in _JSON_WORDS)
        if request.schema and self.json_mode and about_json:
            return replace(self, json_mode="json_object" if self.json_mode == "json_schema" else "")
        return None


_JSON_WORDS = ("response_format", "json", "schema", "grammar")
_FALLBACKS: list[tuple[tuple[str, ...], dict[str, Any]]] = [
    (("max_tokens",), {"limit_key": "max_completion_tokens", "thinks": True}),
    (("temperature",), {"takes_temperature": False}),
    (("seed",), {"takes_seed": False}),
    (("stop",), {"takes_stop": False}),
    (("stream_options", "include_usage"), {"reports_usage": False}),
]
