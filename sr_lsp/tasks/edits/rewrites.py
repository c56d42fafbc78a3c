"""From a reply that holds code to a draft."""

import re

from sr_lsp.loop.replies import BadReplyError, code_blocks
from sr_lsp.loop.task import RejectedError
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Definition, InvalidSyntaxError
from sr_lsp.syntax.rewrite import parse_reply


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

    try:
        return draft.rewritten(max(blocks, key=lambda code: merit(code.text)))
    except RefusedError as refusal:
        raise RejectedError(f"The rewrite was refused: {refusal}.") from refusal
