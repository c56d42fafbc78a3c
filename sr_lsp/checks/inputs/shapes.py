"""From traits to the types that a value may have, each with a cost: 0 if the code suggests it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sr_lsp.checks.inputs.guess import able_types, kind_named, model_for, type_scores
from sr_lsp.checks.inputs.traits import Traits, merged
from sr_lsp.sandbox.worker.protocol import Description, Hint, Parameter, Recipe, kind_of


@dataclass(frozen=True, eq=False)
class Shape:
    kind: str
    items: tuple["Shape", ...] = ()
    fields: Mapping[str, "Shape"] = field(default_factory=dict)
    init: Mapping[str, "Shape"] | None = None
    reference: str = ""
    constants: tuple[Any, ...] = ()
    """Values that the code compares it with; for a choice, the recipes to choose from."""
    nullable: bool = False
    optional: bool = False
    cost: int = 0


_MOST_OPTIONS, _DEEPEST = 6, 4


@dataclass(frozen=True)
class Shapes:
    """`described` is what the worker said of the function's surroundings."""

    described: Description

    def options(self, traits: Traits, depth: int = 0) -> list[Shape]:
        """The cheapest first."""
        hint: Hint = traits.declared or {"kind": "any"}
        if depth > _DEEPEST:
            found = [Shape("int")]
        elif hint["kind"] == "any":
            found = self._inferred(traits, depth)
        else:
            found = self._declared(hint, traits, depth)
        constants = tuple(dict.fromkeys(filter(is_ordinary, traits.constants)))
        found = found or [Shape("none")]
        return [
            replace(
                shape,
                constants=shape.constants or constants,
                nullable=shape.nullable or bool(traits.votes["nullable"]),
                optional=bool(traits.votes["optional"]),
            )
            for shape in sorted(found, key=lambda shape: shape.cost)[:_MOST_OPTIONS]
        ]

    def _declared(self, hint: Hint, traits: Traits, depth: int) -> list[Shape]:
        kind, inner = hint["kind"], [*hint.get("of", ()), None, None]
        if kind == "union":
            arms = [each for each in hint["of"] if each["kind"] != "none"]
            nullable = len(arms) < len(hint["of"])
            found = (self.options(replace(traits, declared=arm), depth) for arm in arms)
            return [replace(shape, nullable=nullable) for group in found for shape in group[:2]]
        if kind == "choice":
            options = tuple(hint["options"])
            return [Shape("choice" if options else "standin", constants=options)]
        if kind == "dict":
            return self._mappings(traits, depth, inner[0], inner[1])
        if kind == "fixed":
            pairs = zip([*traits.slots, *(Traits() for _ in hint["of"])], hint["of"], strict=False)
            return self._in_order("fixed", [replace(e, declared=of) for e, of in pairs], depth)
        if kind == "row":
            hints = hint["fields"].items()
            fields = {name: replace(traits.field_named(name), declared=of) for name, of in hints}
            return self._by_name("row", fields, depth)
        if kind == "object":
            return self._objects(hint, traits, depth)
        if kind == "bare":
            return [Shape("object", reference=hint["reference"])]
        if kind in ("model", "queryset"):
            row = traits if kind == "model" else traits.part("each")
            model = hint["reference"] or model_for(self.described, row)
            return [Shape(kind, reference=model or model_for(self.described, Traits()))]
        containers = {"sequence": ["list"], "iterable": ["list", "iter"]}.get(kind, [kind])
        return [e for one in containers for e in self._of_kind(one, traits, depth, inner[0])]

    def _of_kind(
        self, kind: str, traits: Traits, depth: int, item_hint: Hint | None = None
    ) -> list[Shape]:
        if kind in ("list", "tuple", "set", "frozenset", "deque", "iter"):
            uses = traits.parts.get("each"), traits.parts.get("item")
            item = merged(*uses, Traits().vote("an item"))
            item.declared = item_hint or item.declared
            return [Shape(kind, (each,), cost=each.cost) for each in self.options(item, depth + 1)]
        if kind == "dict":
            return self._mappings(traits, depth, None, None)
        if kind in ("frame", "series"):
            return self._tables(kind, traits)
        if kind == "array":
            is_grid = traits.votes["gridded"] or traits.attributes.keys() & {"T", "shape", "dot"}
            flat, grid = (Shape("array", (Shape("float"),), reference=each) for each in ("1", "2"))
            is_gridded = traits.votes["gridded"]
            return [
                replace(flat, cost=1 if is_gridded else 0),
                replace(grid, cost=0 if is_grid else 1),
            ]
        if kind in ("standin", "callable"):
            return [Shape("standin")]
        if kind == "request":
            data = merged(*(traits.attributes.get(each) for each in ("GET", "POST")), Traits())
            return [Shape("request", fields={k: _form_field(v) for k, v in data.fields.items()})]
        if kind in ("queryset", "model"):
            model = model_for(self.described, traits if kind == "model" else traits.part("each"))
            return [Shape(kind, reference=model)] if model else [Shape("standin")]
        is_url = kind == "str" and re.search(r"(?i)(\b|_)(ur[li]|href|endpoint)$", traits.name)
        return [Shape(kind, reference="url" if is_url else "")]

    def _inferred(self, traits: Traits, depth: int) -> list[Shape]:
        scores = type_scores(self.described, traits)
        best = max(scores.values())
        found = [
            replace(shape, cost=shape.cost + (1 if score < best else 0) + (1 if score <= 0 else 0))
            for kind, score in scores.most_common(4)
            # Containers of what is itself unknown would multiply at each level.
            if score > 0 or depth < 2 or kind not in ("list", "dict")
            for shape in self._of_kind(kind, traits, depth)
        ]
        if traits.slots:
            found = self._in_order("fixed", traits.slots, depth) + _less_likely(found)
        if hint := self._class_for(traits):
            found = self._objects(hint, traits, depth) + _less_likely(found)
        tested_for = [kind[3:] for kind in traits.votes if kind.startswith("is ")]
        checked = [self._of_kind(kind, traits, depth)[0] for kind in tested_for if self._has(kind)]
        return checked + found

    def _has(self, kind: str) -> bool:
        return kind not in ("frame", "series", "array") or kind in self.described["apis"]

    def _class_for(self, traits: Traits) -> Hint | None:
        """A class of the file that has all the attributes that are used."""
        used = traits.attributes.keys()
        if used and able_types(self.described, traits) == ["standin"]:
            for hint in self.described["classes"].values():
                if hint["kind"] == "object" and used <= set(hint["names"]):
                    return hint
        return None

    def _mappings(
        self, traits: Traits, depth: int, key_hint: Hint | None, value_hint: Hint | None
    ) -> list[Shape]:
        if traits.fields:
            fields = {k: replace(v, declared=value_hint) for k, v in traits.fields.items()}
            return self._by_name("row", fields, depth)
        key = merged(traits.parts.get("key"), traits.parts.get("each"), Traits("key"))
        value = merged(traits.parts.get("item"), Traits())
        pair = [replace(key, declared=key_hint), replace(value, declared=value_hint)]
        return self._in_order("dict", pair, depth)

    def _by_name(self, kind: str, parts: Mapping[str, Traits], depth: int) -> list[Shape]:
        return [Shape(kind, fields=each, cost=cost) for cost, each in self._each(parts, depth)]

    def _in_order(self, kind: str, slots: list[Traits], depth: int) -> list[Shape]:
        found = self._each({str(at): slot for at, slot in enumerate(slots)}, depth)
        return [Shape(kind, tuple(each.values()), cost=cost) for cost, each in found]

    def _tables(self, kind: str, traits: Traits) -> list[Shape]:
        api = set(self.described["apis"].get("frame", ()))
        # Its rows, its groups and what is selected from it have the same columns.
        views = merged(*traits.within()[::-1], Traits())
        columns = {k: v for k, v in traits.attributes.items() if k not in api and k != "Index"}
        columns |= {
            k: v for k, v in (views.fields | traits.fields).items() if not v.votes["written"]
        }
        if kind == "series":
            columns = {"value": traits}
        columns = columns or {"a": Traits(), "b": Traits()}
        return [
            Shape(kind, fields={name: _column(each, number) for name, each in columns.items()})
            for number in ("float", "int")
        ]

    def _objects(self, hint: Hint, traits: Traits, depth: int) -> list[Shape]:
        """As its constructor makes it; then with the state that is read put in; then that alone."""
        init = {}
        for name, parameter in hint["init"].items():
            stored = traits.attributes.get(name) or traits.attributes.get(f"_{name}")
            usage = traits.parts.get(f"init {name}") or stored
            if usage or not parameter["optional"]:
                init[parameter["key"]] = with_parameter(usage or Traits(name), parameter)
        state = {
            name: replace(each, declared=hint["attributes"].get(name))
            for name, each in traits.attributes.items()
            if name not in hint["methods"] and not each.votes["unread"]
        }
        changing = {k: v for k, v in state.items() if k.lstrip("_") not in hint["init"]}
        made = Shape("object", reference=hint["reference"])
        built = self._each(init, depth)[:2]
        found = [replace(made, init=each, cost=cost) for cost, each in built]
        if changing:
            states = self._each(changing, depth)[:2]
            found += [replace(made, init=built[0][1], fields=e, cost=cost) for cost, e in states]
        bare = self._each(state, depth)[:2]
        return found + [replace(made, fields=each, cost=cost + 1) for cost, each in bare]

    def _each(self, parts: Mapping[str, Traits], depth: int) -> list[tuple[int, dict[str, Shape]]]:
        """Every part's first option, then every part's second, and so on."""
        options = {name: self.options(traits, depth + 1) for name, traits in parts.items()}
        ranks = range(min(3, max(map(len, options.values()), default=1)))
        chosen = [at_rank(options, rank) for rank in ranks]
        return [(max((shape.cost for shape in each.values()), default=0), each) for each in chosen]


