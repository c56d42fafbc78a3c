"""Public calls to make after a method, so that a change in private state can show."""

import ast
from collections.abc import Callable, Sequence
from random import Random

from sr_lsp.checks.inputs.callee import Callee
from sr_lsp.checks.inputs.generate import Generator
from sr_lsp.checks.inputs.guess import kind_named
from sr_lsp.checks.inputs.shapes import Shape
from sr_lsp.sandbox.worker.protocol import Case, Recipe
from sr_lsp.syntax.module import Function, last_name

_SEQUENCES = 16
_SPECIAL = ("__repr__", "__str__", "__len__", "__iter__", "__getitem__", "__contains__", "__call__")
Calls = list[tuple[str, list[Recipe]]]


def later_calls(
    callee: Callee,
    case: Case,
    attributes: Sequence[str],
    generator: Callable[[], Generator],
    rng: Random,
) -> list[Calls]:
    """Mostly of the methods that come to use the attributes, on the values of the first call."""
    owner = callee.module.parents[callee.node]
    if not isinstance(owner, ast.ClassDef) or "keep" not in case:
        return []
    methods = [each for each in owner.body if isinstance(each, Function)]
    words = {each: set(map(last_name, ast.walk(each))) for each in methods}
    telling = {name.removeprefix(f"_{owner.name}") for name in attributes} | set(attributes)
    for _ in range(3):
        telling |= {each.name for each in methods if words[each] & telling}
    public = [each for each in methods if not each.name.startswith("_") or each.name in _SPECIAL]
    chosen = [each for each in public if each.name in telling] or public
    given = {k: v for k, v in case["arguments"].items() if k != case["keep"]}

    def value(parameter: ast.arg) -> Recipe:
        if parameter.arg in given and rng.random() < 0.8:
            return given[parameter.arg]
        hint = last_name(parameter.annotation) if parameter.annotation else ""
        if given and not hint and rng.random() < 0.5:
            return rng.choice(list(given.values()))
        kinds = (
            each
            for each in (hint, kind_named(parameter.arg))
            if each in ("int", "float", "str", "bool")
        )
        return generator().draw(Shape(next(kinds, rng.choice(["int", "str", "standin"]))))

    def call(method: Function) -> tuple[str, list[Recipe]]:
        listed = [*method.args.posonlyargs, *method.args.args]
        return method.name, [*map(value, listed[1 : len(listed) - len(method.args.defaults)])]

    alone = [[call(each)] for each in chosen[:_SEQUENCES]]
    return alone + [[*map(call, rng.choices(chosen, k=3))] for _ in range(_SEQUENCES) if chosen]
