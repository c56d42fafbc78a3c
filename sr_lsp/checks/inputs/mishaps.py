"""The same call in other surroundings: a collaborator fails, a variable is set, a file is there."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.inputs.callee import Callee
from sr_lsp.checks.inputs.generate import Generator
from sr_lsp.sandbox.worker.protocol import JSON_TEXT, Case, Fault, Recipe, Report
from sr_lsp.syntax.module import Module, last_name, walk, walk_own

_ANY_ERROR, _ALWAYS = "builtins:RuntimeError", 50
_SETTINGS = ("", "1", "0", "false", "true")
_FILES: tuple[Recipe, ...] = (
    JSON_TEXT,
    "one\n two, 3\n\n# é\n",
    "",
    {"t": "folder"},
    {"t": "link", "as": "text"},
    {"t": "link", "as": "folder"},
    {"t": "link", "as": "nothing"},
)


def caught_in(module: Module, statements: Sequence[ast.stmt], name: str) -> list[str]:
    """References to the exceptions that the code is ready for. `name` is the module's."""
    found: list[ast.expr] = []
    for node in walk(statements):
        if isinstance(node, ast.ExceptHandler):
            kind = node.type or ast.Name("BaseException")
            found += getattr(kind, "elts", [kind])
        elif isinstance(node, ast.Call) and last_name(node) == "suppress":
            found += node.args
    texts = (ast.unparse(each) for each in found if isinstance(each, ast.Name | ast.Attribute))
    return [_reference(module, text, name) for text in texts]


def _reference(module: Module, text: str, name: str) -> str:
    """By where it comes from, since the other version may not import it."""
    first, dot, rest = text.partition(".")
    for node in ast.walk(module.tree):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            if isinstance(node, ast.ImportFrom) and (alias.asname or alias.name) == first:
                package = name.split(".")[: -node.level] if node.level else []
                home = ".".join([*package, *filter(None, [node.module])])
                return f"{home or name}:{alias.name if home else first}{dot}{rest}"
    if text == "BaseException":
        return "builtins:SystemExit"
    return f"{'builtins' if hasattr(builtins, first) else name}:{text}"


@dataclass(frozen=True)
class Mishaps:
    callee: Callee
    rng: Random

    def after(self, case: Case, report: Report) -> Iterator[Case]:
        """What the run asked about, answered otherwise."""
        uses = report.get("uses", ())
        if len(case.get("faults", ())) < 2:
            yield from (
                case | {"faults": [*case.get("faults", ()), e]} for e in self._faults(report)
            )
        for place, _, detail in uses:
            if place == "<files>" and detail:
                yield from (_with(case, place, detail, each) for each in _FILES)
            elif place == "<variables>" and detail:
                texts = self.callee.constants.texts
                values = [*_SETTINGS, *self.rng.sample(texts, min(4, len(texts)))]
                values.append(Generator(self.rng, self.callee.constants).scalar("str"))
                plain = (each for each in values if each.isprintable())
                yield from (_with(case, place, detail, each) for each in plain)
            elif place == "<json>":
                recipes = self.callee.recipes_of(case)
                texts_at = (path for path, each in vary.places(recipes) if each == detail)
                for path in texts_at:
                    yield self.callee.changed(case, vary.replaced(recipes, path, JSON_TEXT))
        yield from self.other_ways(case)
        if report.get("questions") and report.get("seen", {}).get("calls"):
            yield case | {"volatile": True}

    def other_ways(self, case: Case) -> Iterator[Case]:
        """To use what the function gives, and other systems to be on."""
        node = self.callee.node
        if case.keys() & {"stop", "throw", "platform"}:
            return
        if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in walk_own(node.body)):
            is_block = any("contextmanager" in last_name(each) for each in node.decorator_list)
            yield from (
                [case | {"throw": True}] if is_block else (case | {"stop": e} for e in (1, 2))
            )
        if self.callee.asks_the_platform:
            yield from (case | {"platform": each} for each in ("win32", "darwin"))

    def _faults(self, report: Report) -> Iterator[Fault]:
        caught = self.callee.caught
        for place, how, number in report.get("uses", ()):
            # A list never breaks off, so that is tried only on code that is ready for it.
            kinds = {"attempt": (_ANY_ERROR, *caught), "break off": caught}.get(how, ())
            for kind in kinds:
                yield place, number, 1, kind
                if how == "attempt" and not number and kind != _ANY_ERROR:
                    yield place, 0, _ALWAYS, kind


def _with(case: Case, table: str, name: str, value: Recipe) -> Case:
    around = case.get("around", {})
    row = around.get(table, {"t": "row", "v": {}})
    return case | {"around": around | {table: row | {"v": row["v"] | {name: value}}}}