def is_ordinary(constant: object) -> bool:
    """Whether values near it can be made: it is no infinity, NaN or enormous number."""
    return not isinstance(constant, int | float) or abs(constant) < 1e30


def at_rank(options: Mapping[str, list[Shape]], rank: int) -> dict[str, Shape]:
    return {name: each[min(rank, len(each) - 1)] for name, each in options.items()}


def with_parameter(traits: Traits, parameter: Parameter) -> Traits:
    """Add what a parameter's hint and default say."""
    traits = merged(traits, Traits())
    traits.declared = parameter["hint"]
    if parameter.get("default", 0) is None:
        traits.vote("nullable")
    elif "default" in parameter:
        vote_for(traits, parameter["default"])
    return traits


def vote_for(traits: Traits, recipe: Recipe) -> None:
    """Learn from a value that the parameter is really given."""
    kind = kind_of(recipe)
    if recipe is None:
        traits.vote("nullable")
    elif not isinstance(recipe, dict):
        traits.vote(kind).vote(f"is {kind}").constants.append(recipe)
    elif kind in ("list", "set", "fixed", "tuple"):
        traits.vote("tuple" if kind == "fixed" else kind)
        for item in recipe["v"][:8]:
            vote_for(traits.part("each"), item)
    elif kind in ("dict", "row"):
        traits.vote("dict")
        for key, value in list(recipe["v"].items() if kind == "row" else recipe["v"])[:8]:
            vote_for(traits.part("key"), key)
            vote_for(traits.part("item"), value)


def _less_likely(shapes: list[Shape]) -> list[Shape]:
    return [replace(each, cost=each.cost + 2) for each in shapes]


def _form_field(traits: Traits) -> Shape:
    kind = "numeral" if traits.votes["numeral"] else "str"
    return Shape(kind, constants=tuple(filter(is_ordinary, traits.constants)), nullable=True)


def _column(traits: Traits, number: str) -> Shape:
    constants = tuple(filter(is_ordinary, traits.constants))
    is_text = "str" in traits.attributes or any(isinstance(each, str) for each in constants)
    is_number = traits.votes["number"] or any(type(each) in (int, float) for each in constants)
    if "dt" in traits.attributes:
        return Shape("datetime")
    if is_text or (not is_number and (traits.votes["grouped"] or kind_named(traits.name) == "str")):
        return Shape("str", constants=constants)
    if not is_number and (traits.votes["tested"] or kind_named(traits.name) == "bool"):
        return Shape("bool")
    return Shape(number, constants=constants)
