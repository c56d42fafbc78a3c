"""A function that inputs are wanted for, and how one input is put to it."""

import ast
from collections.abc import Container, Sequence
from dataclasses import dataclass

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.inputs.generate import Constants
from sr_lsp.sandbox.worker.protocol import SCENE, Case, Description, Recipes, kind_of
from sr_lsp.syntax.module import Function, Module, last_name, walk_own
from sr_lsp.syntax.scopes import parameters


@dataclass(frozen=True)
class Callee:
    module: Module
    node: Function
    described: Description
    constants: Constants
    template: Case
    """What every case for this function holds."""
    caught: Sequence[str] = ()
    """References to the exceptions that either version is ready for."""
    asks_the_platform: bool = False

    @property
    def bound_parameters(self) -> set[str]:
        """Those whose kind no caller chooses: `self`, `cls`, `*args` and `**kwargs`."""
        arguments = self.node.args
        names = {each.arg for each in (arguments.vararg, arguments.kwarg) if each}
        if "classmethod" in map(last_name, self.node.decorator_list):
            names.add(parameters(arguments)[0].arg)
        return names | {self.template.get("keep", "self")}

    @property
    def closures(self) -> list[Function | ast.Lambda]:
        """The function that it returns, the one which that returns, and so on."""
        found: list[Function | ast.Lambda] = []
        while inner := _returned_by(found[-1] if found else self.node):
            found.append(inner)
        return found

    @property
    def whole_layout(self) -> dict[str, str]:
        return layout_for(self.node, [each.arg for each in parameters(self.node.args)])

    def recipes_of(self, case: Case) -> Recipes:
        """All that can be varied. The names of the surroundings are no parameter's."""
        return case["arguments"] | case.get("around", {})

    def changed(self, case: Case, recipes: Recipes) -> Case:
        return case | self.case(recipes, case["seed"])

    def case(self, arguments: Recipes, seed: int) -> Case:
        listed = [each.arg for each in parameters(self.node.args)]
        ordered = {name: arguments[name] for name in listed if name in arguments}
        case = self.template | {
            "arguments": ordered,
            "layout": layout_for(self.node, ordered),
            "seed": seed,
        }
        if around := {k: v for k, v in arguments.items() if k.startswith("<")}:
            case["around"] = around
        if SCENE in arguments and self.described["models"]:
            # A scene brings its own rows.
            case["rows"] = {"models": [], "counts": (0, 0), "constants": []}
        if rows := case.get("rows"):
            passed = (each for _, each in vary.places(ordered) if kind_of(each) == "framework")
            needed = [each["of"] for each in passed if each["of"]]
            case["rows"] = rows | {"models": list(dict.fromkeys(rows["models"] + needed))}
        return case


def layout_for(function: Function, given: Container[str]) -> dict[str, str]:
    """By position until a parameter is left to its default, and by keyword from there on."""
    arguments, layout, by_keyword = function.args, {}, False
    for each in (*arguments.posonlyargs, *arguments.args):
        by_keyword |= each.arg not in given
        layout[each.arg] = each.arg if by_keyword else ""
    layout |= {each.arg: each.arg for each in arguments.kwonlyargs}
    rest = ((arguments.vararg, "*"), (arguments.kwarg, "**"))
    return layout | {each.arg: how for each, how in rest if each}


def _returned_by(function: Function | ast.Lambda) -> Function | ast.Lambda | None:
    if isinstance(function, ast.Lambda):
        return function.body if isinstance(function.body, ast.Lambda) else None
    own = list(walk_own(function.body))
    inner = {each.name: each for each in own if isinstance(each, Function)}
    for node in own:
        match node:
            case ast.Return(value=ast.Lambda() as returned):
                return returned
            case ast.Return(value=ast.Name(id=name) | ast.Call(args=[ast.Name(id=name)])):
                if name in inner:
                    return inner[name]
    return None
