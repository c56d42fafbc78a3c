"""Where a file stands: its project, its place on the import path, and the name to show."""

import os
from pathlib import Path

_ROOT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git", "manage.py")


def find_root(start: Path) -> Path | None:
    """The nearest folder at or above `start` that looks like a project."""
    start = start.absolute()
    for folder in (start, *start.parents):
        if any((folder / marker).exists() for marker in _ROOT_MARKERS):
            return folder
    return None


def project_of(path: Path) -> Path:
    """A file's project, or its own folder if it is in none."""
    return find_root(path.parent) or path.absolute().parent


def shown_name(path: Path) -> str:
    """Relative to the working folder if it is below it, so that a diff applies from there."""
    absolute = Path(os.path.normpath(path.absolute()))
    below = absolute.is_relative_to(Path.cwd())
    return (absolute.relative_to(Path.cwd()) if below else path).as_posix()


def import_root(path: Path) -> Path:
    """The folder that must be on `sys.path` for the file to be imported by its full name."""
    folder = path.absolute().parent
    while (folder / "__init__.py").exists() and folder != folder.parent:
        folder = folder.parent
    return folder
