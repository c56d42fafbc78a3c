"""What the working tree has changed since it left a branch or commit."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sr_lsp.base.errors import InputError


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None
    """None for a new file."""
    is_deleted: bool = False


def changes_since(ref: str, folder: Path) -> list[Change]:
    """The Python files that differ from the last commit shared with `ref`, untracked ones too."""
    advice = "Run this inside a git repository."
    top = Path(os.fsdecode(_git(folder, advice, "rev-parse", "--show-toplevel").rstrip(b"\n")))
    advice = f"Check that {ref} exists here, with its history: a shallow clone may lack it."
    base = _git(top, advice, "merge-base", "--end-of-options", ref, "HEAD").decode().strip()
    listing = _git(top, advice, "diff", "--name-status", "-M", "-z", base, "--", "*.py")
    changes = [
        Change(
            top / new,
            None if status == "A" else _git(top, advice, "cat-file", "blob", f"{base}:{old}"),
            status == "D",
        )
        for status, old, new in _entries(listing)
    ]
    untracked = _git(top, advice, "ls-files", "-z", "--others", "--exclude-standard", "*.py")
    changes += (Change(top / os.fsdecode(name), None) for name in untracked.split(b"\0") if name)
    return [each for each in changes if not each.path.is_symlink()]


def _entries(listing: bytes) -> Iterator[tuple[str, str, str]]:
    fields = iter(map(os.fsdecode, listing.split(b"\0")[:-1]))
    for status in fields:
        old = next(fields)
        yield status, old, next(fields) if status[0] in "RC" else old


def _git(folder: Path, advice: str, *arguments: str) -> bytes:
    try:
        command = ["git", "-c", "core.fsmonitor=", *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True)
    except OSError as error:
        raise InputError(f"git cannot be started: {error.strerror}. Install it.") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].rstrip(".")
        raise InputError(f"git {arguments[0]} failed{f' ({said})' if said else ''}. {advice}")
    return done.stdout
