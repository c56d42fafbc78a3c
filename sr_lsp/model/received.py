"""One reply, as its stream has given it so far."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from sr_lsp.model.chat import estimate_tokens

_MAX_BLANKS = 200
_THINKING = re.compile(r"(?s)\A(\s*<(think|thinking|reasoning)>.*?(</\2>|\Z))")


@dataclass
class Received:
    text: str = ""
    refusal: str = ""
    thought: int = 0
    """The characters of thinking that came apart from the text."""
    finish: str | None = None
    usage: Any = None
    is_from_ollama: bool = False
    odds: list[float] = field(default_factory=list)

    def add(self, chunk: Any) -> str:
        """Gives the chunk's part of the answer. Any field may be null or missing."""
        self.usage, piece = chunk.usage or self.usage, ""
        self.is_from_ollama |= chunk.system_fingerprint == "fp_ollama"
        for choice in chunk.choices or ():
            delta = dict(choice.delta or ())
            self.finish = choice.finish_reason or self.finish
            self.thought += len(str(delta.get("reasoning_content") or delta.get("reasoning") or ""))
            self.refusal += delta.get("refusal") or ""
            tokens = getattr(choice.logprobs, "content", None) or ()
            self.odds += (math.exp(e.logprob) for e in tokens if any(map(str.isalnum, e.token)))
            piece += delta.get("content") or ""
        self.text += piece
        return piece

    def is_endless(self, limit: int) -> bool:
        is_blank = len(self.text) > _MAX_BLANKS and self.text[-_MAX_BLANKS:].isspace()
        return is_blank or len(self.text) + len(self.refusal) + self.thought > limit

    @property
    def answer(self) -> str:
        return _THINKING.sub("", self.text).strip()

    @property
    def read(self) -> int:
        """The prompt's tokens, or 0 if the server does not say."""
        read = self._count("prompt_tokens")
        # Some gateways count only those that were not cached.
        return read + self.cached if self.cached > read else read

    @property
    def cached(self) -> int:
        return self._count("prompt_tokens_details", "cached_tokens")

    @property
    def written(self) -> int:
        """With the thinking, which Gemini counts only in the total."""
        stated = max(self._count("completion_tokens"), self._beyond_the_prompt)
        return stated or estimate_tokens(self.text) + self.thought // 4

    @property
    def has_thought(self) -> bool:
        return bool(
            self.thought
            or _THINKING.match(self.text)
            or self._count("completion_tokens_details", "reasoning_tokens")
            or self._beyond_the_prompt > self._count("completion_tokens")
            or (self.finish == "length" and not self.text)
        )

    @property
    def _beyond_the_prompt(self) -> int:
        return self._count("total_tokens") - self.read

    def _count(self, *path: str) -> int:
        value = self.usage
        for name in path:
            value = getattr(value, name, None)
        return value if isinstance(value, int) else 0
