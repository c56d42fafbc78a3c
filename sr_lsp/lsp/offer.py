"""The rubrics that a document's code actions offer, as they are on disk at this moment."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from sr_lsp.base.errors import InputError


class Offer:
    def __init__(self, path: Path, language: str, warn: Callable[[str], None]) -> None:
        from sr_lsp.config.rubrics.find import folders

        self._places, self._language, self._warn = folders(path.parent), language, warn
        self._watched = [str(each) for each in self._places[:-1]]
        self._stamp: object = None
        self._names: list[str] = []

    def names(self) -> list[str]:
        """It is asked on every move of the cursor, so files are read only when one has changed."""
        stamp = []
        for folder in self._watched:
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                stamp += [(e.path, e.stat().st_mtime_ns, e.stat().st_size) for e in entries]
        if stamp != self._stamp:
            self._stamp, self._names = stamp, self._read()
        return self._names

    def _read(self) -> list[str]:
        from sr_lsp.config.rubrics.find import rubric_files
        from sr_lsp.config.rubrics.load import load_file

        known, names = rubric_files(self._places), []
        for name, (path, *_) in known.items():
            try:
                if self._language in load_file(path, known).languages:
                    names.append(name)
            except InputError as error:
                self._warn(str(error))
        return sorted(names, key=lambda name: (name != "readability", name != "optimization"))
