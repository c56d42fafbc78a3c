"""Inputs for one function: find which types it works on, and draw from those."""

import ast
import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from sr_lsp.checks.inputs import vary
from sr_lsp.checks.inputs.answers import Answers
from sr_lsp.checks.inputs.callee import Callee
from sr_lsp.checks.inputs.edges import Edges, json_nulls
from sr_lsp.checks.inputs.generate import Generator
from sr_lsp.checks.inputs.hinted import allows
from sr_lsp.checks.inputs.later import later_calls
from sr_lsp.checks.inputs.like import shape_like
from sr_lsp.checks.inputs.mishaps import Mishaps
from sr_lsp.checks.inputs.off_type import OffType
from sr_lsp.checks.inputs.seeds import Seed
from sr_lsp.checks.inputs.shapes import Shape, Shapes, at_rank, vote_for, with_parameter
from sr_lsp.checks.inputs.source import Input, Source, Tried
from sr_lsp.checks.inputs.steer import Steering
from sr_lsp.checks.inputs.trait_reader import TraitReader
from sr_lsp.checks.inputs.traits import Traits, known
from sr_lsp.checks.inputs.unusual import Odd, unusual
from sr_lsp.sandbox.worker.protocol import SCENE, Case, Recipes, Report, kind_of
from sr_lsp.syntax.module import Function, last_name
from sr_lsp.syntax.scopes import parameters

_MOST_TYPINGS, _MOST_PARENTS, _MOST_TURNS = 14, 8, 3
_SAY_NOTHING = {"tested", "shown", "nullable", "inspected"}
_MEETS = ("int", "float", "str", "key", "has")
"""The uses of a stand-in whose detail is a value that it met."""
_LAST_RESORT = 20
"""A cost above any that a guess has."""
Typing = dict[str, Shape]
"""A shape for each parameter."""


