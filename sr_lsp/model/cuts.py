"""Notice that a server read only part of a prompt, and answered as if all were well.

Ollama drops whole messages from the front, and then tokens of the last. Only its count shows it.
"""

import re
from collections import deque
from collections.abc import Sequence

from sr_lsp.model.chat import Message, Request
from sr_lsp.model.received import Received

_PIECE = re.compile(r"[^\r\n\w]?_*[^\W\d]+|\d{1,3}| ?[^\s\w]+[\r\n]*|\s+")
"""Tokenizers split a text at least this finely before they look anything up."""
_MARGIN = 0.9
_LEAST_BELIEVED = 128
"""A count below this is more likely a gateway's stand-in for one than what a cut has left."""


def least_tokens(messages: Sequence[Message]) -> int:
    """Also below a quarter of the characters, which is the count of a server that only guesses."""
    counts = (min(len(_PIECE.findall(e.content)), len(e.content) // 4) for e in messages)
    return int(_MARGIN * sum(counts))


class Cuts:
    def __init__(self) -> None:
        self._whole: deque[tuple[Request, int]] = deque(maxlen=32)
        """The last requests that were read in full, each with its count."""

    def context_if_cut(self, request: Request, received: Received) -> int | None:
        """The likely size of the server's context, if it did not read all of the request."""
        read, messages = received.read, request.messages
        if read < (1 if received.is_from_ollama else _LEAST_BELIEVED):
            return None
        least = max([least_tokens(messages), *self._from_earlier(request)])
        if read >= least:
            self._whole.append((request, read))
            return None
        if read < least_tokens(messages[-1:]):
            return read
        # What is left says little of the size. It is below the prompt's, and seldom odd.
        return max(read, 1 << (int(least / _MARGIN).bit_length() - 1))

    def _from_earlier(self, request: Request) -> list[int]:
        """A conversation that has only grown has at least the tokens that it had."""
        return [
            read + least_tokens(request.messages[length:])
            for earlier, read in self._whole
            if (length := len(earlier.messages)) < len(request.messages)
            and earlier.messages == request.messages[:length]
            # A server may count the schema too.
            and earlier.sent_schema in (None, request.sent_schema)
        ]
