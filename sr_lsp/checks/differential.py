"""Run two versions of a file side by side, and say what that shows."""

import ast
import asyncio
import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from sr_lsp.base.errors import InputError
from sr_lsp.checks import framework, set_up, suite
from sr_lsp.checks.apart import apart_from
from sr_lsp.checks.changes import (
    Probes,
    Version,
    affected_functions,
    all_probes,
    changed_in,
    changed_probes,
    probes_at,
    readers_of_rebound,
    shared_globals,
)
from sr_lsp.checks.compare import Weight
from sr_lsp.checks.evidence import Counterexample, Evidence, differs, unverified
from sr_lsp.checks.gated import gated, values_of
from sr_lsp.checks.inputs.callee import Callee
from sr_lsp.checks.inputs.examples import written_calls
from sr_lsp.checks.inputs.functions import FunctionInputs
from sr_lsp.checks.inputs.generate import Constants
from sr_lsp.checks.inputs.mishaps import caught_in
from sr_lsp.checks.inputs.programs import ProgramInputs
from sr_lsp.checks.inputs.seeds import Seeds, Survey, without_recordings
from sr_lsp.checks.inputs.source import Input, callee_of
from sr_lsp.checks.names import rebound
from sr_lsp.checks.pair import Pair
from sr_lsp.checks.progress import doing
from sr_lsp.checks.recordings.store import recorded
from sr_lsp.checks.render import observed
from sr_lsp.checks.search import Search, SearchResult
from sr_lsp.checks.site import Site
from sr_lsp.checks.static import is_called_otherwise
from sr_lsp.checks.tree.clashes import Clash
from sr_lsp.checks.verdicts import Tally, import_trouble
from sr_lsp.sandbox.process import CannotRunError, Worker
from sr_lsp.sandbox.worker.protocol import Apart, Case, Describe, Recipes, SubjectOptions
from sr_lsp.syntax.module import Module, last_name, walk
from sr_lsp.syntax.scopes import parameters

_MOST_CLASH_RUNS = 6
_MAKERS = (".__init__", ".__post_init__", ".__new__")
_RENAME = "Give the new one a name that is free."


@dataclass(frozen=True)
class Plan:
    """What to compare. With nothing set: every function that differs."""

    function: str | None = None
    as_program: bool = False
    stdin: Sequence[str] = ()
    set_up: str = ""
    """A model's code, which builds objects and calls the functions."""
    examples: Sequence[str] = ()
    """The user's own such code: expressions, and the text of a file."""
    known: Sequence[Input] = ()
    """Inputs from an earlier search, to be run in place of a new one."""
    versions: tuple[Version, Version] | None = None
    """Given where the change spans files."""
    whole_file: bool = False
    """Whether to run too whatever else in the file reads a name that is bound anew."""
    exports: Sequence[str] = ()
    """Names that importing must still give, if it did."""
    members: Sequence[str] = ()
    """New members of classes, which must hide nothing that a library's base has."""
    clashes: Sequence[Clash] = ()
    """If there are any, only calls that may show them are sought."""
    target: int | None = None
    """The new file's line, from 1, at which the proof by flow failed. It is sought hardest."""


class DoesNotCompileError(Exception):
    """The new text is not valid in the project's Python."""


async def compare_by_running(site: Site, old: Module, new: Module, plan: Plan) -> Evidence:
    site.sandbox.gate.ledger.withhold(plan.stdin)
    return gated(await _compared(site, old, new, plan), site.sandbox.gate)


async def _compared(site: Site, old: Module, new: Module, plan: Plan) -> Evidence:
    async with (
        site.old.lent(old, as_program=plan.as_program) as before,
        site.old.lent(old, as_program=plan.as_program) as twin,
        site.lent(new, as_program=plan.as_program) as after,
    ):
        with doing(f"importing {site.path.name}"):
            failures = await asyncio.gather(before.start(), after.start(), return_exceptions=True)
        if evidence := unloadable(site, before, after, *failures):
            return evidence
        try:
            versions = plan.versions or (Version(old), Version(new))
            return await _Comparison(site, *versions, plan, before, after, twin).run()
        except CannotRunError as error:
            return unverified(f"It could not be run: {error}.")


