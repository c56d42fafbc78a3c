"""Move whole statements into a function or method of their own."""

import ast
import re
from collections.abc import Iterator

from sr_lsp.base.text import Replacement, split_lines
from sr_lsp.syntax.annotate import WIDTH
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import (
    Definition,
    Function,
    Module,
    docstring_of,
    first_line,
    last_line,
    last_name,
    walk,
    walk_own,
)
from sr_lsp.syntax.moves import source
from sr_lsp.syntax.moves.move import Change, Move
from sr_lsp.syntax.moves.paths import Loop, Paths, closure_lines, ended_by, leaves, paths_of
from sr_lsp.syntax.placing import with_comments_above
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit, blocks_in

_FEWEST_LINES = 4
_EMPTY = ("list", "dict", "set", "int", "float", "defaultdict", "Counter")


def stretches_in(unit: Unit) -> Iterator[Move]:
    """What a reader would take as one step: a paragraph, a compound statement, or its body."""
    module, found = unit.module, set()
    for node in source.statements_in(unit):
        for block in () if isinstance(node, ast.ClassDef) else blocks_in(node):
            if isinstance(node, Function) and docstring_of(node):
                block = block[1:]
            gaps = [0, *(n for n in range(1, len(block)) if _is_apart(*block[n - 1 : n + 1]))]
            runs = [block[a:b] for a, b in zip(gaps, [*gaps[1:], len(block)], strict=True)]
            runs += [block, *([each] for each in block if blocks_in(each))]
            runs += [_with_its_start(block, run) for run in runs if run and blocks_in(run[0])]
            found |= {
                (with_comments_above(module, first_line(run[0])), last_line(run[-1]))
                for run in runs
                if run and last_line(run[-1]) - first_line(run[0]) + 1 >= _FEWEST_LINES
                if not (isinstance(node, Function) and run == block)
            }
    return (Move("extract", first, last) for first, last in sorted(found))


def _with_its_start(block: list[ast.stmt], run: list[ast.stmt]) -> list[ast.stmt]:
    """The statements, with the lines just above that start their variables off."""
    names, start = set(map(last_name, walk(run))), block.index(run[0])
    while start:
        match block[start - 1]:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if name in names and value and is_a_first_value(value):
                    start -= 1
                    continue
        break
    return block[start : block.index(run[-1]) + 1]


def is_a_first_value(value: ast.expr) -> bool:
    """Such as 0, `[first]`, `[0] * size` or `set()`."""
    if isinstance(value, ast.BinOp) and isinstance(value.left, ast.List):
        return True
    names = (each.id for each in ast.walk(value) if isinstance(each, ast.Name))
    return isinstance(value, ast.List | ast.Dict | ast.Set) or all(e in _EMPTY for e in names)


def _is_apart(one: ast.stmt, other: ast.stmt) -> bool:
    return first_line(other) > last_line(one) + 1


