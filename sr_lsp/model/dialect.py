"""The request parameters that a server accepts, learnt from what it refuses."""

import json
import re
import sys
from dataclasses import dataclass, replace
from typing import Any

from sr_lsp.model.chat import Request, estimate_prompt

_ROOMS = (8000, 24_000, 60_000)
"""For thinking, on top of the answer's limit. The last keeps within most models' 64,000."""


@dataclass(frozen=True)
class Dialect:
    limit_key: str = "max_tokens"
    takes_temperature: bool = True
    takes_seed: bool = True
    takes_stop: bool = True
    reports_usage: bool = True
    reports_odds: bool = True
    json_mode: str = "json_schema"
    effort: str | None = None
    thinking_tokens: int = 0
    """Room on top of the answer's limit, for a model that thinks before it answers."""
    most_tokens: int = sys.maxsize
    context_tokens: int | None = None
    """As the server has stated it, in refusing a limit that did not fit."""

    @classmethod
    def at(cls, effort: str | None) -> "Dialect":
        if effort in (None, "none"):
            return cls(effort=effort)
        room = _ROOMS[1] if effort in ("high", "xhigh", "max") else _ROOMS[0]
        return cls(effort=effort, thinking_tokens=room)

    def thinking(self) -> "Dialect":
        return replace(self, thinking_tokens=self.thinking_tokens or _ROOMS[0])

    def with_more_room(self) -> "Dialect":
        room = next((each for each in _ROOMS if each > self.thinking_tokens), _ROOMS[-1])
        return replace(self, thinking_tokens=room)

    def limit(self, request: Request) -> int:
        limit = request.max_tokens + self.thinking_tokens
        if self.context_tokens:
            spare = self.context_tokens - estimate_prompt(request.messages)
            limit = min(limit, max(spare, request.max_tokens))
        return min(limit, self.most_tokens)

    def parameters(self, request: Request) -> dict[str, Any]:
        messages = [{"role": each.role, "content": each.content} for each in request.messages]
        sent: dict[str, Any] = {
            "messages": messages,
            self.limit_key: self.limit(request),
        }
        if self.effort:
            sent["reasoning_effort"] = self.effort
        if self.takes_temperature:
            sent["temperature"] = request.temperature
        if self.takes_seed and request.seed is not None:
            sent["seed"] = request.seed
        # Servers apply it to the thinking too, which would end the reply before its answer.
        if self.takes_stop and request.stop and not self.thinking_tokens:
            sent["stop"] = [request.stop]
        if self.reports_odds and request.wants_odds:
            sent |= {"logprobs": True, "top_logprobs": 1}
        if self.reports_usage:
            sent["stream_options"] = {"include_usage": True}
        if request.sent_schema and self.json_mode == "json_schema":
            schema = {"name": "reply", "strict": True, "schema": request.sent_schema}
            sent["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif request.sent_schema:
            messages[-1]["content"] += (
                f"\nReply in json, to this schema: {json.dumps(request.sent_schema)}"
            )
            if self.json_mode:
                sent["response_format"] = {"type": self.json_mode}
        return sent

    def after_refusal(self, complaint: str, request: Request) -> "Dialect | None":
        """The dialect to try next, or None if no parameter of ours explains the complaint."""
        complaint = complaint.lower()
        if re.search(r"max_?(completion_|output_?)?tokens|completion tokens", complaint):
            # Each server words its ceiling in its own way, and may quote our limit beside it.
            stated = map(int, re.findall(r"(?<![\w.-])\d{4,6}(?![\w-])", complaint))
            if lower := [each for each in stated if each < self.limit(request)]:
                return replace(self, most_tokens=max(lower))
        if "max_tokens" in complaint and self.limit_key == "max_tokens":
            return replace(self.thinking(), limit_key="max_completion_tokens")
        for words, change in _FALLBACKS:
            if any(word in complaint for word in words):
                changed = replace(self, **change)
                if changed != self:
                    return changed
        about_json = any(word in complaint for word in _JSON_WORDS)
        if request.sent_schema and self.json_mode and about_json:
            return replace(self, json_mode="json_object" if self.json_mode == "json_schema" else "")
        return None


_JSON_WORDS = ("response_format", "json", "schema", "grammar")
_FALLBACKS: list[tuple[tuple[str, ...], dict[str, Any]]] = [
    (("temperature",), {"takes_temperature": False}),
    (("logprobs",), {"reports_odds": False}),
    (("seed",), {"takes_seed": False}),
    (("stop",), {"takes_stop": False}),
    (("stream_options", "include_usage"), {"reports_usage": False}),
]
