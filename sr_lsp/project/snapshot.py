"""A project's Python files at one moment, with any set of changed files laid over them."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from sr_lsp.base.cells import Cell, is_a_notebook
from sr_lsp.base.errors import InputError
from sr_lsp.project.files import read_bytes, read_source
from sr_lsp.project.notebook import Notebook
from sr_lsp.project.paths import find_root, import_root
from sr_lsp.project.walk import python_files

Changes = Mapping[Path, str | None]
"""The text that stands in each file's place. None stands for a file that is gone."""
_TOOL_FOLDERS = (".github", ".circleci", ".ci", ".vscode", ".devcontainer", ".config")


@dataclass(frozen=True)
class _Disk:
    """Nothing is read until it is asked for, and nothing twice, so no answer ever changes."""

    top: Path
    is_loose: bool
    ignore: Sequence[str]
    texts: dict[Path, str] = field(default_factory=dict)

    @cached_property
    def files(self) -> dict[Path, bool]:
        """Each with whether the project ignores it."""
        return dict(python_files(self.top, self.ignore, deep=not self.is_loose, ignored_too=True))

    @cached_property
    def others(self) -> list[Path]:
        """The files that are not Python, with those of the hidden folders that drive tools."""
        tops = [self.top, *(self.top / each for each in _TOOL_FOLDERS if not self.is_loose)]
        found = (
            python_files(
                top, self.ignore, deep=not self.is_loose, ignored_too=True, is_wanted=lambda _: True
            )
            for top in filter(Path.is_dir, tops)
        )
        # An ignored `.env` may name a function. An ignored folder holds data, or what was built.
        return [
            path
            for path, ignored in chain(*found)
            if path.suffix != ".py" and (not ignored or path.parent == self.top)
        ]

    def text(self, path: Path) -> str:
        if path not in self.texts:
            self.texts[path] = ""
            with contextlib.suppress(InputError):
                is_python = path.suffix == ".py"
                self.texts[path] = read_source(path).text if is_python else _any_text(path)
        return self.texts[path]


@dataclass(frozen=True, eq=False)
class Snapshot:
    _disk: _Disk
    changes: Changes = field(default_factory=dict)
    """By real path."""
    cell: Cell | None = None
    """If the file under work is one of a notebook's."""

    @classmethod
    def around(cls, path: Path, ignore: Sequence[str] = ()) -> "Snapshot":
        """Of the project that a file is in."""
        return cls(_Disk(*extent_of(path), ignore))

    @classmethod
    def of(cls, folder: Path, ignore: Sequence[str] = ()) -> "Snapshot":
        """Of all that is below a folder, which may hold several projects."""
        return cls(_Disk(folder.resolve(), False, ignore))

    @classmethod
    def empty(cls) -> "Snapshot":
        """For code that belongs to no project."""
        return cls(_Disk(Path(os.devnull).resolve(), True, ()))

    @property
    def top(self) -> Path:
        return self._disk.top

    def has(self, path: Path) -> bool:
        return self.changes[path] is not None if path in self.changes else path.is_file()

    def overlaid(self, changes: Changes) -> "Snapshot":
        real = {path.resolve(): text for path, text in changes.items()}
        return replace(self, changes={**self.changes, **real})

    def paths(self, *, ignored_too: bool = False) -> list[Path]:
        on_disk, top = self._disk.files, self._disk.top
        new = [each for each in self.changes if each not in on_disk and top in each.parents]
        listed = [each for each, is_ignored in on_disk.items() if ignored_too or not is_ignored]
        return [each for each in (*listed, *new) if self.changes.get(each, "") is not None]

    def text(self, path: Path) -> str:
        """Empty for a file that cannot be read."""
        return self.changes[path] or "" if path in self.changes else self._disk.text(path)

    def holding(self, word: str) -> dict[Path, str]:
        """The Python files with that text in them, ignored ones too."""
        if word not in self._holding:
            self._holding[word] = {path: e for path, e in self._holding[""].items() if word in e}
        return self._holding[word]

    def other_paths(self) -> list[Path]:
        """The files that are not Python."""
        return self._disk.others

    @cached_property
    def packages(self) -> set[str]:
        """Every name by which one of its files or folders might be imported."""
        parts = (each.relative_to(self.top).with_suffix("").parts for each in self._holding[""])
        return {self.top.name, *chain(*parts)}

    @cached_property
    def _holding(self) -> dict[str, dict[Path, str]]:
        return {"": {each: self.text(each) for each in self.paths(ignored_too=True)}}


def _any_text(path: Path) -> str:
    if is_a_notebook(path):
        return "\n".join(Notebook.read(path).sources.values())
    data = read_bytes(path)
    return "" if b"\0" in data else data.decode(errors="replace")


def extent_of(path: Path) -> tuple[Path, bool]:
    """The folder that holds a file's project, and whether the file is loose in it."""
    path = path.resolve()
    root, top = find_root(path.parent), import_root(path)
    if root and "site-packages" not in path.relative_to(root).parts:
        return root, False
    # A loose file may sit in a home or temporary folder, where what is below is not its project.
    return (top, True) if top == path.parent else (top / path.relative_to(top).parts[0], False)