def extract(unit: Unit, move: Move) -> Change:
    module, block = unit.module, _whole_statements(unit, move.first, move.last)
    indent, step = source.margin_of(module, block[0]), source.step_of(module)
    lines = range(move.first, max(move.last + 1, source.end_of(module, block[-1], indent)))
    function = source.function_around(module, block[0])
    returns, awaits = _ways_out(module, block)
    paths = paths_of(module, function or module.tree)
    given, handed_back = _variables(module, paths, block, lines, returns)
    if (skips := _jumps_out(block)) and (returns or handed_back):
        raise RefusedError("the lines leave their loop's turn early, and have a result too")
    uses = module.scopes.uses_on(lines)
    declared = paths.scope.declared
    shared = sorted({e.name for e in uses if e.binds and e.scope is paths.scope} & declared.keys())

    receiver = _receiver(module, function, given)
    if not receiver and _has_private_names(module, block):
        raise RefusedError("the lines use names that are private to their class")
    name = _name(module, move.name, block, handed_back, function, is_method=bool(receiver))
    home = function if function and receiver else _neighbour(module, function or block[0])
    margin = source.margin_of(module, home)
    names = [each.name for each in given if each.name != receiver]
    results = ", ".join(each.name for each in handed_back)

    opening = f"{margin}async def {name}" if awaits else f"{margin}def {name}"
    helper = _called(opening, [receiver, *names] if receiver else names, ":", margin, step)
    for each in shared:
        word = "nonlocal" if isinstance(declared[each], ast.Nonlocal) else "global"
        helper += f"{margin}{step}{word} {each}\n"
    body = split_lines(source.lines_at(module, lines, indent, margin + step))
    for at in (first_line(each) - lines.start for each in skips):
        body[at] = body[at].replace("continue", "return", 1)
    helper += "".join(body)
    helper += f"{margin}{step}return {results}\n" if results else ""
    use = "return " if returns else f"{results} = " if results else ""
    use += "await " if awaits else ""
    callee = f"{receiver}.{name}" if receiver else name
    call = _called(f"{indent}{use}{callee}", names, "", indent, step)
    return Change(
        f"extract {len(lines)} lines from {source.quoted(module, block[0])} as `{name}`",
        _placed(module, home, helper, source.replacing(module, lines, call), bool(receiver)),
        lines if module.parents[block[0]] is not function else range(0),
        tuple(each for each in given if each.name != receiver),
        tuple(handed_back),
    )


def _placed(
    module: Module, home: ast.stmt, helper: str, call: Replacement, is_method: bool
) -> tuple[Replacement, ...]:
    """A method goes below the one that calls it, and a function above."""
    margin = source.margin_of(module, home)
    if is_method:
        return call, source.inserting(module, source.end_of(module, home, margin), f"\n{helper}")
    line = with_comments_above(module, module.lines.line_of(module.lines_of(home).start))
    gap = "\n" if margin else "\n\n"
    is_crowded = line and module.lines[line - 1].strip()
    return source.inserting(module, line, f"{gap if is_crowded else ''}{helper}{gap}"), call


def _called(head: str, names: list[str], tail: str, indent: str, step: str) -> str:
    line = f"{head}({', '.join(names)}){tail}"
    if len(line) > WIDTH and names:
        line = f"{head}(\n{indent}{step}{', '.join(names)}\n{indent}){tail}"
    return line + "\n"


def _whole_statements(unit: Unit, first: int, last: int) -> list[ast.stmt]:
    """The lines may begin and end with comments."""
    module = unit.module
    block = Unit(module, module.lines.span(first, max(first, last))).statements
    if block and unit.first <= first and last <= unit.last and not source.is_elif(module, block[0]):
        edges = (*range(first, first_line(block[0])), *range(last_line(block[-1]) + 1, last + 1))
        is_whole = all(module.lines[each].lstrip()[:1] in ("", "#") for each in edges)
        if is_whole and set(block) <= set(source.siblings_of(module, block[0])):
            return block
    raise RefusedError("those lines are not whole statements of one block")


def _jumps_out(block: list[ast.stmt]) -> list[ast.Break | ast.Continue]:
    nodes = list(walk_own(block))
    loops = [each for each in nodes if isinstance(each, Loop)]
    inside = set(walk_own([statement for loop in loops for statement in loop.body]))
    return [e for e in nodes if isinstance(e, ast.Break | ast.Continue) and e not in inside]


def _ways_out(module: Module, block: list[ast.stmt]) -> tuple[bool, bool]:
    """Whether the lines give their function's result, and whether they await."""
    source.require_no_frame(block)
    nodes = list(walk_own(block))
    ends_a_turn = isinstance(ended_by(module, block[-1]), Loop)
    can_return = all(
        isinstance(each, ast.Continue) and ends_a_turn and module.starts_line(each)
        for each in _jumps_out(block)
    )
    if not can_return or any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes):
        raise RefusedError("the lines leave or suspend the code around them")
    for node in nodes:
        unbinds = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)
        is_bare_raise = isinstance(node, ast.Raise) and not node.exc
        leaves_its_handler = is_bare_raise and not any(
            isinstance(each, ast.ExceptHandler) and each in nodes for each in module.ancestors(node)
        )
        if (
            unbinds
            or leaves_its_handler
            or isinstance(node, ast.Global | ast.Nonlocal | Definition)
        ):
            raise RefusedError("the lines depend on where they stand")
    returns = any(isinstance(each, ast.Return) for each in nodes)
    if returns and not (leaves(block) or isinstance(ended_by(module, block[-1]), Function)):
        raise RefusedError("the lines return on some paths and go on on others")
    awaits = any(
        isinstance(each, ast.Await | ast.AsyncFor | ast.AsyncWith) or getattr(each, "is_async", 0)
        for each in nodes
    )
    return returns, awaits


