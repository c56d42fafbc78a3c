"""The typed edit that moves whole statements into a function of their own."""

import ast
import builtins
import keyword

from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.layout import dedented, shifted
from sr_lsp.syntax.module import Function, Module, first_line, last_line, last_name, walk, walk_own
from sr_lsp.syntax.scopes import Binding, Use
from sr_lsp.syntax.units import Unit

_Loop = ast.For | ast.AsyncFor | ast.While


def extract(unit: Unit, first: int, last: int, name: str) -> Module:
    """The unit's new code, with the helper before it, as a model would have rewritten it."""
    module = unit.module
    block = _whole_statements(unit, first, last)
    _check_movable(module, block, name)
    function = next(
        (each for each in module.ancestors(block[0]) if isinstance(each, Function)), None
    )
    home = next(each for each in module.scopes.all if each.node is (function or module.tree))
    lines = range(first_line(block[0]), last_line(block[-1]) + 1)
    uses = module.scopes.uses_on(lines)
    own = [each for each in dict.fromkeys(use.binding for use in uses) if each.scope is home]
    own = [each for each in own if each.is_variable or (function and each.kinds)]
    given = [each.name for each in own if _flows_in(module, each, lines, block)]
    handed_back = [each.name for each in own if _flows_out(module, each, lines, block[0])]
    shared = sorted(
        {use.name for use in uses if use.binds and use.scope is home and use.name in home.declared}
    )
    if any(isinstance(home.declared[each], ast.Nonlocal) for each in shared):
        raise RefusedError("the lines set a variable of an enclosing function")

    step = module.indent_step or "    "
    moved = Unit(module, module.lines.span(lines[0], lines[-1]))
    helper = [
        f"def {name}({', '.join(given)}):",
        *([f"{step}global {', '.join(shared)}"] if shared else []),
        shifted(Module(dedented(moved) + "\n"), step),
        *([f"{step}return {', '.join(handed_back)}"] if handed_back else []),
    ]
    call = f"{', '.join(handed_back)}{' = ' if handed_back else ''}{name}({', '.join(given)})"
    text = dedented(unit).split("\n")
    text[lines[0] - unit.first : lines[-1] - unit.first + 1] = [
        moved.margin.removeprefix(unit.margin) + call
    ]
    top = next(each for each in unit.statements if last_line(each) >= lines[0])
    at = first_line(top) - unit.first
    text[at:at] = [*[""] * (2 if at and text[at - 1] else 0), *helper, "", ""]
    return Module("\n".join(text) + "\n")


def _whole_statements(unit: Unit, first: int, last: int) -> list[ast.stmt]:
    block = Unit(unit.module, unit.module.lines.span(first, max(first, last))).statements
    is_whole = block and first_line(block[0]) == first and last_line(block[-1]) == last
    if is_whole and unit.module.starts_line(block[0]):
        for _, siblings in ast.iter_fields(unit.module.parents[block[0]]):
            if isinstance(siblings, list) and all(each in siblings for each in block):
                return block
    raise RefusedError("those lines are not whole statements of one block")


def _check_movable(module: Module, block: list[ast.stmt], name: str) -> None:
    is_taken = any(use.name == name for use in module.scopes.uses) or hasattr(builtins, name)
    is_taken = is_taken or name in module.hidden_names
    if not name.isidentifier() or keyword.iskeyword(name) or is_taken:
        raise RefusedError(f"`{name}` is not a free name")
    inside = set(walk(block))
    for node in walk_own(block):
        leaves = isinstance(node, ast.Break | ast.Continue) and (
            next(each for each in module.ancestors(node) if isinstance(each, _Loop)) not in inside
        )
        if leaves or isinstance(
            node, ast.Return | ast.Yield | ast.YieldFrom | ast.Await | ast.AsyncFor | ast.AsyncWith
        ):
            raise RefusedError("the lines leave or suspend the code around them")
        is_private = (
            isinstance(node, ast.Attribute)
            and node.attr.startswith("__")
            and not node.attr.endswith("__")
        )
        if (
            is_private
            or last_name(node) == "super"
            or isinstance(node, ast.Global | ast.Nonlocal | ast.ClassDef | Function)
        ):
            raise RefusedError("the lines depend on where they stand")


def _flows_in(module: Module, variable: Binding, lines: range, block: list[ast.stmt]) -> bool:
    """Whether the lines may see, or leave untouched, a value that was set before them."""
    if not any(use.binds and use.line < lines[0] for use in variable.uses):
        return False
    inside = [use for use in variable.uses if use.line in lines]
    statement = module.statement_of(inside[0].node)
    reads_too = any(not use.binds and use.line <= last_line(statement) for use in inside)
    return not (statement in block and isinstance(statement, ast.Assign) and not reads_too)


def _flows_out(module: Module, variable: Binding, lines: range, first: ast.stmt) -> bool:
    """Whether a value that the lines set may be read after them, or on the next turn of a loop."""
    if not any(use.binds and use.line in lines for use in variable.uses):
        return False
    loops = [each for each in module.ancestors(first) if isinstance(each, _Loop)]
    start = first_line(loops[-1]) if loops else lines.stop
    set_before = any(use.binds and use.line < lines[0] for use in variable.uses)

    def reads_it(use: Use) -> bool:
        reads = not use.binds or isinstance(module.parents[use.node], ast.AugAssign)
        is_later = use.line >= start or use.scope is not variable.scope
        return reads and is_later and (set_before or use.line not in lines)

    return any(map(reads_it, variable.uses))
