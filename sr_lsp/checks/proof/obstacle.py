"""Why a proof by flow failed, in words for the model and the user."""

import ast
import copy
import re

from sr_lsp.checks.proof.core.steps import Step
from sr_lsp.checks.proof.core.walk import PartedError

_VERBS = {
    **dict.fromkeys(("read global", "read cell", "attribute", "item"), "reads"),
    **dict.fromkeys(("set global", "set cell", "set attribute", "set item"), "sets"),
    **dict.fromkeys(("call", "super"), "calls"),
    **dict.fromkeys(("iterate", "next"), "loops over"),
    **dict.fromkeys(("format", "format all"), "formats"),
    "test": "tests",
    "enter": "enters",
    "exit": "leaves",
    "catches": "tries to catch",
    "unpack": "unpacks into",
    "hash": "hashes for",
    "closure": "makes",
    "match": "matches",
}
_LONGEST_CODE, _LONGEST_TEXT = 70, 12


class ObstacleError(Exception):
    """Its text is a clause, with no capital and no full stop."""

    def __init__(self, words: str, line: int | None = None) -> None:
        super().__init__(words)
        self.line = line
        """In the new file, from 1."""


def parting(parted: PartedError) -> ObstacleError:
    old, new = _doing(parted.old), _doing(parted.new)
    both = f"the original {old} and the new code {new}"
    words = {
        "event": f"the original {old}, but the new code {new}",
        "values": f"{both}, but maybe not with the same values",
        "handling": f"{both}, but not while handling the same error",
        "lifetime": f"{both}, but one of them may have freed an object that then cleans up",
    }[parted.how]
    if parted.after:
        code = _code(parted.after.node)
        words = f"{f'if {code} raises' if parted.has_raised else f'after {code}'}, {words}"
    return ObstacleError(words, _line(parted.new))


def _doing(step: Step) -> str:
    node = step.node
    if step.op == "throw":
        return "lets the error out"
    if step.op == "return" and not isinstance(node, ast.Return | ast.expr):
        return "ends"
    if step.op == "read":
        what = f"finds {_code(node)} unbound"
    else:
        verb = "runs" if isinstance(node, ast.stmt) else "works out"
        what = f"{_VERBS.get(step.op, verb)} {_code(node)}"
    return f"{what} (line {_line(step)})"


def _line(step: Step) -> int:
    return int(getattr(step.node, "lineno", 1))


def _code(node: ast.AST) -> str:
    """Long strings are left out, so that no secret is cut into a form that the gate misses."""
    shown = copy.deepcopy(node.value if isinstance(node, ast.FormattedValue) else node)
    for each in ast.walk(shown):
        if isinstance(each, ast.Constant) and len(repr(each.value)) > _LONGEST_TEXT:
            each.value = "…"
    text = re.sub(r"[`\x00-\x1f]", " ", ast.unparse(shown).partition("\n")[0])
    return f"`{text if len(text) <= _LONGEST_CODE else text[:_LONGEST_CODE] + '…'}`"
