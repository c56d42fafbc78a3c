"""Add up what the runs showed, and give the verdict that it supports."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from sr_lsp.checks.changes import Probes, Version
from sr_lsp.checks.compare import WHOLLY
from sr_lsp.checks.evidence import (
    ENOUGH_INPUTS,
    Basis,
    Caveat,
    Evidence,
    Reach,
    Runs,
    Verdict,
    differs,
    unverified,
)
from sr_lsp.checks.inputs.source import is_isolated
from sr_lsp.checks.judge import Unreal
from sr_lsp.checks.search import DEADLINE, SearchResult, why_it_fails
from sr_lsp.checks.site import Site
from sr_lsp.checks.suite import Compared, SuiteRun
from sr_lsp.checks.unreached import obstacles, ranges
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.sandbox.worker.probes import is_in_the_file, line_of
from sr_lsp.sandbox.worker.protocol import scene_of

_IMPORT_CURES = {
    r"^it tries to": "Move that into a function, or under `if __name__ == '__main__'`.",
    r"^(ModuleNotFound|Import)Error": "Install it there, or name another Python with --python.",
    r"^(KeyError|ValidationError)|environment variable": (
        "Your environment is not passed on: set what it reads in a setup-module in your settings."
    ),
    r"^(FileNotFound|NotADirectory)Error": (
        "It is imported in an empty folder: have it find the file from `__file__`."
    ),
    r"^(Name|Attribute|Type)Error": "Mend that error, or name the Python it is for with --python.",
    r"": "Do what must come before the import in a setup-module in your settings.",
}
_INPUT_CURES = {
    r"^it tries to": "The sandbox forbids that: add a test that puts a mock in its place.",
    r"^it is too slow": "Give an --example on which it ends quickly.",
    r"^it crashes": "Give an --example on which it does not.",
    r"^its arguments|^no input": "Give an --example or a test that builds its arguments.",
    r"^it raises (Name|UnboundLocal)Error": "Mend that error in the original first.",
    r"^it raises (ModuleNotFound|Import)Error": "Install it, or name another Python with --python.",
    r"^it raises (Type|Attribute)Error": "Add type hints or an --example to show what it takes.",
    r"": "Give an --example or a test on which it works.",
}
_MADE_UP = ("generated inputs", "stand-ins")
_FOR_PROGRAMS = "Give sample inputs with --stdin-dir."
_FEWEST_SHARE = 0.03
"""Of the inputs, on which the original must work."""


def import_trouble(site: Site, error: CannotRunError) -> Evidence:
    cure = _cure(_IMPORT_CURES, str(error))
    return unverified(
        f"The original does not import in {site.sandbox.python}: {error}.",
        "Name a Python that has its syntax with --python." if error.syntax else cure,
    )


def _cure(cures: dict[str, str], why: str) -> str:
    return next(cure for pattern, cure in cures.items() if re.search(pattern, why))


@dataclass
class Tally:
    versions: tuple[Version, Version]
    changed: Probes
    isolation: str
    absent: Sequence[str]
    """The modules that are not installed, and were replaced by stand-ins."""
    _doubts: list[tuple[str, str]] = field(default_factory=list)
    _caveats: list[Caveat] = field(default_factory=list)
    _results: dict[str | None, SearchResult] = field(default_factory=dict)
    """By function. None stands for the file as a program."""
    _reached: Probes = field(default_factory=lambda: (set(), set()))
    _probes: set[int] = field(default_factory=set)
    _for_real: Probes = field(default_factory=lambda: (set(), set()))
    """What was reached with no stand-in."""
    _by_tests: set[int] = field(default_factory=set)
    _tests: int = 0
    _notes: list[str] = field(default_factory=list)

    def reach(self, old: set[int], new: set[int], *, is_real: bool = True) -> None:
        for reached in (self._reached, self._for_real) if is_real else (self._reached,):
            reached[0].update(old)
            reached[1].update(new)

    @property
    def for_real(self) -> set[int]:
        return self._for_real[1]

    def note(self, *notes: str) -> None:
        self._notes += notes

    def add(self, name: str | None, result: SearchResult, probes: set[int]) -> None:
        self._results[name] = result
        self._probes |= probes
        self.reach(*result.reached, is_real=False)
        self.reach(*result.reached_for_real)

    def wants_more(self, name: str, changed: Probes) -> bool:
        """Whether runs that reach more of this function could yet make it `tested`."""
        found = self._results[name]
        is_unsteady = any(each.startswith(WHOLLY) for each in found.unsteady)
        if found.open_doubts(self.for_real) or found.is_cut_short or is_unsteady:
            return False
        return any(self.missed(changed)) or self._hardly_works(found)

    def rests_on_guesses(self, name: str, changed: Probes) -> bool:
        """Whether all of the change was reached, and some of it only by values that we made up."""
        found = self._results[name]
        real = (probes for source, (_, probes) in found.sources.items() if source not in _MADE_UP)
        is_open = found.open_doubts(self.for_real) or any(self.missed(changed))
        return not is_open and not changed[1] <= self._by_tests.union(*real)

    def add_second_opinion(self, found: SearchResult) -> None:
        if example := found.counterexample:
            words = "with stand-ins for all that it uses, though made-up inputs showed no effect"
            self.doubt(f"It may differ {words}. {example}", Unreal.STAND_IN.value)

    def was_stopped(self, name: str) -> bool:
        return any(each.startswith("it tries to") for each in self._results[name].set_aside)

    def missed(self, changed: Probes) -> Probes:
        return changed[0] - self._reached[0], changed[1] - self._reached[1]

    def add_apart(self, name: str, more: SearchResult) -> None:
        found = self._results[name]
        found.counterexample, found.shown_by = more.counterexample, more.shown_by
        found.doubts = found.open_doubts(self.for_real) + more.doubts
        found.to_settle |= more.to_settle
        found.caveats += [e for e in more.caveats if all(e.words != o.words for o in found.caveats)]
        found.unsteady |= more.unsteady
        found.is_cut_short |= more.is_cut_short
        found.stand_ins |= more.stand_ins
        found.valid += more.valid
        count, probes = found.sources.get("stand-ins", (0, set()))
        if more.valid:
            found.sources["stand-ins"] = count + len(more.valid), probes | more.reached[1]
        self.reach(*more.reached, is_real=False)

    def add_tests(self, original: SuiteRun, compared: Compared) -> None:
        self._notes += filter(None, (original.trouble, *compared.troubles))
        self._tests, self._caveats = len(compared.tests), compared.caveats
        self.reach(*compared.reached)
        self._by_tests = compared.reached[1]

    def doubt(self, cause: str, cure: str) -> None:
        self._doubts.append((cause, cure))

    def evidence(self) -> Evidence:
        found = list(self._results.values())
        queries = max((pair for each in found for pair in each.queries), default=(0, 0))
        stand_ins = {name for each in found for name in each.stand_ins} - {*self.absent}
        unsettled = {probe for each in found for probe in each.to_settle if probe} - self.for_real
        old_missed, new_missed = self.missed(self.changed)
        runs = Runs(
            inputs=sum(len(each.valid) + (1 if each.counterexample else 0) for each in found),
            branches=len(self._probes),
            branches_reached=len(self._probes & self._reached[1]),
            project_tests=self._tests,
            stand_ins=(*sorted(stand_ins), *(f"{e} (not installed)" for e in self.absent)),
            isolation=self.isolation,
            caveats=(*(caveat for each in found for caveat in each.caveats), *self._caveats),
            queries=queries if any(queries) else None,
            tried=tuple(e for each in found for e in each.valid if "apart" not in e.input.case),
            sources=tuple(self._sources()),
            missed=(frozenset(old_missed), frozenset(new_missed | unsettled)),
            functions=tuple(self.versions[0].name_of(each) for each in self._results if each),
        )
        for each in found:
            if each.counterexample:
                is_real = not (each.shown_by and is_isolated(each.shown_by[1]))
                return differs(each.counterexample, runs, _basis(is_real))
        unsteady = sorted(
            {
                aspect
                for each in found
                for aspect in each.unsteady
                if not aspect.startswith(WHOLLY) and WHOLLY + aspect not in each.unsteady
            }
        )
        notes = self._notes + [
            f"Compared only in part, since it varies from run to run: {each}." for each in unsteady
        ]
        doubts = [e for name, each in self._results.items() for e in self._of_search(name, each)]
        lines = lines_of(() if doubts or self._doubts else runs.missed[1])
        if doubts := [*doubts, *self._unreached(), *self._doubts]:
            cause, cure = (
                " ".join(filter(None, dict.fromkeys(e))) for e in zip(*doubts, strict=True)
            )
            evidence = replace(unverified(cause, cure), a_run_may_clear=True)
            return replace(evidence, notes=tuple(notes), runs=runs, unreached=lines)
        is_real = all(a <= b for a, b in zip(self.changed, self._for_real, strict=True))
        return Evidence(Verdict.TESTED, _summary(runs), tuple(notes), runs, basis=_basis(is_real))

    def _sources(self) -> Iterator[Reach]:
        found = [each.sources for each in self._results.values()]
        found += [{"the project's tests": (self._tests, self._by_tests)}] if self._tests else []
        for name in dict.fromkeys(name for each in found for name in each):
            counts, probes = zip(*(each[name] for each in found if name in each), strict=True)
            yield Reach(name, sum(counts), lines_of(self.changed[1] & set[int]().union(*probes)))

    def _of_search(self, function: str | None, found: SearchResult) -> Iterator[tuple[str, str]]:
        """Each cause with its cure."""
        original = f"The original of {function or 'the program'}"
        if found.is_cut_short:
            cause = f"The search was cut short after {DEADLINE} s of processor time."
            yield cause, "Check a part of it that does less work."
        for aspect in sorted(
            e.removeprefix(WHOLLY) for e in found.unsteady if e.startswith(WHOLLY)
        ):
            is_main = aspect == ("result" if function else "output")
            what = "gives another result" if is_main else f"varies in its {aspect}"
            yield (
                f"{original} {what} on each run, so that was not compared.",
                "Have what varies passed in, or read both versions.",
            )
        for doubt in found.open_doubts(self.for_real):
            yield f"It may differ: {doubt.words}. {doubt.example}", doubt.unreal.value
        if self._hardly_works(found):
            why = _commonest(_failures(found)) or "no input could be made"
            cure = _cure(_INPUT_CURES, why) if function else _FOR_PROGRAMS
            yield f"{original} fails on nearly all inputs: {why}.", cure

    def _unreached(self) -> Iterator[tuple[str, str]]:
        sides = zip(("old", "new"), self.versions, self.changed, self._reached, strict=True)
        places: dict[str, list[str]] = {}
        wishes: dict[str, str] = {}
        for side, version, changed, reached in sides:
            if missed := changed - reached:
                found = obstacles(version, missed, reached)
                wishes = found or wishes
                why = f": {'; '.join(found)}" if found else ""
                places.setdefault(why, []).append(f"{ranges(missed)} of the {side} code")
        for why, each in places.items():
            yield f"No input reached the change on {' or '.join(each)}{why}.", ""
        if places:
            yield from self._cures(wishes)

    def _cures(self, wishes: dict[str, str]) -> Iterator[tuple[str, str]]:
        is_program, wanted = None in self._results, [*filter(None, dict.fromkeys(wishes.values()))]
        failure = _commonest(sum(map(_failures, self._results.values()), Counter[str]()))
        # Errors are beside the point where a condition is known to be in the way.
        is_explained = wishes and all(wishes.values())
        how = "a sample with --stdin-dir" if is_program else "an --example or a test"
        if failure and not (is_explained and failure.startswith("it raises")):
            is_said = any(map(self._hardly_works, self._results.values()))
            cause = "" if is_said else f"Where the original fails, most often {failure}."
            yield cause, _FOR_PROGRAMS if is_program else _cure(_INPUT_CURES, failure)
        elif not wanted:
            yield "", f"Give {how} that gets there."
        if wanted:
            yield "", f"Give {how} in which {', and one in which '.join(wanted)}."

    def _hardly_works(self, found: SearchResult) -> bool:
        reports = [run.report for run in found.valid]
        worked = sum(1 for e in reports if e["status"] == "returned" or e["on_purpose"])
        tried = len(reports) + found.set_aside.total()
        has_real = self._tests or any(
            scene_of(each.input.case) and each.report["status"] == "returned"
            for each in found.valid
        )
        return worked <= tried * _FEWEST_SHARE and worked < ENOUGH_INPUTS and not has_real


def lines_of(probes: Iterable[int]) -> frozenset[int]:
    """Those in the file itself."""
    return frozenset(line_of(each) for each in probes if is_in_the_file(each))


def _basis(is_real: bool) -> Basis:
    return Basis.REAL_OBJECTS if is_real else Basis.ISOLATION


def _failures(found: SearchResult) -> Counter[str]:
    broken = (each for each in found.valid if each.report.get("broke_at"))
    return found.set_aside + Counter(map(why_it_fails, broken))


def _commonest(failures: Counter[str]) -> str:
    return max(failures, key=failures.__getitem__, default="")


def _summary(runs: Runs) -> str:
    if not runs.branches:
        return "Importing it gives every top-level name the same value."
    tests = f" and {runs.project_tests} of the project's tests" if runs.project_tests else ""
    return (
        f"Behaved as the original on {runs.inputs} input{'' if runs.inputs == 1 else 's'}{tests}, "
        f"which reached every change and {runs.branches_reached} of {runs.branches} "
        "statements and branches."
    )
