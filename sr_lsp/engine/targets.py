"""From the targets that were typed, and `--top` and `--changed`, to files and units."""

import ast
import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from sr_lsp.analysis.scores import ranked, reports_on
from sr_lsp.base.cells import as_python, cell_name, cell_named, is_a_notebook, stand_in_path
from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Span, unix_newlines
from sr_lsp.config.pyproject import folders_around
from sr_lsp.config.rubrics.load import RubricNear
from sr_lsp.config.settings import SettingsNear
from sr_lsp.engine.events import Notice, Tell
from sr_lsp.project.files import SourceFile, decoded, read_source
from sr_lsp.project.git import changes_since
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.notebook import CellFile, Notebook
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot, extent_of
from sr_lsp.project.trees import earlier_content
from sr_lsp.project.walk import named_files
from sr_lsp.syntax import units
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit


@dataclass(frozen=True)
class Targets:
    arguments: Sequence[str]
    """Each a folder, FILE, FILE::name or FILE:10-24."""
    top: int | None = None
    changed: str | None = None
    """A git ref."""
    are_scripts: bool = False

    @property
    def are_chosen(self) -> bool:
        """Whether we choose the units, and the user only says where."""
        return bool(self.top or self.changed)


@dataclass(eq=False)
class File:
    source: SourceFile
    module: Module
    snapshot: Snapshot
    said_to_be_script: bool

    @classmethod
    def of(cls, source: SourceFile, snapshot: Snapshot, said_to_be_script: bool = False) -> "File":
        name = shown_name(source.path)
        if isinstance(source, CellFile):
            name, snapshot = cell_name(name, source.number), replace(snapshot, cell=source.cell)
        return cls(source, Module(source.text, name), snapshot, said_to_be_script)

    @property
    def path(self) -> Path:
        """Where its code is taken to be."""
        return stand_in_path(self.source.path) if self.snapshot.cell else self.source.path

    @cached_property
    def script(self) -> bool:
        neighbours = Neighbours(self.snapshot, self.source.path)
        is_script = self.said_to_be_script or units.is_script(self.module, neighbours)
        return is_script and not self.snapshot.cell


Work = list[tuple[File, Unit]]


@contextlib.contextmanager
def skipping(is_one_of_many: bool, tell: Tell) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not is_one_of_many:
            raise
        tell(Notice(f"Skipped: {error}", is_warning=True))


