"""A parsed file, and the way from its syntax tree back to its exact text."""

import ast
import gc
import io
import re
import tokenize
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Lines, Replacement, Span, apply, margin, unix_newlines
from sr_lsp.syntax.downlevel import Downlevel, downleveled
from sr_lsp.syntax.scopes import Scopes

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef

_DIRECTIVE = re.compile(
    r"#\s*(?:noqa|nosec|type:|pragma|(?:pylint|pyright|mypy|ruff|flake8|fmt|isort|ty|sr-lsp):)"
    r"|^#!|coding[:=]",
    re.IGNORECASE,
)
_PYTHON_2 = re.compile(r"Missing parentheses in call|multiple exception types|leading zeros in")
_PYTHON_2_LINE = re.compile(
    r"""\bur["']|\braise [\w.]+,|\b\d+L\b|\s<>\s|^\s*(?:print|exec) +[^\s(=]"""
)


class InvalidSyntaxError(InputError):
    def __init__(self, name: str, line: int, cause: str, source: str = "") -> None:
        cure = "Fix the syntax error first."
        if _PYTHON_2.match(cause) or _PYTHON_2_LINE.search(source):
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


class _Enormous(int):
    """Python refuses to write it in decimal, and so could not dump a tree that holds it."""

    def __repr__(self) -> str:
        return hex(self)


@dataclass(frozen=True)
class Focus:
    """The definitions of a file that have no bearing on the work in hand."""

    origin: "Module"
    runs: tuple[Span, ...]
    """Whole lines of the origin, each holding definitions that stand side by side."""
    names: frozenset[str]
    """Theirs, with the class in front for a member."""

    def found_in(self, text: str) -> dict[int, Span]:
        """Each run that an edited text plainly still has, by its number."""
        found, done = {}, 0
        for number, run in enumerate(each.of(self.origin.text) for each in self.runs):
            start = text.find(run)
            is_alone = start >= done and text.find(run, start + 1) < 0
            if is_alone and text[start - 1 : start] in "\r\n":
                found[number] = Span(start, done := start + len(run))
        return found


