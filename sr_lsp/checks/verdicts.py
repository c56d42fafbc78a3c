"""Add up what the runs showed, and give the verdict that it supports."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sr_lsp.checks.compare import WHOLLY
from sr_lsp.checks.evidence import ENOUGH_INPUTS, Evidence, Runs, Verdict, differs, unverified
from sr_lsp.checks.search import DEADLINE, SearchResult
from sr_lsp.checks.suite import SuiteRun
from sr_lsp.sandbox.worker.probes import line_of

_CURE = "Add a test, a doctest or type hints that show how it is called."
_FEWEST_SHARE = 0.03
"""Of the inputs, on which the original must work."""


@dataclass
class Tally:
    changed: tuple[set[int], set[int]]
    isolation: str
    _results: dict[str | None, SearchResult] = field(default_factory=dict)
    """By function. None stands for the file as a program."""
    _reached: tuple[set[int], set[int]] = field(default_factory=lambda: (set(), set()))
    _probes: set[int] = field(default_factory=set)
    _tests: int = 0
    _notes: list[str] = field(default_factory=list)

    def reach(self, old: set[int], new: set[int]) -> None:
        self._reached[0].update(old)
        self._reached[1].update(new)

    def add(self, name: str | None, result: SearchResult, probes: set[int]) -> None:
        self._results[name] = result
        self._probes |= probes
        self.reach(*result.reached)

    def add_tests(self, original: SuiteRun, candidate: SuiteRun) -> None:
        self._notes += filter(None, (original.trouble, candidate.trouble))
        if candidate.passing:
            self._tests = len(candidate.passing)
            self.reach(original.reached, candidate.reached)

    def evidence(self) -> Evidence:
        found = list(self._results.values())
        queries = max((pair for each in found for pair in each.queries), default=(0, 0))
        runs = Runs(
            inputs=sum(len(each.valid) + (1 if each.counterexample else 0) for each in found),
            branches=len(self._probes),
            branches_reached=len(self._probes & self._reached[1]),
            project_tests=self._tests,
            stand_ins=tuple(sorted({name for each in found for name in each.stand_ins})),
            isolation=self.isolation,
            caveats=tuple(caveat for each in found for caveat in each.caveats),
            queries=queries if any(queries) else None,
            tried=tuple(tried for each in found for tried in each.valid),
        )
        for each in found:
            if each.counterexample:
                return differs(each.counterexample, runs)
        unsteady = sorted(
            {
                aspect
                for each in found
                for aspect in each.unsteady
                if WHOLLY + aspect not in each.unsteady
            }
        )
        notes = self._notes + [
            f"Not compared, since the original varies from run to run: {each}." for each in unsteady
        ]
        if doubt := self._doubt():
            return replace(doubt, notes=tuple(notes), runs=runs)
        return Evidence(Verdict.TESTED, _summary(runs), tuple(notes), runs)

    def _doubt(self) -> Evidence | None:
        for function, each in self._results.items():
            original = f"The original of {function or 'the program'}"
            if each.is_cut_short:
                cause = f"The search was cut short after {DEADLINE} s of processor time."
                return unverified(cause, "Check a part of it that does less work.")
            if WHOLLY + ("result" if function else "output") in each.unsteady:
                return unverified(f"{original} gives another result on each run.")
            for doubt in each.doubts:
                cause = f"It may differ: {doubt.words}. {doubt.example}"
                return unverified(cause, doubt.unreal.value)
            reports = [run.report for run in each.valid]
            worked = sum(1 for e in reports if e["status"] == "returned" or e["on_purpose"])
            tried = len(reports) + each.set_aside.total()
            if worked <= tried * _FEWEST_SHARE and worked < ENOUGH_INPUTS and not self._tests:
                failures = each.set_aside + Counter(f"it raises {e.get('why')}" for e in reports)
                why = max(failures, key=failures.__getitem__, default="no input could be made")
                cure = _CURE if function else "Give sample inputs with --stdin-dir."
                return unverified(f"{original} fails on nearly all inputs: {why}.", cure)
        for side, changed, reached in zip(("old", "new"), self.changed, self._reached, strict=True):
            if missed := changed - reached:
                cause = f"No input reached the change on {_lines(missed)} of the {side} code."
                return unverified(cause, _CURE)
        return None


def _lines(probes: Iterable[int]) -> str:
    lines = sorted(set(map(line_of, probes)))
    return f"{'lines' if len(lines) > 1 else 'line'} {', '.join(map(str, lines[:6]))}"


def _summary(runs: Runs) -> str:
    if not runs.branches:
        return "Importing it gives every top-level name the same value."
    tests = f" and {runs.project_tests} of the project's tests" if runs.project_tests else ""
    return (
        f"Behaved as the original on {runs.inputs} input{'' if runs.inputs == 1 else 's'}{tests}, "
        f"which reached every change and {runs.branches_reached} of {runs.branches} "
        "statements and branches."
    )
