"""Type hints that have changed: nothing may read them, and evaluating them must do nothing."""

import ast
import re
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType

from sr_lsp.checks.proof.core.frames import parameters
from sr_lsp.checks.proof.hints import builtin_type, is_harmless, member, typing_imports
from sr_lsp.checks.proof.obstacle import ObstacleError
from sr_lsp.checks.proof.outline import Outline, Part, Side
from sr_lsp.checks.readers import Readers
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.syntax.module import Function, Module, walk

_ADMITS_3_9 = re.compile(
    r"""(?:requires-python|python_requires|\bpython)\s*=\s*["']?[>=~^ ]+3\.\d\b"""
)


def are_postponed(module: Module) -> bool:
    futures = (e for e in module.tree.body[:5] if getattr(e, "module", "") == "__future__")
    return any("annotations" in ast.unparse(each) for each in futures)


@dataclass(frozen=True)
class Headers:
    outline: Outline
    neighbours: Neighbours
    python: str | None

    def require_harmless(self) -> None:
        old, new = self.outline.old, self.outline.new
        if not self.outline.only:
            self._require_same_imports()
        for side in (old, new):
            for part in side.own.values():
                self._require_evaluable(side, part, _hints(part.node))
        for before, after in zip(old.changed, new.changed, strict=True):
            was, now = (list(_hints(each.node)) for each in (before, after))
            if [e and ast.dump(e) for e in was] == [e and ast.dump(e) for e in now]:
                continue
            assert isinstance(before.node, Function)
            readers = Readers(old.module, self.neighbours)
            if reader := readers.of_hints(before.node, before.owner.rpartition(".")[2]):
                words = f"the hints of `{before.node.name}` changed, and {reader} may read them"
                raise ObstacleError(words, after.node.lineno)
            if any(isinstance(each, ast.Call) for each in walk(filter(None, was))):
                raise ObstacleError(f"a hint of `{before.node.name}` makes a call")
            kept = {ast.dump(each) for each in was if each}
            self._require_evaluable(new, after, (e for e in now if e and ast.dump(e) not in kept))

    def _require_same_imports(self) -> None:
        """An import for hints may be added, if it binds a name that the old file does not have."""
        old, new = self.outline.old, self.outline.new
        before, after = (
            {
                name: (at, value)
                for at, e in enumerate(side.module.tree.body)
                for name, value in typing_imports(e).items()
            }
            for side in (old, new)
        )
        for name in sorted(before.keys() | after.keys()):
            places = [[at for at, _ in side.binders.get(name, ())] for side in (old, new)]
            first = [
                _statements_above(side, each[0]) if each else 0
                for side, each in zip((old, new), places, strict=True)
            ]
            if name in before:
                is_fine = (
                    name in after and before[name][1] is after[name][1] and first[1] <= first[0]
                )
                is_fine = is_fine and (
                    len(places[1]) == 1 == len(places[0]) or places[0] == places[1]
                )
            else:
                is_starred = "*" in old.binders or any(
                    re.search(rf"{self.neighbours.module}\s+import\s*\*", text)
                    for text in self.neighbours.code_holding(name, tests=True)
                )
                is_fine = not (is_starred or old.binds(name)) and len(places[1]) == 1
                is_fine = is_fine and not _is_used(old, name)
            if not is_fine:
                raise ObstacleError(f"the import of `{name}` has changed")

    def _require_evaluable(self, side: Side, part: Part, hints: Iterator[ast.expr | None]) -> None:
        body = side.module.tree.body
        members = side.classes[part.owner].body if part.owner else []
        hidden = {
            getattr(e, "name", None) or ast.unparse(e).split()[0].rstrip(":") for e in members
        }

        def meaning(name: str, is_type: bool = True) -> object:
            if "." in name:  # What the original spells out is taken to be there.
                root = name.partition(".")[0]
                if meaning(root, is_type=False) is typing and (
                    found := member(typing, name[len(root) + 1 :])
                ):
                    return found
                is_module = isinstance(meaning(root, is_type=False), FunctionType) and isinstance(
                    body[side.binders[root][-1][0]], ast.Import | ast.ImportFrom
                )
                if is_module and re.search(
                    rf"(?<![\w.]){re.escape(name)}\b", self.outline.old.module.text
                ):
                    return lambda: None
                raise KeyError(name)
            if name in hidden or name in side.declared_global:
                raise KeyError(name)
            if not side.binds(name):
                return builtin_type(name)
            binders = side.binders.get(name, [])
            if not binders or binders[-1][0] >= part.top:
                raise KeyError(name)
            statement = body[binders[-1][0]]
            if isinstance(
                statement, ast.If | ast.Try | ast.Delete | ast.For | ast.While | ast.With
            ):
                raise KeyError(name)
            if isinstance(statement, ast.Import) and is_type and not typing_imports(statement):
                raise KeyError(name)
            is_class = isinstance(statement, ast.ClassDef) and not statement.decorator_list
            # An import may be a function, as `Queue` of multiprocessing is, and then `|` fails.
            return typing_imports(statement).get(name, _Class if is_class else lambda: None)

        old = self.outline.old.changed
        known = {ast.dump(each) for part in old for each in _hints(part.node) if each}
        for hint in filter(None, () if are_postponed(side.module) else hints):
            # One that the original evaluates works here too, once its names are bound.
            is_known = ast.dump(hint) in known and _is_bound(hint, meaning)
            if not is_known and not is_harmless(hint, meaning, has_unions=self._has_unions()):
                words = f"the hint `{ast.unparse(hint)}` may fail when the file is imported"
                raise ObstacleError(words, hint.lineno)

    def _has_unions(self) -> bool:
        """`int | None` needs Python 3.10."""
        snapshot = self.neighbours.snapshot
        files = (snapshot.top / each for each in ("pyproject.toml", "setup.cfg", "setup.py"))
        is_old = self.python and re.search(r"3\.?[0-9]\b", Path(self.python).resolve().name)
        return not (is_old or any(_ADMITS_3_9.search(snapshot.text(each)) for each in files))


class _Class:
    """Stands for any class of the file."""


def _is_bound(hint: ast.expr, meaning: Callable[[str, bool], object]) -> bool:
    try:
        for each in (e for e in ast.walk(hint) if isinstance(e, ast.Name)):
            meaning(each.id, False)
    except KeyError:
        return False
    return not any(isinstance(each, ast.Call) for each in ast.walk(hint))


def _hints(node: ast.stmt) -> Iterator[ast.expr | None]:
    if isinstance(node, Function):
        yield from (*(each.annotation for each in parameters(node.args)), node.returns)
    yield getattr(node, "annotation", None)


def _statements_above(side: Side, top: int) -> int:
    """That may use a name."""
    above = side.module.tree.body[:top]
    return sum(
        not isinstance(each, ast.Import | ast.ImportFrom) for each in above if not _is_text(each)
    )


def _is_text(node: ast.stmt) -> bool:
    return isinstance(getattr(node, "value", None), ast.Constant)


def _is_used(side: Side, name: str) -> bool:
    if not re.search(rf"\b{name}\b", side.module.text):
        return False
    return any(getattr(each, "id", "") == name for each in ast.walk(side.module.whole.tree))
