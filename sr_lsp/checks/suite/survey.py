"""Run the tests of which too little is known on the original, and note what each reaches."""

import functools
from collections import Counter
from dataclasses import replace
from pathlib import Path

from sr_lsp.checks.progress import doing
from sr_lsp.checks.site import Site
from sr_lsp.checks.suite.places import Places
from sr_lsp.checks.suite.reach import Reach, Surveyed
from sr_lsp.checks.suite.runs import SuiteRun, fill, request_for
from sr_lsp.metrics.dictionary import is_english
from sr_lsp.project.gate.gate import Gate
from sr_lsp.sandbox.worker.protocol import SubjectOptions
from sr_lsp.sandbox.worker.suite.messages import Message, file_of


class Surveyor:
    def __init__(self, site: Site, subject: SubjectOptions, reach: Reach, places: Places) -> None:
        self._site, self._reach, self._places = site, reach, places
        self._subject = subject | {"probes": False, "watched": {}, "also_probed": {}}
        # Its own, since all the tests together read much that has nothing to do with this check.
        self._gate = Gate(None, is_english)
        self._gate.ledger.include(site.snapshot)
        self._gate.ledger.withhold(site.sandbox.variables.values())
        self._said = functools.cache(self._gate.observed)
        self._numbered: list[int] = []
        self._reached: dict[str, int] = {}
        self._shared, self._seconds = 0, site.sandbox.test_seconds

    async def survey(self, files: list[str], wants_pytest: bool) -> dict[str, str]:
        """Gives the files that it did not get through, each with the cause or else nothing."""
        run = await self._run(files, wants_pytest)
        is_stuck = run.stopped and not (run.tests or self._site.sandbox.test_command)
        if is_stuck and wants_pytest and len(groups := self._by_conftest(files)) > 1:
            # One broken conftest.py stops pytest for every file that it is given.
            return {k: v for e in groups for k, v in (await self.survey(e, True)).items()}
        known, why = self._reach.files, run.stopped and self._said(run.stopped)
        return {e: why for e in files if not (e in known and known[e].is_whole)}

    def _by_conftest(self, files: list[str]) -> list[list[str]]:
        root, has = self._site.root, self._site.snapshot.has
        groups: dict[Path | None, list[str]] = {}
        for each in files:
            nearest = (e for e in (root / each).parents if has(e / "conftest.py"))
            groups.setdefault(next(nearest, None), []).append(each)
        return list(groups.values())

    async def _run(self, files: list[str], wants_pytest: bool) -> SuiteRun:
        request, run = request_for(self._site, files, wants_pytest), SuiteRun()
        request["seconds"] = self._seconds
        for name, known in self._reach.files.items():
            request["skip"] += [name] if known.is_whole and name else known.names
        sandbox, is_over = replace(self._site.sandbox, gate=self._gate), False
        try:
            with doing("finding out what the project's tests reach"):
                await fill(run, sandbox, self._subject, request, self._listen)
            is_over = not (run.stopped or run.out_of_time)
        finally:
            self._seconds -= run.seconds
            self._keep(run, files, is_over)
        return run

    def _listen(self, message: Message | None) -> None:
        if message is None:
            self._numbered = []
        elif "places" in message:
            places = (self._places.at(file, line) for file, line in message["places"])
            self._numbered += [self._reach.bits([each]) for each in places]
            self._shared |= self._bits(message.pop("shared"))
            self._reached[message.get("name", "")] = self._bits(message.pop("reached"))

    def _bits(self, numbers: list[int]) -> int:
        return sum({self._numbered[each] for each in numbers})

    def _keep(self, run: SuiteRun, files: list[str], is_over: bool) -> None:
        if not self._shared:  # Nothing says what its findings rest on.
            return
        known, done = self._reach.files, Counter(map(file_of, run.tests))
        touched = {*done, *map(file_of, run.not_run), *(files if is_over else ())}
        # Once tests are planned, a file that has none left is done.
        if run.runner and "" not in files:
            touched |= {each for each in files if not run.planned[each]}
        for file in touched:
            entry = known.setdefault(file, Surveyed())
            entry.needs |= self._shared
            is_done = bool(run.runner and file) and done[file] >= run.planned[file]
            entry.is_whole |= is_over or is_done
        for name, test in run.tests.items():
            entry = known[file_of(name)]
            if name in self._reached:
                bits = self._reached[name]
            else:
                # Nobody knows what a test that hung had entered, so any change may mend it.
                bits, entry.needs = 0, entry.needs | self._reach.bits(self._places.everything())
            entry.paths.setdefault(bits, []).append(name)
            entry.needs |= bits
            entry.failed |= {name: self._said(test["why"])} if test["why"] else {}
        for name, why in run.not_run.items():
            known[file_of(name)].failed[name] = self._said(why)
        if "" in known:  # Only the command can find again what it found.
            for each in list(known.values()):
                known[""].needs |= each.needs
        remarks = [*self._reach.remarks, *map(self._said, run.remarks)]
        self._reach.remarks = list(dict.fromkeys(remarks))
        if touched:
            self._reach.save()
