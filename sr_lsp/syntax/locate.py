"""The exact text of a name. `ast` gives no position for some names, and wrong ones for others."""

import ast
import re
import sys
import unicodedata

from sr_lsp.base.text import Lines, Span
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Use

_NAME = re.compile(r"#[^\r\n]*|([^\W\d]\w*)")


def name_span(module: Module, use: Use) -> Span | None:
    """Where the name of this use is written, or None if that cannot be told for certain."""
    node = use.node
    if isinstance(node, ast.Name) and sys.version_info < (3, 12):
        strings = [each for each in module.ancestors(node) if isinstance(each, ast.JoinedStr)]
        if strings:
            return _in_f_string(module, strings[-1], node)
    region = module.span(node)
    if isinstance(node, ast.ExceptHandler) and node.type:
        region = Span(module.span(node.type).end, region.end)
    matches = (
        Span(*match.span())
        for match in _NAME.finditer(module.text, region.start, region.end)
        if match[1] and unicodedata.normalize("NFKC", match[1]) == use.name
    )
    if isinstance(node, ast.pattern | ast.alias):
        return max(matches, default=None)
    return next(matches, None)


def _in_f_string(module: Module, string: ast.JoinedStr, name: ast.Name) -> Span | None:
    """Before 3.12 `ast` misplaces names in f-strings. libcst places them, in the same order."""
    import libcst
    from libcst import matchers, metadata

    start = module.span(string).start - len("(")
    source = f"({module.source(string)})"
    try:
        wrapper = metadata.MetadataWrapper(libcst.parse_module(source))
    except libcst.ParserSyntaxError:
        return None
    parents = wrapper.resolve(metadata.ParentNodeProvider)
    positions = wrapper.resolve(metadata.PositionProvider)
    lines = Lines(source)
    spans = []
    for node in matchers.findall(wrapper.module, matchers.Name(name.id)):
        parent = parents[node]
        labels = (getattr(parent, field, None) for field in ("attr", "keyword", "name"))
        if not any(label is node for label in labels):
            at = positions[node].start
            offset = start + lines.offset(at.line - 1, at.column)
            spans.append(Span(offset, offset + len(name.id)))
    namesakes = _names_in_order(string, name.id)
    if len(spans) != len(namesakes) or any(span.of(module.text) != name.id for span in spans):
        return None
    return sorted(spans)[namesakes.index(name)]


def _names_in_order(node: ast.AST, name: str) -> list[ast.Name]:
    if isinstance(node, ast.Name):
        return [node] if node.id == name else []
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.IfExp):
        children = [node.body, node.test, node.orelse]
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        children = [child for pair in pairs for child in pair if child]
    return [found for child in children for found in _names_in_order(child, name)]
