"""The comments of a piece of code, each judged by what it adds for a reader."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from sr_lsp.metrics.comments import code_beside, content_words, says_something
from sr_lsp.metrics.pieces import Piece
from sr_lsp.syntax.module import (
    Comment,
    Module,
    compile_quietly,
    docstring_of,
    first_line,
    last_line,
)
from sr_lsp.syntax.units import Unit

_STATEMENTS = (ast.Assign, ast.AugAssign, ast.Return, ast.Raise, ast.Assert, ast.Delete)


@dataclass(frozen=True)
class Remarks:
    """Comments on neighbouring lines are one remark, which is given by the first of them."""

    has_docstring: bool
    """One that tells something."""
    is_bare: bool
    """Whether it has no docstring and no remark in prose, good or bad."""
    telling: list[Comment] = field(default_factory=list)
    """They are about this code, and say what neither it nor an earlier remark does."""
    echoes: list[Comment] = field(default_factory=list)
    """They have no word that their line lacks."""
    dead: list[Comment] = field(default_factory=list)
    """Code that was commented out."""


@lru_cache(maxsize=4)
def remarks_in(unit: Unit, piece: Piece) -> Remarks:
    module, function = unit.module, piece.function
    owner = function or ast.Module(list(piece.body), [])
    lines = _own_lines(unit, piece)
    blocks, docstring = list(_blocks(module, lines)), ast.get_docstring(owner) or ""
    if not (blocks or docstring):
        return Remarks(has_docstring=False, is_bare=True)
    code = _code_on(module, lines - _lines_of(docstring_of(owner)))
    subjects, said = content_words(code), set[str]()

    def tells(prose: str, beside: str) -> bool:
        words = content_words(prose)
        # Words of another language or script cannot be matched with the code's.
        is_foreign = bool(re.search(r"[^\W\x00-\x7f]", prose))
        is_new = len(words - said) >= (1 if is_foreign else 2)
        said.update(words)
        return is_new and says_something(prose, beside) and (is_foreign or bool(words & subjects))

    header = f"{function.name} {ast.unparse(function.args)}" if function else ""
    has_docstring, telling, echoes, dead = tells(docstring, header), [], [], list[Comment]()
    prose_blocks = len(blocks)
    for block in blocks:
        prose, beside = "\n".join(e.text.lstrip("#") for e in block), code_beside(module, block[-1])
        if _stands_alone(module, block[0]) and _is_dead_code(prose, code):
            if not dead or _has_code(module, range(dead[-1].line, block[0].line)):
                dead.append(block[0])
            prose_blocks -= 1
        elif tells(prose, beside):
            telling.append(block[0])
        elif _is_echo(prose, beside):
            echoes.append(block[0])
    return Remarks(has_docstring, not (docstring or prose_blocks), telling, echoes, dead)


def _own_lines(unit: Unit, piece: Piece) -> set[int]:
    """With the comments just above it, and without the functions inside it."""

    def extent(node: ast.stmt) -> set[int]:
        first = first_line(node)
        while first and unit.module.lines[first - 1].lstrip().startswith("#"):
            first -= 1
        return {*range(first, last_line(node) + 1)}

    lines = extent(piece.function) if piece.function else {*unit.lines}
    inner = (e for e in unit.functions if e is not piece.function and e.lineno - 1 in lines)
    return lines.difference(*map(extent, inner))


def _lines_of(node: ast.stmt | None) -> set[int]:
    return {*range(first_line(node), last_line(node) + 1)} if node else set()


def _code_on(module: Module, lines: set[int]) -> str:
    ends = {each.line: len(each.text) for each in _comments_on(module, lines)}
    texts = ((module.lines[at].rstrip("\r\n"), ends.get(at, 0)) for at in lines)
    return "\n".join(text[: len(text) - comment] for text, comment in texts)


def _comments_on(module: Module, lines: set[int]) -> list[Comment]:
    around = module.comments_on(range(min(lines), max(lines) + 1)) if lines else []
    return [each for each in around if each.line in lines]


def _blocks(module: Module, lines: set[int]) -> Iterator[Sequence[Comment]]:
    block: list[Comment] = []
    for each in (each for each in _comments_on(module, lines) if not each.is_directive):
        follows = block and each.line == block[-1].line + 1
        if block and not (follows and all(_stands_alone(module, e) for e in (block[-1], each))):
            yield block
            block = []
        block.append(each)
    if block:
        yield block


def _stands_alone(module: Module, comment: Comment) -> bool:
    return module.lines[comment.line].lstrip().startswith("#")


def _has_code(module: Module, lines: range) -> bool:
    return any(module.lines[each].strip()[:1] not in ("", "#") for each in lines)


def _is_echo(prose: str, beside: str) -> bool:
    words = re.findall(r"[A-Za-z]{3,}", prose)
    is_plain = len(words) > 1 and prose.isascii() and not re.search(r"\d|TODO", prose)
    return is_plain and content_words(prose) <= content_words(beside)


def _is_dead_code(prose: str, code: str) -> bool:
    """Prose may parse too, as `Cache (optional)` does, and so may a formula or a sample."""
    source = textwrap.dedent(prose).strip()
    try:
        tree = compile_quietly(
            f"{source} pass" if source.endswith(":") else source, ast.PyCF_ONLY_AST
        )
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    nodes = list(ast.walk(tree))
    calls = re.search(r"\w\(", source) and any(
        isinstance(each, ast.Expr) and isinstance(each.value, ast.Call | ast.Await)
        for each in nodes
    )
    acts = calls or (
        any(isinstance(e, _STATEMENTS) for e in nodes) and re.search(r"[=(.\[]", source)
    )
    names = {each.id for each in nodes if isinstance(each, ast.Name)}
    is_labelled = any(isinstance(each, ast.AnnAssign) for each in tree.body)
    return bool(acts and not is_labelled and names & {"print", *re.findall(r"\w+", code)})
