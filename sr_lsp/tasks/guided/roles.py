"""What the code shows about a variable: the shape of its value, and the work that it does.

A model is told these facts before it names a variable, and its name is held against them.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from sr_lsp.metrics.names import GENERIC_WORDS, singular, split_name
from sr_lsp.syntax.module import Module, last_name
from sr_lsp.syntax.scopes import Binding, Use
from sr_lsp.tasks.guided.value_types import Shape, shape_of
from sr_lsp.tasks.guided.vocabulary import WORDS

_LONGEST_LINE = 90


@dataclass(frozen=True)
class Role:
    shape: Shape
    work: tuple[str, ...]
    """Short phrases, the most telling first."""


def role_of(module: Module, binding: Binding) -> Role:
    shape = shape_of(module, binding)
    work = [phrase for use in binding.uses for phrase in _work(module, binding, use.node)]
    if shape in ("list", "table", "text"):
        # On a sequence itself, `+=` appends.
        work = [each for each in work if each not in ("running sum", "running product")]
    if shape == "unknown" and "counter" in work:
        shape = "number"
    return Role(shape, tuple(dict.fromkeys(work)))


def in_words(module: Module, binding: Binding) -> str:
    role = role_of(module, binding)
    # Told that it is a dict, a small model calls it one.
    phrases = [*role.work[:1], *(_purpose(module, use.node) for use in binding.uses)]
    return ", ".join([*dict.fromkeys(filter(None, phrases))][:2]) or "after what it means"


def says_only_its_role(name: str) -> bool:
    """`current_index` tells a reader what `i` does, and `element` what `x` does."""
    return all(singular(each) in GENERIC_WORDS | WORDS["roles"] for each in split_name(name))


def _purpose(module: Module, name: ast.AST) -> str:
    match module.parents[name]:
        case ast.For(target, ast.Name(whole)) | ast.comprehension(target, ast.Name(whole)):
            return f"one item of {whole}" if target is name else ""
        case ast.Subscript(value=ast.Name(whole), slice=index):
            return f"an index into {whole}" if index is name else ""
        case ast.Call(func=ast.Name("range")):
            return "a count"
        case ast.Return():
            return "returned"
    return ""


def sources_of(module: Module, binding: Binding) -> list[ast.AST]:
    """The statements that give the variable, or its items, their values."""
    found: list[ast.AST] = []
    for use in binding.uses:
        if use.kind != "parameter" and _may_change(module, use):
            statement = module.statement_of(use.node)
            found.append(statement.iter if isinstance(statement, ast.For) else statement)
    return found


def _may_change(module: Module, use: Use) -> bool:
    node, parent = _with_subscripts(module, use.node)
    writes = use.binds or isinstance(getattr(node, "ctx", None), ast.Store)
    return writes or isinstance(parent, ast.Attribute)


def _with_subscripts(module: Module, node: ast.AST) -> tuple[ast.AST, ast.AST]:
    """`table[i][j]` for the name `table` in it, and the parent of that."""
    while isinstance(parent := module.parents[node], ast.Subscript) and parent.value is node:
        node = parent
    return node, parent


def _work(module: Module, binding: Binding, name: ast.AST) -> Iterator[str]:
    node, parent = _with_subscripts(module, name)
    plural = "" if node is name else "s"
    match parent:
        case ast.AugAssign(target=target, op=operator, value=step) if target is node:
            by_one = isinstance(step, ast.Constant) and step.value == 1
            if isinstance(operator, ast.Add) and (by_one or not isinstance(step, ast.Constant)):
                yield ("counter" if by_one else "running sum") + plural
            elif isinstance(operator, ast.Mult):
                yield f"running product{plural}"
        case ast.Assign(targets=[target], value=value) if target is node:
            yield from _computed(value, binding, plural)
        case ast.Tuple(elts=targets):
            match module.parents[parent]:
                case ast.Assign([whole], ast.Tuple(values)) if whole is parent:
                    for target, value in zip(targets, values, strict=False):
                        if target is node:
                            yield from _computed(value, binding, plural)


def _computed(value: ast.expr, binding: Binding, plural: str) -> Iterator[str]:
    if isinstance(value, ast.ListComp):
        value, plural = value.elt, "s"
    if last_name(value) == "abs" and isinstance(value, ast.Call) and value.args:
        value = value.args[0]
    match value:
        case ast.Call(func=ast.Name(id="max" | "min" | "sum" as function), args=compared):
            # `max(0, left)` keeps a value in bounds, and finds no maximum.
            if len(compared) == 1 or binding.name in map(last_name, compared):
                yield {"max": "maximum", "min": "minimum", "sum": "sum"}[function] + plural
        case ast.Call(func=ast.Name(id="sorted")):
            yield "sorted"
        case ast.BinOp(op=ast.Sub(), left=left, right=ast.Name() | ast.Subscript()):
            if last_name(left) != binding.name:
                yield f"difference{plural}"


def telling_line(module: Module, binding: Binding) -> str:
    """Where it first gets a value that says something, as `[]` and `None` do not."""
    setting = [use for use in binding.uses if _may_change(module, use)]

    def is_blank(use: Use) -> bool:
        match module.parents[use.node]:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) if use.binds:
                return not any(map(last_name, ast.walk(value)))
        return use.kind == "parameter"

    telling = [use for use in (*setting, *binding.uses) if not is_blank(use)]
    line = module.lines[(telling or binding.uses)[0].line]
    return line.partition("  #")[0].strip()[:_LONGEST_LINE]
