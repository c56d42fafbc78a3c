"""The top-level names of a file that a new version gives another meaning, or no longer gives."""

import ast
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

from sr_lsp.syntax.module import Module, last_name, walk
from sr_lsp.syntax.scopes import Use


def runs(module: Module, node: ast.AST) -> bool:
    """False under `if TYPE_CHECKING`."""
    return not any(
        isinstance(outer, ast.If)
        and last_name(outer.test) == "TYPE_CHECKING"
        and inner in outer.body
        for inner, outer in pairwise([node, *module.ancestors(node)])
    )


@lru_cache(maxsize=4)
def binders(module: Module) -> Mapping[str, tuple[str, ...]]:
    """How importing the file binds each name, in order: by which import, or by what else."""
    found = defaultdict(list)
    for name, binding in module.scopes.module.bindings.items():
        for use in binding.uses:
            if use.binds and not use.scope.parent and _runs_on_import(module, use.node):
                found[name].append(_binder(module, use))
    return {name: tuple(each) for name, each in found.items()}


def _runs_on_import(module: Module, node: ast.AST) -> bool:
    tests = (each.test for each in module.ancestors(node) if isinstance(each, ast.If))
    return runs(module, node) and not any("__main__" in ast.unparse(each) for each in tests)


def _binder(module: Module, use: Use) -> str:
    if use.kind != "import":
        return use.kind
    if isinstance(statement := module.parents[use.node], ast.ImportFrom):
        return f"import {'.' * statement.level}{statement.module or ''}.{use.node.name}"
    return f"import {use.node.name if use.node.asname else use.name}"


@lru_cache(maxsize=4)
def rebound(old: Module, new: Module) -> frozenset[str]:
    """Those that the old code had or read, builtins too, and that are now bound in another way."""
    before, after = binders(old), binders(new)
    known = old.scopes.module.bindings.keys() - {"*"}
    found = {name for name in known if _is_other(before.get(name, ()), after.get(name, ()))}
    return frozenset(found | under_a_new_star(old, new))


def _is_other(before: tuple[str, ...], after: tuple[str, ...]) -> bool:
    is_bound_again = any(not e.startswith("import") for e in Counter(after) - Counter(before))
    return is_bound_again or set(before) != set(after) or before[-1:] != after[-1:]


def under_a_new_star(old: Module, new: Module) -> set[str]:
    """What a star import gives is not in sight, so it may hide any name not bound after it."""
    bindings = new.scopes.module.bindings
    if binders(old).get("*") == binders(new).get("*"):
        return set()
    last = max((use.line for use in bindings["*"].uses), default=0) if "*" in bindings else -1
    return {
        name
        for name in (old.scopes.module.bindings.keys() & bindings.keys()) - {"*"}
        if not any(use.binds and use.line > last for use in bindings[name].uses)
    }


def reads(module: Module, code: ast.AST, names: frozenset[str]) -> list[ast.Name]:
    """Where it evaluates one of those globals."""
    nodes = list(ast.walk(code)) if names else []
    hints = (getattr(e, field, None) for e in nodes for field in ("annotation", "returns"))
    unread = set(walk(filter(None, hints)))
    found = (e for e in nodes if isinstance(e, ast.Name) and e.id in names and e not in unread)
    return [e for e in found if (b := module.scopes.binding_of(e)) and b.scope.kind == "module"]
