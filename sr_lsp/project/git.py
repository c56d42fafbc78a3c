"""What the working tree has changed since it left a branch or commit."""

import os
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from sr_lsp.base.cells import holds_code
from sr_lsp.base.errors import InputError
from sr_lsp.project.trees import Change, change_to, is_made_by_tools, link

_LINK, _SUBMODULE = "120000", "160000"
_KEPT_VARIABLES = ("GIT_EXEC_PATH", "GIT_CONFIG_")
"""These find git's parts, and say which repositories are safe. The rest would pick other files."""
_REPAIR = "Check the repository with `git fsck`."


def top_of(folder: Path) -> Path:
    found = _git(folder, "Run this inside a git repository.", "rev-parse", "--show-toplevel")
    return Path(os.fsdecode(found.removesuffix(b"\n"))).resolve()


def changes_since(ref: str, folder: Path) -> list[Change]:
    """All that differs on the disk from the last commit shared with `ref`, whatever is staged."""
    top = top_of(folder)
    # What an unfinished merge has brought in is on the disk already.
    merging = _git(top, _REPAIR, "rev-list", "--no-walk", "--ignore-missing", "MERGE_HEAD", "--")
    advice = f"Check that {ref} exists here, with its history: a shallow clone may lack it."
    heads = "HEAD", *merging.decode().split()
    base = _git(top, advice, "merge-base", "--end-of-options", ref, *heads).decode().strip()
    return sorted(_changes(top, base), key=lambda each: each.path)


def _changes(top: Path, base: str) -> Iterator[Change]:
    entries = (each.partition("\t") for each in _listed(top, "ls-tree", "-r", base))
    old = {name: header.split()[::2] for header, _, name in entries}
    flags = "--name-only", "--no-renames", "--ignore-submodules=all"
    names = set(_listed(top, "diff", *flags, base, "--"))
    names |= {name for name, (mode, _) in old.items() if mode == _SUBMODULE}
    for entry in _listed(top, "ls-files", "-v", "--stage"):
        header, _, name = entry.partition("\t")
        # Git does not look at a file that is marked `assume-unchanged` or `skip-worktree`.
        is_hidden = header[0].islower() or (header[0] == "S" and os.path.lexists(top / name))
        if is_hidden or _SUBMODULE in header.split():
            names.add(name)
    is_made = cache(is_made_by_tools)
    for name in _listed(top, "ls-files", "--others", "--exclude-standard"):
        if not any(is_made(top / each) for each in Path(name).parents[:-1]):
            names.add(name.rstrip("/"))
    for name in names:
        yield from _change(top, name, *old.get(name, ("", "")))


def _change(top: Path, name: str, mode: str, key: str) -> Iterator[Change]:
    path = top / name
    if mode == _SUBMODULE:
        yield from _in_submodule(top, name, key)
    elif mode == _LINK:
        target = os.fsdecode(_git(top, _REPAIR, "cat-file", "blob", key))
        if not (path.is_symlink() and path.readlink() == Path(target)):
            yield link(path)
    elif not mode:
        is_repository = path.is_dir() and not path.is_symlink()
        yield from [Change(path, None, b"")] if is_repository else change_to(path, None)
    elif holds_code(path):
        yield from change_to(path, _git(top, _REPAIR, "cat-file", "blob", key))
    elif path.is_symlink() or not path.is_file() or _key_of(top, name) != key:
        yield from change_to(path, b"")


def _key_of(top: Path, name: str) -> str:
    return _git(top, f"Check that {name} can be read.", "hash-object", "--", name).decode().strip()


def _in_submodule(top: Path, name: str, commit: str) -> list[Change]:
    path, cause = top / name, "it is gone, or is not checked out"
    try:
        if (path / ".git").exists():
            return list(_changes(path, commit))
        if path.is_dir() and commit in "".join(_listed(top, "ls-files", "--stage", "--", name)):
            return []
    except InputError:
        cause = f"its old commit {commit[:12]} is not here"
    trouble = f"This submodule has changed, and {cause}. Run `git submodule update --init`."
    return [Change(path, b"", b"", trouble)]


def _listed(top: Path, command: str, *arguments: str) -> list[str]:
    return os.fsdecode(_git(top, _REPAIR, command, "-z", *arguments)).split("\0")[:-1]


def _git(folder: Path, advice: str, *arguments: str) -> bytes:
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor="]
    try:
        done = subprocess.run(
            [*command, *arguments], cwd=folder, env=variables, capture_output=True
        )
    except OSError as error:
        raise InputError(f"git cannot be started: {error.strerror}. Install it.") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].rstrip(".")
        raise InputError(f"git {arguments[0]} failed{f' ({said})' if said else ''}. {advice}")
    return done.stdout
