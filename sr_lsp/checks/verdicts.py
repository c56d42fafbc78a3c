"""Add up what the runs showed, and give the verdict that it supports."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from sr_lsp.checks.evidence import ENOUGH_INPUTS, Evidence, Runs, Verdict, differs
from sr_lsp.checks.search import SearchResult
from sr_lsp.checks.suite import SuiteRun
from sr_lsp.sandbox.worker.probes import line_of

CURE_FOR_DOUBT = "Add a test, a doctest or type hints that show how it is called."
_FEWEST_SHARE = 0.03
"""Of the inputs, on which the original must work."""


@dataclass
class Tally:
    changed: tuple[set[int], set[int]]
    isolation: str
    _results: dict[str, SearchResult] = field(default_factory=dict)
    _reached: tuple[set[int], set[int]] = field(default_factory=lambda: (set(), set()))
    _probes: set[int] = field(default_factory=set)
    _tests: int = 0
    _notes: list[str] = field(default_factory=list)

    def reach(self, old: set[int], new: set[int]) -> None:
        self._reached[0].update(old)
        self._reached[1].update(new)

    def add(self, name: str, result: SearchResult, probes: set[int]) -> None:
        self._results[name] = result
        self._probes |= probes
        self.reach(result.old_reached, result.new_reached)

    def add_tests(self, original: SuiteRun, candidate: SuiteRun) -> None:
        self._notes += filter(None, (original.trouble, candidate.trouble))
        if candidate.passing:
            self._tests = len(candidate.passing)
            self.reach(original.reached, candidate.reached)

    def evidence(self) -> Evidence:
        found = list(self._results.values())
        queries = max((pair for each in found for pair in each.queries), default=(0, 0))
        runs = Runs(
            inputs=sum(len(each.valid) + bool(each.counterexample) for each in found),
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
        unsteady = sorted({aspect for each in found for aspect in each.unsteady})
        notes = self._notes + [
            f"Not compared, since the original varies from run to run: {each}." for each in unsteady
        ]
        if doubt := self._doubt():
            return Evidence(Verdict.UNVERIFIED, doubt, tuple(notes), runs)
        return Evidence(Verdict.TESTED, _summary(runs), tuple(notes), runs)

    def _doubt(self) -> str | None:
        cure = CURE_FOR_DOUBT
        for name, each in self._results.items():
            if "result" in each.unsteady or (name == "the program" and "output" in each.unsteady):
                return f"The original of {name} gives another result on each run."
            worked = sum(
                run.report["status"] == "returned" or run.report["on_purpose"] for run in each.valid
            )
            tried = len(each.valid) + each.set_aside.total()
            if worked <= tried * _FEWEST_SHARE and worked < ENOUGH_INPUTS and not self._tests:
                failures = each.set_aside + Counter(
                    f"it raises {run.report.get('why')}" for run in each.valid
                )
                why = next(
                    (reason for reason, _ in failures.most_common(1)), "no input could be made"
                )
                cure = "Give sample inputs with --stdin-dir." if name == "the program" else cure
                return f"The original of {name} fails on nearly all inputs: {why}. {cure}"
        for side, changed, reached in zip(("old", "new"), self.changed, self._reached, strict=True):
            if missed := changed - reached:
                return f"No input reached the change on {_lines(missed)} of the {side} code. {cure}"
        return None


def _lines(probes: Iterable[int]) -> str:
    lines = sorted(set(map(line_of, probes)))
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:6]))}"


def _summary(runs: Runs) -> str:
    if not runs.branches:
        return "Importing it gives every top-level name the same value."
    tests = f" and {runs.project_tests} of the project's tests" if runs.project_tests else ""
    return (
        f"Behaved as the original on {runs.inputs} input{'s' * (runs.inputs != 1)}{tests}, "
        f"which reached every change and {runs.branches_reached} of {runs.branches} "
        "statements and branches."
    )
