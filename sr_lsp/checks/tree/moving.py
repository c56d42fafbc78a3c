"""Whether a file loads as it did, though some of its functions now come from another."""

import ast
import builtins
import sys
from pathlib import Path

from sr_lsp.checks.tree.importing import new_circles, outline
from sr_lsp.checks.tree.pair import Pair
from sr_lsp.checks.tree.source import is_text
from sr_lsp.checks.tree.symbols import OUTSIDE, Symbol
from sr_lsp.syntax.module import Function, walk
from sr_lsp.syntax.scopes import parameters


def only_lost_functions(pair: Pair, path: Path) -> bool:
    """Each is imported by the time that it was defined, from a module that does nothing else."""
    old, new = pair.old[path].module, pair.new[path].module
    moved = {
        after: node
        for node in old.tree.body
        if isinstance(node, Function) and (after := pair.successor(Symbol(path, node.name)))
        if after.path not in (path, OUTSIDE) and _is_plain(pair, after, node, old.tree)
    }
    taken = {e.node: e.symbol for e in pair.new.imports(path) if e.symbol in moved}
    added = [e for e in new.tree.body if isinstance(e, ast.ImportFrom) and {*e.names} <= {*taken}]
    before, kept = (
        [each for each in module.tree.body if each not in left_out]
        for module, left_out in ((old, list(moved.values())), (new, added))
    )
    if not added or outline(before) != outline(kept) or new_circles(pair, path):
        return False
    for statement in added:
        above = [each for each in kept if each.lineno < statement.lineno]
        for symbol in filter(None, (taken[each] for each in statement.names)):
            was_above = sum(each.lineno < moved[symbol].lineno for each in before)
            if len(above) > was_above or not _does_nothing(pair, symbol.path, path, above):
                return False
    return set(taken.values()) == set(moved)


def _is_plain(pair: Pair, after: Symbol, was: Function, home: ast.Module) -> bool:
    """Whether defining it, here or there, evaluates nothing but the same hints."""
    source = pair.new[after.path]
    if not (now := source.function(after.name)) or was.decorator_list or now.decorator_list:
        return False
    hints = [[e.annotation for e in parameters(each.args)] + [each.returns] for each in (was, now)]
    dumps = [[each and ast.dump(each) for each in side] for side in hints]
    names = {each.id for each in walk(filter(None, hints[1])) if isinstance(each, ast.Name)}
    imported = {
        _bound(each) for each in walk(source.module.tree.body) if isinstance(each, ast.alias)
    }
    defaults = filter(None, (*now.args.defaults, *now.args.kw_defaults))
    return (
        dumps[0] == dumps[1]
        and all(each in imported or hasattr(builtins, each) for each in names)
        and all(isinstance(each, ast.Constant) for each in defaults)
        and _futures(source.module.tree) >= _futures(home)
    )


def _does_nothing(pair: Pair, home: Path, user: Path, above: list[ast.stmt]) -> bool:
    """A new module beside its user, with functions and with imports that have been made by then."""
    if pair.old.snapshot.has(home) or home.parent != user.parent:
        return False
    module, loaded = pair.new[home].module, set(walk(above))
    known = {each.spelled for each in pair.new.imports(user) if each.node in loaded}
    mine = {each.spelled for each in pair.new.imports(user)}
    for use in pair.new.imports(home):
        package = use.spelled.split()[1].partition(".")[0]
        is_standard = package in sys.stdlib_module_names and use.spelled in mine
        if not (use.spelled in known or is_standard or package == "__future__"):
            return False
    body = [each for each in module.tree.body if not is_text(each)]
    imports = [each for each in body if isinstance(each, ast.Import | ast.ImportFrom)]
    successors = set(map(pair.successor, pair.old.symbols(user)))
    return body[: len(imports)] == imports and all(
        isinstance(each, Function) and Symbol(home, each.name) in successors
        for each in body[len(imports) :]
    )


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _futures(tree: ast.Module) -> set[str]:
    found = (e for e in tree.body if isinstance(e, ast.ImportFrom) and e.module == "__future__")
    return {each.name for statement in found for each in statement.names} & {"annotations"}
