"""The path that stands for a document. It decides the settings, the rubrics and the consent."""

from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote, urlsplit

from pygls.uris import to_fs_path


def path_of(uri: str, folders: Collection[str]) -> Path:
    """`folders` are the URIs of the workspace's folders."""
    if uri.startswith("file:"):
        return Path(to_fs_path(uri) or "untitled.py")
    scheme, host, name, *_ = urlsplit(uri)
    homes = {each: _local(each) for each in folders}
    if name.startswith("/"):
        path = _local(uri)
        is_in_workspace = any(
            path.is_relative_to(home) and home.is_dir()
            for each, home in homes.items()
            if urlsplit(each).netloc in ("", host)
        )
        if is_in_workspace or (not host and path.parent.is_dir()):
            return path
    elif len(homes) < 2 and (home := next(iter(homes.values()), Path.cwd())).is_dir():
        return home / "untitled.py"
    # It is in no project on this machine, so it borrows no project's consent.
    folder, _, leaf = uri.rpartition("/") if name.startswith("/") else (uri, "", "")
    leaf = leaf if leaf.endswith(".py") and leaf[:-3].isidentifier() else "untitled.py"
    return Path(Path.cwd().anchor, scheme, quote(folder.partition(":")[2], safe="")[-200:], leaf)


def _local(uri: str) -> Path:
    return Path(to_fs_path(f"file://{urlsplit(uri).path}") or "/")