def unloadable(
    site: Site, before: Worker, after: Worker, *failures: BaseException | None
) -> Evidence | None:
    for failure in failures:
        if failure and not isinstance(failure, CannotRunError):
            raise failure
    old_failure, new_failure = failures
    if isinstance(old_failure, CannotRunError):
        return import_trouble(site, old_failure)
    if isinstance(new_failure, CannotRunError):
        if new_failure.syntax:
            python = before.ready["python"]
            raise DoesNotCompileError(f"Python {python} cannot compile it: {new_failure}")
        return differs(Counterexample("importing the file", "result", "works", str(new_failure)))
    old_missing, new_missing = (
        {*each.ready["missing"], *(name for name in each.ready["outside"] if ":" not in name)}
        for each in (before, after)
    )
    for name in sorted(new_missing - old_missing):
        example = Counterexample(f"import {name}", "result", "is not needed", "is not installed")
        return differs(example)
    if before.ready["events"] != after.ready["events"]:
        traces = ("; ".join(map(observed, e.ready["events"])) or "none" for e in (before, after))
        return differs(Counterexample("importing the file", "calls", *traces))
    if before.ready["output"] != after.ready["output"]:
        outputs = (repr(each.ready["output"]) for each in (before, after))
        return differs(Counterexample("importing the file", "output", *outputs))
    return None


