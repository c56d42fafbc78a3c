"""The project's own pytest tests, run on a text that need not be on disk."""

import contextlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from sr_lsp.checks.compare import WHOLLY, Difference, Weight, difference, steadied
from sr_lsp.checks.evidence import Caveat, Counterexample
from sr_lsp.checks.inputs.source import reached_in
from sr_lsp.checks.site import Site
from sr_lsp.config.settings import forbids_running
from sr_lsp.sandbox.process import CannotRunError, Worker
from sr_lsp.sandbox.worker.protocol import Recipes, Report, SubjectOptions
from sr_lsp.sandbox.worker.witness import Call, WatchedTest

_MOST_FILES, _MOST_NAMED, _SECONDS = 6, 3, 60


@dataclass(frozen=True)
class SuiteRun:
    files: list[str] = field(default_factory=list)
    tests: dict[str, WatchedTest] = field(default_factory=dict)
    """Those that reach the code, by pytest's id."""
    calls: list[tuple[str, Recipes]] = field(default_factory=list)
    trouble: str = ""

    @property
    def passing(self) -> list[str]:
        return [name for name, test in self.tests.items() if test["passed"]]

    def calls_in(self, test: str) -> list[Call]:
        return self.tests[test]["calls"] if test in self.passing else []


@dataclass
class Compared:
    """What the tests showed of both versions."""

    tests: set[str] = field(default_factory=set)
    """Those in which a call was compared."""
    reached: tuple[set[int], set[int]] = field(default_factory=lambda: (set(), set()))
    """By such calls alone."""
    failure: Counterexample | None = None
    caveats: list[Caveat] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)

    def add(self, test: str, old: Call, new: Call) -> None:
        if not (old["report"]["partial"] or new["report"]["partial"]):
            self.tests.add(test)
            for reached, call in zip(self.reached, (old, new), strict=True):
                reached.update(reached_in(call["report"]))


async def run_on_original(site: Site, subject: SubjectOptions, names: list[str]) -> SuiteRun:
    words = [part for name in names for part in name.split(".")]
    paths = site.old.neighbours.tests_mentioning(words) if site.project_tests else []
    allowed = [path for path in paths if not forbids_running(path)]
    saved = [path for path in allowed if path.exists()]
    left_out = {
        "their project sets no-run": [each.name for each in paths if each not in allowed],
        "pytest collects only files on the disk": [e.name for e in allowed if e not in saved],
        f"at most {_MOST_FILES} files are": [each.name for each in saved[_MOST_FILES:]],
    }
    troubles = [f"Not run, since {why}: {_some(e)}." for why, e in left_out.items() if e]
    if not (files := list(map(str, saved[:_MOST_FILES]))):
        return SuiteRun(trouble=" ".join(troubles))
    key = subject["source"], *subject["watched"]
    if key not in site.suite_runs:
        try:
            site.suite_runs[key] = await _run(site, subject, files, None)
        except CannotRunError as error:
            names = [Path(each).name for each in files]
            trouble = f"The project's tests were not run, in {_some(names)}: {error}."
            site.suite_runs[key] = SuiteRun(trouble=trouble)
    run: SuiteRun = site.suite_runs[key]
    return replace(run, trouble=" ".join(filter(None, (run.trouble, *troubles))))


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _in_words(not_run: dict[str, list[str]]) -> str:
    causes = sorted(not_run.items(), key=lambda each: -len(each[1]))
    said = [
        f"Tests not run: {_some(names)}, since on the original {why}." if names else f"{why}."
        for why, names in causes[:_MOST_NAMED]
    ]
    rest = [name for _, names in causes[_MOST_NAMED:] for name in names]
    return " ".join([*said, *([f"Nor were {_some(rest)}."] if rest else [])])


