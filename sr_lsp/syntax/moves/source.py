"""The text of blocks, headers and expressions, ready to be put somewhere else.

All of it has plain line feeds, until `replacing` gives it the file's line ends.
"""

import ast
import builtins
import keyword
from collections.abc import Iterator, Sequence
from itertools import chain, count

from sr_lsp.base.text import Replacement, Span, insertion, margin, split_lines, unix_newlines
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Function, Module, first_line, last_line, last_name, walk
from sr_lsp.syntax.units import Unit, blocks_in

_FRAME_READERS = {"super", "locals", "vars", "dir", "eval", "exec", "_getframe", "currentframe"}


def statements_in(unit: Unit) -> Iterator[ast.stmt]:
    """At any depth, in source order."""
    pending = unit.statements[::-1]
    while pending:
        yield (statement := pending.pop())
        pending += [each for block in blocks_in(statement) for each in block][::-1]


def statement_on(unit: Unit, line: int) -> ast.stmt:
    """The one that begins on the line, or whose header runs over it."""
    line, block = unit.module.logical_line(line).start, unit.statements
    while found := next((e for e in block if first_line(e) <= line <= last_line(e)), None):
        if found.lineno - 1 == line:
            return found
        block = [each for inner in blocks_in(found) for each in inner]
    raise RefusedError("no statement begins there")


def siblings_of(module: Module, node: ast.stmt) -> list[ast.stmt]:
    return next(each for each in blocks_in(module.parents[node]) if node in each)


def function_around(module: Module, node: ast.AST) -> Function | None:
    owner = next(
        (e for e in module.ancestors(node) if isinstance(e, Function | ast.ClassDef)), None
    )
    if isinstance(owner, ast.ClassDef):
        raise RefusedError("it is in the body of a class")
    return owner


def is_elif(module: Module, node: ast.AST) -> bool:
    return isinstance(node, ast.If) and module.text.startswith("elif", module.span(node).start)


def margin_of(module: Module, node: ast.stmt) -> str:
    if not module.starts_line(node):
        raise RefusedError("it shares a line with other code")
    return margin(module.lines[node.lineno - 1])


def step_of(module: Module) -> str:
    return module.indent_step or "    "


def header_of(module: Module, node: ast.stmt) -> range:
    return module.logical_line(node.lineno - 1)


def end_of(module: Module, node: ast.stmt, indent: str) -> int:
    """The line after a statement, and after the comments below it that are indented further."""
    end = line = last_line(node) + 1
    while line < len(module.lines) and (text := module.lines[line]).lstrip()[:1] in ("", "#"):
        if text.strip():
            if len(margin(text)) <= len(indent):
                break
            end = line + 1
        line += 1
    return end


def lines_at(module: Module, lines: range, old: str = "", new: str = "") -> str:
    """Whole lines, moved from one margin to another. Strings keep their values."""
    if not lines:
        return ""
    text = text_at(module, module.lines.span(lines[0], lines[-1]), old, new)
    return text.removesuffix("\n") + "\n"


def text_at(module: Module, span: Span, old: str = "", new: str = "") -> str:
    """Like `lines_at`, for text that may begin in the middle of a line."""
    first, column = module.lines.position(span.start)
    return "".join(
        new + text.removeprefix(old)
        if (line > first or not column)
        and text.strip()
        and text.startswith(old)
        and line not in module.string_lines
        else text
        for line, text in enumerate(split_lines(unix_newlines(span.of(module.text))), first)
    )


def operand(module: Module, node: ast.expr, bare_unless: tuple[type, ...], indent: str) -> str:
    """An expression for a line with that margin, in brackets if it is of those kinds."""
    span = module.span(node)
    text = text_at(module, span, margin(module.lines[node.lineno - 1]), indent)
    is_loose = isinstance(node, (ast.NamedExpr, ast.Yield, ast.YieldFrom, *bare_unless))
    if isinstance(node, ast.Tuple):  # Its own brackets, if it has any, are part of its text.
        is_loose = bool(node.elts) and (
            module.span(node.elts[0]).start == span.start or not text.endswith(")")
        )
    return f"({text})" if is_loose else text


def comments_left(module: Module, lines: range, kept: Sequence[ast.AST], indent: str) -> str:
    """The comments on those lines that are inside none of the kept nodes, a line for each."""
    spans = [module.span(each) for each in kept]
    left = [e for e in module.comments_on(lines) if not any(s.contains(e.span) for s in spans)]
    if directive := next((each for each in left if each.is_directive), None):
        raise RefusedError(f"`{directive.text}` would lose its line")
    return "".join(f"{indent}{each.text}\n" for each in left)


def replacing(module: Module, lines: range, text: str) -> Replacement:
    span = module.lines.span(lines.start, lines.stop - 1)
    text = text if module.text[span.end - 1] in "\r\n" else text.removesuffix("\n")
    return Replacement(span, text.replace("\n", module.lines.newline_near(lines.start)))


def inserting(module: Module, line: int, text: str) -> Replacement:
    """Whole lines, above that one."""
    at = module.lines.start(line)
    if module.text[at - 1 : at] not in "\r\n":
        text = "\n" + text.removesuffix("\n")
    at += module.text.startswith("\ufeff", at)
    return insertion(at, text.replace("\n", module.lines.newline_near(line)))


def require_no_frame(nodes: Sequence[ast.AST]) -> None:
    """Refuse code that would notice being moved to another frame."""
    for node in walk(nodes):
        match node:
            case ast.Call(func=ast.Name()) | ast.Call(args=[]) if last_name(node) in _FRAME_READERS:
                if not (node.args and last_name(node) in ("super", "vars", "dir")):
                    raise RefusedError(f"`{last_name(node)}()` depends on where it stands")
            case ast.keyword(arg="stacklevel"):
                raise RefusedError("`stacklevel` depends on where it stands")


def free_name(module: Module, wanted: str, fallback: str) -> str:
    """The name that was asked for, or else the fallback, numbered if need be."""
    taken = {use.name for use in module.scopes.uses} | {*dir(builtins), *keyword.kwlist}
    taken |= {each.rpartition(".")[2] for each in module.hidden_names}
    if not wanted:
        names = chain([fallback], (f"{fallback}_{each}" for each in count(2)))
        return next(each for each in names if each not in taken)
    if not wanted.isidentifier() or wanted in taken or wanted.startswith("__"):
        raise RefusedError(f"`{wanted}` is not a free name")
    return wanted


def quoted(module: Module, node: ast.AST) -> str:
    """The start of a node, for a title."""
    text = module.source(node).splitlines()[0].strip().removesuffix(":")
    return f"`{text if len(text) <= 40 else text[:39] + '…'}`"