@dataclass(frozen=True)
class UnitFinder:
    targets: Targets
    settings_near: SettingsNear
    rubric_near: RubricNear
    tell: Tell
    _files: dict[tuple[Path, int | None], File] = field(default_factory=dict)
    _snapshots: dict[tuple[Path, bool], Snapshot] = field(default_factory=dict)

    def units(self) -> Work:
        return self._chosen() if self.targets.are_chosen else self._named()

    @cached_property
    def _ignore(self) -> Sequence[str]:
        """The user's own patterns, which are the same everywhere."""
        return self.settings_near(_split(self.targets.arguments[0])[0]).ignore

    def _named(self) -> Work:
        spans: dict[File, list[Span]] = {}
        for location, selector in map(_split, self.targets.arguments):
            for path in named_files([location], self._ignore).values():
                with skipping(location.is_dir(), self.tell):
                    for file, unit in self._in(path, selector):
                        spans.setdefault(file, []).append(unit.span)
        return [
            (file, Unit(file.module, span))
            for file, found in spans.items()
            for span in _without_overlaps(found)
        ]

    def _in(self, path: Path, selector: str) -> Work:
        if not is_a_notebook(path):
            file = self._file(path)
            return [(file, unit) for unit in _units(file, selector)]
        if number := cell_named(f"{path}{selector}")[1]:
            file = self._file(path, number)
            return [(file, units.whole_file(file.module))]
        if not selector or selector.startswith("::"):
            found, name = self._cells(path), selector[2:].replace("::", ".")
            if not name:
                return [(file, unit) for file in found for unit in _worth_refining(file.module)]
            for file in reversed(found):
                with contextlib.suppress(InputError):
                    return [(file, units.named(file.module, name))]
        raise InputError(
            f"{path} has no {selector.lstrip(':')}. Name a function, or a cell: {path}:3."
        )

    def _cells(self, path: Path) -> list[File]:
        found = []
        for number in Notebook.read(path).sources:
            with skipping(True, self.tell):
                found.append(self._file(path, number))
        return found

    def _chosen(self) -> Work:
        targets = self.targets
        if any(selector for _, selector in map(_split, targets.arguments)):
            raise InputError("--top and --changed choose the units. Name only files or folders.")
        files = named_files(map(Path, targets.arguments), self._ignore)
        changed = dict(self._changed(files, targets.changed)) if targets.changed else None
        if not targets.top:
            return [
                (self._shown_as(name, files), unit) for (name, _), unit in (changed or {}).items()
            ]
        if changed is not None:
            names = [cell_named(name)[0] for name, _ in changed]
            files = {name: files[name] for name in names}
        reports = reports_on(files, self.rubric_near)
        for error in (each["error"] for each in reports if "error" in each):
            self.tell(Notice(f"Skipped: {error}", is_warning=True))
        worst = [
            each for each in ranked(reports) if changed is None or (each.path, each.line) in changed
        ]
        # Some may prove too large, and the next ones then take their place.
        return [
            (
                file,
                Unit(file.module, file.module.lines.span(each.line - 1, each.end_line - 1)),
            )
            for each in worst[: 2 * targets.top + 10]
            for file in [self._shown_as(each.path, files)]
        ]

    def _changed(self, files: dict[str, Path], ref: str) -> Iterator[tuple[tuple[str, int], Unit]]:
        """By the file's name and the unit's first line."""
        tops = {folders_around(each)[-1] for each in {path.parent for path in files.values()}}
        before: dict[Path, bytes | None] = {}
        for top in sorted(tops):
            # A submodule need not know the ref.
            with skipping(any(each in tops for each in top.parents), self.tell):
                before |= earlier_content(changes_since(ref, top))
        for path in files.values():
            if path.resolve() not in before:
                continue
            with skipping(True, self.tell):
                old = _texts_before(path, before[path.resolve()])
                for file in self._cells(path) if is_a_notebook(path) else [self._file(path)]:
                    for unit in _functions_or_whole(file.module):
                        if _comparable(unit) not in old:
                            yield (file.module.name, unit.first + 1), unit

    def _shown_as(self, name: str, files: dict[str, Path]) -> File:
        name, number = cell_named(name)
        return self._file(files[name], number)

    def _file(self, path: Path, cell: int | None = None) -> File:
        if (key := (path.resolve(), cell)) not in self._files:
            source = Notebook.read(path).cell(cell) if cell else read_source(path)
            snapshot = self._snapshots.setdefault(
                extent_of(path), Snapshot.around(path, self._ignore)
            )
            self._files[key] = File.of(source, snapshot, self.targets.are_scripts)
        return self._files[key]


def _split(argument: str) -> tuple[Path, str]:
    match = re.fullmatch(r"(.+?)(::.+|:\d+(?:-\d+)?|:cell_\d+)", argument)
    if not match or os.path.lexists(argument):
        return Path(argument), ""
    return Path(match[1]), match[2]


def _units(file: File, selector: str) -> list[Unit]:
    module = file.module
    if selector.startswith("::"):
        return [units.named(module, selector[2:].replace("::", "."))]
    if selector.startswith(":cell_"):
        raise InputError(f"{module.name} is no notebook. Give a line range, as in FILE:1-9.")
    if selector:
        ends = [int(each) for each in selector.removeprefix(":").split("-")]
        first, last, length = ends[0], ends[-1], units.whole_file(module).last + 1
        if not 1 <= first <= min(last, length):
            raise InputError(
                f"{module.name}{selector} is out of range. Its lines run from 1 to {length}."
            )
        return [units.select(module, first - 1, min(last, length) - 1)]
    is_whole = file.script and module.tree.body
    return [units.whole_file(module)] if is_whole else _functions_or_whole(module)


def _functions_or_whole(module: Module) -> list[Unit]:
    return units.function_units(module) or ([units.whole_file(module)] if module.tree.body else [])


def _worth_refining(cell: Module) -> list[Unit]:
    """Its functions, or else the whole of it, unless it only imports, sets or shows something."""
    steps = [each for each in cell.tree.body if not isinstance(each, ast.Import | ast.ImportFrom)]
    has_flow = len(steps) > 3 or any(map(units.blocks_in, steps))
    return units.function_units(cell) or ([units.whole_file(cell)] if has_flow else [])


def _texts_before(path: Path, data: bytes | None) -> set[str]:
    with contextlib.suppress(InputError):  # Whatever was unreadable has changed.
        if is_a_notebook(path):
            texts = [*map(as_python, Notebook.of(path, data or b"").sources.values())]
        else:
            texts = [decoded(path, data or b"").text]
        return {_comparable(e) for text in texts for e in _functions_or_whole(Module(text))}
    return set()


def _comparable(unit: Unit) -> str:
    """Git may keep other line ends than the working tree has."""
    return unix_newlines(unit.text).rstrip()


def _without_overlaps(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start < merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged
