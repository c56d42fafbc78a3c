"""Put a temporary's value where the next statement reads it."""

import ast
import builtins
from collections.abc import Sequence

from sr_lsp.base.text import Replacement
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module, last_line, walk
from sr_lsp.syntax.moves import source
from sr_lsp.syntax.moves.move import Change, Move
from sr_lsp.syntax.moves.paths import closure_lines, paths_of
from sr_lsp.syntax.units import Unit

_LOOSE = (ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Lambda, ast.Await)


def inline(unit: Unit, move: Move) -> Change:
    module, node = unit.module, source.statement_on(unit, move.first)
    match node:
        case ast.Assign(targets=[ast.Name(id=name) as target], value=value):
            variable = module.scopes.binding_of(target)
        case _:
            raise RefusedError("it does not give a value to one variable")
    function, siblings = source.function_around(module, node), source.siblings_of(module, node)
    if not (variable and function and variable.scope.node is function):
        raise RefusedError(f"`{name}` is not a local variable")
    following = siblings[siblings.index(node) + 1 :][:1]
    uses = [each for each in walk(following) if module.scopes.binding_of(each) is variable]
    if len(uses) != 1 or last_line(following[0]) > unit.last:
        raise RefusedError(f"the next statement does not read `{name}` exactly once")
    (use,), (reader,), paths = uses, following, paths_of(module, function)
    _require_first(module, use, reader)
    later = [to for step in paths.before[reader] for to in step.then + step.on_error]
    if closure_lines(variable) or paths.is_read(variable, later):
        raise RefusedError(f"`{name}` is read again later")

    indent, lines = source.margin_of(module, reader), range(node.lineno - 1, last_line(node) + 1)
    source.margin_of(module, node)
    text = _fitted(module, value, use, indent).replace("\n", module.lines.newline_near(lines[0]))
    return Change(
        f"inline `{name}`",
        (
            source.replacing(module, lines, source.comments_left(module, lines, [value], indent)),
            Replacement(module.span(use), text),
        ),
    )


def _fitted(module: Module, value: ast.expr, use: ast.AST, indent: str) -> str:
    parent = module.parents[use]
    is_apart = isinstance(parent, ast.stmt | ast.keyword | ast.List | ast.Tuple | ast.Yield) or (
        isinstance(parent, ast.Call) and use is not parent.func
    )
    is_number = isinstance(value, ast.Constant) and isinstance(value.value, int)
    loose = (*_LOOSE, ast.Constant) if is_number and isinstance(parent, ast.Attribute) else _LOOSE
    text = source.operand(module, value, () if is_apart else loose, indent)
    try:
        ast.parse(text, mode="eval")
    except SyntaxError:  # Its lines were held together by brackets that are not part of it.
        inner = indent + source.step_of(module)
        return f"(\n{inner}{source.operand(module, value, (), inner)}\n{indent})"
    return text


def _require_first(module: Module, node: ast.AST, statement: ast.stmt) -> None:
    """The value must still be worked out once, and before anything else that can be noticed."""
    while node is not statement:
        parent = module.parents[node]
        order = _always_evaluated(parent)
        if node not in order:
            raise RefusedError("the value would not be worked out exactly once")
        for earlier in order[: order.index(node)]:
            if not _is_quiet(module, earlier):
                raise RefusedError(f"{source.quoted(module, earlier)} would then come before it")
        node = parent


def _always_evaluated(node: ast.AST) -> Sequence[ast.AST]:
    """The first parts of a node, in the order in which Python works them out."""
    match node:
        case ast.Call():
            return [node.func, *node.args, *node.keywords]
        case ast.Compare():
            return [node.left, node.comparators[0]]
        case ast.BoolOp():
            return [node.values[0]]
        case ast.IfExp() | ast.If():
            return [node.test]
        case ast.Dict():
            return [e for pair in zip(node.keys, node.values, strict=True) for e in pair if e][:2]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return [node.generators[0]]
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            return [node.iter]
        case ast.With() | ast.AsyncWith():
            return [node.items[0]]
        case ast.withitem():
            return [node.context_expr]
        case ast.Assign() | ast.AnnAssign():
            return [node.value] if node.value else []
        case ast.AugAssign():
            return [node.target, node.value] if isinstance(node.target, ast.Name) else []
        case ast.JoinedStr() | ast.Lambda():
            return []
    is_plain = isinstance(node, ast.expr | ast.keyword | ast.Return | ast.Expr | ast.Raise)
    return [e for e in ast.iter_child_nodes(node) if isinstance(e, ast.expr)] if is_plain else []


def _is_quiet(module: Module, node: ast.AST) -> bool:
    """Whether it is a literal, a plain local or a builtin, which nothing else can change."""
    if isinstance(node, ast.keyword):
        return bool(node.arg) and _is_quiet(module, node.value)
    if not (variable := module.scopes.binding_of(node)):
        return isinstance(node, ast.Constant)
    if not variable.kinds:
        return hasattr(builtins, variable.name)
    is_own = variable.scope.node is source.function_around(module, node)
    return is_own and not closure_lines(variable)
