"""Which folders have a say over a path, and our table in each one's `pyproject.toml`."""

import difflib
import functools
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.config.tables import parse_toml, section


def folders_around(path: Path) -> list[Path]:
    """The nearest first, up to the repository's top or, in none, to the outermost project."""
    path = Path(os.path.normpath(path.absolute()))
    chain = [path, *path.parents] if os.path.isdir(path) else [*path.parents]  # noqa: PTH112
    tops = [at for at, each in enumerate(chain) if os.path.lexists(each / ".git")]
    projects = [at for at, each in enumerate(chain) if os.path.lexists(each / "pyproject.toml")]
    return chain[: 1 + (tops[0] if tops else max(projects, default=0))]


def table_in(folder: Path) -> Mapping[str, Any]:
    path = folder / "pyproject.toml"
    try:
        return _table(path, path.read_bytes()) if os.path.isfile(path) else {}  # noqa: PTH113
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Make it readable.") from error


@functools.lru_cache(maxsize=64)
def _table(path: Path, data: bytes) -> Mapping[str, Any]:
    try:
        whole = parse_toml(path, data)
    except InputError:
        # A template or a test's fixture need not be valid, so long as it says nothing to us.
        if re.search(rb"(?i)sr.?lsp|no.?run|\x00", data):
            raise
        return {}
    homes = {"": whole} | {f"{key}.": section(whole, key) for key in whole if _is_like(key, "tool")}
    for prefix, home in homes.items():
        for key in home:
            if _is_like(key, "srlsp") and (spelling := prefix + key) != "tool.sr-lsp":
                raise InputError(f"{path}: [{spelling}] is not read. Spell it [tool.sr-lsp].")
    if not isinstance(table := section(whole, "tool").get("sr-lsp", {}), dict):
        raise InputError(f"{path}: tool.sr-lsp must be a table.")
    return table


def _is_like(key: str, name: str) -> bool:
    return bool(difflib.get_close_matches(re.sub(r"[\W_]", "", key.lower()), [name], cutoff=0.8))
