"""Inputs of types that nothing suggested, for code that the suggested ones do not reach.

Such an input joins the domain only if it takes the original somewhere new: the branch that it
reaches is then the evidence that the code was written for it.
"""

import ast
import re
from collections.abc import Mapping
from random import Random
from typing import Any

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.inputs.callee import Callee
from sr_lsp.checks.inputs.generate import Generator
from sr_lsp.checks.inputs.shapes import Shape
from sr_lsp.sandbox.worker.protocol import Recipe, Recipes, kind_of
from sr_lsp.syntax.module import last_name

_INT, _STR, _FLOAT = Shape("int"), Shape("str"), Shape("float")
_PLAIN = (
    *(_INT, _STR, _STR, _FLOAT, Shape("bool"), Shape("none"), Shape("bytes"), Shape("standin")),
    *(Shape(kind, (item,)) for kind in ("list", "tuple", "iter") for item in (_INT, _STR)),
    Shape("set", (_INT,)),
    Shape("dict", (_STR, _INT)),
    Shape("list", (Shape("fixed", (_STR, _INT)),)),
    Shape("datetime"),
    *(Shape("file"), Shape("folder"), Shape("stream")),
    Shape("choice", constants=({"t": "ref", "to": "posixpath:basename"},)),
)
_ONE_OF_EACH: list[Recipe] = [
    *(True, 2.5, "1.5", "", {"t": "bytes", "v": "1"}, {"t": "decimal", "as": "1.5"}),
    *({"t": "list", "v": [1, 2]}, {"t": "fixed", "v": [1, 2]}, {"t": "row", "v": {"a": 1}}),
    {"t": "standin"},
]
_TABLES = {
    "array": [Shape("array", (_FLOAT,), reference=each) for each in "12"],
    "series": [Shape("series", fields={"value": _FLOAT})],
    "frame": [Shape("frame", fields={"a": _FLOAT, "b": _FLOAT})],
}


class OffType:
    def __init__(
        self, callee: Callee, options: Mapping[str, list[Shape]], unknown: set[str], rng: Random
    ) -> None:
        """`options` has the likely shapes of each parameter, and of `self.name` for each name."""
        self._callee, self._options, self._unknown, self._rng = callee, options, unknown, rng
        described = callee.described
        self._library = [e for kind in _TABLES if kind in described["apis"] for e in _TABLES[kind]]
        for model in callee.template["rows"]["models"] if "rows" in callee.template else ():
            row = Shape("model", reference=model)
            self._library += [row, row, Shape("queryset", reference=model), Shape("list", (row,))]
        self._receiver = callee.template.get("keep", "")
        owner = callee.module.parents[callee.node]
        self._methods = [
            (each.name, len(each.args.args) - 1 - len(each.args.defaults))
            for each in (owner.body if isinstance(owner, ast.ClassDef) and self._receiver else ())
            if isinstance(each, ast.FunctionDef) and not each.decorator_list and _may_fill(each)
        ]

    def changed(self, arguments: Recipes) -> Recipes:
        rng, roll = self._rng, self._rng.random()
        places = [
            path
            for path, _ in vary.places(arguments)
            if len(path) > 1 and path[-1] != "v" and path[0][0] != "<"
        ]
        receiver: Recipe = arguments.get(self._receiver)
        if roll > 0.75 and self._methods and kind_of(receiver) == "object":
            history = [*receiver.get("history", ()), self._earlier_call(arguments)][-6:]
            return arguments | {self._receiver: receiver | {"history": history}}
        if roll < 0.15 and (tweaks := self._tweaks(arguments)):
            return dict(vary.replaced(arguments, *rng.choice(tweaks)))
        if roll < 0.35 and places:
            return dict(vary.replaced(arguments, rng.choice(places), self._value("")))
        name = rng.choice(list(self._options))
        owner, _, attribute = name.partition(".")
        if attribute and kind_of(arguments.get(owner)) in ("object", "row"):
            # What the constructor takes goes through it, since it may refuse the value.
            key, init = attribute.lstrip("_"), arguments[owner].get("init") or {}
            path = (owner, "init", key) if key in init else (owner, "v", attribute)
            return dict(vary.replaced(arguments, path, self._value(name)))
        if attribute or name in self._callee.bound_parameters:
            return arguments | {owner: self._generator().draw(rng.choice(self._options[owner]))}
        if roll > 0.65 and isinstance(receiver, dict):
            return arguments | {name: rng.choice([receiver, {"t": "same", "as": self._receiver}])}
        return arguments | {name: self._value(name)}

    def of_any_type(self, name: str) -> list[Recipe]:
        """For a parameter of which nothing is known, or on which a wrong type is provided for."""
        node = self._callee.node
        guarded = (
            each
            for block in ast.walk(node)
            if isinstance(block, ast.Try)
            if any(last_name(e) == "TypeError" for one in block.handlers for e in ast.walk(one))
            for statement in block.body
            for each in ast.walk(statement)
        )
        if name not in self._unknown and name not in map(last_name, guarded):
            return []
        return [*_ONE_OF_EACH, *(self._generator().draw(each) for each in (_STR, _FLOAT))]

    def _earlier_call(self, arguments: Recipes) -> list[Any]:
        """Some states only an object's own methods can bring about, often given the same values."""
        method, count = self._rng.choice(self._methods)
        bound = self._callee.bound_parameters
        given = [v for k, v in arguments.items() if k not in bound and not isinstance(v, dict)]
        if self._rng.random() < 0.3:
            given = []
        values = [*given, *(self._rng.randint(0, 3) for _ in range(count))]
        return [method, values[: max(count, 0)]]

    def _tweaks(self, arguments: Recipes) -> list[tuple[vary.Path, Any]]:
        """A table indexed by date."""
        tables = (path for path, e in vary.places(arguments) if kind_of(e) in ("frame", "series"))
        return [((*path, "index"), "dates") for path in tables]

    def _value(self, name: str) -> Any:
        rng, roll, described = self._rng, self._rng.random(), self._callee.described
        if roll < 0.12 and described["values"]:
            chosen = rng.choice([*described["values"]])
            return {"t": "ref", "to": f"{described['module']}:{chosen}"}
        if roll < 0.24 and self._callee.constants.texts:
            return rng.choice(self._callee.constants.texts)
        if roll < 0.5 and name in self._options:
            return self._generator().draw(rng.choice(self._options[name]))
        pool = self._library if self._library and roll < 0.78 else _PLAIN
        return self._generator().draw(rng.choice(pool))

    def _generator(self) -> Generator:
        return Generator(self._rng, self._callee.constants)


def _may_fill(method: ast.FunctionDef) -> bool:
    """Whether it takes something, and looks as if it stores it."""
    stores = any(
        isinstance(getattr(node, "ctx", None), ast.Store) and not isinstance(node, ast.Name)
        for node in ast.walk(method)
    )
    is_named_so = bool(re.match(r"_*(add|set|append|insert|push|put|update|register)", method.name))
    return len(method.args.args) > 1 and method.name != "__init__" and (stores or is_named_so)
