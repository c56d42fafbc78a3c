"""The other files of a project, searched as text to learn who may depend on one of them."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from sr_lsp.project.snapshot import Snapshot
from sr_lsp.project.testing import collected_near, is_unittest, run_by_default


class Neighbours:
    """Searches for users err towards "it may be used", and so include ignored files."""

    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self.snapshot, self.path = snapshot, path.resolve()
        self.module = self.path.parent.name if path.stem == "__init__" else path.stem

    def importer(self) -> Path | None:
        module = _word(self.module)
        return self._matching(rf"(?m)^[ \t]*(?:import|from)\s[^\n#(]*(?:\([^)]*)?{module}")

    def user_of_global(self, name: str) -> Path | None:
        return self._another_cell(name) or self._matching(_word(name), _word(self.module))

    def user_of_keyword(self, function: str, parameter: str) -> Path | None:
        keyword = rf"{_word(parameter)}\s*=(?!=)|[(,]\s*\*\*"
        return self._another_cell(function, parameter) or self._matching(_word(function), keyword)

    def _another_cell(self, *words: str) -> Path | None:
        cell = self.snapshot.cell
        return Path("another cell") if cell and cell.words_elsewhere >= {*words} else None

    def lines_calling(self, function: str) -> Iterator[str]:
        """Lines that seem to call a function of this file, from callers and tests alike."""
        call = re.compile(rf"(?m)^(?!\s*(?:async )?def ).*{_word(function)}\(.*")
        for text in cell.after if (cell := self.snapshot.cell) else ():
            yield from (match[0].strip() for match in call.finditer(text))
        for _, text in self._texts():
            if function in text and self.module in text and re.search(_word(self.module), text):
                yield from (match[0].strip() for match in call.finditer(text))

    def tests(self, words: list[str]) -> dict[Path, int]:
        """The files of tests, by how likely they are to reach these names, the likeliest first.

        Those of another project, or outside pytest's `testpaths`, count only if they name one.
        A loose file has only the tests that name the file.
        """
        scores: dict[Path, int] = {}
        if self.snapshot.cell:  # No test can import it.
            return scores
        holds_tests, is_usual = collected_near(self.path), run_by_default(self.path)
        patterns = [re.compile(_word(word)) for word in (*words, *words, self.module)]
        for path in self._paths():
            if holds_tests(path) or is_unittest(path, self.snapshot):
                text = self.snapshot.text(path)
                if self.is_loose and not (self.path.name in text or self.module in path.stem):
                    continue
                score = sum(bool(e.search(text)) for e in patterns) + (self.module in path.stem)
                if score or is_usual(path):
                    scores[path] = score
        return dict(sorted(scores.items(), key=lambda each: (-each[1], each[0])))

    @cached_property
    def is_loose(self) -> bool:
        """Whether it is outside any package, and no file imports it."""
        if self.snapshot.has(self.path.with_name("__init__.py")):
            return False
        name = re.escape(self.module)
        by_name = rf"""(?:import_module\(|run_module\(|["']-m["'],)\s*["'][\w.]*\b{name}["']"""
        is_hook = self.path.stem in ("conftest", "__main__")
        return not (is_hook or self.importer() or self._matching(by_name))

    def code_holding(self, word: str, *, tests: bool) -> Iterator[str]:
        """The other Python files with that text in them."""
        found = self.snapshot.holding(word).items()
        return (e for path, e in found if path != self.path and (tests or not is_test(path)))

    def _matching(self, *patterns: str) -> Path | None:
        for path, text in self._texts(ignored_too=True):
            if all(re.search(pattern, text) for pattern in patterns):
                return path
        return None

    def _paths(self, *, ignored_too: bool = False) -> list[Path]:
        return [e for e in self.snapshot.paths(ignored_too=ignored_too) if e != self.path]

    def _texts(self, *, ignored_too: bool = False) -> Iterator[tuple[Path, str]]:
        return ((each, self.snapshot.text(each)) for each in self._paths(ignored_too=ignored_too))


def is_test(path: Path) -> bool:
    return path.name.startswith("test_") or path.stem.endswith("_test") or path.stem == "tests"


def _word(name: str) -> str:
    return rf"\b{re.escape(name)}\b"
