"""What a rewrite has put outside its unit, such as a helper above the class of a method."""

import ast
from collections.abc import Sequence

from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.module import Definition, InvalidSyntaxError, Module, first_line, last_line
from sr_lsp.syntax.placing import Import, with_comments_above
from sr_lsp.syntax.units import Unit, whole_file


def additions(original: Unit, unit: Unit) -> list[Unit]:
    """The new functions, classes and constants, each with the comment above it."""
    module = unit.module
    return [
        Unit(module, module.lines.span(with_comments_above(module, first_line(e)), last_line(e)))
        for e in new_statements(original, unit)
        if not isinstance(e, Import)
    ]


def shown_together(unit: Unit, added: Sequence[Unit]) -> str:
    """The unit comes first, so that a place in it is the same with or without the rest."""
    return "\n\n\n".join(map(dedented, [unit, *added]))


def shown_lines(unit: Unit, added: Sequence[Unit]) -> list[int]:
    """For each line of `shown_together`, its place in the file."""
    return [at for each in (unit, *added) for at in (*each.lines, each.last, each.last)]


def as_one(unit: Unit, added: Sequence[Unit]) -> Unit:
    """For measuring. It is in a file of its own."""
    if not (added and all(isinstance(each, Definition) for each in unit.statements)):
        return unit
    try:
        return whole_file(Module(shown_together(unit, added) + "\n", unit.module.name))
    except InvalidSyntaxError:  # A `nonlocal` needs the function around it.
        return unit


def completed(code: Module, original: Unit, unit: Unit) -> Module:
    """A later rewrite, with those of the earlier additions that it uses and does not repeat."""
    defined = {name for each in code.tree.body for name in _bound_by(each)}
    wanted, taken = _read_by(code.tree) - defined, set[ast.stmt]()
    earlier = new_statements(original, unit)
    while more := [e for e in earlier if e not in taken and wanted & _bound_by(e)]:
        taken.update(more)
        wanted = {name for each in more for name in _read_by(each)} - defined
    texts = [dedented(Unit(unit.module, unit.module.lines_of(e))) for e in earlier if e in taken]
    return Module("\n\n\n".join([*texts, code.text])) if texts else code


def new_statements(original: Unit, unit: Unit) -> list[ast.stmt]:
    """Those at the top of the file and outside the unit, imports too."""
    if unit.module is original.module:
        return []
    known = {name for each in original.module.tree.body for name in _bound_by(each)}
    return [
        each
        for each in unit.module.tree.body
        if (last_line(each) < unit.first or first_line(each) > unit.last)
        and _bound_by(each) - known
    ]


def _bound_by(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return {each.asname or each.name.partition(".")[0] for each in names}
    return {statement.name} if isinstance(statement, Definition) else set()


def _read_by(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
