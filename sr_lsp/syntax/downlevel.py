"""Read syntax that is newer than our own Python, by way of an older text with the same layout.

Every name keeps its line and column, so the tree serves for scopes, measures and edits. It is not
the same program: nothing may be proved from it, or run.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sr_lsp.base.text import Lines, Replacement, Span, apply

_MAY_BE_NEWER = re.compile(
    r"\b(?:def|class|type)\s+\w+\s*\[|\btype\s+\w+\s*=|\blazy\s+(?:import|from)\b"
    r"""|\b(?i:r?[ft]r?)["']|\bexcept\b.*,|f-string|unpacking cannot"""
)
_Place = tuple[int, int]


@dataclass
class Downlevel:
    text: str = ""
    python: tuple[int, int] = (3, 12)
    """The oldest that has all of the syntax."""
    string_lines: set[int] = field(default_factory=set)
    blanked: dict[_Place, list[str]] = field(default_factory=dict)
    """What was taken out, by the line and byte column of the node that it belongs to."""

    def restore(self, tree: ast.Module) -> None:
        """Put what was taken out into the tree as text, so that a change of it still shows."""
        for node in ast.walk(tree):
            place = getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
            if (words := self.blanked.get(place)) is None:
                continue
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "_":
                parts: list[ast.expr] = [ast.Constant(words[0])]
                for value, after in zip(node.args, words[1:], strict=True):
                    parts += ast.FormattedValue(value, -1), ast.Constant(after)
                string: Any = node
                string.__class__ = ast.JoinedStr
                string.values = [ast.copy_location(each, node) for each in parts]
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Assign):
                node.type_comment = words[0]


def downleveled(text: str, error: SyntaxError) -> Downlevel | None:
    """None if newer syntax does not explain the error. The text has plain line feeds."""
    lines = Lines(text)
    if not _MAY_BE_NEWER.search(f"{lines[min(error.lineno or 1, len(lines)) - 1]} {error.msg}"):
        return None
    import libcst
    from libcst import metadata

    try:
        wrapper = metadata.MetadataWrapper(libcst.parse_module(text), unsafe_skip_copy=True)
        if wrapper.module.code != text:
            return None
        lowering = _Lowering(text, lines, wrapper.resolve(metadata.PositionProvider))
        lowering.result.text = apply(text, lowering.of(wrapper.module))
    except (libcst.ParserSyntaxError, libcst.CSTValidationError, RecursionError, ValueError):
        return None
    return lowering.result


