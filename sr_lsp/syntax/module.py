"""A parsed file, and the way from its syntax tree back to its exact text."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sr_lsp.errors import InputError
from sr_lsp.syntax.scopes import Scopes
from sr_lsp.text import Lines, Span, unix_newlines

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef

_DIRECTIVE = re.compile(
    r"#\s*(?:noqa|nosec|type:|pragma|(?:pylint|pyright|mypy|ruff|flake8|fmt|isort|ty|sr-lsp):)"
    r"|^#!|coding[:=]",
    re.IGNORECASE,
)
_PYTHON_2 = re.compile(r"Missing parentheses in call|multiple exception types|leading zeros in")


class InvalidSyntaxError(InputError):
    def __init__(self, name: str, line: int, cause: str) -> None:
        cure = "Fix the syntax error first."
        if _PYTHON_2.match(cause):
            cure = "This looks like Python 2: port it to Python 3 first."
        super().__init__(f"{name}:{line}: {cause.rstrip('.?')}. {cure}")
        self.line = line
        self.cause = cause


@dataclass(frozen=True)
class Comment:
    line: int
    span: Span
    text: str

    @property
    def is_directive(self) -> bool:
        return is_directive(self.text)


def is_directive(comment: str) -> bool:
    """Whether a comment speaks to a tool, as `# noqa` and a shebang do."""
    return bool(_DIRECTIVE.search(comment))


class Module:
    """Source text with its tree. Raises InvalidSyntaxError unless Python would compile it."""

    def __init__(self, text: str, name: str = "<code>") -> None:
        self.text = text
        self.name = name
        self.lines = Lines(text)
        # An editor may pass a BOM through. A form feed has its length and is ignored.
        self.plain = re.sub("^\ufeff", "\f", unix_newlines(text))
        try:
            self.tree: ast.Module = compile_quietly(self.plain, ast.PyCF_ONLY_AST)
            compile_quietly(self.plain)
        except SyntaxError as error:
            raise InvalidSyntaxError(name, error.lineno or 1, error.msg) from error
        except (ValueError, RecursionError, MemoryError) as error:
            raise InvalidSyntaxError(name, 1, f"Python cannot parse it ({error})") from error

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.tree)

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    @cached_property
    def comments(self) -> list[Comment]:
        found = []
        for token in self._tokens:
            if token.type == tokenize.COMMENT:
                line = token.start[0] - 1
                start = self.lines.offset(line, token.start[1])
                found.append(Comment(line, Span(start, start + len(token.string)), token.string))
        return found

    @cached_property
    def string_lines(self) -> set[int]:
        """Lines that begin inside a string, and so can be neither shifted nor split."""
        return {
            line
            for token in self._tokens
            if token.type == tokenize.STRING or tokenize.tok_name[token.type].endswith("_MIDDLE")
            for line in range(token.start[0], token.end[0])
        }

    @cached_property
    def indent_step(self) -> str:
        """One level of indentation as this file writes it; empty if it has none."""
        indents = (token.string for token in self._tokens if token.type == tokenize.INDENT)
        return next(indents, "").rpartition("\f")[2]

    @cached_property
    def _tokens(self) -> list[tokenize.TokenInfo]:
        return list(tokenize.generate_tokens(io.StringIO(self.plain).readline))

    def span(self, node: Any) -> Span:
        return Span(
            self._offset(node.lineno - 1, node.col_offset),
            self._offset(node.end_lineno - 1, node.end_col_offset),
        )

    def _offset(self, line: int, column: int) -> int:
        if line == 0 and self.text.startswith("\ufeff"):
            column += len("\ufeff".encode()) - len("\f")
        return self.lines.offset(line, column, "utf-8")

    def source(self, node: ast.AST) -> str:
        return self.span(node).of(self.text)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def starts_line(self, node: ast.stmt) -> bool:
        """Whether a line can be put above the statement: it follows no `;`, `:` or backslash."""
        line = node.lineno - 1
        before = self.text[self.lines.start(line) : self.span(node).start]
        continued = line > 0 and self.lines[line - 1].rstrip("\r\n").endswith("\\")
        return not before.strip(" \t\f") and not continued


def compile_quietly(source: str | ast.Module, flags: int = 0) -> Any:
    """Compile, without the warnings about the user's code that would land on our stderr."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(source, "<code>", "exec", flags, dont_inherit=True, optimize=0)


def first_line(node: Any) -> int:
    """The line on which a node begins, decorators included."""
    decorators = getattr(node, "decorator_list", ())
    return int(min(each.lineno for each in (node, *decorators))) - 1


def last_line(node: Any) -> int:
    return int(node.end_lineno) - 1


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        yield from ast.walk(node)


def walk_own(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Like `walk`, but without entering the functions that the nodes define."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, Function | ast.Lambda):
            pending += list(ast.iter_child_nodes(node))[::-1]


def docstring_of(node: ast.Module | Definition) -> ast.Expr | None:
    match node.body:
        case [ast.Expr(value=ast.Constant(value=str())) as docstring, *_]:
            return docstring
    return None


def last_name(node: ast.AST) -> str:
    """`c` for each of `c`, `a.b.c` and `a.c(...)`; empty for anything else."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=callee):
            return last_name(callee)
    return ""
