"""From what was typed on the command line to settings, files and units."""

import os
import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sr_lsp.errors import InputError
from sr_lsp.files import SourceFile, read_source
from sr_lsp.project import Neighbours, python_files
from sr_lsp.settings import NAMES, Settings, load_settings
from sr_lsp.syntax import units
from sr_lsp.syntax.module import Module
from sr_lsp.text import Span


@dataclass
class Target:
    source: SourceFile
    module: Module
    script: bool
    spans: list[Span]


def settings_from(options: Namespace, near: Path) -> Settings:
    given = {name.replace("_", "-"): getattr(options, name, None) for name in NAMES}
    return load_settings(given, "the command line", near)


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (found := list(python_files(path))):
        raise InputError(f"{path} holds no Python files. Name a folder that does, or a file.")
    return found


def shown_name(path: Path) -> str:
    """Relative to the working folder if it is below it, so that a diff applies from there."""
    absolute = Path(os.path.normpath(path.absolute()))
    below = absolute.is_relative_to(Path.cwd())
    return (absolute.relative_to(Path.cwd()) if below else path).as_posix()


def resolve(arguments: list[str], *, script: bool) -> list[Target]:
    """Every file is read and every unit found now, so that a typo costs no model time."""
    targets: dict[Path, Target] = {}
    for argument in arguments:
        location, selector = _split(argument)
        for path in files_in(location):
            if (target := targets.get(path.resolve())) is None:
                source = read_source(path)
                module = Module(source.text, shown_name(path))
                is_script = script or units.is_script(module, Neighbours(path))
                target = targets[path.resolve()] = Target(source, module, is_script, [])
            target.spans += (unit.span for unit in _units(target, selector))
    for target in targets.values():
        target.spans = _without_overlaps(target.spans)
    if not any(target.spans for target in targets.values()):
        raise InputError(f"{' '.join(arguments)} holds no code. Name a file that does.")
    return list(targets.values())


def _split(argument: str) -> tuple[Path, str]:
    match = re.fullmatch(r"(.+?)(::.+|:\d+(?:-\d+)?)", argument)
    if not match or os.path.lexists(argument):
        return Path(argument), ""
    return Path(match[1]), match[2]


def _units(target: Target, selector: str) -> Iterator[units.Unit]:
    module = target.module
    if selector.startswith("::"):
        yield units.named(module, selector[2:].replace("::", "."))
    elif selector:
        first, *rest = map(int, selector[1:].split("-"))
        last, length = (rest or [first])[0], units.whole_file(module).last + 1
        if not 1 <= first <= min(last, length):
            raise InputError(
                f"{module.name}{selector} is out of range. Its lines run from 1 to {length}."
            )
        yield units.select(module, first - 1, min(last, length) - 1)
    elif not target.script and (functions := units.function_units(module)):
        yield from functions
    elif module.tree.body:
        yield units.whole_file(module)


def _without_overlaps(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start < merged[-1].end:
            span = Span(merged[-1].start, max(merged.pop().end, span.end))
        merged.append(span)
    return merged