@dataclass(frozen=True)
class _Comparison:
    site: Site
    old: Version
    new: Version
    plan: Plan
    before: Worker
    after: Worker
    twin: Worker
    surveyed: list[Seeds] = field(default_factory=list)

    async def run(self) -> Evidence:
        old, new, chosen = self.old, self.new, self.plan.function
        if self.plan.clashes:
            return await self._clashes()
        if chosen:
            changed = changed_in(old, new, chosen)
        else:
            changed = changed_probes(old.module.tree.body, new.module.tree.body)
        readers = readers_of_rebound(old, new) if self.plan.whole_file else {}
        changed[1].update(*readers.values())
        absent = [each for each in self.after.ready.get("outside", ()) if ":" not in each]
        tally = Tally((old, new), changed, self.after.isolation, absent)
        if self.plan.as_program:
            tally.note(*(unused(e, "the file is run as a program") for e in self.plan.examples))
            with doing(f"trying inputs on {self.site.path.name}"):
                tally.add(None, await self._search_program(changed), all_probes(new.module.tree))
            return tally.evidence()
        tally.reach(set(self.before.ready["hits"]), set(self.after.ready["hits"]))
        if counterexample := await self._lost_export():
            return differs(counterexample)
        functions = [
            *dict.fromkeys([*([chosen] if chosen else affected_functions(old, new)), *readers])
        ]
        is_whole = not chosen or (self.plan.whole_file and rebound(old.module, new.module))
        if is_whole and (counterexample := await self._changed_value()):
            return differs(counterexample)
        for name in await self._present(self.before, self.plan.members):
            if not name.endswith((".__init__", ".__slots__")):
                tally.doubt(f"`{name}` is new, and hides what the class inherits.", _RENAME)
        subjects = self._test_subject(old, functions), self._test_subject(new, functions)
        names = [*map(old.name_of, functions)]
        original = await suite.run_on_original(self.site, subjects[0], names)
        for name in functions:
            tested = [arguments for called, arguments in original.calls if called == name]
            with doing(f"trying inputs on {name}"):
                result = await self._search_function(name, tested, suspects=readers.get(name, ()))
            tally.add(name, result, all_probes(new.functions[name]))
            if result.counterexample:
                return tally.evidence()
        tally.note(*self._notes_on_seeds())
        tests = await suite.run_on_candidate(self.site, subjects, original)
        tally.reach(*tests.reached)
        if original.is_a_part and not tests.failure and any(tally.missed(changed)):
            original = await suite.run_on_original(self.site, subjects[0], names, every=True)
            tests = await suite.run_on_candidate(self.site, subjects, original)
        tally.add_tests(original, tests)
        if tests.failure:
            return differs(tests.failure)
        # What a name has come to mean is just what a stand-in would hide.
        for name in (each for each in functions if not (each in readers or new.suspects)):
            if await self._go_apart(name, tally):
                break
        return tally.evidence()

    async def _go_apart(self, name: str, tally: Tally) -> bool:
        """Says whether it found a difference."""
        changed = changed_in(self.old, self.new, name)
        is_done = not (tally.wants_more(name, changed) or self.plan.known)
        if is_done and tally.rests_on_guesses(name, changed):
            # Made-up values may leave a wrong argument without effect, which a stand-in still sees.
            apart = apart_from(self.old, self.new, name, is_wide=False)
            if apart["is_alike"] and (apart["names"] or apart["members"]):
                tally.add_second_opinion(await self._search_apart(name, changed, tally, apart))
            return False
        # A stand-in for `os` would hide what the sandbox has stopped, which the user must hear.
        for is_wide in (False,) if tally.was_stopped(name) else (False, True):
            if not tally.wants_more(name, changed):
                break
            apart = apart_from(self.old, self.new, name, is_wide=is_wide)
            found = await self._search_apart(name, changed, tally, apart)
            # With nothing real left, two spellings of one test may go different ways.
            if not (is_wide and found.open_doubts(tally.for_real)):
                tally.add_apart(name, found)
            if found.counterexample:
                return True
        return False

    async def _search_apart(
        self, name: str, changed: Probes, tally: Tally, apart: Apart
    ) -> SearchResult:
        callee, pair, _ = await self._prepared(name)
        template = callee.template | {"apart": apart}
        template.pop("rows", None)
        source = FunctionInputs(replace(callee, template=template), (), (), ())
        with doing(f"trying {name} with stand-ins"):
            left = tally.missed(changed)
            search = Search(pair(), source, changed)
            return await search.run_apart(left if any(left) else changed, tally.for_real)

    async def _present(self, worker: Worker, names: Sequence[str]) -> list[str]:
        if not names:
            return []
        (report,) = await worker.run([Case(globals=list(names), only_look=True)], 10**6, 5)
        values = report.get("seen", {}).get("globals", {})
        return [name for name in names if values.get(name) is not None]

    async def _lost_export(self) -> Counterexample | None:
        had = await self._present(self.before, self.plan.exports)
        has = await self._present(self.after, had)
        for name in (each for each in had if each not in has):
            given = f"from {self.before.ready['module']} import {name}"
            return Counterexample(given, "result", "works", "raises ImportError")
        return None

    async def _clashes(self) -> Evidence:
        """No run clears one, but a method that uses the name may show it."""
        clashes, tried = self.plan.clashes, 0
        for clash in clashes:
            for name, node in self.old.functions.items():
                is_shared = name in self.new.functions and name.rpartition(".")[0] in clash.family
                if not is_shared or is_called_otherwise(node, self.new.functions[name]):
                    continue
                used = {last_name(e) for e in walk(self.new.reach(name))}
                if clash.name in used and node.name[0] != "_" and tried < _MOST_CLASH_RUNS:
                    tried += 1
                    with contextlib.suppress(CannotRunError):
                        found = await self._search_function(name, [], receiver=clash.receiver)
                        if found.counterexample:
                            evidence = differs(found.counterexample)
                            return replace(evidence, notes=(clash.cause,))
        return unverified(" ".join(dict.fromkeys(each.cause for each in clashes)), _RENAME)

    def _test_subject(self, version: Version, functions: list[str]) -> SubjectOptions:
        site = self.site.old if version is self.old else self.site
        subject = site.subject(version.module, "tests")
        return subject | {"watched": {name: version.functions[name].lineno for name in functions}}

    async def _changed_value(self) -> Counterexample | None:
        """Top-level names are interface, so the values that importing gives them must agree."""
        if not any(changed_probes(self.old.values, self.new.values)):
            return None
        names = shared_globals(self.old, self.new, self.old.loose)
        case = Case(globals=[name for name in names if not name.startswith("_")], only_look=True)
        pair = Pair(self.before, self.after, self.twin)
        pair.allow_slow_code()
        shown = await pair.confirmed([Input(case)])
        is_real = shown and shown.difference.weight is Weight.REAL
        return shown.difference.on("importing the file") if shown and is_real else None

    async def _search_program(self, changed: Probes) -> SearchResult:
        constants = Constants.of(walk([self.old.module.tree, self.new.module.tree]))
        source = ProgramInputs(self.old.module, constants, self.plan.stdin)
        search = Search(Pair(self.before, self.after, self.twin), source, changed)
        return await (search.replay(known) if (known := self._known({})) else search.run())

    async def _prepared(
        self, name: str, receiver: str = ""
    ) -> tuple[Callee, Callable[[], Pair], list[Recipes]]:
        """With a maker of pairs to run it, and the calls of it that the project's text has."""
        old, new = self.old.functions[name], self.new.functions[name]
        reach = [*self.old.reach(name), *self.new.reach(name)]
        function, occurrence = self.old.name_of(name), self.old.namesakes(name).index(name)
        classes = [each.name for each in self.old.loose if isinstance(each, ast.ClassDef)][:40]
        names = sorted({each.id for each in walk(reach) if isinstance(each, ast.Name)})
        request = Describe(
            do="describe", function=function, occurrence=occurrence, classes=classes, names=names
        )
        if receiver:
            request["function"] = f"{receiver}.{old.name}"
        described = await self.before.ask(request, 20)
        imported = [ast.Constant(each) for each in described["values"].values()]
        constants = Constants.of(walk([old, new, *reach, *imported]))
        template = Case(function=request["function"], occurrence=occurrence)
        template["globals"] = shared_globals(self.old, self.new, reach)
        decorators = set(map(last_name, old.decorator_list))
        is_method = bool(described["owner"] and old.args.args + old.args.posonlyargs)
        is_bound = is_method and "staticmethod" not in decorators
        if is_bound and "classmethod" not in decorators:
            template["keep"] = parameters(old.args)[0].arg
        mentioned = set(map(last_name, walk(reach)))
        package = self.before.ready["module"].partition(".")[0]
        if models := framework.models_to_fill(described["models"], mentioned, package):
            values: list[str | float] = [*constants.texts, *constants.numbers]
            template["rows"] = {"models": models, "counts": (1, 4), "constants": values}
        neighbours = "\n".join(self.site.old.neighbours.lines_calling(old.name))
        texts = "\n".join([self.old.module.text, neighbours])
        ledger = self.site.sandbox.gate.ledger
        ledger.admit(neighbours)
        ledger.suspect(described["values"].values())
        template["keys"] = list(constants.texts)
        sides = (self.old, self.new)
        caught = [
            e
            for side in sides
            for e in caught_in(side.module, side.reach(name), described["module"])
        ]
        asks_the_platform = "platform" in mentioned or {"os", "name"} <= mentioned
        callee = Callee(
            self.old.module,
            old,
            described,
            constants,
            template,
            [*dict.fromkeys(caught)][:6],
            asks_the_platform,
        )
        written = [*written_calls(texts, old, is_bound)]
        pairs = zip(parameters(old.args), parameters(new.args), strict=False)
        keywords = {before.arg: after.arg for before, after in pairs}

        def for_new(case: Case) -> Case:
            """A parameter that was renamed is passed under its new name."""
            return case | {"layout": {k: keywords.get(v, v) for k, v in case["layout"].items()}}

        return callee, partial(Pair, self.before, self.after, self.twin, for_new), written

    async def _search_function(
        self, name: str, tested: list[Recipes], suspects: Iterable[int] = (), receiver: str = ""
    ) -> SearchResult:
        """`receiver` is a class that inherits the method, to be `self` in its owner's place."""
        callee, pair, written = await self._prepared(name, receiver)
        self.site.sandbox.gate.ledger.withhold(values_of(tested))
        changed = changed_in(self.old, self.new, name)
        inside = (
            changed[0] & all_probes(callee.node),
            {*changed[1], *suspects} - {*self.after.ready["hits"]},
        )
        aim = probes_at(self.plan.target, self.new.reach(name))

        def search(seeds: Seeds) -> Search:
            return Search(pair(), FunctionInputs(callee, seeds.found, written, tested), inside, aim)

        if known := self._known(callee.template):
            return await search(Seeds()).replay(known)
        found = await search(seeds := await self._seeds(callee, name)).run()
        if found.shown_by and found.shown_by[0].is_recorded:
            # A difference on made-up values can be shown in full.
            shown = await search(without_recordings(seeds)).run()
            return shown if shown.counterexample else found
        return found

    def _known(self, template: Case) -> list[Input]:
        return [each for each in self.plan.known if callee_of(each.case) == callee_of(template)]

    async def _seeds(self, callee: Callee, name: str) -> Seeds:
        function, plan, site = self.old.name_of(name), self.plan, self.site
        # To vary what only one version reads would set it against what the other reads instead.
        before, after = (_names_in(each.reach(name)) for each in (self.old, self.new))
        survey = Survey(callee, self.before, before & after)
        from_a_model = [plan.set_up, *set_up.kept_for(site.path).get(function, ())]
        site.sandbox.gate.ledger.admit("\n".join([*plan.examples, *from_a_model]))
        for code in plan.examples:
            await survey.add_code(code, "examples")
        for code in filter(None, dict.fromkeys(from_a_model)):
            await survey.add_code(code, "set-up code")
        try:
            if found := recorded(site.old.path, function) or recorded(site.path, function):
                makers = [e for e in affected_functions(self.old, self.new) if e.endswith(_MAKERS)]
                await survey.add_recorded(*found, is_stale=bool({*makers} - {name}))
        except InputError as error:
            survey.seeds.notes.append(f"No recorded call was used: {error}")
        self.surveyed.append(survey.seeds)
        return survey.seeds

    def _notes_on_seeds(self) -> Iterator[str]:
        yield from dict.fromkeys(note for each in self.surveyed for note in each.notes)
        if self.plan.known:
            return
        for code in filter(None, (*self.plan.examples, self.plan.set_up)):
            if all(code in each.unused for each in self.surveyed):
                why = next(filter(None, (each.unused[code] for each in self.surveyed)), "")
                yield unused(code, why or "it calls none of the functions that have changed")


def unused(code: str, why: str) -> str:
    what = "The set-up code" if "\n" in code.strip() else f"The example `{code.strip()}`"
    return f"{what} was not used: {why}."


def _names_in(statements: list[ast.stmt]) -> set[str]:
    """Of attributes, and of keys."""
    nodes = list(walk(statements))
    texts = {e.value for e in nodes if isinstance(e, ast.Constant) and isinstance(e.value, str)}
    return {e.attr for e in nodes if isinstance(e, ast.Attribute)} | {
        e for e in texts if len(e) < 40
    }
