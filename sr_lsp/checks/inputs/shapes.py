"""From traits to the types that a value may have, each with a cost: 0 if the code suggests it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sr_lsp.checks.inputs.guess import able_types, kind_named, model_for, type_scores
from sr_lsp.checks.inputs.traits import Traits, merged
from sr_lsp.sandbox.process import Json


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

    described: Json

    def options(self, traits: Traits, depth: int = 0) -> list[Shape]:
        """The cheapest first."""
        hint = traits.declared or {"kind": "any"}
        if depth > _DEEPEST:
            found = [Shape("int")]
        elif hint["kind"] == "any":
            found = self._inferred(traits, depth)
        else:
            found = self._declared(hint, traits, depth)
        constants = tuple(dict.fromkeys(traits.constants))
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

    def _declared(self, hint: Json, traits: Traits, depth: int) -> list[Shape]:
        kind, inner = hint["kind"], [*hint.get("of", ()), None, None]
        if kind == "union":
            arms = [each for each in hint["of"] if each["kind"] != "none"]
            nullable = len(arms) < len(hint["of"])
            found = (self.options(replace(traits, declared=arm), depth) for arm in arms)
            return [replace(shape, nullable=nullable) for group in found for shape in group[:2]]
        if kind == "choice":
            return [Shape("choice", constants=tuple(hint["options"]))]
        if kind == "dict":
            return self._mappings(traits, depth, inner[0], inner[1])
        if kind == "fixed":
            slots = [*traits.slots, *(Traits() for _ in hint["of"])]
            typed = [
                replace(slot, declared=each) for slot, each in zip(slots, hint["of"], strict=False)
            ]
            return self._fixed(typed, depth)
        if kind == "row":
            fields = {
                k: replace(traits.field_named(k), declared=v) for k, v in hint["fields"].items()
            }
            return [
                Shape("row", fields=each, cost=cost) for cost, each in self._each(fields, depth)
            ]
        if kind == "object":
            return self._objects(hint, traits, depth)
        if kind == "bare":
            return [Shape("object", reference=hint["class"])]
        if kind in ("model", "queryset"):
            row = traits if kind == "model" else traits.part("each")
            model = hint["class"] or model_for(self.described, row)
            return [Shape(kind, reference=model or model_for(self.described, Traits()))]
        containers = {"sequence": ["list"], "iterable": ["list", "iter"]}.get(kind, [kind])
        return [
            shape for each in containers for shape in self._of_kind(each, traits, depth, inner[0])
        ]

    def _of_kind(
        self, kind: str, traits: Traits, depth: int, item_hint: Json | None = None
    ) -> list[Shape]:
        if kind in ("list", "tuple", "set", "frozenset", "deque", "iter"):
            item = merged(
                traits.parts.get("each"), traits.parts.get("item"), Traits().vote("an item")
            )
            item.declared = item_hint or item.declared
            return [Shape(kind, (each,), cost=each.cost) for each in self.options(item, depth + 1)]
        if kind == "dict":
            return self._mappings(traits, depth, None, None)
        if kind in ("frame", "series"):
            return self._tables(kind, traits)
        if kind == "array":
            is_grid = traits.votes["gridded"] or traits.attributes.keys() & {"T", "shape", "dot"}
            flat, grid = (Shape("array", (Shape("float"),), reference=each) for each in ("1", "2"))
            return [
                replace(flat, cost=bool(traits.votes["gridded"])),
                replace(grid, cost=not is_grid),
            ]
        if kind in ("standin", "callable"):
            return self._stand_ins(traits, depth)
        if kind == "request":
            data = merged(*(traits.attributes.get(each) for each in ("GET", "POST")), Traits())
            fields = {
                k: Shape(
                    "numeral" if v.votes["numeral"] else "str",
                    constants=tuple(v.constants),
                    nullable=True,
                )
                for k, v in data.fields.items()
            }
            return [Shape("request", fields=fields)]
        if kind in ("queryset", "model"):
            model = model_for(self.described, traits if kind == "model" else traits.part("each"))
            return [Shape(kind, reference=model)] if model else self._stand_ins(traits, depth)
        return [Shape(kind)]

    def _inferred(self, traits: Traits, depth: int) -> list[Shape]:
        scores = type_scores(self.described, traits)
        best = max(scores.values())
        found = [
            replace(shape, cost=shape.cost + (score < best) + (score <= 0))
            for kind, score in scores.most_common(4)
            for shape in self._of_kind(kind, traits, depth)
        ]
        if traits.slots:
            found = [
                *self._fixed(traits.slots, depth),
                *(replace(each, cost=each.cost + 2) for each in found),
            ]
        if hint := self._class_for(traits):
            found = [
                *self._objects(hint, traits, depth),
                *(replace(each, cost=each.cost + 2) for each in found),
            ]
        tested_for = [kind[3:] for kind in traits.votes if kind.startswith("is ")]
        checked = [self._of_kind(kind, traits, depth)[0] for kind in tested_for if self._has(kind)]
        return checked + found

    def _has(self, kind: str) -> bool:
        return kind not in ("frame", "series", "array") or kind in self.described["apis"]

    def _class_for(self, traits: Traits) -> Json | None:
        """A class of the file that has all the attributes that are used."""
        used = traits.attributes.keys()
        if used and able_types(self.described, traits) == ["standin"]:
            for hint in self.described["classes"].values():
                if hint["kind"] == "object" and used <= set(hint["names"]):
                    return dict(hint)
        return None

    def _mappings(
        self, traits: Traits, depth: int, key_hint: Json | None, value_hint: Json | None
    ) -> list[Shape]:
        if traits.fields:
            fields = {
                name: replace(each, declared=value_hint) for name, each in traits.fields.items()
            }
            return [
                Shape("row", fields=each, cost=cost) for cost, each in self._each(fields, depth)
            ]
        key = merged(traits.parts.get("key"), traits.parts.get("each"), Traits("key"))
        value = merged(traits.parts.get("item"), Traits())
        typed = {
            "key": replace(key, declared=key_hint),
            "value": replace(value, declared=value_hint),
        }
        return [
            Shape("dict", tuple(each.values()), cost=cost)
            for cost, each in self._each(typed, depth)
        ]

    def _fixed(self, slots: list[Traits], depth: int) -> list[Shape]:
        named = {str(at): slot for at, slot in enumerate(slots)}
        return [
            Shape("fixed", tuple(each.values()), cost=cost)
            for cost, each in self._each(named, depth)
        ]

    def _tables(self, kind: str, traits: Traits) -> list[Shape]:
        api = set(self.described["apis"].get("frame", ()))
        columns = {k: v for k, v in traits.attributes.items() if k not in api and k != "Index"}
        columns |= {k: v for k, v in traits.fields.items() if not v.votes["written"]}
        if kind == "series":
            columns = {"value": traits}
        return [
            Shape(
                kind,
                fields={
                    name: _column(each, number)
                    for name, each in (columns or {"a": Traits(), "b": Traits()}).items()
                },
            )
            for number in ("float", "int")
        ]

    def _stand_ins(self, traits: Traits, depth: int) -> list[Shape]:
        parts = {
            name: each for name, each in traits.attributes.items() if not name.startswith("__")
        }
        if result := traits.parts.get("result"):
            is_used = result.votes or result.attributes or result.peers or result.slots
            parts |= {"()": result} if is_used else {}
        return [Shape("standin", fields=each, cost=cost) for cost, each in self._each(parts, depth)]

    def _objects(self, hint: Json, traits: Traits, depth: int) -> list[Shape]:
        """As its constructor makes it; then with the state that is read put in; then that alone."""
        init = {}
        for name, parameter in hint["init"].items():
            usage = (
                traits.parts.get(f"init {name}")
                or traits.attributes.get(name)
                or traits.attributes.get(f"_{name}")
            )
            if usage or not parameter["optional"]:
                init[parameter["key"]] = with_parameter(usage or Traits(name), parameter)
        state = {
            name: replace(each, declared=hint["attributes"].get(name))
            for name, each in traits.attributes.items()
            if name not in hint["methods"] and not each.votes["unread"]
        }
        changing = {k: v for k, v in state.items() if k.lstrip("_") not in hint["init"]}
        made = Shape("object", reference=hint["class"])
        built = self._each(init, depth)[:2]
        found = [replace(made, init=each, cost=cost) for cost, each in built]
        if changing:
            found += [
                replace(made, init=built[0][1], fields=each, cost=cost)
                for cost, each in self._each(changing, depth)[:2]
            ]
        return found + [
            replace(made, fields=each, cost=cost + 1) for cost, each in self._each(state, depth)[:2]
        ]

    def _each(self, parts: Mapping[str, Traits], depth: int) -> list[tuple[int, dict[str, Shape]]]:
        """Every part's first option, then every part's second, and so on."""
        options = {name: self.options(traits, depth + 1) for name, traits in parts.items()}
        ranks = range(min(3, max(map(len, options.values()), default=1)))
        chosen = [
            {name: each[min(rank, len(each) - 1)] for name, each in options.items()}
            for rank in ranks
        ]
        return [(_worst(each.values()), each) for each in chosen]


def with_parameter(traits: Traits, parameter: Json) -> Traits:
    """Add what a parameter's hint and default say."""
    traits = merged(traits, Traits())
    traits.declared = parameter["hint"]
    if parameter.get("default", 0) is None:
        traits.vote("nullable")
    elif "default" in parameter:
        vote_for(traits, parameter["default"])
    return traits


