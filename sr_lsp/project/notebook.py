"""Read a notebook's code cells, and write one back without touching any other byte."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sr_lsp.base.cells import Cell, as_python, with_its_magics
from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Replacement, Span, apply, split_lines
from sr_lsp.project.files import SourceFile, read_bytes

_BETWEEN = re.compile(r"[\s,:]*")


@dataclass(frozen=True)
class Notebook:
    file: SourceFile
    """The JSON."""
    cells: list[dict[str, Any]]

    @classmethod
    def read(cls, path: Path) -> "Notebook":
        return cls.of(path, read_bytes(path))

    @classmethod
    def of(cls, path: Path, data: bytes) -> "Notebook":
        cure = "Open it in Jupyter, and save it again."
        try:
            text = data.decode()
            whole = json.loads(text.removeprefix("\ufeff"))
            if whole["nbformat"] != 4:
                raise InputError(f"{path} is in notebook format {whole['nbformat']}, not 4. {cure}")
            about = whole.get("metadata", {})
            said = about.get("kernelspec", {}).get("language")
            language = str(said or about.get("language_info", {}).get("name", "python"))
            if not language.lower().startswith("python"):
                raise InputError(f"{path} is a notebook in {language}. Name one in Python.")
            notebook = cls(SourceFile(path, text, "utf-8"), whole["cells"])
            _ = notebook.sources
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            why = str(error) if isinstance(error, ValueError) else "it lacks a part of the format"
            raise InputError(f"{path} is not a sound notebook ({why}). {cure}") from error
        return notebook

    @cached_property
    def sources(self) -> dict[int, str]:
        """Of the code cells, by their number from 1 among all cells."""
        numbered = enumerate(self.cells, 1)
        return {at: "".join(e["source"]) for at, e in numbered if e["cell_type"] == "code"}

    def cell(self, number: int) -> "CellFile":
        if number not in (sources := self.sources):
            raise InputError(
                f"Cell {number} of {self.file.path} holds no code. Count every cell, from 1."
            )
        before = tuple(each for at, each in sources.items() if at < number)
        after = tuple(each for at, each in sources.items() if at > number)
        cell = Cell(before, sources[number], after)
        return CellFile(self.file.path, cell.python, "utf-8", number, cell)

    def with_source(self, number: int, source: str) -> str:
        """The JSON, with that cell's source laid out and escaped as the old one was."""
        text = self.file.text
        cells = _part(text, text.index("{"), "cells")
        span = _part(text, _part(text, cells.start, number - 1).start, "source")
        old, is_ascii = span.of(text), text.isascii() and "\\u" in text
        if not (layout := re.fullmatch(r"(?s)\[(\s*).*?(\s*)\]", old)):
            return apply(text, [Replacement(span, json.dumps(source, ensure_ascii=is_ascii))])
        lines = (json.dumps(each, ensure_ascii=is_ascii) for each in split_lines(source) if each)
        return apply(
            text, [Replacement(span, f"[{layout[1]}{f',{layout[1]}'.join(lines)}{layout[2]}]")]
        )


@dataclass(frozen=True)
class CellFile(SourceFile):
    """Its `path` is the notebook's, and its `text` the cell as Python."""

    number: int
    cell: Cell

    def on_disk(self, text: str) -> tuple[SourceFile, str]:
        """The notebook is read afresh, since another of its cells may have been written."""
        notebook = Notebook.read(self.path)
        source = notebook.sources.get(self.number)
        if source is None or as_python(source) != self.text:
            raise self.changed()
        edited = Cell((), with_its_magics(source, text), ())
        if edited.python != text or edited.magics != Cell((), source, ()).magics:
            raise InputError(f"{self.path} was not written: a magic would be lost. Take less.")
        return notebook.file, notebook.with_source(self.number, edited.source)


def _part(text: str, start: int, wanted: str | int) -> Span:
    """Of the object or the list that starts there."""
    values = [*_values(text, start)]
    if isinstance(wanted, int):
        return values[wanted]
    pairs = zip(values[::2], values[1::2], strict=True)
    return [value for key, value in pairs if json.loads(key.of(text)) == wanted][-1]


def _values(text: str, start: int) -> Iterator[Span]:
    """An object's keys count too."""
    decoder, at = json.JSONDecoder(), start + 1
    while (gap := _BETWEEN.match(text, at)) and text[gap.end()] not in "]}":
        _, at = decoder.raw_decode(text, gap.end())
        yield Span(gap.end(), at)
