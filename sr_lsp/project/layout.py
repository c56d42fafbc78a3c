"""How the files of a snapshot import each other: their names, and the folders on the path."""

import re
from functools import cache, cached_property, lru_cache
from pathlib import Path

from sr_lsp.project.paths import find_root
from sr_lsp.project.snapshot import Snapshot

_ABSOLUTE = re.compile(r"(?m)^[ \t]*(?:from|import) +(\w[\w.]*)(?: +import[ (\n]+(\w+))?")
_RELATIVE = re.compile(r"(?m)^[ \t]*from +(\.+)")


@lru_cache(maxsize=8)
def layout_of(snapshot: Snapshot) -> "Layout":
    return Layout(snapshot)


class Layout:
    """All paths are real ones."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.root, self._top = cache(self._root), cache(self._top_of)

    def top(self, path: Path) -> Path:
        """The folder from which a file is imported by its full name."""
        return self._top(path.parent)

    def parts(self, path: Path) -> tuple[str, ...]:
        parts = path.relative_to(self.top(path)).with_suffix("").parts
        return parts[:-1] if parts[-1] == "__init__" else parts

    def module_name(self, path: Path) -> str:
        return ".".join(part.replace(".", "_") for part in self.parts(path))

    def import_paths(self, path: Path) -> list[Path]:
        root, top, plain = self.root(path.parent), self.top(path), self._plain_top(path.parent)
        # A module hides a namespace package of its name, wherever on the path it is.
        hides = plain != top and self.file_of(plain / self.parts(path)[0])
        return list(dict.fromkeys([top, root, root / "src", *([] if hides else [plain])]))

    @cached_property
    def members(self) -> list[Path]:
        """The import folders of a workspace's projects, which need not be installed."""
        roots = sorted({self.root(each.parent) for each in self._snapshot.paths()})
        return [each / "src" if self._is_folder(each / "src") else each for each in roots]

    def find(self, importer: Path, name: str, level: int = 0) -> Path | None:
        """The file that an import means, or the folder of a namespace package."""
        if level:
            folders = list(importer.parents[level - 1 : level])
        else:
            folders = [*self.import_paths(importer), *self.members]
        places = [folder.joinpath(*name.split(".")) for folder in folders]
        files = filter(None, map(self.file_of, places))
        return next(files, None) or next(filter(self._is_folder, places), None)

    def file_of(self, place: Path) -> Path | None:
        candidates = place / "__init__.py", Path(f"{place}.py")
        return next(filter(self._snapshot.has, candidates), None)

    def _is_folder(self, place: Path) -> bool:
        return place in self._folders

    @cached_property
    def _folders(self) -> set[Path]:
        return {e for path in self._snapshot.paths(ignored_too=True) for e in path.parents}

    def _root(self, folder: Path) -> Path:
        found, top = find_root(folder), self._snapshot.top
        if found and "site-packages" in folder.relative_to(found).parts:
            found = None
        # One of two folders that are compared is a project, whatever is around it.
        is_whole = folder.is_relative_to(top) and not self._snapshot.has(top / "__init__.py")
        if is_whole and not (found and found.is_relative_to(top)):
            return top
        return found or self._plain_top(folder)

    def _plain_top(self, folder: Path) -> Path:
        chain = (folder, *folder.parents)
        return next((e for e in chain if not self._snapshot.has(e / "__init__.py")), chain[-1])

    def _top_of(self, folder: Path) -> Path:
        """A folder with no `__init__.py` is a package if the project imports it as one."""
        root, plain = self.root(folder), self._plain_top(folder)
        around = [each for each in (plain, *plain.parents) if root in each.parents]
        for package in reversed(around):
            names = (name for head, name in self._imported if head == package.name)
            if any(self.file_of(package / e) or self._is_folder(package / e) for e in names):
                return package.parent
        if around and plain != root / "src" and self._climbs_out_of(plain):
            return root / "src" if root / "src" in around else root
        return plain

    @cached_property
    def _imported(self) -> set[tuple[str, str]]:
        """The first two parts of each name that is imported."""
        texts = map(self._snapshot.text, self._snapshot.paths())
        found = (f"{a}.{b}".split(".") for text in texts for a, b in _ABSOLUTE.findall(text))
        return {(parts[0], parts[1]) for parts in found if parts[1]}

    def _climbs_out_of(self, top: Path) -> bool:
        return any(
            len(dots) >= len(path.relative_to(top).parts)
            for path in self._snapshot.paths()
            if top in path.parents
            for dots in _RELATIVE.findall(self._snapshot.text(path))
        )