class FunctionInputs(Source):
    def __init__(
        self,
        callee: Callee,
        seeds: Sequence[Seed],
        examples: Sequence[Recipes],
        recorded: Sequence[Recipes],
    ) -> None:
        """Besides the seeds, arguments come from the project's text and from its tests."""
        plain = [each.recipes for each in seeds if SCENE not in each.recipes]
        given = [each.recipes for each in seeds if each.origin == "examples"]
        self._callee, self._rng = callee, Random(0)
        self._optional = {k for k, v in callee.described["parameters"].items() if v["optional"]}
        traits = self._traits([*plain, *examples, *recorded])
        options = self._options(traits)
        self._hints = {k: v.declared for k, v in traits.items() if v.declared and _trusts_hint(v)}
        self._edges, self._steering = Edges(callee.constants, self._rng), Steering(callee)
        self._aimed: list[Case] = []
        self._typings = self._likely_typings({k: v for k, v in options.items() if "." not in k})
        self._is_apart, self._turned = "apart" in callee.template, Counter[tuple[str, int]]()
        if self._is_apart:
            self._typings = [self._typings[0], self._typings[-1]]
            self._typings = [{k: self._apart(k, v) for k, v in e.items()} for e in self._typings]
        self._off_type = OffType(
            callee, options, {k for k, v in traits.items() if _is_blank(v)}, self._rng
        )
        self._has_parameters = bool(options)
        self._closures = [self._closure_shapes(each) for each in callee.closures]
        self._examples, self._recorded = examples, recorded
        self._is_shown = bool(recorded) or any(SCENE not in each for each in given)
        self._seeds, self._scenes = seeds, [e.recipes for e in seeds if SCENE in e.recipes]
        like = self._shapes_like([each.recipes for each in seeds if not _is_recorded(each)])
        # The user's examples say what the function takes. Those of a model only add to that.
        fixed = {
            k: v
            for k, v in self._shapes_like(given).items()
            if k not in self._hints or v.kind == "frame"
        }
        self._typings = [*{(*(e | fixed).values(),): e | fixed for e in self._typings}.values()]
        if like.keys() - fixed.keys():
            self._typings.append(self._typings[0] | like)
        self._domain = self._typings[:1]
        self._numbers = itertools.count()
        self._piloted: list[int] = []
        is_wide = self._is_apart and callee.template["apart"]["is_wide"]
        self._answers = Answers(callee.constants.texts, is_symbolic=is_wide)
        self._mishaps = Mishaps(callee, self._rng)
        self._has_stand_ins = False

    def pilot(self) -> list[Input]:
        inputs = []
        for index, typing in enumerate(self._typings):
            for size in (2, 3, None, None, None):
                inputs.append(self._input(self._draw(typing, size)))
                self._piloted.append(index)
        return inputs

    def learn(self, tried: Sequence[Tried]) -> None:
        """The domain: the cheapest typings that work, and any that reach more code."""
        by_typing = defaultdict(list)
        for index, each in zip(self._piloted, tried, strict=True):
            by_typing[index].append(each)
        real = {k: v for k, v in by_typing.items() if _cost(self._typings[k]) < _LAST_RESORT}
        resorts = {k: v for k, v in by_typing.items() if k not in real}
        has_returned = any(e.report["status"] == "returned" for runs in real.values() for e in runs)
        if has_returned or self._is_shown:
            by_typing = defaultdict(list, real)
        working = [index for index, runs in by_typing.items() if _works(runs)]
        working = working or [k for k, runs in by_typing.items() if any(e.is_valid for e in runs)]
        cheapest = min((_cost(self._typings[index]) for index in working), default=0)
        suggested = [index for index in working if _cost(self._typings[index]) == cheapest]
        covered = {k: {e for run in runs for e in run.reached} for k, runs in by_typing.items()}
        reached = {probe for index in suggested for probe in covered[index]}
        for index in working:
            new = covered[index] - reached
            if new and index not in suggested and (cheapest or self._inspects_types()):
                suggested.append(index)
                reached |= new
        for index, runs in () if self._is_shown else resorts.items():
            if index not in suggested and any(each.reached - reached for each in runs):
                suggested.append(index)
        self._domain = [self._typings[index] for index in suggested] or self._domain

    def first(self) -> list[Input]:
        """What people wrote, and then the usual, the empty, the single and the long."""

        def completed(arguments: Recipes, origin: str = "") -> Input:
            made = self._input(self._draw(self._domain[0], 2, every=False) | arguments)
            return replace(made, is_given=origin == "examples", is_written=True, origin=origin)

        inputs = [completed(each.recipes, each.origin) for each in self._seeds]
        inputs += map(completed, self._examples)
        inputs += (replace(self._input(each), is_written=True) for each in self._recorded)
        edges = itertools.product(self._domain, (2, 0, 1, 40))
        return inputs + [self._input(self._draw(typing, size)) for typing, size in edges]

    def more(self, count: int, promising: Sequence[Input]) -> list[Input]:
        inputs = self._aimed_inputs(count * 2 // 5, promising)
        for _ in range(count - len(inputs)):
            if promising and self._rng.random() < 0.45:
                parent = self._rng.choice(promising).case
                recipes = self._callee.recipes_of(parent)
                for _ in range(self._rng.randint(1, 3)):
                    recipes = vary.mutated(recipes, self._rng, self._generator())
                if self._has_stand_ins and self._rng.random() < 0.5:
                    recipes.pop("<answers>", None)
                if self._keeps_to_hints(recipes, parent):
                    inputs.append(Input(parent | self._input(recipes).case))
            elif self._scenes and self._rng.random() < 0.6:
                inputs.append(self._input(self._in_a_scene()))
            else:
                inputs.append(self._input(self._draw(self._rng.choice(self._domain), None)))
        return inputs

    def _in_a_scene(self) -> Recipes:
        """Real arguments, of which one is varied, drawn afresh or taken from another call."""
        rng, recipes = self._rng, self._rng.choice(self._scenes)
        other, guesses = rng.choice(self._scenes), rng.choice(self._domain)
        names = sorted(recipes.keys() & guesses.keys() - self._callee.bound_parameters)
        if names and rng.random() < 0.4:
            name = rng.choice(names)
            if not isinstance(other.get(name, {}), dict) and rng.random() < 0.4:
                return recipes | {name: other[name]}
            if shape := shape_like([recipes[name]], guesses[name]):
                return recipes | {name: self._generator().draw(shape)}
        return vary.mutated(recipes, rng, self._generator())

    def _shapes_like(self, calls: Sequence[Recipes]) -> Typing:
        guesses = {
            k: v for k, v in self._typings[0].items() if k not in self._callee.bound_parameters
        }
        values = {name: [each[name] for each in calls if name in each] for name in guesses}
        return {k: shape for k, v in values.items() if v and (shape := shape_like(v, guesses[k]))}

    def is_behind(self, given: Input, reports: Sequence[Report]) -> bool:
        uses = [use for each in reports for use in each.get("uses", ())]
        if given.is_recorded:  # What is learnt here goes into inputs that may be shown.
            known = {*self._callee.constants.texts, *self._callee.constants.numbers}
            uses = [(*e[:2], None) if e[1] in _MEETS and e[2] not in known else e for e in uses]
        self._has_stand_ins |= any(each.get("questions") for each in reports)
        self._answers.learn(uses)
        self._steering.learn(given.case, reports)
        return self._answers.are_behind(_answers_in(given.case.get("around", {})), uses)

    def renewed(self, given: Input) -> Input:
        recipes = self._answered(self._callee.recipes_of(given.case))
        return replace(given, case=self._callee.changed(given.case, recipes))

    def follow_ups(self, tried: Tried, new: Report) -> list[Input]:
        case, old = tried.input.case, tried.report
        if case.get("volatile"):
            return []
        both = old | {"uses": [*map(tuple, old.get("uses", ())), *map(tuple, new.get("uses", ()))]}
        both["uses"] = list(dict.fromkeys(both["uses"]))
        mishaps = list(self._mishaps.after(case, both))
        recipes = self._callee.recipes_of(case)
        changes = self._steering.turned(case, [old, new])
        turned = self._derived((case, vary.replaced(recipes, *each)) for each in changes)
        nudged = self._steering.nudged(case, [old, new])
        self._aimed += (e for e in nudged if self._keeps_to_hints(e["arguments"], case))
        mishaps += self._derived((case, each) for each in json_nulls(recipes))
        self._rng.shuffle(mishaps)
        self._rng.shuffle(turned)
        groups = itertools.zip_longest(mishaps, turned[:40])
        return [Input(each) for group in groups for each in group if each]

    def detours(self, tried: Tried) -> list[Input]:
        case, found = tried.input.case, []
        for question, (way, ways) in tried.report.get("rolls", {}).items():
            is_size = question.startswith("size ")
            for other in [0 if way else 1] if is_size else sorted({*range(ways)} - {way}):
                # The same turn on another path may lead elsewhere, but seldom does.
                self._turned[question, other] += 1
                if self._turned[question, other] <= _MOST_TURNS:
                    found.append(case | {"turns": case.get("turns", {}) | {question: other}})
        return [*map(Input, found)]

    def afterwards(self, given: Input, attributes: Sequence[str]) -> list[Input]:
        calls = later_calls(self._callee, given.case, attributes, self._generator, self._rng)
        return [replace(given, case=given.case | {"later": each}) for each in calls]

    def off_type(self, count: int, frontier: Sequence[Input]) -> list[Input]:
        inputs = []
        for _ in range(count if self._has_parameters and frontier else 0):
            arguments = self._callee.recipes_of(parent := self._rng.choice(frontier).case)
            for _ in range(self._rng.choice([1, 1, 2])):
                arguments = self._off_type.changed(arguments)
            if self._keeps_to_hints(arguments, parent):
                inputs.append(self._input(arguments))
        return inputs

    def last(self, promising: Sequence[Input]) -> list[Input]:
        """The costly edges, and the unusual values."""
        bases = [self._callee.recipes_of(each.case) for each in [*dict.fromkeys(promising)][-3:]]
        bases += [self._draw(self._domain[0], size) for size in (2, 3)]
        edges = [self._input(each) for each in vary.extremes(bases[-1])]
        parents = _parents(promising)
        edges += (self._input(e) for base in bases[:3] for e in vary.with_gaps(base))
        costly = self._edges.costly([*map(self._callee.recipes_of, parents)])
        edges += map(Input, self._derived((parents[at], each) for at, each in costly))
        edges += self._aimed_inputs(0, promising)
        described = self._callee.described["parameters"]
        made = [
            each
            for base in bases
            for name in base
            if name in described and name not in self._callee.bound_parameters
            for each in unusual(base, name, described[name]["hint"], self._callee.constants.texts)
        ]
        anything = defaultdict(list)
        for each in (each for each in made if each.with_anything):
            anything[each.oddity].append(self._input(each.with_anything or {}).case)
        odd = [Input(self._input(e.arguments).case, e.oddity, anything[e.oddity]) for e in made]
        lazy = (each for each in odd if each.oddity and each.oddity.kind is Odd.ITERATOR)
        stopped = [replace(e, case=case) for e in lazy for case in self._mishaps.other_ways(e.case)]
        return edges + stopped + odd + self._of_other_types(parents)

    def smaller(self, than: Input) -> Iterator[Input]:
        arguments = than.case["arguments"]
        size = vary.size_of(arguments)
        sized = ((vary.size_of(each), each) for each in vary.smaller(arguments))
        # A large input is costly to measure, and its first candidates are the ones that halve it.
        candidates = itertools.islice((e for e in sized if e[0] < size), 200 if size < 2000 else 12)
        for _, each in sorted(candidates, key=lambda each: each[0]):
            if self._keeps_to_hints(each, than.case):
                yield Input(than.case | {"arguments": each})

    def _aimed_inputs(self, count: int, promising: Sequence[Input]) -> list[Input]:
        """What steering asks for, and `count` edges."""
        recipes_of, parents = self._callee.recipes_of, _parents(promising)
        solved, self._steering.solved = self._steering.solved[:40], []
        made = [(case, vary.replaced(recipes_of(case), *change)) for case, change in solved]
        made += ((parents[k], v) for k, v in self._edges.some(count, [*map(recipes_of, parents)]))
        nudged, self._aimed = self._aimed[: max(count, 8)], self._aimed[max(count, 8) :]
        return [*map(Input, [*nudged, *self._derived(made)])]

    def _of_other_types(self, parents: Sequence[Case]) -> list[Input]:
        """A stand-in is also tried as a value that the calls which are given it may change."""
        calls = (each for each in ast.walk(self._callee.node) if isinstance(each, ast.Call))
        passed, inputs = {last_name(each) for call in calls for each in call.args}, []
        for name in sorted(self._domain[0].keys() - self._callee.bound_parameters):
            for value in self._off_type.of_any_type(name) if parents else ():
                parent = self._rng.choice(parents)
                for case in self._derived(
                    [(parent, self._callee.recipes_of(parent) | {name: value})]
                ):
                    inputs.append(Input(case))
                    if kind_of(value) == "standin" and name in passed:
                        inputs += (Input(case | {"volatile": True, "seed": e}) for e in range(8))
        return inputs

    def _derived(self, made: Iterable[tuple[Case, Recipes]]) -> list[Case]:
        return [self._callee.changed(k, v) for k, v in made if self._keeps_to_hints(v, k)]

    def _keeps_to_hints(self, recipes: Recipes, parent: Case) -> bool:
        """Unless the parent was outside them already, as what a test passes may be."""
        before = parent["arguments"]
        return not any(
            allows(hint, recipes[name], before.get(name)) is False
            and (name not in before or allows(hint, before[name]) is not False)
            for name, hint in self._hints.items()
            if name in recipes and (name not in before or recipes[name] is not before[name])
        )

    def _generator(self, size: int | None = None) -> Generator:
        return Generator(self._rng, self._callee.constants, size)

    def _draw(self, typing: Typing, size: int | None, *, every: bool = True) -> Recipes:
        generator = self._generator(size)
        return {
            name: generator.draw(shape)
            for name, shape in typing.items()
            if name not in self._optional or (every and self._rng.random() < 0.7)
        }

    def _input(self, arguments: Recipes) -> Input:
        # The seed also picks the database rows, which are too costly to make for every input.
        has_rows = "rows" in self._callee.template
        seeds = 1000 if self._has_stand_ins else 3
        seed = next(self._numbers) // 6 if has_rows else self._rng.randrange(seeds)
        case = self._callee.case(self._answered(arguments), seed)
        if self._closures:
            generator = self._generator()
            case["then"] = [[generator.draw(shape) for shape in each] for each in self._closures]
        return Input(case)

    def _answered(self, recipes: Recipes) -> Recipes:
        answers = self._answers.completed(_answers_in(recipes), self._generator(), self._rng)
        return recipes | {"<answers>": {"t": "row", "v": answers}} if answers else recipes

    def _closure_shapes(self, closure: Function | ast.Lambda) -> list[Shape]:
        arguments = closure.args
        listed = [*arguments.posonlyargs, *arguments.args]
        traits = {each.arg: Traits(each.arg) for each in listed}
        with contextlib.suppress(RecursionError):
            TraitReader(self._callee.module, dict(traits)).of(closure)
        shapes = [Shapes(self._callee.described).options(each)[0] for each in traits.values()]
        return [*shapes, Shape("int")] if arguments.vararg else shapes

    def _inspects_types(self) -> bool:
        names = {last_name(node) for node in ast.walk(self._callee.node)}
        return bool(names & {"isinstance", "type", "hasattr", "callable", "self"})

    def _options(self, traits: dict[str, Traits]) -> dict[str, list[Shape]]:
        """For each parameter, and for the parts of `self` and `**kwargs`, as `self.name`."""
        shapes = Shapes(self._callee.described)
        options = {name: shapes.options(each) for name, each in traits.items()}
        for name in sorted(self._callee.bound_parameters & traits.keys()):
            for part, each in (traits[name].attributes | traits[name].fields).items():
                if not (each.votes["unread"] or each.votes["called"]):
                    options[f"{name}.{part}"] = shapes.options(each)
        return options | self._fixed_parameters(options)

    def _likely_typings(self, options: dict[str, list[Shape]]) -> list[Typing]:
        first = {name: each[0] for name, each in options.items()}
        # Parameters often share a type, so each rank is tried for all at once, and then singly.
        typings = [at_rank(options, rank) for rank in range(4)]
        typings += [
            first | {name: each[rank]}
            for rank in range(1, 6)
            for name, each in options.items()
            if rank < len(each)
        ]
        typings += [
            {name: self._rng.choice(each[:4]) for name, each in options.items()} for _ in range(8)
        ]
        unique = {tuple(map(id, typing.values())): typing for typing in typings}
        likely = sorted(unique.values(), key=_cost)[:_MOST_TYPINGS]
        others = [
            {name: change(name, each) for name, each in first.items()}
            for change in (self._failing, self._isolated)
        ]
        return likely + [each for each in others if each != first]

    def _failing(self, name: str, shape: Shape) -> Shape:
        """Reads from a real stream never fail, so code that is ready for that gets a stand-in."""
        may_fail = shape.kind == "stream" and self._callee.caught
        if may_fail and "write" not in map(last_name, ast.walk(self._callee.node)):
            return Shape("standin", cost=shape.cost)
        return shape

    def _isolated(self, name: str, shape: Shape) -> Shape:
        """The last resort, for objects that cannot be built and for guesses that are wrong."""
        if name in self._callee.bound_parameters:
            is_object = shape.kind == "object"
            return (
                Shape("hollow", reference=shape.reference, cost=_LAST_RESORT)
                if is_object
                else shape
            )
        hint = self._hints.get(name, {"kind": "any"})
        is_guessed = hint["kind"] == "any" and shape.kind != "standin"
        return (
            Shape("standin", cost=_LAST_RESORT) if is_guessed or shape.kind == "object" else shape
        )

    def _apart(self, name: str, shape: Shape) -> Shape:
        """No object is built, since its constructor would meet the stand-ins."""
        if name == self._callee.template.get("keep"):
            return Shape("hollow", reference=self._callee.described["owner_reference"] or "")
        is_built = shape.kind in ("object", "model", "queryset", "request")
        return Shape("standin") if is_built else replace(shape, cost=0)

    def _fixed_parameters(self, options: dict[str, list[Shape]]) -> dict[str, list[Shape]]:
        """`cls`, `*args` and `**kwargs`."""
        arguments, fixed = self._callee.node.args, {}
        if "classmethod" in map(last_name, self._callee.node.decorator_list):
            owner = {"t": "ref", "to": self._callee.described["owner_reference"]}
            fixed[parameters(arguments)[0].arg] = [Shape("choice", constants=(owner,))]
        if arguments.vararg:
            lists = [each for each in options[arguments.vararg.arg] if each.kind == "list"]
            fixed[arguments.vararg.arg] = lists or [Shape("fixed")]
        if arguments.kwarg:
            rows = [each for each in options[arguments.kwarg.arg] if each.kind == "row"]
            fixed[arguments.kwarg.arg] = rows or [Shape("row")]
        return fixed

    def _traits(self, examples: Sequence[Recipes]) -> dict[str, Traits]:
        callee = self._callee
        listed = parameters(callee.node.args)
        traits = {each.arg: Traits(each.arg) for each in listed}
        with contextlib.suppress(RecursionError):
            TraitReader(callee.module, _imported_constants(callee) | traits).read(callee.node)
        for example in examples:
            for name in example.keys() & traits.keys():
                vote_for(traits[name], example[name])
        owner = callee.described["owner"] if "keep" in callee.template else None
        if owner:
            self._learn_from_the_class(traits[listed[0].arg])
        for name, parameter in callee.described["parameters"].items():
            if name in traits:
                traits[name] = with_parameter(traits[name], parameter)
        if owner:
            # A constructor is given an object that has not been through it.
            is_bare = callee.node.name == "__init__" and owner["kind"] == "object"
            traits[listed[0].arg].declared = owner | {"kind": "bare"} if is_bare else owner
        if (rest := callee.node.args.vararg) and traits[rest.arg].votes:
            traits[rest.arg].declared = {
                "kind": "list",
                "of": [traits[rest.arg].declared or {"kind": "any"}],
            }
        return traits

    def _learn_from_the_class(self, instance: Traits) -> None:
        """The other methods show what the attributes hold, and the constructor what it takes."""
        module, read = self._callee.module, set(instance.attributes)
        owner = module.parents[self._callee.node]
        assert isinstance(owner, ast.ClassDef)
        methods = [each for each in owner.body if isinstance(each, Function) and each.args.args]
        followed = Counter[Function]()
        for method in sorted(methods[:40], key=lambda each: each.name == "__init__"):
            if method is not self._callee.node and method.args.args[0].arg == "self":
                names = {each.arg: Traits(each.arg) for each in parameters(method.args)}
                if method.name == "__init__":
                    names |= _stored_parameters(method, instance)
                    instance.parts |= {f"init {name}": each for name, each in names.items()}
                with contextlib.suppress(RecursionError):
                    TraitReader(module, names | {"self": instance}, (), followed).read(method)
        for name in instance.attributes.keys() - read:
            instance.attributes[name].vote("unread")


def _is_recorded(seed: Seed) -> bool:
    return seed.origin == "recorded calls"


def _parents(promising: Sequence[Input]) -> list[Case]:
    """Those that touch the change are listed most often. Nothing is planted to fail in them."""
    ranked = (each.case for each, _ in Counter(promising).most_common())
    return [*itertools.islice((e for e in ranked if "faults" not in e), _MOST_PARENTS)]


def _trusts_hint(traits: Traits) -> bool:
    """Code that asks for a value's type provides on purpose for more than its hint allows."""
    parts = (e for each in traits.within() for e in (each, *each.fields.values()))
    return not any(each.votes["inspected"] for each in parts)


def _is_blank(traits: Traits) -> bool:
    is_hinted = traits.declared and traits.declared["kind"] != "any"
    votes = {each for each in +traits.votes if not each.startswith("is ")}
    is_used = traits.attributes or traits.peers or traits.slots or votes - _SAY_NOTHING
    return not (is_hinted or is_used)


def _answers_in(recipes: Recipes) -> Recipes:
    return dict(recipes.get("<answers>", {}).get("v", {}))


def _imported_constants(callee: Callee) -> dict[str, Traits]:
    found = {}
    for name, value in callee.described["values"].items():
        if isinstance(value, int | float | str):
            found[name] = known(type(value).__name__)
            found[name].constants.append(value)
    return found


def _stored_parameters(constructor: Function, instance: Traits) -> dict[str, Traits]:
    """The traits of `self.size` are those of the parameter that is stored in it."""
    stored = {}
    for node in ast.walk(constructor):
        match node:
            case ast.Assign(
                targets=[ast.Attribute(attr=attribute)],
                value=ast.Name(id=name)
                | ast.BoolOp(values=[ast.Name(id=name), _])
                | ast.Call(args=[ast.Name(id=name)]),
            ):
                stored[name] = instance.attribute(attribute)
    return stored


def _works(runs: Sequence[Tried]) -> bool:
    """An empty list passes for any type, so one lucky run is not enough."""
    unusable = ("unbuildable", "unobservable")
    mistyped = [run for run in runs if run.report["status"] in unusable or run.is_accident]
    has_worked = any(run.report["status"] in ("returned", "slow") for run in runs)
    return has_worked and len(mistyped) <= len(runs) * 0.4


def _cost(typing: Typing) -> int:
    return sum(shape.cost for shape in typing.values())
