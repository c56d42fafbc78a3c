"""A verdict for all that differs between an old tree and a new one: a branch, or two folders."""

import contextlib
import os
import re
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from sr_lsp.base.cells import is_a_notebook
from sr_lsp.base.errors import InputError
from sr_lsp.checks.check import Checker
from sr_lsp.checks.evidence import Evidence, Verdict, unverified
from sr_lsp.checks.tree import others
from sr_lsp.checks.tree.files import touched, verdicts
from sr_lsp.checks.tree.functions import Judge
from sr_lsp.checks.tree.pair import Pair
from sr_lsp.checks.tree.source import Source
from sr_lsp.checks.tree.symbols import Symbol, Tree
from sr_lsp.config.settings import Settings, SettingsNear, forbids_running
from sr_lsp.engine.checker import checker_for
from sr_lsp.engine.notebooks import verdicts_on_cells
from sr_lsp.engine.results import evidence_json, timing_json
from sr_lsp.engine.schema import Unchecked, VerifiedFunction
from sr_lsp.engine.verify import timed
from sr_lsp.project import git
from sr_lsp.project.files import decoded
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.notebook import Notebook
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.testing import is_for_tests
from sr_lsp.project.trees import Change, changes_between, moves
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import TOO_DEEP, is_script
from sr_lsp.timing.timing import Timing


