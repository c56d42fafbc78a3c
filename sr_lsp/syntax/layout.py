"""Take a unit out of its indentation for a model to read, and put the model's code back in."""

import ast
import difflib
from typing import Any

from sr_lsp.base.text import Lines, Span, split_lines, unix_newlines
from sr_lsp.syntax.module import Definition, Module, docstring_of, last_line
from sr_lsp.syntax.units import Unit


def dedented(unit: Unit) -> str:
    """The unit at column 0 with plain line feeds, line for line. Strings keep their values."""
    fixed, indent = _fixed_lines(unit.module), unit.margin
    lines = split_lines(unix_newlines(unit.text).removeprefix("\ufeff"))
    return "".join(
        line if number in fixed else line.removeprefix(indent)
        for number, line in enumerate(lines, unit.first)
    ).removesuffix("\n")


def shifted(code: Module, step: str) -> str:
    """The code one level deeper. Strings keep their values."""
    lines = code.text.removesuffix("\n").split("\n")
    return "\n".join(
        step + line if line and at not in code.string_lines else line
        for at, line in enumerate(lines)
    )


def span_in_dedented(unit: Unit, span: Span) -> Span:
    """From the file to the text that `dedented` gives."""
    shown = Lines(dedented(unit))
    return Span(
        *(_carry(at, unit.module.lines, shown, -unit.first) for at in (span.start, span.end))
    )


def span_in_file(unit: Unit, span: Span) -> Span:
    """From the text that `dedented` gives to the file."""
    shown = Lines(dedented(unit))
    return Span(
        *(_carry(at, shown, unit.module.lines, unit.first) for at in (span.start, span.end))
    )


def _carry(offset: int, source: Lines, target: Lines, line_shift: int) -> int:
    """The two texts' lines differ only at their starts, so count from the line's end."""
    line, column = source.position(offset)
    from_end = len(source[line].rstrip("\r\n")) - column
    line += line_shift
    return target.offset(line, max(0, len(target[line].rstrip("\r\n")) - from_end))


def fitted(code: Module, unit: Unit) -> str:
    """The code as it would stand in the unit's place. Lines that it kept keep their bytes."""
    module = unit.module
    code = in_style_of(code, module)
    newline = module.lines.newline_near(unit.first)
    fixed, was_fixed = _fixed_lines(code), _fixed_lines(module)
    old = [
        (line, at in was_fixed) for at, line in enumerate(dedented(unit).split("\n"), unit.first)
    ]
    new = [(line, at in fixed) for at, line in enumerate(code.text.removesuffix("\n").split("\n"))]
    lines = [(unit.margin if line and not keep else "") + line + newline for line, keep in new]
    originals = split_lines(unit.text.removeprefix("\ufeff"))
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        for at, to in zip(range(old_from, old_to), range(new_from, new_to), strict=False):
            content = originals[at].rstrip("\r\n")
            ending = originals[at][len(content) :] or newline
            lines[to] = (content if tag == "equal" else lines[to].removesuffix(newline)) + ending
    text = ("\ufeff" if unit.text.startswith("\ufeff") else "") + "".join(lines)
    return text if unit.text[-1] in "\r\n" else text.rstrip("\r\n")


def in_style_of(code: Module, module: Module) -> Module:
    """The code with the module's indentation step, continuation lines included."""
    theirs, ours = code.indent_step, module.indent_step
    if not theirs or not ours or theirs == ours:
        return code
    import libcst

    class Restyle(libcst.CSTTransformer):
        def on_leave(self, original_node: Any, updated_node: Any) -> Any:
            if isinstance(updated_node, libcst.IndentedBlock | libcst.Match):
                return updated_node.with_changes(indent=ours)
            if isinstance(updated_node, libcst.ParenthesizedWhitespace):
                spaces = updated_node.last_line.value.replace(theirs, ours)
                return updated_node.with_changes(last_line=libcst.SimpleWhitespace(spaces))
            return updated_node

    try:
        return Module(libcst.parse_module(code.text).visit(Restyle()).code)
    except libcst.ParserSyntaxError:
        return code


def _fixed_lines(module: Module) -> set[int]:
    """Lines inside strings. Docstrings are free to move: their margin is not part of the text."""
    fixed = set(module.string_lines)
    for node in ast.walk(module.tree):
        if isinstance(node, Definition) and (docstring := docstring_of(node)):
            fixed -= set(range(docstring.lineno, last_line(docstring) + 1))
    return fixed
