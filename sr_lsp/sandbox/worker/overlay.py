"""The import hook that lays the changed files over the disk, and the subject over those."""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType

from .probes import instrumented
from .protocol import SubjectOptions

_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


class Overlay:
    def __init__(self, subject: SubjectOptions, code: CodeType) -> None:
        self.name, self.path, self._code = subject["module"], subject["path"], code
        self.earlier = subject["earlier"]
        self.texts = {**subject["changes"], self.path: subject["source"]}
        self._probed = subject["also_probed"] if subject["probes"] else {}
        self.stems = {Path(part).stem for path in self.texts for part in Path(path).parts}
        kept = (Path(path) for path, text in self.texts.items() if text is not None)
        self._folders = {folder for path in kept for folder in path.parents}
        sys.path_hooks.insert(0, self._finder)
        sys.path_importer_cache.clear()

    def code(self, path: str) -> CodeType:
        text = (self.texts[path] or "").removeprefix("\ufeff")
        if path == self.path:
            return self._code
        if path in self._probed:
            return instrumented(text, path, {}, self._probed[path])
        return compile(text, path, "exec", dont_inherit=True)

    def spec(self, name: str, path: str) -> machinery.ModuleSpec | None:
        loader = _Loader(name, path, self) if path in self.texts else None
        return importlib.util.spec_from_file_location(name, path, loader=loader)

    def has_file(self, path: str) -> bool:
        return self.texts[path] is not None if path in self.texts else os.path.isfile(path)

    def has_modules_in(self, folder: Path) -> bool:
        return folder in self._folders or any(map(self.has_file, map(str, folder.rglob("*.py"))))

    def _finder(self, folder: str) -> _Finder:
        if not (os.path.isdir(folder) or Path(folder).resolve() in self._folders):
            raise ImportError(f"{folder} is not a folder")
        return _Finder(folder, self)


class _Finder(machinery.FileFinder):
    """One for each folder, so that Python's own order of search holds."""

    def __init__(self, folder: str, overlay: Overlay) -> None:
        super().__init__(folder, *_LOADERS)
        self._overlay = overlay

    def find_spec(self, name: str, target: ModuleType | None = None) -> machinery.ModuleSpec | None:
        overlay, stem = self._overlay, name.rpartition(".")[2]
        if name == overlay.name:
            return overlay.spec(name, overlay.path)
        on_disk = super().find_spec(name, target)
        if stem not in overlay.stems:
            return on_disk
        package = Path(self.path, stem).resolve()
        files = [str(package / "__init__.py"), os.path.realpath(Path(self.path, f"{stem}.py"))]
        if on_disk and not overlay.texts.keys() & files:
            return on_disk
        if file := next(filter(overlay.has_file, files), None):
            return overlay.spec(name, file)
        namespace = machinery.ModuleSpec(name, None)
        namespace.submodule_search_locations = [str(package)]
        return namespace if overlay.has_modules_in(package) else None


class _Loader(machinery.SourcelessFileLoader):
    """Not a source loader, whose file pytest would read from the disk to rewrite its asserts."""

    def __init__(self, name: str, path: str, overlay: Overlay) -> None:
        super().__init__(name, path)
        self._overlay = overlay

    def exec_module(self, module: ModuleType) -> None:
        if self.path == self._overlay.path and self._overlay.earlier is not None:
            # As Jupyter has it: in the notebook's folder, with the files that it reads.
            os.chdir(os.path.dirname(self.path))
            vars(module)["display"] = lambda *shown, **_: print(*map(repr, shown))
            exec(compile(self._overlay.earlier, f"{self.path} (earlier)", "exec"), vars(module))
        super().exec_module(module)

    def get_code(self, fullname: str) -> CodeType:
        return self._overlay.code(self.path)
