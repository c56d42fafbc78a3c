"""What a model must see besides the unit: the imports and definitions that the unit uses."""

import ast
import copy

from sr_lsp.syntax.module import Definition, Function, Module, last_name, walk
from sr_lsp.syntax.scopes import Use
from sr_lsp.syntax.units import Unit


def context_of(unit: Unit, limit: int) -> str:
    """Python text of at most `limit` characters. Bodies give way to outlines to make it fit."""
    imports, statements = _used(unit)
    owner = _owning_class(unit)
    members = _used_members(unit, owner) if owner else []
    for render in (_in_full, outline):
        parts = imports + [ast.unparse(render(statement)) for statement in statements]
        if owner:
            excerpt = copy.copy(owner)
            excerpt.body = [render(member) for member in members] or [_ellipsis()]
            parts.append(ast.unparse(excerpt))
        if sum(map(len, parts)) + len(parts) <= limit:
            break
    kept = []
    for part in parts:
        if len(part) < limit:
            kept.append(part)
            limit -= len(part) + 1
    return "\n".join(kept)


def _used(unit: Unit) -> tuple[list[str], list[ast.stmt]]:
    module, lines = unit.module, unit.lines
    owner = _owning_class(unit)
    defining = [
        use
        for binding in dict.fromkeys(use.binding for use in unit.uses)
        if binding.scope is module.scopes.module
        for use in binding.uses
        if use.binds and use.scope is binding.scope and use.line not in lines
    ]
    defining.sort(key=lambda use: use.line)
    imports = [_import_of(module, use) for use in defining if use.kind == "import"]
    statements = [module.statement_of(use.node) for use in defining if use.kind != "import"]
    return list(dict.fromkeys(imports)), [
        each for each in dict.fromkeys(statements) if each is not owner
    ]


def _import_of(module: Module, use: Use) -> str:
    statement = copy.copy(module.parents[use.node])
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    statement.names = [use.node]
    return ast.unparse(statement)


def _owning_class(unit: Unit) -> ast.ClassDef | None:
    parent = unit.module.parents[unit.statements[0]] if unit.statements else None
    return parent if isinstance(parent, ast.ClassDef) else None


def _used_members(unit: Unit, owner: ast.ClassDef) -> list[ast.stmt]:
    wanted = {"__init__"} | {
        node.attr
        for node in walk(unit.statements)
        if isinstance(node, ast.Attribute)
        and ast.unparse(node.value) in ("self", "cls", "type(self)", "self.__class__", owner.name)
    }
    return [
        member
        for member in owner.body
        if member not in unit.statements and _member_name(member) in wanted
    ]


def _member_name(member: ast.stmt) -> str:
    match member:
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return last_name(target)
    return member.name if isinstance(member, Definition) else ""


def _in_full(statement: ast.stmt) -> ast.stmt:
    return statement


def outline(statement: ast.stmt) -> ast.stmt:
    short = copy.copy(statement)
    if isinstance(short, Function | ast.ClassDef):
        summary = (ast.get_docstring(short) or "").partition("\n")[0]
        short.body = [ast.Expr(ast.Constant(summary)) if summary else _ellipsis()]
    elif isinstance(short, ast.Assign | ast.AnnAssign) and len(ast.unparse(short)) > 100:
        short.value = ast.Constant(...)
    return short


def _ellipsis() -> ast.stmt:
    return ast.Expr(ast.Constant(...))
