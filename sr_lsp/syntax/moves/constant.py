"""Give a number a name, among the file's other constants."""

import ast
from collections.abc import Iterator

from sr_lsp.base.text import Replacement
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Definition, Module, first_line, last_line, walk
from sr_lsp.syntax.moves import source
from sr_lsp.syntax.moves.move import Change, Move
from sr_lsp.syntax.placing import with_comments_above
from sr_lsp.syntax.units import Unit

_NO_PLACE_FOR_A_NAME = (ast.pattern, ast.JoinedStr, ast.arguments)


def numbers_in(unit: Unit) -> Iterator[ast.Constant]:
    """Those for which a name could stand, less the ones that have a name in capitals."""
    module = unit.module
    for node in walk(unit.statements):
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            holder = module.statement_of(node)
            is_named = isinstance(holder, ast.Assign) and holder.value is node
            is_named = is_named and module.source(holder).partition("=")[0].isupper()
            around = module.ancestors(node)
            if not (
                is_named
                or isinstance(holder, Definition)
                or any(isinstance(each, _NO_PLACE_FOR_A_NAME) for each in around)
            ):
                yield node


def constant(unit: Unit, move: Move) -> Change:
    module = unit.module
    found = [each for each in numbers_in(unit) if move.first <= each.lineno - 1 <= move.last]
    found = [each for each in found if module.source(each) == move.which]
    if not found:
        raise RefusedError("no name can stand for that number there")
    name, line, replacements = move.name.upper(), found[0].lineno - 1, []
    # A second move may give the same name to the same number on another line.
    if not any(_is_setting(module, e, f"{name} = {move.which}", line) for e in module.tree.body):
        name = source.free_name(module, name, "NUMBER")
        replacements.append(_definition(module, f"{name} = {move.which}\n", found[0]))
    replacements += (Replacement(module.span(each), name) for each in found)
    return Change(f"name the number {move.which} on line {line + 1}", tuple(replacements))


def _is_setting(module: Module, statement: ast.stmt, text: str, above: int) -> bool:
    if not isinstance(statement, ast.Assign) or module.source(statement) != text:
        return False
    variable = module.scopes.binding_of(statement.targets[0])
    uses = variable.uses if variable else []
    return statement.lineno <= above and sum(use.binds for use in uses) == 1


def _definition(module: Module, text: str, number: ast.Constant) -> Replacement:
    """Below the last import or constant that comes before the file's first definition."""
    top = [number, *module.ancestors(number)][-2]
    body = module.tree.body
    stop = next(e for e in body if e is top or isinstance(e, Definition))
    for statement in reversed(body[: body.index(stop)]):
        end = last_line(statement) + 1
        if isinstance(statement, ast.Import | ast.ImportFrom):
            return source.inserting(module, end, f"\n{text}")
        is_set = isinstance(statement, ast.Assign | ast.AnnAssign)
        if is_set and module.source(statement).split()[0].isupper():
            return source.inserting(module, end, text)
    return source.inserting(module, with_comments_above(module, first_line(stop)), f"{text}\n\n")
