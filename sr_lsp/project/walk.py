"""The Python files that a project counts as its own."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from sr_lsp.base.errors import InputError
from sr_lsp.project.paths import find_root, project_of, shown_name

_Rules = tuple[tuple[Path, GitIgnoreSpec], ...]
"""Each with the folder that it counts from. The last that speaks of a path decides."""

_NOT_SOURCE = {"node_modules", "__pycache__", "site-packages"}
_IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore")


def named_files(paths: Iterable[Path], ignore: Sequence[str]) -> dict[str, Path]:
    """By the name to show. A file or folder that is named outright is never ignored."""
    return {shown_name(each): each for path in paths for each in _files_in(path, ignore)}


def matches(path: Path, ignore: Sequence[str]) -> bool:
    """For one file. The patterns count from its project."""
    return _spec(ignore).match_file(path.absolute().relative_to(project_of(path)))


def python_files(
    top: Path, ignore: Sequence[str] = (), *, deep: bool = True, ignored_too: bool = False
) -> Iterator[tuple[Path, bool]]:
    """Those below an absolute folder, each with whether it is ignored. The folder never is."""
    own: _Rules = ((find_root(top) or top, _spec(ignore)),)
    inherited = tuple(rule for folder in _above(top) for rule in _rules_of(folder))
    if _is_ignored(top, inherited + own, is_folder=True):
        inherited = own = ()

    def walk(folder: Path, rules: _Rules, in_ignored: bool) -> Iterator[tuple[Path, bool]]:
        rules += _rules_of(folder)
        _, folders, names = next(os.walk(folder), ("", [], []))
        for path in (folder / name for name in sorted(names) if name.endswith(".py")):
            ignored = in_ignored or _is_ignored(path, rules + own, is_folder=False)
            if path.is_file() and (ignored_too or not ignored):
                yield path, ignored
        for path in (folder / name for name in sorted(folders) if deep):
            ignored = in_ignored or _is_ignored(path, rules + own, is_folder=True)
            if _holds_source(path) and (ignored_too or not ignored):
                yield from walk(path, rules, ignored)

    return walk(top, inherited, False)


def _files_in(path: Path, ignore: Sequence[str]) -> list[Path]:
    if not path.is_dir():
        return [path]
    top = Path(os.path.normpath(path.absolute()))
    if not (found := [path / each.relative_to(top) for each, _ in python_files(top, ignore)]):
        raise InputError(
            f"{path} holds no Python files, or only ignored ones. Name another folder, or a file."
        )
    return found


def _holds_source(folder: Path) -> bool:
    """Hidden folders, links and environments do not."""
    if folder.name.startswith(".") or folder.name in _NOT_SOURCE or folder.is_symlink():
        return False
    return not any(os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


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
            name = path.relative_to(home).as_posix() + ("/" if is_folder else "")
            if (decision := spec.check_file(name).include) is not None:
                return decision
    return False
