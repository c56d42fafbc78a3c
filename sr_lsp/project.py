"""The files around a source file, read as text, to learn who may depend on it."""

import os
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

_ROOT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git", "manage.py")
_NOT_SOURCE = {"node_modules", "__pycache__", "site-packages"}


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


def python_files(folder: Path) -> Iterator[Path]:
    """Python files below a folder, leaving out hidden folders and environments."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if holds_source(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(".py"))


def holds_source(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _NOT_SOURCE:
        return False
    return not any(os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def import_root(path: Path) -> Path:
    """The folder that must be on `sys.path` for the file to be imported by its full name."""
    folder = path.absolute().parent
    while (folder / "__init__.py").exists() and folder != folder.parent:
        folder = folder.parent
    return folder


class Neighbours:
    """The other Python files of a file's project. Searches err towards "it may be used"."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._module = self._path.parent.name if path.stem == "__init__" else path.stem

    def importer(self) -> Path | None:
        module = _word(self._module)
        return self._matching(rf"(?m)^[ \t]*(?:import|from)\s[^\n#(]*(?:\([^)]*)?{module}")

    def user_of_global(self, name: str) -> Path | None:
        return self._matching(_word(name), _word(self._module))

    def user_of_keyword(self, function: str, parameter: str) -> Path | None:
        keyword = rf"{_word(parameter)}\s*=(?!=)|[(,]\s*\*\*"
        return self._matching(_word(function), keyword)

    def lines_calling(self, function: str) -> Iterator[str]:
        """Lines that seem to call a function of this file, from callers and tests alike."""
        call = re.compile(rf"(?m)^(?!\s*(?:async )?def ).*{_word(function)}\(.*")
        for text in self._texts.values():
            if function in text and re.search(_word(self._module), text):
                yield from (match[0].strip() for match in call.finditer(text))

    def tests_mentioning(self, words: list[str]) -> list[Path]:
        """pytest files that may reach these names, the likeliest first."""
        scored = []
        for path, text in self._texts.items():
            if path.name.startswith("test_") or path.stem.endswith("_test") or path.stem == "tests":
                score = sum(2 * bool(re.search(_word(word), text)) for word in words)
                score += (self._module in path.stem) + bool(re.search(_word(self._module), text))
                scored += [(-score, path)] * bool(score)
        return [path for _, path in sorted(scored)]

    def _matching(self, *patterns: str) -> Path | None:
        for path, text in self._texts.items():
            if all(re.search(pattern, text) for pattern in patterns):
                return path
        return None

    @cached_property
    def _texts(self) -> dict[Path, str]:
        texts = {}
        for path in self._paths():
            try:
                if path.resolve() != self._path.resolve():
                    texts[path] = _text_of(
                        path, (status := path.stat()).st_mtime_ns, status.st_size
                    )
            except OSError:
                continue
        return texts

    def _paths(self) -> Iterator[Path]:
        root = find_root(self._path.parent)
        if root and "site-packages" not in self._path.relative_to(root).parts:
            return python_files(root)
        top = import_root(self._path)
        if top == self._path.parent:
            # A loose file may sit in a home or temporary folder: do not walk all that is below.
            return top.glob("*.py")
        return python_files(top / self._path.relative_to(top).parts[0])


@lru_cache(maxsize=50_000)
def _text_of(path: Path, *_version: int) -> str:
    """One copy, however many units of a project are being refined."""
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def _word(name: str) -> str:
    return rf"\b{re.escape(name)}\b"
