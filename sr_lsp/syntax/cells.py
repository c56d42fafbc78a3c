"""What a notebook's cell depends on, and what a rewrite of it has to leave as it is."""

import ast
import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache

from sr_lsp.base.cells import Cell, as_python
from sr_lsp.base.text import line_differences
from sr_lsp.syntax.module import InvalidSyntaxError, Module, walk, walk_own

_ONLY_SHOW = ("print", "display")
_Import = ast.Import | ast.ImportFrom


def depended_on(cell: Cell, text: str) -> str:
    """The statements of earlier cells that give the names in a text their values, in order."""
    earlier = [each for source in cell.before for each in _statements(source)]
    modules = {name for node in earlier if isinstance(node, _Import) for name in _bound(node)}
    needed, taken = _names(walk(Module(text).tree.body)) | {"*"}, set[int]()
    while fresh := [
        at for at, e in enumerate(earlier) if at not in taken and _affected(e, modules) & needed
    ]:
        taken.update(fresh)
        needed |= _names(walk([earlier[at] for at in fresh]))
    return "".join(f"{ast.unparse(earlier[at])}\n" for at in sorted(taken))


def problems_in(cell: Cell, old: Module, new: Module) -> Iterator[str]:
    """What no run of the cell would show."""
    changed = [each.span for each in line_differences(old.text, new.text)]
    for at in cell.magic_lines if old.text == cell.python else ():
        if any(e.start <= old.lines.start(at) < e.end for e in changed):
            yield f"the comment `{old.lines[at].strip()}` is a magic, and must stay in place"
    if _shown_by(old) != _shown_by(new):
        yield "a cell shows the value of its last expression, so that must stay as it is"
    had, has = (
        {k for k, v in each.scopes.module.bindings.items() if v.kinds} for each in (old, new)
    )
    imports = {ast.unparse(e) for source in cell.before for e in _statements(source)}
    known = (e for e in new.tree.body if isinstance(e, _Import) and ast.unparse(e) in imports)
    for name in sorted((has - had - {e for node in known for e in _bound(node)}) & _used_by(cell)):
        yield f"another cell uses the name `{name}`"


def _used_by(cell: Cell) -> set[str]:
    nodes = [node for source in (*cell.before, *cell.after) for node in _statements(source)]
    return _names(walk(nodes)) | {name for each in nodes for name in _bound(each)}


def _shown_by(module: Module) -> str:
    """But for its variables' names, which a rename may change."""
    last = "".join(ast.dump(each) for each in module.tree.body[-1:] if isinstance(each, ast.Expr))
    return re.sub(r"Name\(id='\w+'", "", last)


@lru_cache(maxsize=1000)
def _statements(source: str) -> list[ast.stmt]:
    """None, of a cell that Python could not have run."""
    with contextlib.suppress(InvalidSyntaxError):
        body = Module(as_python(source)).tree.body
        return [each for each in body if getattr(each, "module", "") != "__future__"]
    return []


def _affected(statement: ast.stmt, modules: set[str]) -> set[str]:
    """The names that it binds, and those whose objects it may change."""
    found = _bound(statement)
    for node in walk_own([statement]):
        match node:
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                found |= _root(node)
            case ast.Expr(ast.Call(callee, given) as call) if not _root(callee) & {*_ONLY_SHOW}:
                # A library's function that is given no variable sets something, such as a seed.
                is_a_setting = _names(walk([call])) <= modules
                roots = _root(callee).union(*map(_root, given))
                found |= roots if is_a_setting else roots - modules
    return found


def _bound(statement: ast.stmt) -> set[str]:
    found = set()
    for node in walk_own([statement]):
        match node:
            case ast.alias(name, other):
                found.add(other or name.partition(".")[0])
            case ast.Name(name, ast.Store() | ast.Del()):
                found.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                found.add(name)
    return found


def _root(node: ast.expr) -> set[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def _names(nodes: Iterator[ast.AST]) -> set[str]:
    return {each.id for each in nodes if isinstance(each, ast.Name)}
