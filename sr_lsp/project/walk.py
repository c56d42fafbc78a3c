"""The Python files that a project counts as its own."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from sr_lsp.base.cells import holds_code
from sr_lsp.base.errors import InputError
from sr_lsp.config.pyproject import folders_around
from sr_lsp.config.settings import ignored_in
from sr_lsp.project.paths import (
    is_an_environment,
    is_root,
    project_of,
    root_for,
    shown_name,
    whole_path,
)

_Rules = tuple[tuple[Path, GitIgnoreSpec], ...]
"""Each with the folder that it counts from. The last that speaks of a path decides."""

_NOT_SOURCE = {"node_modules", "__pycache__", "site-packages"}
_IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore")


def named_files(paths: Iterable[Path], ignore: Sequence[str]) -> dict[str, Path]:
    """By the name to show. A file or folder that is named outright is never ignored."""
    return {shown_name(each): each for path in paths for each in _files_in(path, ignore)}


def matches(path: Path, ignore: Sequence[str]) -> bool:
    """Whether an `ignore` setting names the file."""
    path = whole_path(path)
    rules = tuple(rule for each in _down_to(path.parent) for rule in _set_in(each, ignore))
    return _is_ignored(path, (*rules, (project_of(path), _spec(ignore))), is_folder=False)


def is_skipped(path: Path, ignore: Sequence[str]) -> bool:
    """Whether a walk from the top of its repository would pass the file over."""
    path = whole_path(path)
    return _is_hidden(path, ignore) or _leads_astray(path, ignore, project_of(path))


def python_files(
    top: Path,
    ignore: Sequence[str] = (),
    *,
    deep: bool = True,
    ignored_too: bool = False,
    is_wanted: Callable[[str], bool] = lambda name: name.endswith(".py"),
) -> Iterator[tuple[Path, bool]]:
    """Those below an absolute folder, each with whether it is ignored. The folder never is."""
    project = root_for(top)
    inherited = tuple(rule for each in _down_to(top)[:-1] for rule in _rules_of(each, ignore))
    if _is_ignored(top, inherited, is_folder=True):
        inherited = ()
    elif project == top:
        inherited += ((top, _spec(ignore)),)

    def walk(folder: Path, rules: _Rules, in_ignored: bool) -> Iterator[tuple[Path, bool]]:
        rules += () if in_ignored else _rules_of(folder, ignore)
        _, folders, names = next(os.walk(folder), ("", [], []))
        for path in (folder / name for name in sorted(names) if is_wanted(name)):
            ignored = in_ignored or _is_ignored(path, rules, is_folder=False)
            ignored = ignored or _leads_astray(path, ignore, project)
            if path.is_file() and (ignored_too or not ignored):
                yield path, ignored
        for path in (folder / name for name in sorted(folders) if deep):
            ignored = in_ignored or _is_ignored(path, rules, is_folder=True)
            if _holds_source(path) and (ignored_too or not ignored):
                yield from walk(path, rules, ignored)

    return walk(top, inherited, False)


def _is_hidden(path: Path, ignore: Sequence[str]) -> bool:
    top, *below = _down_to(path.parent)
    rules = ((top, _spec(ignore)), *_rules_of(top, ignore))
    for folder in below:
        if not _holds_source(folder) or _is_ignored(folder, rules, is_folder=True):
            return True
        rules += _rules_of(folder, ignore)
    return _is_ignored(path, rules, is_folder=False)


def _leads_astray(path: Path, ignore: Sequence[str], project: Path) -> bool:
    """Whether it is a link out of the project, or to a file that the project ignores."""
    if not path.is_symlink():
        return False
    target = Path(os.path.realpath(path))
    return not target.is_relative_to(project.resolve()) or _is_hidden(target, ignore)


def _files_in(path: Path, ignore: Sequence[str]) -> list[Path]:
    if not path.is_dir():
        return [path]
    top = whole_path(path)
    files = python_files(top, ignore, is_wanted=lambda name: holds_code(Path(name)))
    if not (found := [path / each.relative_to(top) for each, _ in files]):
        raise InputError(
            f"{path} holds no Python files, or only ignored ones. Name another folder, or a file."
        )
    return found


def _holds_source(folder: Path) -> bool:
    """Hidden folders, links and environments do not."""
    if folder.name.startswith(".") or folder.name in _NOT_SOURCE or folder.is_symlink():
        return False
    return not is_an_environment(folder)


def _down_to(folder: Path) -> list[Path]:
    """The folders whose rules hold in this one, the outermost first."""
    around, root = folders_around(folder), root_for(folder)
    up_to_root = [each for each in (folder, *folder.parents) if each.is_relative_to(root)]
    return max(around, up_to_root, key=len)[::-1]


def _rules_of(folder: Path, ignore: Sequence[str]) -> _Rules:
    paths = (folder / name for name in _IGNORE_FILES if os.access(folder / name, os.R_OK))
    texts = (path.read_text("utf-8-sig", "replace") for path in paths if path.is_file())
    return (*((folder, _spec(text.splitlines())) for text in texts), *_set_in(folder, ignore))


def _set_in(folder: Path, ignore: Sequence[str]) -> _Rules:
    """The user's own patterns count from each project's root."""
    patterns = (*ignored_in(folder), *(ignore if ignore and is_root(folder) else ()))
    return ((folder, _spec(patterns)),) if patterns else ()


def _spec(lines: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:
        # Git passes over a pattern that it cannot read.
        half = len(lines) // 2
        return _spec(lines[:half]) + _spec(lines[half:]) if half else _spec(())


def _is_ignored(path: Path, rules: _Rules, *, is_folder: bool) -> bool:
    for home, spec in reversed(rules):
        if spec and path.parts[: len(home.parts)] == home.parts and path != home:
            name = "/".join(path.parts[len(home.parts) :]) + ("/" if is_folder else "")
            if (decision := spec.check_file(name).include) is not None:
                return decision
    return False
