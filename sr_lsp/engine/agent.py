"""What a coding agent may ask about one project. It writes nothing, and reads nothing outside."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from sr_lsp.analysis.scores import Scored, survey
from sr_lsp.base.cells import is_a_notebook
from sr_lsp.base.errors import InputError
from sr_lsp.checks.given import syntax_trouble
from sr_lsp.config.settings import Settings, load_settings
from sr_lsp.engine.branch import Branch
from sr_lsp.engine.schema import VerifiedFunction
from sr_lsp.engine.verify import Comparison, compare_texts
from sr_lsp.project import consent, git
from sr_lsp.project.files import decoded, read_source, require_small
from sr_lsp.project.gate.gate import Gate
from sr_lsp.project.paths import find_root, root_for, shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.walk import is_skipped
from sr_lsp.syntax.module import Module

T = TypeVar("T")
CHOICES = consent.YES, consent.NO


@dataclass(frozen=True)
class Asked:
    path: str = ""
    text: str | None = None
    since: str = "HEAD"
    set_up: str = ""
    time: bool = False


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def root(self) -> Path:
        """Consent is kept for this, as an editor keeps it."""
        return root_for(self.folder)

    @property
    def open_question(self) -> str | None:
        return consent.question_about(self.root) if consent.answer_for(self.root) is None else None

    @property
    def may_run(self) -> bool:
        return bool(consent.answer_for(self.root))

    def answer(self, choice: str) -> None:
        try:
            consent.keep_answer(self.root, choice == consent.YES)
        except OSError as error:
            raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error

    async def verify(self, asked: Asked) -> list[VerifiedFunction]:
        if asked.set_up and (trouble := syntax_trouble(asked.set_up)):
            raise InputError(f"The set-up code is not Python: {trouble}.")
        path = self._inside(asked.path or ".")
        if asked.text is not None or asked.set_up:
            return self._gated([await self._of_a_file(path, asked)])
        branch = replace(Branch.since(asked.since, self._settings), only=self._is_below(path))
        return self._gated([each async for each in branch.verdicts(time=asked.time)])

    def score(self, name: str, top: int) -> Scored:
        return self._gated(survey([self._inside(name)], self._settings, top))

    async def _of_a_file(self, path: Path, asked: Asked) -> VerifiedFunction:
        if path.is_dir() or is_a_notebook(path):
            raise InputError("With text or setup, path must name one Python file.")
        name, settings, on_disk = shown_name(path), self._settings(path), read_source(path).text
        if asked.text is None:
            old, new = self._as_it_was(path, asked.since, on_disk), on_disk
        else:
            require_small(path, len(asked.text))
            old, new = on_disk, asked.text
        wanted = Comparison(path, path, time=asked.time, from_a_model=asked.set_up)
        versions = Module(old, name), Module(new, name)
        snapshot = Snapshot.around(path, settings.ignore)
        found, _ = await compare_texts(wanted, versions, path, settings, snapshot)
        return {"path": name, "function": "<file>", **found}

    def _as_it_was(self, path: Path, since: str, on_disk: str) -> str:
        change = next((e for e in git.changes_since(since, self.folder) if e.path == path), None)
        if not change:
            return on_disk
        if change.before is None:
            raise InputError(f"{shown_name(path)} is new, so there is nothing to compare.")
        return decoded(path, change.before).text

    def _is_below(self, top: Path) -> Callable[[Path], bool]:
        ignore = self._settings(top).ignore
        return lambda path: path.is_relative_to(top) and not is_skipped(path, ignore)

    def _inside(self, name: str) -> Path:
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            path = (self.folder / name).resolve()
            if path.is_relative_to(self.folder):
                inner = path / "_.py" if path.is_dir() else path
                if path != self.folder and is_skipped(inner, self._settings(self.folder).ignore):
                    raise InputError(f"The project ignores {name}, so it is not read.")
                return path
        raise InputError(f"{name} is not inside {self.folder}. Name a path that is.")

    def _settings(self, near: Path) -> Settings:
        settings = load_settings({}, "the defaults", near)
        own = find_root(near if near.is_dir() else near.parent) or self.root
        is_allowed = self.may_run and consent.answer_for(own) is not False
        return replace(settings, no_run=settings.no_run or not is_allowed)

    def _gated(self, told: T) -> T:
        return Gate(self._settings(self.folder)).data(told)
