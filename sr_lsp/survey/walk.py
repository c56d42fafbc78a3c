"""The Python files that a project counts as its own."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from sr_lsp.errors import InputError
from sr_lsp.project import find_root, holds_source, project_of, shown_name

_Rules = tuple[tuple[Path, GitIgnoreSpec], ...]
"""Each with the folder that it counts from. The last that speaks of a path decides."""

_IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore")


def named_files(paths: Iterable[Path], ignore: Sequence[str]) -> dict[str, Path]:
    """By the name to show. A file or folder that is named outright is never ignored."""
    return {shown_name(each): each for path in paths for each in _files_in(path, ignore)}


def matches(path: Path, ignore: Sequence[str]) -> bool:
    """For one file. The patterns count from its project."""
    return _spec(ignore).match_file(path.absolute().relative_to(project_of(path)))


def _files_in(path: Path, ignore: Sequence[str]) -> list[Path]:
    if not path.is_dir():
        return [path]
    top = Path(os.path.normpath(path.absolute()))
    own: _Rules = ((find_root(top) or top, _spec(ignore)),)
    inherited = tuple(rule for folder in _above(top) for rule in _rules_of(folder))
    if _is_ignored(top, inherited + own, is_folder=True):
        inherited = own = ()
    if not (found := [path / each.relative_to(top) for each in _walk(top, inherited, own)]):
        raise InputError(
            f"{path} holds no Python files, or only ignored ones. Name another folder, or a file."
        )
    return found


def _walk(folder: Path, inherited: _Rules, own: _Rules) -> Iterator[Path]:
    inherited += _rules_of(folder)
    _, folders, names = next(os.walk(folder), ("", [], []))
    for path in (folder / name for name in sorted(names) if name.endswith(".py")):
        if path.is_file() and not _is_ignored(path, inherited + own, is_folder=False):
            yield path
    for path in (folder / name for name in sorted(folders)):
        is_source = holds_source(path) and not path.is_symlink()
        if is_source and not _is_ignored(path, inherited + own, is_folder=True):
            yield from _walk(path, inherited, own)


def _above(folder: Path) -> list[Path]:
    """The folders around this one in its repository, the outermost first."""
    chain = [folder, *folder.parents]
    top = next((at for at, each in enumerate(chain) if (each / ".git").exists()), 0)
    return chain[top:0:-1]


def _rules_of(folder: Path) -> _Rules:
    paths = (folder / name for name in _IGNORE_FILES if os.access(folder / name, os.R_OK))
    return tuple(
        (folder, _spec(path.read_text("utf-8-sig", "replace").splitlines())) for path in paths
    )


def _spec(lines: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:
        # Git passes over a pattern that it cannot read.
        return (
            _spec(lines[: len(lines) // 2]) + _spec(lines[len(lines) // 2 :])
            if lines[1:]
            else _spec(())
        )


def _is_ignored(path: Path, rules: _Rules, *, is_folder: bool) -> bool:
    for home, spec in reversed(rules):
        if spec and home in path.parents:
            name = path.relative_to(home).as_posix() + "/" * is_folder
            if (decision := spec.check_file(name).include) is not None:
                return decision
    return False