@dataclass(frozen=True)
class Branch:
    top: Path
    changes: list[Change]
    settings_near: SettingsNear
    only: Callable[[Path], bool] = lambda _: True
    """The files that get a verdict. The others still run with their changes."""

    @classmethod
    def since(cls, ref: str, settings_near: SettingsNear) -> "Branch":
        return cls(git.top_of(Path.cwd()), git.changes_since(ref, Path.cwd()), settings_near)

    @classmethod
    def between(cls, old: Path, new: Path, settings_near: SettingsNear) -> "Branch":
        old, new = old.resolve(), new.resolve()

        def for_both(path: Path) -> Settings:
            settings, was = settings_near(path), old / os.path.relpath(path, new)
            return replace(settings, no_run=settings.no_run or forbids_running(was))

        return cls(new, changes_between(old, new), for_both)

    @classmethod
    def of_notebooks(cls, old: Path, new: Path, settings_near: SettingsNear) -> "Branch":
        before, after = (Notebook.read(each).file.text.encode() for each in (old, new))

        def for_both(path: Path) -> Settings:
            settings = settings_near(path)
            return replace(settings, no_run=settings.no_run or forbids_running(old))

        return cls(new.resolve().parent, [Change(new.resolve(), before, after)], for_both)

    async def verdicts(self, *, time: bool) -> AsyncIterator[VerifiedFunction]:
        for change in (each for each in self.changes if self.only(each.path)):
            if _is_a_notebook(change):
                async for row in self._of_notebook(change, time=time):
                    yield row
            elif not self._excuse(change) and change not in self._sources:
                cause = change.trouble or self._unreadable.get(change.path) or self._as_data(change)
                yield _row(change.path, "<file>", unverified(cause))
        try:
            # A race needs the machine to itself.
            for path in () if time else self._places:
                with contextlib.suppress(InputError, RecursionError):  # It is reported in its turn.
                    for symbol in touched(self._judge, path):
                        self._judge.begin(symbol)
            async for row in self._in_order(time=time):
                yield row
        finally:
            await self._judge.stop()

    async def _of_notebook(self, change: Change, *, time: bool) -> AsyncIterator[VerifiedFunction]:
        try:
            old, new = (Notebook.of(change.path, e or b"") for e in (change.before, change.after))
        except InputError as error:
            yield _row(change.path, "<file>", unverified(str(error)))
            return
        async for row in verdicts_on_cells(old, new, self.settings_near(change.path), time=time):
            yield row

    async def _in_order(self, *, time: bool) -> AsyncIterator[VerifiedFunction]:
        for path, place in self._places.items():
            try:
                async for symbol, evidence in verdicts(self._judge, path):
                    timing = None
                    if time and evidence.verdict is not Verdict.DIFFERENT:
                        evidence, timing = await self._timed(symbol, evidence)
                    yield _row(place, symbol.name or "<module>", evidence, timing)
            except (InputError, RecursionError) as error:
                cause = str(error) if isinstance(error, InputError) else f"It {TOO_DEEP}"
                yield _row(place, "<file>", unverified(cause))

    def unchecked(self, rows: list[VerifiedFunction]) -> Iterator[Unchecked]:
        """The changed files that needed no verdict."""
        judged = {each["path"] for each in rows}
        for change in self.changes:
            if shown_name(self._moves.get(change.path, change.path)) in judged:
                continue
            if change.after is None:
                reason = "It was private, and nothing uses it any longer."
            elif _is_a_notebook(change):
                reason = "None of its code has changed."
            else:
                reason = "Only its comments, its layout or new definitions have changed."
            yield {"path": shown_name(change.path), "reason": self._excuse(change) or reason}

    def _excuse(self, change: Change) -> str:
        path = change.path
        if path.suffix == ".py" and self._is_test(path):
            return "It belongs to the tests."
        if change.before is None and path.suffix == ".py" and path not in self._unreadable:
            is_plain = not change.trouble and path not in self._moves.values()
            return "It is new, so it is run only through its callers." if is_plain else ""
        if path.suffix == ".py" or self._reader(change):
            return ""
        if change.before is None:
            return "It is new, and no code names it."
        is_apart = not change.trouble and others.is_apart(path, self.top)
        return "It is for people or tools, and no code names it." if is_apart else ""

    def _as_data(self, change: Change) -> str:
        reader = self._reader(change)
        who = f"{shown_name(reader)} may read it" if reader else "the program may depend on it"
        return f"It is not Python, so it was not compared, and {who}. Check it with your tests."

    def _reader(self, change: Change) -> Path | None:
        return others.reader_of(change.path, self._judge.pair.new, self._is_test)

    async def _timed(self, symbol: Symbol, evidence: Evidence) -> tuple[Evidence, Timing | None]:
        pair = self._judge.pair
        trial = next(self._judge.trials(symbol), None)
        if not trial or not (symbol.name or trial.plan.as_program):
            return evidence, None
        if symbol.name and not pair.takes_its_calls(symbol):
            note = "Not timed: it cannot be called as it was."
            return replace(evidence, notes=(*evidence.notes, note)), None
        plan = replace(trial.plan, versions=None)
        return await timed(trial.checker, trial.old, trial.new, plan, evidence)

    @property
    def _places(self) -> dict[Path, Path]:
        return {path: now for path, now in self._judge.pair.places.items() if self.only(now)}

    @cached_property
    def _texts(self) -> dict[Path, tuple[str | None, str | None] | InputError]:
        def text(data: bytes | None, name: str) -> str | None:
            return None if data is None else Module(decoded(Path(name), data).text, name).text

        found: dict[Path, tuple[str | None, str | None] | InputError] = {}
        for each in (each for each in self.changes if each.is_python):
            path, name = each.path, shown_name(each.path)
            try:
                found[path] = text(each.before, f"the old {name}"), text(each.after, name)
            except InputError as error:
                found[path] = error
        return found

    @cached_property
    def _unreadable(self) -> dict[Path, str]:
        return {path: str(e) for path, e in self._texts.items() if isinstance(e, InputError)}

    @cached_property
    def _sources(self) -> list[Change]:
        return [e for e in self.changes if e.is_python and e.path not in self._unreadable]

    @cached_property
    def _moves(self) -> dict[Path, Path]:
        return moves([each for each in self._sources if not self._is_test(each.path)])

    @cached_property
    def _whole(self) -> tuple[Tree, Tree]:
        """Both trees as they are, tests and all."""
        disk = Snapshot.of(self.top, self.settings_near(self.top).ignore)
        texts = {path: e for path, e in self._texts.items() if not isinstance(e, InputError)}
        old, new = (disk.overlaid({k: v[side] for k, v in texts.items()}) for side in (0, 1))
        parsed: dict[str, Source | None] = {}
        return Tree(old, parsed), Tree(new, parsed)

    @cached_property
    def _is_test(self) -> Callable[[Path], bool]:
        """By its name or place, unless the program itself imports it."""
        looks_so = cache(lambda path: is_for_tests(path, self.top))

        def is_imported(tree: Tree, path: Path) -> bool:
            users = (each for each in tree.mentioning([path.stem]) if not looks_so(each))
            return any(e.symbol and e.symbol.path == path for at in users for e in tree.imports(at))

        return cache(
            lambda path: looks_so(path) and not any(is_imported(e, path) for e in self._whole)
        )

    @cached_property
    def _judge(self) -> Judge:
        paths = [each.path for each in self._sources if not self._is_test(each.path)]
        places = {e: self._moves.get(e, e) for e in paths if e not in self._moves.values()}
        pair = Pair(*self._whole, places)
        running = dict(zip(self._whole, self._with_the_same_tests(pair), strict=True))

        @cache
        def checker(path: Path, tree: Tree) -> Checker:
            script = is_script(tree[path].module, Neighbours(tree.snapshot, path))
            return checker_for(path, self.settings_near(path), running[tree], script=script)

        return Judge(pair, checker, self._is_test)

    def _with_the_same_tests(self, pair: Pair) -> tuple[Snapshot, Snapshot]:
        """A test that was changed to fit the new code would hide what it should show.

        So both sides run the old one, unless it names what has moved or is called in a new way.
        """
        names = {e.last_name for e in pair.old_symbols if not pair.is_where_it_was(e)}
        names |= {each.stem for each in pair.places if not pair.new.snapshot.has(each)}
        shared = {}
        for path in (each.path for each in self._sources if self._is_test(each.path)):
            side = pair.old if pair.old.snapshot.has(path) else pair.new
            text = side.snapshot.text(path)
            if side is pair.new or names.isdisjoint(re.findall(r"\w+", text)):
                shared[path] = text
        # A new test may be all that is left of one that has moved. A new conftest.py is no test.
        added = {k: v for k, v in shared.items() if k.name != "conftest.py"}
        return pair.old.snapshot.overlaid(added), pair.new.snapshot.overlaid(shared)


def _is_a_notebook(change: Change) -> bool:
    return is_a_notebook(change.path) and bool(change.before and change.after)


def _row(path: Path, name: str, found: Evidence, timing: Timing | None = None) -> VerifiedFunction:
    return {
        "path": shown_name(path),
        "function": name,
        **evidence_json(found),
        "timing": timing_json(timing),
    }
