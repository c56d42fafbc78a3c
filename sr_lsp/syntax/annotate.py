"""Put in or change a comment or a docstring, laid out like the code around it."""

import ast
import inspect
import re
import textwrap
from collections.abc import Sequence

from sr_lsp.base.text import Replacement, Span, insertion, margin, printable, unix_newlines
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import (
    Comment,
    Definition,
    Module,
    docstring_of,
    first_line,
    is_directive,
    walk,
)
from sr_lsp.syntax.units import Unit, qualified_name

WIDTH = 88


def comment(unit: Unit, line: int, text: str) -> Replacement:
    """A comment above the innermost statement that holds the line."""
    return _comment_above(unit.module, first_line(statement_at(unit, line)), _plain(text))


def reworded(module: Module, comments: Sequence[Comment], text: str) -> Replacement:
    """Other words for a comment, which may run over several lines. No words delete it."""
    first, last = comments[0], comments[-1]
    if any(each.is_directive for each in comments):
        raise RefusedError("it is a directive to a tool")
    words = _plain(text) if text.strip("# ") else ""
    start = module.lines.start(first.line)
    if not stands_alone(module, first):
        end_of_code = start + len(module.text[start : first.span.start].rstrip())
        if words:
            return Replacement(first.span, f"# {words}")
        return Replacement(Span(end_of_code, first.span.end), "")
    new = _comment_above(module, first.line, words)
    return Replacement(Span(new.span.start, module.lines.start(last.line + 1)), new.text)


def stands_alone(module: Module, comment: Comment) -> bool:
    return module.lines[comment.line].lstrip("\ufeff \t\f").startswith("#")


def _plain(text: str) -> str:
    words = " ".join(re.sub(r"(?m)^\s*#+", "", text).split()).lstrip("# ")
    if not words or printable(words) != words or is_directive(f"# {words}"):
        raise RefusedError("a comment must be plain words, not a directive")
    return words


def _comment_above(module: Module, line: int, words: str) -> Replacement:
    prefix = f"{margin(module.lines[line])}# "
    wrapped = textwrap.wrap(
        words, WIDTH, initial_indent=prefix, subsequent_indent=prefix, break_long_words=False
    )
    newline = module.lines.newline_near(line)
    start = module.lines.start(line) + (1 if module.lines[line].startswith("\ufeff") else 0)
    return insertion(start, "".join(each + newline for each in wrapped))


def statement_at(unit: Unit, line: int) -> ast.stmt:
    holding = [
        node
        for node in walk(unit.statements)
        if isinstance(node, ast.stmt)
        and first_line(node) <= line < (node.end_lineno or 0)
        and unit.module.starts_line(node)
    ]
    if not holding:
        raise RefusedError("no statement starts there")
    return max(holding, key=first_line)


def definition_named(unit: Unit, name: str) -> Definition:
    found = [
        node
        for node in walk(unit.statements)
        if isinstance(node, Definition) and name in (node.name, qualified_name(unit.module, node))
    ]
    if len(found) != 1:
        raise RefusedError(f"the code does not define exactly one `{name}`")
    return found[0]


def name_at(unit: Unit, line: int) -> str:
    """The full name of the definition whose `def` or `class` is on this line."""
    found = (node for node in walk(unit.statements) if isinstance(node, Definition))
    return qualified_name(unit.module, next(node for node in found if node.lineno - 1 == line))


def docstring(unit: Unit, name: str, text: str) -> Replacement:
    module = unit.module
    definition = definition_named(unit, name)
    opening = definition.body[0]
    if not module.starts_line(opening):
        raise RefusedError(f"the body of `{name}` is on the line of its header")
    line = first_line(opening)
    indent, newline = margin(module.lines[line]), module.lines.newline_near(line)
    literal = _literal(text, indent).replace("\n", newline)
    if old := docstring_of(definition):
        return Replacement(module.span(old), literal)
    while module.lines[line - 1].strip()[:1] in ("#", ""):
        line -= 1
    return insertion(module.lines.start(line), indent + literal + newline)


def _literal(text: str, indent: str) -> str:
    text = inspect.cleandoc(unix_newlines(text).strip().removeprefix('"""').removesuffix('"""'))
    if not text or printable(text) != text:
        raise RefusedError("a docstring must be plain words")
    text = text.replace("\\", "\\\\").replace('"""', "'''")
    width = WIDTH - len(indent) - len('"""')
    first, *rest = (
        piece
        for line in text.split("\n")
        for piece in textwrap.wrap(line, width, subsequent_indent=margin(line)) or [""]
    )
    if not rest and not first.endswith('"'):
        return f'"""{first}"""'
    return "\n".join([f'"""{first}', *(line and indent + line for line in rest), f'{indent}"""'])
