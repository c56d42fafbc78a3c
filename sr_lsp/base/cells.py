"""A notebook's code cell as Python, among the cells before and after it."""

import ast
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sr_lsp.base.text import apply, differences, split_lines

_MAGIC = re.compile(r"\s*(?:[%!?]|[\w.,\s]+=\s*[%!]|[\w.]+\?+\s*$)")
_OF_A_CELL = re.compile(r"\s*%%(\w*)")
_NAME = re.compile(r"(?i)(.+\.ipynb):(?:cell_)?(\d+)")
_RUN_PYTHON = ("time", "timeit", "capture", "prun")


@dataclass(frozen=True)
class Cell:
    before: Sequence[str]
    source: str
    after: Sequence[str]
    """Each as it is written, with its magics."""

    @property
    def python(self) -> str:
        return as_python(self.source)

    @property
    def magic_lines(self) -> list[int]:
        pairs = zip(split_lines(self.source), split_lines(self.python), strict=True)
        return [at for at, (written, read) in enumerate(pairs) if written != read]

    @property
    def magics(self) -> list[str]:
        lines = split_lines(self.source)
        return [lines[at].rstrip() for at in self.magic_lines]

    @property
    def words_elsewhere(self) -> set[str]:
        """All that the other cells and its own magics may use."""
        texts = *self.before, *self.after, *self.magics
        return {word for text in texts for word in re.findall(r"\w+", text)}


@lru_cache(maxsize=1000)
def as_python(source: str) -> str:
    """Each magic becomes a comment of the same length, so that all else keeps its place."""
    lines = split_lines(source)
    if (whole := _OF_A_CELL.match(source)) and whole[1] not in _RUN_PYTHON:
        return "".join(map(_as_comment, lines))
    while (at := _line_of_error("".join(lines))) in range(len(lines)) and _MAGIC.match(lines[at]):
        if re.search(r":\s*(#.*)?$", _last_code(lines[:at])) and lines[at].strip()[1:]:
            lines[at] = re.sub(r"\S.", "0#", lines[at], count=1)  # A block needs a statement.
        else:
            lines[at] = _as_comment(lines[at])
        while lines[at].rstrip().endswith("\\") and at + 1 < len(lines):
            at += 1
            lines[at] = _as_comment(lines[at])
    return "".join(lines)


def with_its_magics(source: str, edited: str) -> str:
    """From an edit of `as_python(source)` that leaves those comments alone."""
    return apply(source, differences(as_python(source), edited))


def is_a_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def holds_code(path: Path) -> bool:
    return path.suffix == ".py" or is_a_notebook(path)


def stand_in_path(notebook: Path) -> Path:
    """The module that a cell is taken for. No such file is ever made."""
    return notebook.with_name(re.sub(r"\W", "_", f"cell_of_{notebook.stem}") + ".py")


def cell_name(notebook: str, number: int) -> str:
    return f"{notebook}:cell_{number}"


def cell_named(name: str) -> tuple[str, int | None]:
    """The file, and the cell if the name has one."""
    return (found[1], int(found[2])) if (found := _NAME.fullmatch(name)) else (name, None)


def _last_code(lines: list[str]) -> str:
    return next((e.rstrip() for e in reversed(lines) if e.strip()[:1] not in ("", "#")), "")


def _as_comment(line: str) -> str:
    return re.sub(r"\S", "#", line, count=1)


def _line_of_error(text: str) -> int:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        return (error.lineno or 0) - 1
    except (ValueError, RecursionError, MemoryError):
        pass
    return -1
