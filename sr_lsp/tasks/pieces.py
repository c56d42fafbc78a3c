"""Where a small piece of a large unit takes the time, have that piece alone rewritten."""

import ast
import re
import textwrap

from sr_lsp.loop.replies import code_blocks, fenced
from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.module import Definition
from sr_lsp.syntax.units import Unit, unit_of
from sr_lsp.timing.profile import LineProfile

_LARGE, _NEARLY_ALL = 30, 0.75
"""In lines, and as a share of the time."""


def hot_piece(unit: Unit, profile: LineProfile) -> Unit | None:
    """A loop is kept whole, since the cure for its body usually starts above it."""
    piece, inside = unit, unit.statements
    while len(piece.lines) >= _LARGE:
        hottest = max(inside, key=profile.share_of, default=None)
        if not hottest or profile.share_of(hottest) < _NEARLY_ALL:
            break
        piece = unit_of(unit.module, [hottest])
        is_loop = isinstance(hottest, ast.For | ast.AsyncFor | ast.While)
        inside = [] if is_loop else getattr(hottest, "body", [])
    return piece if len(piece.lines) * 2 <= len(unit.lines) else None


def answered_piece(unit: Unit, reply: str) -> Unit | None:
    """Asked for a whole program, a model often sends only the one function that it changed."""
    code = code_blocks(reply)[:2][-1]
    outermost = re.findall(r"(?m)^(?!import |from |[#@)\s])(?:def (\w+)|.)", code)
    functions = [each for each in unit.statements if isinstance(each, ast.FunctionDef)]
    same = [each for each in functions if [each.name] == outermost]
    return unit_of(unit.module, same[-1:]) if same and len(unit.statements) > 1 else None


def shown(piece: Unit) -> str:
    return f"\n{fenced(dedented(piece))}"


def with_the_rest(unit: Unit, piece: Unit, reply: str) -> str:
    """A reply for the piece, as one for the unit. A model that sent the whole is left alone."""
    lines = dedented(unit).split("\n")
    above, below = lines[: piece.first - unit.first], lines[piece.last + 1 - unit.first :]
    rest = {line.strip() for line in above + below} - {""}
    code = textwrap.dedent(code_blocks(reply)[:2][-1])
    around = {
        e.name for e in unit.statements if isinstance(e, Definition) and e not in piece.statements
    }
    is_defined_anew = around & set(re.findall(r"(?m)^(?:async def|def|class) (\w+)", code))
    if is_defined_anew or 2 * len(rest & {line.strip() for line in reply.split("\n")}) > len(rest):
        return reply
    new = code.strip("\n").split("\n")
    imports = [line for line in new if re.fullmatch(r"(from \S+ )?import [^(\\]+", line)]
    if re.match(r"[\"'#]|from __future__", lines[0]):
        imports = []  # Nothing may come before a file's header.
    margin = piece.margin.removeprefix(unit.margin)
    placed = [line and margin + line for line in new if line not in imports]
    return fenced("\n".join([*imports, *above, *placed, *below]))
