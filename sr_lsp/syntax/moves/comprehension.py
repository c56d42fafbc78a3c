"""Turn a loop that only fills a new list, set or dict into a comprehension."""

import ast

from sr_lsp.syntax.annotate import WIDTH
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module, last_line, walk
from sr_lsp.syntax.moves import source
from sr_lsp.syntax.moves.conditions import LOOSER_THAN_OR, conjunct, negated
from sr_lsp.syntax.moves.move import Change, Move
from sr_lsp.syntax.moves.paths import Paths, closure_lines, paths_of
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit

_For = ast.For | ast.AsyncFor
_EMPTY = {"append": ("[]", "list()"), "add": ("set()",), "": ("{}", "dict()")}
_NOT_FILLING = "it is not a loop that only adds to one list, set or dict"


def comprehension(unit: Unit, move: Move) -> Change:
    module, loop = unit.module, source.statement_on(unit, move.first)
    siblings = source.siblings_of(module, loop)
    if isinstance(loop, ast.Assign | ast.AnnAssign) and loop is not siblings[-1]:
        loop = siblings[siblings.index(loop) + 1]
    if not isinstance(loop, _For) or not (function := source.function_around(module, loop)):
        raise RefusedError("it is not a `for` loop in a function")
    clauses, adding = _clauses(loop)
    holder, method, item = _added(adding)
    result = module.scopes.binding_of(holder)
    assert result
    start, empty = _start(unit, siblings[: siblings.index(loop)], result, method)
    kept = [part for clause, _ in clauses for part in _parts(clause)] + item
    _check(module, paths_of(module, function), start, loop, result, kept)

    indent, step = source.margin_of(module, loop), source.step_of(module)
    pieces = [": ".join(source.operand(module, each, (), indent + step) for each in item)]
    for at, (clause, skips) in enumerate(clauses):
        text = _written(module, clause, skips, indent + step)
        if isinstance(clause, _For):
            pieces.append(text)
        elif isinstance(clauses[at - 1][0], _For):
            pieces.append(f"if {text}")
        else:
            pieces[-1] += f" and {text}"
    head = module.source(start)[: module.span(empty).start - module.span(start).start]
    opening, closing = "[]" if method == "append" else "{}"
    text = f"{indent}{head}{opening}{' '.join(pieces)}{closing}"
    if len(text) > WIDTH or "\n" in text:
        inner = "".join(f"{indent}{step}{each}\n" for each in pieces)
        text = f"{indent}{head}{opening}\n{inner}{indent}{closing}"
    above = range(start.lineno - 1, last_line(start) + 1)
    lines = range(loop.lineno - 1, source.end_of(module, loop, indent))
    if not "".join(module.lines[each] for each in range(above.stop, lines.start)).strip():
        above = range(above.start, lines.start)
    comments = "".join(source.comments_left(module, e, kept, indent) for e in (above, lines))
    return Change(
        f"make a comprehension of {source.quoted(module, loop)}",
        (
            source.replacing(module, above, ""),
            source.replacing(module, lines, f"{comments}{text}\n"),
        ),
        lines,
    )


def _clauses(loop: _For) -> tuple[list[tuple[_For | ast.If, bool]], ast.stmt]:
    """Each loop and test, with whether it skips an item, and then what is done to the rest."""
    clauses: list[tuple[_For | ast.If, bool]] = []
    block: list[ast.stmt] = [loop]
    while True:
        match block:
            case [ast.If(body=[ast.Continue()], orelse=[]) as test, _, *_]:
                clauses.append((test, True))
                block = block[1:]
            case [ast.For(orelse=[]) | ast.AsyncFor(orelse=[]) | ast.If(orelse=[]) as clause]:
                clauses.append((clause, False))
                block = clause.body
            case [only]:
                return clauses, only
            case _:
                raise RefusedError(_NOT_FILLING)


def _added(statement: ast.stmt) -> tuple[ast.Name, str, list[ast.expr]]:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name() as holder, method), [item], [])):
            if method in _EMPTY and not isinstance(item, ast.Starred):
                return holder, method, [item]
        case ast.Assign([ast.Subscript(ast.Name() as holder, key)], value):
            if not any(isinstance(each, ast.Name | ast.Constant) for each in (key, value)):
                raise RefusedError("a comprehension would work out the key before the value")
            return holder, "", [key, value]
    raise RefusedError(_NOT_FILLING)


def _start(
    unit: Unit, earlier: list[ast.stmt], result: Binding, method: str
) -> tuple[ast.stmt, ast.expr]:
    """The statement that makes the empty container, and its value."""
    module = unit.module
    using = (e for e in reversed(earlier) if result in map(module.scopes.binding_of, ast.walk(e)))
    match start := next(using, None):
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, ast.expr() as value):
            is_alone = module.starts_line(start) and all(
                each.lineno != start.end_lineno for each in earlier if each is not start
            )
            if is_alone and start.lineno > unit.first and ast.unparse(value) in _EMPTY[method]:
                return start, value
    raise RefusedError(f"`{result.name}` is not new and empty where the loop begins")


def _parts(clause: _For | ast.If) -> list[ast.expr]:
    return [clause.test] if isinstance(clause, ast.If) else [clause.target, clause.iter]


def _check(
    module: Module, paths: Paths, start: ast.stmt, loop: _For, result: Binding, kept: list[ast.expr]
) -> None:
    source.require_no_frame(kept)
    nodes, lines = list(walk(kept)), range(start.lineno - 1, last_line(loop) + 1)
    if any(isinstance(each, ast.NamedExpr | ast.Yield | ast.YieldFrom) for each in nodes):
        raise RefusedError("the loop assigns or yields inside an expression")
    is_seen = result.scope is not paths.scope or bool(closure_lines(result))
    is_seen = is_seen or result in map(module.scopes.binding_of, nodes)
    if is_seen or paths.is_read_on_error(result, lines):
        raise RefusedError(f"`{result.name}` may be read before it is full")
    inside = range(loop.lineno - 1, lines.stop)
    targets = (each.target for each in ast.walk(loop) if isinstance(each, _For))
    for variable in filter(None, map(module.scopes.binding_of, walk(targets))):
        if (
            variable.scope is not paths.scope
            or any(line not in inside for line in closure_lines(variable))
            or paths.is_read(variable, paths.after[loop] + paths.before[loop])
            or paths.is_read_on_error(variable, inside)
        ):
            raise RefusedError(f"`{variable.name}` is also used outside the loop")


def _written(module: Module, clause: _For | ast.If, skips: bool, indent: str) -> str:
    if isinstance(clause, ast.If):
        test = clause.test
        return negated(module, test, within_and=True) if skips else conjunct(module, test, indent)
    word = "async for" if isinstance(clause, ast.AsyncFor) else "for"
    items = source.operand(module, clause.iter, LOOSER_THAN_OR, indent)
    return f"{word} {source.text_at(module, module.span(clause.target))} in {items}"