class _Lowering:
    def __init__(self, text: str, lines: Lines, positions: Any) -> None:
        self._text, self._lines, self._positions = text, lines, positions
        self.result = Downlevel()

    def of(self, node: Any, parent: Any = None) -> Iterator[Replacement]:
        kind, inner = type(node).__name__, node.children
        if kind in ("FormattedString", "TemplatedString", "ConcatenatedString"):
            if self._parses(node):
                return
            inner = list(_fields_of(node))
            yield from self._string(node, inner)
        elif kind == "TypeParameters":
            inner = []
            yield self._type_parameters(node, parent)
        elif kind == "TypeAlias":
            yield self._keyword(node, "[] =")
        elif kind in ("LazyImport", "LazyImportFrom"):
            self._needs(15)
            yield self._keyword(node, "0  ;")
        elif kind in ("ExceptHandler", "ExceptStarHandler"):
            yield from self._exceptions(node.type)
        elif (kind == "StarredElement" and hasattr(parent, "for_in")) or kind == "StarredDictComp":
            self._needs(15)
            stars = re.compile(r"\*+").search(self._text, self._span(node).start)
            assert stars
            yield Replacement(Span(*stars.span()), "+" * len(stars[0]))
        for child in inner:
            yield from self.of(child, node)

    def _string(self, node: Any, fields: list[Any]) -> Iterator[Replacement]:
        """`f"a{b}c"` becomes the call `_(  b, )`."""
        whole = self._span(node)
        kept = [self._span(each, with_brackets=True) for each in fields]
        starts, ends = [whole.start, *(e.end for e in kept)], [*(e.start for e in kept), whole.end]
        gaps = list(map(Span, starts, ends))
        words = [gap.of(self._text) for gap in gaps]
        for at, span in enumerate(kept):
            if words[at + 1].lstrip().startswith("="):  # As in `f"{name=}"`, which prints the name.
                words[at] += f"{span.of(self._text)}="
        self._remember(node, *words)
        self._needs(14 if re.match("(?i)r?t", whole.of(self._text)) else 12)
        first, last = map(self._lines.line_of, (whole.start, whole.end))
        self.result.string_lines.update(range(first + 1, last + 1))
        for gap in gaps:
            blank = _blank(gap.of(self._text))
            blank = f"_({blank[2:]}" if gap is gaps[0] else blank.replace(" ", ",", 1)
            yield Replacement(gap, f"{blank[:-1]})" if gap is gaps[-1] else blank)

    def _type_parameters(self, node: Any, owner: Any) -> Replacement:
        span = self._span(node)
        self._remember(owner, " ".join(span.of(self._text).split()))
        self._needs(13 if any(each.default for each in node.params) else 12)
        if type(owner).__name__ == "TypeAlias":
            return Replacement(span, f"[{_blank(span.of(self._text))[1:-1]}]".replace(" ", "0", 1))
        # The parentheses open where the brackets did, and so cover any line ends between.
        if opening := re.compile(r"\s*\(").match(self._text, span.end):
            span = Span(span.start, opening.end())
        blank = _blank(span.of(self._text))
        return Replacement(span, f"({blank[1:]}" if opening else f"({blank[1:-1]})")

    def _exceptions(self, types: Any) -> Iterator[Replacement]:
        if type(types).__name__ != "Tuple" or types.lpar:
            return
        # `except OSError, error:` is far more likely Python 2.
        if re.fullmatch(r"[a-z_]\w*", self._source(types.elements[-1].value)):
            return
        self._needs(14)
        for element in types.elements[:-1]:
            at = self._text.index(",", self._span(element.value, with_brackets=True).end)
            yield Replacement(Span(at, at + 1), "|")

    def _keyword(self, node: Any, stand_in: str) -> Replacement:
        start = self._span(node).start
        return Replacement(Span(start, start + len(stand_in)), stand_in)

    def _parses(self, node: Any) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(f"({self._source(node)})")
        except SyntaxError:
            return False
        return True

    def _needs(self, minor: int) -> None:
        self.result.python = max(self.result.python, (3, minor))

    def _remember(self, node: Any, *words: str) -> None:
        line, column = self._lines.position(self._span(node).start, "utf-8")
        self.result.blanked[line + 1, column] = list(words)

    def _source(self, node: Any) -> str:
        return self._span(node).of(self._text)

    def _span(self, node: Any, *, with_brackets: bool = False) -> Span:
        is_bracketed = with_brackets and hasattr(node, "lpar") and node.lpar
        first, last = (node.lpar[0], node.rpar[-1]) if is_bracketed else (node, node)
        start, end = self._positions[first].start, self._positions[last].end
        return Span(*(self._lines.offset(at.line - 1, at.column) for at in (start, end)))


def _fields_of(node: Any) -> Iterator[Any]:
    """The expressions of a string, those in its format specifications included."""
    if hasattr(node, "left"):
        yield from (*_fields_of(node.left), *_fields_of(node.right))
    elif hasattr(node, "expression"):
        yield node.expression
    for part in getattr(node, "parts", None) or getattr(node, "format_spec", None) or ():
        yield from _fields_of(part)


def _blank(text: str) -> str:
    """As many spaces as `ast` counts columns."""
    return "\n".join(" " * len(line.encode()) for line in text.split("\n"))
