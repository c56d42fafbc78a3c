"""The project's own pytest tests, run on a text that need not be on disk."""

import contextlib
from dataclasses import dataclass, field, replace

from sr_lsp.checks.evidence import Counterexample
from sr_lsp.checks.site import Site
from sr_lsp.sandbox.process import CannotRunError, Worker
from sr_lsp.sandbox.worker.protocol import Recipes, SubjectOptions, TestResult

_MOST_FILES, _SECONDS = 6, 60


@dataclass(frozen=True)
class SuiteRun:
    files: list[str] = field(default_factory=list)
    tests: dict[str, TestResult] = field(default_factory=dict)
    """Those that reach the code, by pytest's id."""
    calls: list[tuple[str, Recipes]] = field(default_factory=list)
    trouble: str = ""

    @property
    def passing(self) -> list[str]:
        return [name for name, test in self.tests.items() if test["passed"]]

    @property
    def reached(self) -> set[int]:
        return {probe for name in self.passing for probe in self.tests[name]["hits"]}


async def run_on_original(site: Site, subject: SubjectOptions, names: list[str]) -> SuiteRun:
    words = [part for name in names for part in name.split(".")]
    paths = site.neighbours.tests_mentioning(words)[:_MOST_FILES] if site.project_tests else []
    files = [str(path) for path in paths if path.exists()]
    unsaved = ", ".join(path.name for path in paths if not path.exists())
    trouble = unsaved and f"Not run, since pytest collects only files on the disk: {unsaved}."
    if not files:
        return SuiteRun(trouble=trouble)
    key = subject["source"], *subject["watched"]
    if key not in site.suite_runs:
        try:
            site.suite_runs[key] = await _run(site, subject, files, None)
        except CannotRunError as error:
            site.suite_runs[key] = SuiteRun(trouble=f"The project's tests were not run: {error}.")
    run: SuiteRun = site.suite_runs[key]
    return replace(run, trouble=run.trouble or trouble)


async def run_on_candidate(
    site: Site, subjects: tuple[SubjectOptions, SubjectOptions], original: SuiteRun
) -> tuple[SuiteRun, Counterexample | None]:
    """Only tests that passed count. One that now fails must do so twice, and pass alone before."""
    if not original.passing:
        return SuiteRun(), None
    old, new = subjects
    try:
        run = await _run(site, new, original.files, original.passing)
    except CannotRunError as error:
        trouble = f"The project's tests did not finish on the new code: {error}."
        return SuiteRun(trouble=trouble), None
    for name in [each for each in original.passing if each not in run.passing][:3]:
        with contextlib.suppress(CannotRunError):
            before, after = [await _run(site, each, original.files, [name]) for each in (old, new)]
            if before.passing and not after.passing:
                test = after.tests.get(name)
                why = test["why"] if test else "it can no longer be collected"
                return run, Counterexample(f"the test {name}", "result", "passes", f"fails: {why}")
    return run, None


async def _run(
    site: Site, subject: SubjectOptions, files: list[str], only: list[str] | None
) -> SuiteRun:
    async with Worker(site.sandbox, subject) as worker:
        answer = await worker.ask({"do": "tests", "targets": files, "only": only}, _SECONDS)
    return SuiteRun(files, answer["tests"], answer["calls"])