class Module:
    """Source text with its tree. Raises InvalidSyntaxError unless Python would compile it.

    A fragment, which has no name, need only parse: it may `return` or `break` at its top level.
    With a focus, the text is still the whole file, but the tree has one stub for each run of
    definitions that is out of focus, on the same lines.
    """

    def __init__(self, text: str, name: str = "", focus: Focus | None = None) -> None:
        self.text = text
        self.name = name or "<code>"
        self.focus = focus
        self.lines: Lines = (
            focus.origin.lines if focus and focus.origin.text == text else Lines(text)
        )
        # An editor may pass a BOM through. A form feed has its length and is ignored.
        self.plain = re.sub("^\ufeff", "\f", unix_newlines(text))
        self.downlevel: Downlevel | None = None
        """Set if the text has syntax that our own Python lacks. The tree is of an older text."""
        try:
            self.tree = self._parsed()
            if name:
                self._compile()
        except SyntaxError as error:
            line = error.lineno or 1
            source = self.lines[min(line, len(self.lines)) - 1]
            raise InvalidSyntaxError(self.name, line, error.msg, source) from error
        except (ValueError, RecursionError, MemoryError) as error:
            raise InvalidSyntaxError(self.name, 1, f"Python cannot parse it ({error})") from error

    def _compile(self) -> None:
        """From the tree, to spare a second parse, unless Python will not take the tree back."""
        try:
            compile_quietly(self.downlevel.text if self.downlevel else self.tree)
        except (RecursionError, TypeError, ValueError):
            compile_quietly(self._readable)

    def _parsed(self) -> ast.Module:
        try:
            tree: ast.Module = compile_quietly(self._readable, ast.PyCF_ONLY_AST)
        except SyntaxError as error:
            self.focus = None
            self.downlevel = downleveled(self.plain, error)
            if not self.downlevel:
                raise
            tree = compile_quietly(self.downlevel.text, ast.PyCF_ONLY_AST)
            self.downlevel.restore(tree)
        for node in ast.walk(tree) if re.search(r"0[xXoObB]\w{3000}", self.plain) else ():
            if isinstance(node, ast.Constant) and type(node.value) is int and node.value >> 9999:
                node.value = _Enormous(node.value)
        return tree

    @property
    def _readable(self) -> str:
        if not self.focus:
            return self.downlevel.text if self.downlevel else self.plain
        stubs = []
        for number, span in self.focus.found_in(self.text).items():
            first, last = (self.lines.line_of(at) for at in (span.start, span.end - 1))
            head, filler = (
                f"{margin(self.lines[first])}def _ǂhidden{number}():",
                "\n" * (last - first),
            )
            stubs.append(Replacement(span, f"{head} b'''{filler}'''\n"))
        return re.sub("^\ufeff", "\f", unix_newlines(apply(self.text, stubs)))

    def edited(self, text: str) -> "Module":
        """Another version of the file, with the same focus."""
        return Module(text, self.name, self.focus)

    @property
    def origin(self) -> "Module":
        """The whole file before any edit, for its habits."""
        return self.focus.origin if self.focus else self

    @property
    def whole(self) -> "Module":
        """With every definition in its tree."""
        return self.origin if self.origin.text == self.text else Module(self.text, self.name)

    @property
    def hidden_names(self) -> frozenset[str]:
        return self.focus.names if self.focus else frozenset()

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
                start = self.lines.offset(line, len(self.lines[line])) - len(token.string)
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
        } | (self.downlevel.string_lines if self.downlevel else set())

    @cached_property
    def indent_step(self) -> str:
        """One level of indentation as this file writes it; empty if it has none."""
        indents = (token.string for token in self._tokens if token.type == tokenize.INDENT)
        return next(indents, "").rpartition("\f")[2]

    @property
    def _tokens(self) -> list[tokenize.TokenInfo]:
        return _tokens_of(self._readable)

    @cached_property
    def _logical_lines(self) -> list[range]:
        found, first = [], None
        for token in self._tokens:
            if token.type == tokenize.NEWLINE and first is not None:
                found.append(range(first, token.start[0]))
                first = None
            elif first is None and token.type != tokenize.COMMENT and token.string.strip():
                first = token.start[0] - 1
        return found

    def logical_line(self, line: int) -> range:
        """The lines of the simple statement or header that this one is part of."""
        at = bisect_right(self._logical_lines, line, key=lambda lines: lines.start)
        inside = at and line in self._logical_lines[at - 1]
        return self._logical_lines[at - 1] if inside else range(line, line + 1)

    def comments_on(self, lines: range) -> list[Comment]:
        start, stop = (
            bisect_left(self.comments, line, key=lambda comment: comment.line)
            for line in (lines.start, lines.stop)
        )
        return self.comments[start:stop]

    def span(self, node: Any) -> Span:
        return Span(
            self._offset(node.lineno - 1, node.col_offset),
            self._offset(node.end_lineno - 1, node.end_col_offset),
        )

    def lines_of(self, node: ast.stmt) -> Span:
        """Its whole lines. A decorator's expression may begin below its `@`."""
        first = first_line(node)
        while getattr(node, "decorator_list", None) and "@" not in self.lines[first].lstrip()[:2]:
            first -= 1
        return self.lines.span(first, last_line(node))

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

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt))

    def starts_line(self, node: ast.stmt) -> bool:
        """Whether a line can be put above the statement: it follows no `;`, `:` or backslash."""
        line = node.lineno - 1
        before = self.text[self.lines.start(line) : self.span(node).start]
        continued = line > 0 and self.lines[line - 1].rstrip("\r\n").endswith("\\")
        return not before.strip(" \t\f") and not continued


@lru_cache(maxsize=4)  # They are large, and a module may be kept long after they are needed.
def _tokens_of(source: str) -> list[tokenize.TokenInfo]:
    return list(tokenize.generate_tokens(io.StringIO(source).readline))


def compile_quietly(source: str | ast.Module, flags: int = 0) -> Any:
    """Compile, without the warnings about the user's code that would land on our stderr."""
    # A tree has no cycles, and looking for them as it grows takes longer than the parse itself.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(source, "<code>", "exec", flags, dont_inherit=True, optimize=0)
    finally:
        if was_collecting:
            gc.enable()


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
