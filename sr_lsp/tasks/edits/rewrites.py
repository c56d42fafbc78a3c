"""From a reply that holds code to a draft."""

import ast
import re
from collections.abc import Sequence

from sr_lsp.base import limits
from sr_lsp.loop.replies import BadReplyError, code_blocks
from sr_lsp.loop.task import RejectedError
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Definition, InvalidSyntaxError, walk
from sr_lsp.syntax.rewrite import parse_reply
from sr_lsp.syntax.units import depth_of
from sr_lsp.tasks.edits.typed import EDITS

_EDITS = re.compile(r'(?m)^\{\s*"(?:' + "|".join(EDITS) + r')"\s*:')
_LARGEST = 10**4000
"""Python refuses to write out an integer that is much larger."""


def code_and_edits(answer: str) -> tuple[str, str]:
    """Of a reply that may hold either or both. Edits come last, and outside any Python block."""
    for opening in _EDITS.finditer(answer):
        before, rest = answer[: opening.start()], answer[opening.start() :]
        fences = [*re.finditer(r"(?m)^```.*", before)]
        if len(fences) % 2 and not before[fences[-1].end() :].strip():
            before = before[: fences.pop().start()]  # They have a block of their own.
        if len(fences) % 2 == 0:
            return before if fences else "", rest
    return answer, ""


def apply_rewrite(draft: Draft, answer: str) -> Draft:
    """Take the block that defines the unit: not a usage example, nor a quote of the original."""
    unit = draft.unit
    names = [each.name for each in unit.statements if isinstance(each, Definition)]
    blocks, trouble = [], "holds no code"
    for block in code_blocks(answer):
        try:
            if (code := parse_reply(block)).tree.body:
                blocks.append(code)
        except InvalidSyntaxError as error:
            if trouble == "holds no code" and re.search(r"[=(]", block) and "```" not in block:
                trouble = f"holds code that does not compile: {error.cause} (line {error.line})"
    if not blocks:
        raise BadReplyError(trouble)

    def merit(text: str) -> tuple[int, bool, int]:
        defined = sum(bool(re.search(rf"\b(def|class) {name}\b", text)) for name in names)
        return defined, text.split() != unit.text.split(), len(text)

    chosen = max(blocks, key=lambda code: merit(code.text))
    if depth_of(chosen.tree.body) > limits.NESTING:
        raise BadReplyError("holds code that nests too deeply to be checked")
    if _largest_integer(chosen.tree.body) > max(_LARGEST, _largest_integer(unit.statements)):
        raise BadReplyError("holds a number that is too large to be checked")
    try:
        return draft.rewritten(chosen)
    except RefusedError as refusal:
        raise RejectedError(f"The rewrite was refused: {refusal}.") from refusal


def _largest_integer(statements: Sequence[ast.stmt]) -> int:
    values = (each.value for each in walk(statements) if isinstance(each, ast.Constant))
    return max((each for each in values if isinstance(each, int)), default=0)
