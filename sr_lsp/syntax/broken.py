"""Read a file that is being typed: the blocks that do not compile are blanked out."""

import re

from sr_lsp.base.text import Lines, margin
from sr_lsp.syntax.module import InvalidSyntaxError, Module

_MOST_REPAIRS = 20
_DEFINITION = re.compile(r"[ \t\f]*(?:async[ \t]+)?def\b")
_CONTINUATION = re.compile(r"[ \t\f]*(?:[)\]}#]|(?:else|elif|except|finally)\b|\s*$)")
_EARLIER_LINE = re.compile(r"(?:indented block after .* |opening parenthesis .* )on line (\d+)")


def without_broken_blocks(text: str, name: str) -> tuple[Module, list[InvalidSyntaxError]]:
    """The rest of the file, every character at its own offset, and the errors that were met.

    Raises InvalidSyntaxError if the errors are too many.
    """
    errors: list[InvalidSyntaxError] = []
    while True:
        try:
            return Module(text, name), errors
        except InvalidSyntaxError as error:
            errors.append(error)
            lines = Lines(text)
            earlier = _EARLIER_LINE.search(error.cause)
            line = min(int(earlier[1]) if earlier else error.line, len(lines)) - 1
            span = lines.span(*_block_around(lines, line))
            blank = re.sub(r"[^\r\n\ufeff]", " ", span.of(text))
            if blank == span.of(text) or len(errors) == _MOST_REPAIRS:
                raise errors[0] from None
            text = text[: span.start] + blank + text[span.end :]


def _block_around(lines: Lines, line: int) -> tuple[int, int]:
    """The outermost function around a line, or else its top-level statement."""
    starts = [at for at in range(line + 1) if not _CONTINUATION.match(lines[at])] or [line]
    enclosing = [starts[-1]]
    for at in reversed(starts):
        if len(margin(lines[at])) < len(margin(lines[enclosing[-1]])):
            enclosing.append(at)
    functions = [at for at in enclosing if _DEFINITION.match(lines[at])]
    first = last = (functions or enclosing)[-1]
    depth = len(margin(lines[first]))
    for at in range(first + 1, len(lines)):
        if at > line and len(margin(lines[at])) <= depth and not _CONTINUATION.match(lines[at]):
            break
        last = at
    while first and lines[first - 1].lstrip().startswith("@"):
        first -= 1
    return first, last
