"""Where a file stands: its project, its place on the import path, and the name to show."""

import os
from pathlib import Path

_ROOT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git", "manage.py")


def whole_path(path: Path) -> Path:
    """With no `..`, through which the working folder would pass for one of its parents."""
    return Path(os.path.normpath(path.absolute()))


def find_root(start: Path) -> Path | None:
    """The nearest folder at or above `start` that looks like a project."""
    start = whole_path(start)
    return next(filter(is_root, (start, *start.parents)), None)


def root_for(folder: Path) -> Path:
    """A folder's project, or the folder itself if it is in none."""
    return find_root(folder) or folder


def is_root(folder: Path) -> bool:
    return any(os.path.lexists(folder / marker) for marker in _ROOT_MARKERS)


def is_an_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def project_of(path: Path) -> Path:
    """A file's project, or its own folder if it is in none."""
    return find_root(path.parent) or whole_path(path).parent


def shown_name(path: Path) -> str:
    """Relative to the working folder if it is below it, so that a diff applies from there."""
    absolute = whole_path(path)
    below = absolute.is_relative_to(Path.cwd())
    return (absolute.relative_to(Path.cwd()) if below else path).as_posix()


def import_root(path: Path) -> Path:
    """The folder that must be on `sys.path` for the file to be imported by its full name."""
    folder = whole_path(path).parent
    while (folder / "__init__.py").exists() and folder != folder.parent:
        folder = folder.parent
    return folder
