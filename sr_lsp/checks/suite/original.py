"""Choose the tests that reach some functions, run them on the original, and say what was left."""

import asyncio
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path
from weakref import WeakKeyDictionary

from sr_lsp.checks.site import Site
from sr_lsp.checks.suite import words
from sr_lsp.checks.suite.places import PROCESS, Places, digest
from sr_lsp.checks.suite.reach import Reach, Surveyed
from sr_lsp.checks.suite.runs import SuiteRun, run_named
from sr_lsp.checks.suite.survey import Surveyor
from sr_lsp.config.settings import forbids_running
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.testing import is_written_for_pytest
from sr_lsp.sandbox.interpreter import environment
from sr_lsp.sandbox.worker.protocol import SubjectOptions
from sr_lsp.sandbox.worker.suite.messages import COMMAND, file_of

_MOST_REACHING, _MOST_WITH_PROCESSES, _MOST_RETRIED = 300, 30, 30
_LIKELIEST, _FEW_FILES = 40, 5
_MAY_PASS = re.compile(r"(it fails|its fixtures fail) \((?!it tries to)")


@dataclass
class _Memory:
    """Of one moment of a project, so that no candidate or hunk has the original run again."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    runs: dict[str, SuiteRun] = field(default_factory=dict)
    left: dict[str, dict[str, str]] = field(default_factory=dict)
    """The files that a survey did not get through."""


_MEMORIES: WeakKeyDictionary[Snapshot, _Memory] = WeakKeyDictionary()


async def run_on_original(
    site: Site, subject: SubjectOptions, names: list[str], *, every: bool = False
) -> SuiteRun:
    """The likeliest tests, unless `every` one is wanted."""
    if not (site.project_tests and subject["watched"]):
        return SuiteRun()
    memory, sandbox = _MEMORIES.setdefault(site.old.snapshot, _Memory()), site.sandbox
    key = digest(subject, names, sandbox, every)
    async with memory.lock:
        if key not in memory.runs:
            memory.runs[key] = await _Original(site.old, subject, names, memory).run(every)
    return memory.runs[key]


class _Original:
    def __init__(
        self, site: Site, subject: SubjectOptions, names: list[str], memory: _Memory
    ) -> None:
        self._site, self._subject, self._memory = site, subject, memory
        self._places = Places(site.snapshot, Path(subject["path"]), subject["source"])
        self._scores = site.neighbours.tests([e for name in names for e in name.split(".")])
        self._banned = [each for each in self._scores if forbids_running(each)]
        self._paths = [each for each in self._scores if each not in self._banned]
        self._wants_pytest = is_written_for_pytest(self._paths, site.snapshot)
        # A command may find tests in files that no pattern names.
        self._files = [*map(self._name, self._paths), *([""] if site.sandbox.test_command else [])]
        self._near = {"", *(self._name(path) for path, score in self._scores.items() if score)}

    async def run(self, every: bool) -> SuiteRun:
        banned = words.some([each.name for each in self._banned])
        said = [f"Not run, since their project sets no-run: {banned}."] if banned else []
        if not self._files or (banned and self._site.sandbox.test_command):
            said += ["Nor was the test-command, which might start them."] if self._files else []
            return SuiteRun(trouble=" ".join(said))
        far = [
            e for e in self._files if e not in self._near and not self._site.sandbox.test_command
        ]
        near = [each for each in self._files if each not in far]
        is_staged = not every and bool(near) and len(far) > _FEW_FILES
        reach, left = await self._surveyed(near if is_staged else self._files)
        if is_staged and not self._reaching(reach):
            is_staged, (reach, left) = False, await self._surveyed(self._files)
        untried = [
            e for e in far if is_staged and not (e in reach.files and reach.files[e].is_whole)
        ]
        reaching, most = self._reaching(reach), _MOST_REACHING if every else _LIKELIEST
        seen = set(reaching)
        blind = [e for e in self._by_turns(reach, reach.bits([PROCESS])) if e not in seen]
        unrelated = [e for e in blind if len(far) > _FEW_FILES and file_of(e) in far]
        blind = [each for each in blind if each not in unrelated]
        chosen = reaching[:most] + blind[:_MOST_WITH_PROCESSES]
        run = await self._run(chosen, reach)
        run.is_a_part = not every and bool(untried or reaching[most:])
        said += self._of_the_run(run, reach, (reaching, most), blind)
        if unnamed := untried + unrelated:
            said.append(f"Not tried, since they do not name this code: {words.some(unnamed)}.")
        said += self._of_failures(run, reach, chosen)
        said += self._of_files_left(left)
        said += [f"{each}." for each in dict.fromkeys(reach.remarks + run.remarks)]
        # Checks that share the run may not share the gate, and only this one knows what was read.
        is_of_a_run = any(map(run.why_not, chosen))
        run.trouble = " ".join(map(self._site.sandbox.gate.observed, said) if is_of_a_run else said)
        return run

    def _reaching(self, reach: Reach) -> list[str]:
        watched = self._subject["watched"].values()
        unit = reach.bits(self._places.at(self._subject["path"], line) for line in watched)
        return self._by_turns(reach, unit) or self._by_turns(reach, unit, on_import=True)

    async def _run(self, chosen: list[str], reach: Reach) -> SuiteRun:
        """A failure may be the work of a busy machine, so each test gets a second chance."""
        known = self._known(reach)
        failed = {name: e.failed[name] for e in known for name in e.names if name in e.failed}
        doubtful = [k for k, why in failed.items() if _MAY_PASS.match(why) and k not in chosen]
        if len(self._files) > _FEW_FILES:
            doubtful = [each for each in doubtful if file_of(each) in self._near]
        if not (names := chosen + doubtful[:_MOST_RETRIED]):
            return SuiteRun()
        run = await run_named(self._site, self._subject, names, self._wants_pytest)
        if any(_MAY_PASS.match(e["why"]) for name, e in run.tests.items() if name not in failed):
            again = await run_named(self._site, self._subject, names, self._wants_pytest)
            run = max(run, again, key=lambda each: len(each.passing))
        for name in {*run.passing} & failed.keys():
            del reach.files[file_of(name)].failed[name]
        return run

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._site.root)).as_posix()

    def _key(self) -> str:
        """What bears on every test: how they are run, and which files there are."""
        sandbox, snapshot = self._site.sandbox, self._site.snapshot
        files = {*snapshot.paths(), Path(self._subject["path"])}
        files -= set() if sandbox.test_command else {*self._scores}
        others = [each for each in snapshot.other_paths() if each.name[0] != "."]
        return digest(
            (sandbox.python, sandbox.test_command, sandbox.test_seconds),
            (sandbox.allow_native, sandbox.system_isolation),
            environment("", sandbox.variables),
            self._wants_pytest,
            framework["settings"] if (framework := self._subject["framework"]) else None,
            sorted(map(str, [*files, *others])),
            [snapshot.text(each) for each in sorted(files) if each.name == "conftest.py"],
        )

    async def _surveyed(self, wanted: list[str]) -> tuple[Reach, dict[str, str]]:
        site, subject, key = self._site, self._subject, await asyncio.to_thread(self._key)
        reach = await asyncio.to_thread(Reach, site.root, key, self._places)
        known = reach.files
        files = [e for e in wanted if not (e in known and known[e].is_whole)]
        if site.sandbox.test_command and files and "" not in files:
            files.append("")
        # Each check of a large project goes on with it, but not once for each function.
        turn = digest(key, subject["path"], subject["source"])
        left = self._memory.left.get(turn, {})
        if files and not left.keys() >= {*files}:
            left = await Surveyor(site, subject, reach, self._places).survey(
                files, self._wants_pytest
            )
            self._memory.left[turn] = left
        return reach, {file: why for file, why in left.items() if file in files}

    def _known(self, reach: Reach) -> list[Surveyed]:
        others = sorted(reach.files.keys() - {*self._files}) if "" in self._files else []
        return [reach.files[e] for e in (*self._files, *others) if e in reach.files]

    def _by_turns(self, reach: Reach, places: int, *, on_import: bool = False) -> list[str]:
        """The tests that reach one of the places: one for each path, and then a second..."""
        paths = [
            names
            for file in self._known(reach)
            for bits, names in file.paths.items()
            if (file.needs if on_import else bits) & places
        ]
        return [name for name in chain(*zip_longest(*paths)) if name]

    def _of_the_run(
        self, run: SuiteRun, reach: Reach, reaching: tuple[list[str], int], blind: list[str]
    ) -> list[str]:
        said, total = [], sum(len(each.names) for each in reach.files.values())
        is_entered = any(each.get("entered") for each in run.tests.values())
        if total and not (reaching[0] or is_entered or COMMAND in blind):
            said.append(f"Of the project's {words.tests(total)}, none was seen to reach this code.")
        for names, most, which in (
            (*reaching, "reach this code"),
            (blind, _MOST_WITH_PROCESSES, "start a process"),
        ):
            if names[most:]:
                said.append(f"Of the {len(names)} tests that {which}, {most} were chosen.")
        if run.out_of_time:
            late = run.planned.total() - len(run.tests)
            said.append(f"{self._time_ran_out} with {words.tests(late)} of those chosen not run.")
        return said

    def _of_failures(self, run: SuiteRun, reach: Reach, chosen: list[str]) -> list[str]:
        """One that fails early might have reached the code, above all in a file that names it."""
        failed = {name: why for each in reach.files.values() for name, why in each.failed.items()}
        far = [e for e in failed if file_of(e) not in self._near and e not in chosen]
        causes = {name: why for name, why in failed.items() if file_of(name) in self._near}
        causes |= {name: run.why_not(name) for name in chosen}
        if not any(causes.values()) and not run.tests:
            causes, far = failed, []
        by_cause: dict[str, list[str]] = {}
        for name, why in causes.items():
            if why:
                by_cause.setdefault(why, []).append(name)
        said = words.not_run(by_cause)
        for why, _ in Counter(failed[each] for each in far).most_common(1):
            said.append(
                f"Elsewhere, {words.some(far)} did not pass on the original, nor reach this code: "
                f"most often {why}."
            )
        return said

    def _of_files_left(self, left: dict[str, str]) -> list[str]:
        by_cause: dict[str, list[str]] = {}
        for file, why in left.items():
            by_cause.setdefault(why, []).append(file or COMMAND)
        late = by_cause.pop("", [])
        rest = (
            f"{self._time_ran_out} before all of {words.some(late)} had been tried. "
            "The next check goes on from there, and test-seconds sets that time."
        )
        return words.not_run(by_cause) + ([rest] if late else [])

    @property
    def _time_ran_out(self) -> str:
        return f"The tests' {self._site.sandbox.test_seconds:g} s of processor time ran out"
