"""The project's own pytest tests, run on a text that need not be on disk."""

import contextlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from sr_lsp.checks.evidence import Counterexample
from sr_lsp.checks.site import Site
from sr_lsp.config.settings import forbids_running
from sr_lsp.sandbox.process import CannotRunError, Worker
from sr_lsp.sandbox.worker.protocol import Recipes, SubjectOptions, TestResult

_MOST_FILES, _MOST_NAMED, _SECONDS = 6, 3, 60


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
    # A test whose own file has changed may have been dropped or renamed.
    edited = {Path(k).name for k, v in old["changes"].items() if v != new["changes"].get(k)}
    lost = [each for each in original.passing if each not in run.passing]
    dropped = [e for e in lost if e not in run.tests and Path(e.split("::")[0]).name in edited]
    if dropped:
        run = replace(run, trouble=f"Tests not run, since they are gone: {_some(dropped)}.")
    for name in [each for each in lost if each not in dropped][:3]:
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
    trouble = _in_words(answer["not_run"]) if only is None else ""
    return SuiteRun(files, answer["tests"], answer["calls"], trouble)