async def run_on_candidate(
    site: Site, subjects: tuple[SubjectOptions, SubjectOptions], original: SuiteRun
) -> Compared:
    """Only tests that passed count. One that now fails must do so twice, and pass alone before."""
    if not original.passing:
        return Compared()
    old, new = subjects
    try:
        run = await _run(site, new, original.files, original.passing)
    except CannotRunError as error:
        trouble = f"The project's tests did not finish on the new code: {error}."
        return Compared(troubles=[trouble])
    # A test whose own file has changed may have been dropped or renamed.
    edited = {Path(k).name for k, v in old["changes"].items() if v != new["changes"].get(k)}
    lost = [each for each in original.passing if each not in run.passing]
    dropped = [e for e in lost if e not in run.tests and Path(e.split("::")[0]).name in edited]
    found = Compared()
    if dropped:
        found.troubles.append(f"Tests not run, since they are gone: {_some(dropped)}.")
    for name in [each for each in lost if each not in dropped][:3]:
        with contextlib.suppress(CannotRunError):
            before, after = [await _run(site, each, original.files, [name]) for each in (old, new)]
            if before.passing and not after.passing:
                test = after.tests.get(name)
                why = test["why"] if test else "it can no longer be collected"
                failure = Counterexample(f"the test {name}", "result", "passes", f"fails: {why}")
                return Compared(failure=failure)
    unlike = []
    for name in run.passing:
        for was, now in _in_step(original.calls_in(name), run.calls_in(name)):
            if _difference(was, _given(was), _given(now)) or _difference(was, *_reports(was, now)):
                unlike.append(name)
            else:
                found.add(name, was, now)
    # An edited test may set another scene, which the arguments need not show.
    unlike = [e for e in unlike if not edited & {"conftest.py", Path(e.split("::")[0]).name}]
    if unlike:
        try:
            # The original runs before and after, so that what moves with the clock varies in it.
            runs = [await _run(site, e, original.files, unlike) for e in (old, new, old)]
        except CannotRunError as error:
            return Compared(troubles=[f"The project's tests did not finish again: {error}."])
        for name in dict.fromkeys(unlike):
            for calls in _in_step(*(each.calls_in(name) for each in runs)):
                _settle(found, name, *calls)
    if idle := [each for each in run.passing if each not in found.tests and not found.failure]:
        found.troubles.append(
            f"Tests that pass but do not count, since no call could be compared: {_some(idle)}."
        )
    return found


def _in_step(*runs: list[Call]) -> list[tuple[Call, ...]]:
    return [e for e in zip(*runs, strict=False) if len({call["function"] for call in e}) == 1]


def _given(call: Call) -> Report:
    return {"status": "returned", "seen": {"arguments": call["given"]}}


def _reports(*calls: Call) -> list[Report]:
    """With only the globals that all of them have."""
    each = [call["report"]["seen"].get("globals", {}) for call in calls]
    shared = [name for name in each[0] if all(name in other for other in each)]
    return [
        call["report"] | {"seen": call["report"]["seen"] | {"globals": {k: own[k] for k in shared}}}
        for call, own in zip(calls, each, strict=True)
    ]


def _difference(call: Call, *reports: Report) -> Difference | None:
    """Private state is judged by what the test's later calls then do."""
    found = difference(reports[0], reports[1], call["receiver"])
    return found if found and found.weight is not Weight.PRIVATE else None


def _settle(found: Compared, test: str, *calls: Call) -> None:
    old, new, _ = calls
    first, second, again = map(_given, calls)
    if _difference(old, first, steadied(first, again, second, set())):
        return
    first, second, again = _reports(*calls)
    shown = _difference(old, first, steadied(first, again, second, unsteady := set[str]()))
    example = shown.on(f"the call of {old['function']} in the test {test}") if shown else None
    if shown and shown.weight is Weight.REAL:
        found.failure = found.failure or example
    elif not any(each.startswith(WHOLLY) for each in unsteady):
        found.add(test, old, new)
        if shown and not found.caveats:
            found.caveats.append(Caveat("a float differs in its last digits", True, example))


async def _run(
    site: Site, subject: SubjectOptions, files: list[str], only: list[str] | None
) -> SuiteRun:
    async with Worker(site.sandbox, subject) as worker:
        answer = await worker.ask({"do": "tests", "targets": files, "only": only}, _SECONDS)
    trouble = _in_words(answer["not_run"]) if only is None else ""
    return SuiteRun(files, cast(dict[str, WatchedTest], answer["tests"]), answer["calls"], trouble)
