"""What differs between an old tree of files and the one on the disk."""

import difflib
import filecmp
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sr_lsp.base.cells import holds_code
from sr_lsp.base.errors import InputError
from sr_lsp.project.files import read_bytes
from sr_lsp.project.paths import is_an_environment

_ALIKE = 0.5
"""The share of its lines that a moved file keeps, as in git."""
_MADE_BY_TOOLS = {".git", ".hg", ".svn", "__pycache__", "node_modules", ".tox", ".nox"}


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None
    after: bytes | None
    """None where there is no such file. Only code is read, and other files are empty."""
    trouble: str = ""
    """Why the two cannot be compared, if they cannot."""

    @property
    def is_python(self) -> bool:
        return self.path.suffix == ".py" and not self.trouble


def change_to(path: Path, before: bytes | None) -> Iterator[Change]:
    """Of a file that may differ from the disk's, and was no link."""
    if Path(os.path.realpath(path)) != path:
        yield link(path, is_new=before is None)
        return
    try:
        after = (read_bytes(path) if holds_code(path) else b"") if path.is_file() else None
    except InputError as error:
        yield Change(path, before, b"", str(error))
        return
    # Git may keep other line ends than the working tree has.
    old, new = (None if each is None else each.splitlines() for each in (before, after))
    if old != new or (not holds_code(path) and before is not None):
        yield Change(path, before, after)


def link(path: Path, *, is_new: bool = False) -> Change:
    trouble = "It is or was a link, and links are not compared. Compare what it points to."
    return Change(path, None if is_new else b"", b"", trouble)


def is_made_by_tools(folder: Path) -> bool:
    if folder.name in _MADE_BY_TOOLS or folder.name.endswith((".egg-info", "_cache")):
        return not (folder / "__init__.py").exists()
    return is_an_environment(folder)


def changes_between(old: Path, new: Path) -> list[Change]:
    """By their paths in `new`. Both folders are given by their real paths."""
    changes: list[Change] = []
    for name in sorted({*_files(old, new), *_files(new, old)}):
        was, now = old / name, new / name
        try:
            if was.is_symlink():
                if not (now.is_symlink() and was.readlink() == now.readlink()):
                    changes.append(link(now))
            elif not was.is_file():
                changes += change_to(now, None)
            elif now.is_symlink() or not (now.is_file() and filecmp.cmp(was, now, shallow=False)):
                changes += change_to(now, read_bytes(was) if holds_code(was) else b"")
        except (InputError, OSError) as error:
            changes.append(Change(now, b"", b"", str(error)))
    return changes


def _files(top: Path, other: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")

    for folder, folders, names in os.walk(top, onerror=refuse):
        inside = [Path(folder, each) for each in folders]
        folders[:] = [e.name for e in inside if e != other and not is_made_by_tools(e)]
        links = [each.name for each in inside if each.is_symlink()]
        yield from (Path(folder, e).relative_to(top) for e in (*names, *links) if e != ".git")


def moves(changes: Sequence[Change]) -> dict[Path, Path]:
    """The new path of each Python file that is gone from its old one, found by its content."""
    sources = [each for each in changes if each.is_python]
    gone = {e.path: _lines(e.before) for e in sources if e.after is None}
    added = {e.path: _lines(e.after) for e in sources if e.before is None}
    ranked = sorted(
        (-likeness, old.name != new.name, old.parent.name != new.parent.name, old, new)
        for old in gone
        for new in added
        if (likeness := _likeness(old, new, gone[old], added[new])) >= _ALIKE
    )
    found: dict[Path, Path] = {}
    for *_, old, new in ranked:
        if old not in found and new not in found.values():
            found[old] = new
    return found


def earlier_content(changes: Sequence[Change]) -> dict[Path, bytes | None]:
    """What each Python file held, under whichever name it had."""
    before = {
        each.path: each.before for each in changes if holds_code(each.path) and not each.trouble
    }
    return before | {new: before[old] for old, new in moves(changes).items()}


def _lines(data: bytes | None) -> list[bytes]:
    return [e.strip() for e in (data or b"").splitlines() if e.strip()]


def _likeness(old: Path, new: Path, before: list[bytes], after: list[bytes]) -> float:
    if old.with_suffix("") / "__init__.py" == new or new.with_suffix("") / "__init__.py" == old:
        return 2  # Both are imported by one name.
    if not (before or after):
        return 1 if old.name == new.name else 0
    return difflib.SequenceMatcher(None, before, after).quick_ratio()
