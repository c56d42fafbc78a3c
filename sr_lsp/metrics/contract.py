"""What a function's docstring has to cover, and where it is not true to the code."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from sr_lsp.syntax.docstrings import Entries, Style, entries_of, style_of, usual_style
from sr_lsp.syntax.module import Function, Module, last_name, walk_own
from sr_lsp.syntax.prose import holds_data
from sr_lsp.syntax.scopes import parameters
from sr_lsp.syntax.units import Unit, definitions


@dataclass(frozen=True)
class Contract:
    function: Function
    docstring: str
    style: Style
    needed: dict[str, str]
    """Each slot that the code calls for, with its annotation."""
    written: Entries

    @property
    def missing(self) -> list[str]:
        slots = [
            each for each in self.needed if not (each in self.written and self.written[each].words)
        ]
        summary = [] if self.docstring else ["summary"]
        return summary if self.style == "prose" else summary + slots

    @property
    def untrue(self) -> list[str]:
        """What it raises through a call cannot be seen here, and a stub returns nothing yet."""
        is_open = self.function.args.kwarg or self.function.args.vararg
        is_stub = all(isinstance(e, ast.Expr | ast.Pass | ast.Raise) for e in self.function.body)
        return [
            slot
            for slot, entry in self.written.items()
            if slot not in self.needed
            and not slot.startswith(("raises", "parameter") if is_open else "raises")
            and not (
                slot in ("returns", "yields") and (is_stub or "None" in entry.type + entry.words)
            )
        ]

    @property
    def complaint(self) -> str:
        if not self.docstring:
            return f"`{self.function.name}` has no docstring."
        faults = {"leaves out": self.missing, "has what the code lacks": self.untrue}
        said = "; and ".join(
            f"{verb}: {', '.join(slots)}" for verb, slots in faults.items() if slots
        )
        return f"The docstring of `{self.function.name}` {said}." if said else ""


def contracts(unit: Unit) -> list[Contract]:
    """For the functions that callers see. One whose sections cannot be read is left alone."""
    module, found = unit.module, []
    outer, usual = _functions_and_style(module)
    for function in (each for each in unit.functions if each in outer):
        docstring = ast.get_docstring(function) or ""
        is_repeat = {"overload", "setter", "deleter"} & set(map(last_name, function.decorator_list))
        if is_repeat or holds_data(module, function):
            continue
        if (written := entries_of(docstring)) is not None:
            style = style_of(docstring) if written else usual
            found.append(
                Contract(function, docstring, style, dict(_slots(module, function)), written)
            )
    return found


@lru_cache(maxsize=1)
def _functions_and_style(module: Module) -> tuple[set[Function], Style]:
    """Each of a file's units asks in turn."""
    functions = {each for each in definitions(module) if isinstance(each, Function)}
    return functions, _style(module.origin)


@lru_cache(maxsize=1)
def _style(module: Module) -> Style:
    functions = (each for each in definitions(module) if isinstance(each, Function))
    return usual_style(list(filter(None, map(ast.get_docstring, functions))))


def _slots(module: Module, function: Function) -> Iterator[tuple[str, str]]:
    def written(annotation: ast.expr | None) -> str:
        return ast.unparse(annotation) if annotation else ""

    is_method = isinstance(module.parents[function], ast.ClassDef)
    is_bound = is_method and "staticmethod" not in map(last_name, function.decorator_list)
    for each in parameters(function.args)[1 if is_bound else 0 :]:
        yield f"parameter {each.arg}", written(each.annotation)
    nodes = list(walk_own(function.body))
    values = (each.value for each in nodes if isinstance(each, ast.Return))
    if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes):
        yield "yields", ""
    elif any(written(each) not in ("", "None") for each in (*values, function.returns)):
        yield "returns", written(function.returns)
    for node in nodes:
        name = last_name(node.exc) if isinstance(node, ast.Raise) and node.exc else ""
        if name[:1].isupper() and not _is_caught(module, node, name, function):
            yield f"raises {name}", ""


def _is_caught(module: Module, node: ast.AST, name: str, function: Function) -> bool:
    for parent in module.ancestors(node):
        if isinstance(parent, ast.Try) and node in parent.body:
            for handler in parent.handlers:
                caught = set(map(last_name, ast.walk(handler.type))) if handler.type else {name}
                passes_on = any(isinstance(e, ast.Raise) and not e.exc for e in ast.walk(handler))
                if caught & {name, "Exception", "BaseException"}:
                    return not passes_on
        if (node := parent) is function:
            break
    return False