def _variables(
    module: Module, paths: Paths, block: list[ast.stmt], lines: range, returns: bool
) -> tuple[list[Binding], list[Binding]]:
    """Those that the lines must be given, and those that they must hand back."""
    used = dict.fromkeys(use.binding for use in module.scopes.uses_on(lines))
    start, after = paths.before[block[0]], paths.after[block[-1]]
    given, handed_back = [], []
    for variable in (each for each in used if each.scope is paths.scope):
        if not (variable.is_variable or (paths.scope.parent and variable.kinds)):
            continue
        setters = [use.line for use in variable.uses if use.binds]
        is_set, closures = any(each in lines for each in setters), closure_lines(variable)
        if (is_set and any(each not in lines for each in closures)) or (
            closures and any(each > lines[-1] or each in closures for each in setters)
        ):
            raise RefusedError(f"`{variable.name}` is shared with an inner function")
        if is_set and paths.is_read_on_error(variable, lines):
            raise RefusedError(f"`{variable.name}` may be read after the lines have raised")
        goes_out = is_set and not returns and paths.is_read(variable, after)
        untouched = (e for e in paths.keeping(variable, start, lines) if variable not in e.sets)
        may_stay = goes_out and any(not set(after).isdisjoint(each.then) for each in untouched)
        if may_stay or paths.is_read(variable, start, lines):
            if not paths.is_bound(variable, block[0]):
                raise RefusedError(f"`{variable.name}` may have no value where the lines begin")
            given.append(variable)
        handed_back += [variable] if goes_out else []
    return given, handed_back


def _receiver(module: Module, function: Function | None, given: list[Binding]) -> str:
    """`self`, if the helper is to be a method."""
    if not function or not isinstance(module.parents[function], ast.ClassDef):
        return ""
    is_bound = [each.arg for each in function.args.args[:1]] == ["self"]
    return "self" if is_bound and any(each.name == "self" for each in given) else ""


def _has_private_names(module: Module, block: list[ast.stmt]) -> bool:
    in_class = any(isinstance(each, ast.ClassDef) for each in module.ancestors(block[0]))
    names = map(last_name, walk(block))
    return in_class and any(e.startswith("__") and not e.endswith("__") for e in names)


def _neighbour(module: Module, node: ast.stmt) -> ast.stmt:
    """The statement above which a new function sees the same outer names as this one."""
    while not isinstance(parent := module.parents[node], ast.Module | Function):
        node = module.statement_of(parent)
    return node


def _name(
    module: Module,
    wanted: str,
    block: list[ast.stmt],
    handed_back: list[Binding],
    function: Function | None,
    *,
    is_method: bool,
) -> str:
    parent = module.parents[block[0]]
    if handed_back:
        fallback = f"_work_out_{'_and_'.join(each.name.strip('_') for each in handed_back[:2])}"
    elif isinstance(parent, ast.For | ast.AsyncFor) and last_name(parent.target).strip("_"):
        fallback = f"_handle_{last_name(parent.target)}"
    else:
        fallback = f"_{function.name.strip('_') if function else 'next'}_step"
    if is_method and wanted:
        # A public method would add to the class's interface.
        wanted = wanted if wanted.startswith("_") else f"_{wanted}"
        if re.search(rf"\.{re.escape(wanted)}\b", module.text):
            raise RefusedError(f"`{wanted}` is not a free name")
    return source.free_name(module, wanted, fallback)
