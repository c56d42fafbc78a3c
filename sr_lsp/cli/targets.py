"""From the targets that were typed, and `--top` and `--changed`, to files and units."""

import contextlib
import os
import re
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sr_lsp.analysis.scores import ranked, reports_on
from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Span, unix_newlines
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.settings import Settings
from sr_lsp.project.files import SourceFile, decoded, read_source
from sr_lsp.project.git import changes_since
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.walk import named_files
from sr_lsp.syntax import units
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.size import require_workable


@dataclass(eq=False)
class Target:
    source: SourceFile
    module: Module
    said_to_be_script: bool

    @cached_property
    def script(self) -> bool:
        return self.said_to_be_script or units.is_script(
            self.module, Neighbours(Snapshot.around(self.source.path), self.source.path)
        )


Work = list[tuple[Target, Unit]]


def location_of(argument: str) -> Path:
    return _split(argument)[0]


@dataclass
class Planner:
    """Every file is read and every unit found now, so that a typo costs no model time."""

    options: Namespace
    settings: Settings
    rubric: Rubric
    warn: Callable[[str], None]

    def __post_init__(self) -> None:
        self._targets: dict[Path, Target] = {}

    def work(self) -> Work:
        options = self.options
        is_chosen = options.top or options.changed
        found = self._chosen() if is_chosen else self._named()
        work = []
        for target, unit in found:
            with self._skipping(bool(is_chosen) or len(found) > 1):
                require_workable(unit, self.settings.context)
                if options.write:
                    target.source.require_writable()
                work.append((target, unit))
            if len(work) == options.top:
                break
        if not (work or is_chosen):
            raise InputError(
                f"{' '.join(options.targets)} holds no code to refine. Name a file that does."
            )
        return work

    def _named(self) -> Work:
        spans: dict[Target, list[Span]] = {}
        for location, selector in map(_split, self.options.targets):
            for path in named_files([location], self.settings.ignore).values():
                with self._skipping(location.is_dir()):
                    target = self._target(path)
                    spans.setdefault(target, []).extend(e.span for e in _units(target, selector))
        return [
            (target, Unit(target.module, span))
            for target, found in spans.items()
            for span in _without_overlaps(found)
        ]

    def _chosen(self) -> Work:
        options = self.options
        if any(selector for _, selector in map(_split, options.targets)):
            raise InputError("--top and --changed choose the units. Name only files or folders.")
        files = named_files(map(Path, options.targets), self.settings.ignore)
        changed = dict(self._changed(files)) if options.changed else None
        if not options.top:
            return [
                (self._target(files[name]), unit) for (name, _), unit in (changed or {}).items()
            ]
        if changed is not None:
            files = {name: files[name] for name, _ in changed}
        reports = reports_on(files, self.rubric)
        for error in (each["error"] for each in reports if "error" in each):
            self.warn(f"Skipped: {error}")
        worst = [
            each
            for each in ranked(reports)
            if each.score < 1 and (changed is None or (each.path, each.line) in changed)
        ]
        # Some may prove too large, and the next ones then take their place.
        return [
            (
                target,
                Unit(target.module, target.module.lines.span(each.line - 1, each.end_line - 1)),
            )
            for each in worst[: 2 * options.top + 10]
            for target in [self._target(files[each.path])]
        ]

    def _changed(self, files: dict[str, Path]) -> Iterator[tuple[tuple[str, int], Unit]]:
        """By the file's name and the unit's first line."""
        first = Path(self.options.targets[0])
        changes = changes_since(self.options.changed, first if first.is_dir() else first.parent)
        before = {each.path.resolve(): each.before for each in changes}
        for name, path in files.items():
            if path.resolve() not in before:
                continue
            with self._skipping(True):
                module, old = self._target(path).module, _texts_before(path, before[path.resolve()])
                for unit in _functions_or_whole(module):
                    if _comparable(unit) not in old:
                        yield (name, unit.first + 1), unit

    def _target(self, path: Path) -> Target:
        if path.resolve() not in self._targets:
            source, script = read_source(path), self.options.script or self.options.stdin_dir
            module = Module(source.text, shown_name(path))
            self._targets[path.resolve()] = Target(source, module, bool(script))
        return self._targets[path.resolve()]

    @contextlib.contextmanager
    def _skipping(self, is_one_of_many: bool) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not is_one_of_many:
                raise
            self.warn(f"Skipped: {error}")


def _split(argument: str) -> tuple[Path, str]:
    match = re.fullmatch(r"(.+?)(::.+|:\d+(?:-\d+)?)", argument)
    if not match or os.path.lexists(argument):
        return Path(argument), ""
    return Path(match[1]), match[2]


def _units(target: Target, selector: str) -> list[Unit]:
    module = target.module
    if selector.startswith("::"):
        return [units.named(module, selector[2:].replace("::", "."))]
    if selector:
        first, *rest = map(int, selector[1:].split("-"))
        last, length = (rest or [first])[0], units.whole_file(module).last + 1
        if not 1 <= first <= min(last, length):
            raise InputError(
                f"{module.name}{selector} is out of range. Its lines run from 1 to {length}."
            )
        return [units.select(module, first - 1, min(last, length) - 1)]
    is_whole = target.script and module.tree.body
    return [units.whole_file(module)] if is_whole else _functions_or_whole(module)


def _functions_or_whole(module: Module) -> list[Unit]:
    return units.function_units(module) or [units.whole_file(module)] * bool(module.tree.body)


def _texts_before(path: Path, data: bytes | None) -> set[str]:
    with contextlib.suppress(InputError):  # Whatever was unreadable has changed.
        return set(map(_comparable, _functions_or_whole(Module(decoded(path, data or b"").text))))
    return set()


def _comparable(unit: Unit) -> str:
    """Git may keep other line ends than the working tree has."""
    return unix_newlines(unit.text).rstrip()


def _without_overlaps(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start < merged[-1].end:
            span = Span(merged[-1].start, max(merged.pop().end, span.end))
        merged.append(span)
    return merged
