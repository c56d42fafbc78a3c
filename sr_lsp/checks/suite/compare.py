"""What the project's tests show of a candidate, as against the original."""

from dataclasses import dataclass, field
from pathlib import Path

from sr_lsp.checks.compare import WHOLLY, Difference, Weight, difference, steadied
from sr_lsp.checks.evidence import Caveat, Counterexample
from sr_lsp.checks.inputs.source import reached_in
from sr_lsp.checks.site import Site
from sr_lsp.checks.suite import words
from sr_lsp.checks.suite.runs import SuiteRun, run_named
from sr_lsp.sandbox.worker.protocol import Report, SubjectOptions
from sr_lsp.sandbox.worker.suite.messages import COMMAND, file_of
from sr_lsp.sandbox.worker.witness import Call

_MOST_ALONE, _SLOWER, _SPARE_SECONDS = 3, 10, 5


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


@dataclass(frozen=True)
class _Sides:
    site: Site
    subjects: tuple[SubjectOptions, SubjectOptions]
    original: SuiteRun

    async def old(self, names: list[str]) -> SuiteRun:
        return await self._run(self.site.old, self.subjects[0], names)

    async def new(self, names: list[str]) -> SuiteRun:
        return await self._run(self.site, self.subjects[1], names)

    async def _run(self, site: Site, subject: SubjectOptions, names: list[str]) -> SuiteRun:
        limit = _SLOWER * self.original.seconds + _SPARE_SECONDS
        return await run_named(site, subject, names, self.original.wants_pytest, limit)

    async def failure(self, lost: list[str]) -> Counterexample | None:
        """One that fails again, just after it has passed on the original. Some need the others."""
        trials = [*([each] for each in lost[:_MOST_ALONE]), self.original.passing]
        for names in map(list, dict.fromkeys(map(tuple, trials))):
            if passing := [each for each in (await self.old(names)).passing if each in lost]:
                after = await self.new(names)
                for name in filter(after.why_not, passing):
                    test = "the test-command" if name == COMMAND else f"the test {name}"
                    return Counterexample(
                        test, "result", "passes", _as_outcome(after.why_not(name))
                    )
        return None


def _as_outcome(why: str) -> str:
    is_plain = why.startswith("it fails (")
    return f"fails: {why.removeprefix('it fails (')[:-1] if is_plain else why}"


async def run_on_candidate(
    site: Site, subjects: tuple[SubjectOptions, SubjectOptions], original: SuiteRun
) -> Compared:
    """Only tests that passed count."""
    if not original.passing:
        return Compared()
    sides, (old, new), found = _Sides(site, subjects, original), subjects, Compared()
    run = await sides.new(original.passing)
    # A test whose own file has changed may have been dropped or renamed.
    paths = old["changes"].keys() | new["changes"].keys()
    edited = {Path(e).name for e in paths if old["changes"].get(e, 0) != new["changes"].get(e, 0)}
    lost = [e for e in original.passing if e not in run.tests or run.tests[e]["why"]]
    dropped = [e for e in lost if e not in run.tests and Path(file_of(e)).name in edited]
    lost = [each for each in lost if each not in dropped]
    if failure := lost and await sides.failure(sorted(lost, key=lambda e: not run.why_not(e))):
        return Compared(failure=failure)
    unlike = []
    for name in run.passing:
        for was, now in _in_step(original.calls_in(name), run.calls_in(name)):
            if _difference(was, _given(was), _given(now)) or _difference(was, *_reports(was, now)):
                unlike.append(name)
            else:
                found.add(name, was, now)
    # An edited test may set another scene, which the arguments need not show.
    unlike = [
        e for e in dict.fromkeys(unlike) if not edited & {"conftest.py", Path(file_of(e)).name}
    ]
    if unlike:
        original.again = original.again or await sides.old(list(original.tests))
        unlike = [e for e in unlike if not _settled(found, e, original, run, original.again)]
    if unlike:
        # The original runs before and after, so that what moves with the clock varies in it.
        runs = [await side(unlike) for side in (sides.old, sides.new, sides.old)]
        for name in unlike:
            for calls in _in_step(*(each.calls_in(name) for each in runs)):
                _settle(found, name, *calls)
        lost += [name for name in unlike if not all(name in each.passing for each in runs)]
        found.tests -= {*lost}
    told = {*found.tests, *lost}
    idle = [each for each in run.passing if each not in told and not found.failure]
    blind = [e for e in idle if run.tests[e]["started_a_process"] and not run.tests[e]["entered"]]
    late = [each for each in lost if each not in run.tests and not run.why_not(each)]
    left_out = {
        "Tests not run, since they are gone": dropped,
        "Tests not run, since the new code took too long": late,
        "Tests that do not count, since they pass at one time and not at another": [
            each for each in lost if each not in late
        ],
        "Tests that pass but do not count, since no call could be compared": [
            each for each in idle if each not in blind
        ],
        "Tests that pass on both, but start a process in which no call is watched": blind,
    }
    found.troubles += [f"{why}: {words.some(names)}." for why, names in left_out.items() if names]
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


def _settled(found: Compared, test: str, *runs: SuiteRun) -> bool:
    """Whether what varies in the original explains it all. If so, the test's calls are added."""
    trial, steps = Compared(), _in_step(*(each.calls_in(test) for each in runs))
    is_alike = all(_settle(trial, test, *calls) for calls in steps)
    if not (steps and is_alike) or trial.failure or trial.caveats:
        return False
    for calls in steps:
        _settle(found, test, *calls)
    return True


def _settle(found: Compared, test: str, *calls: Call) -> bool:
    """Says whether both versions were given the same."""
    old, new, _ = calls
    first, second, again = map(_given, calls)
    if _difference(old, first, steadied(first, again, second, set())):
        return False
    first, second, again = _reports(*calls)
    shown = _difference(old, first, steadied(first, again, second, unsteady := set[str]()))
    example = shown.on(f"the call of {old['function']} in the test {test}") if shown else None
    if shown and shown.weight is Weight.REAL:
        found.failure = found.failure or example
    elif not any(each.startswith(WHOLLY) for each in unsteady):
        found.add(test, old, new)
        if shown and not found.caveats:
            found.caveats.append(Caveat("a float differs in its last digits", True, example))
    return True