def vote_for(traits: Traits, recipe: Any) -> None:
    """Learn from a value that the parameter is really given."""
    if recipe is None:
        traits.vote("nullable")
    elif not isinstance(recipe, dict):
        traits.vote(type(recipe).__name__).vote(f"is {type(recipe).__name__}").constants.append(
            recipe
        )
    elif recipe["t"] in ("list", "set", "fixed", "tuple"):
        traits.vote("tuple" if recipe["t"] == "fixed" else recipe["t"])
        for item in recipe["v"][:8]:
            vote_for(traits.part("each"), item)
    elif recipe["t"] in ("dict", "row"):
        traits.vote("dict")
        for key, value in list(recipe["v"].items() if recipe["t"] == "row" else recipe["v"])[:8]:
            vote_for(traits.part("key"), key)
            vote_for(traits.part("item"), value)


def _worst(shapes: Iterable[Shape]) -> int:
    return max((shape.cost for shape in shapes), default=0)


def _column(traits: Traits, number: str) -> Shape:
    constants = tuple(traits.constants)
    is_text = "str" in traits.attributes or any(isinstance(each, str) for each in constants)
    is_number = traits.votes["number"] or any(type(each) in (int, float) for each in constants)
    if "dt" in traits.attributes:
        return Shape("datetime")
    if is_text or (not is_number and (traits.votes["grouped"] or kind_named(traits.name) == "str")):
        return Shape("str", constants=constants)
    if not is_number and (traits.votes["tested"] or kind_named(traits.name) == "bool"):
        return Shape("bool")
    return Shape(number, constants=constants)
