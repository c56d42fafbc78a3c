"""The parts of a project that a test's path rests on, each with a mark that changes with it.

A place is `path::Class.function` for a function's body, `path::` for the rest of a module,
`path::*` for all of it, or `path` alone for a file that was read.
"""

import ast
import functools
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from sr_lsp.project.snapshot import Snapshot
from sr_lsp.sandbox.worker.recording.taps import named_functions
from sr_lsp.sandbox.worker.suite.messages import A_FILE, A_PROCESS

PROCESS, _ALL = "<a process>", "*"


def digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


class Places:
    def __init__(self, snapshot: Snapshot, subject: Path, source: str) -> None:
        self._snapshot, self._subject, self._source = snapshot, subject, source
        self.at, self.mark = functools.cache(self._at), functools.cache(self._mark)

    def text(self, path: Path) -> str:
        return self._source if path == self._subject else self._snapshot.text(path)

    def everything(self) -> list[str]:
        return [f"{path}::{_ALL}" for path in self._snapshot.paths()]

    def _at(self, file: str, line: int) -> str:
        if line == A_PROCESS:
            return PROCESS
        path = Path(os.path.realpath(file))
        if line == A_FILE or path.suffix != ".py":
            return file
        spans = _outline(self.text(path)).spans
        return f"{path}::{next((name for name, span in spans if line in span), '')}"

    def _mark(self, place: str) -> str:
        file, is_code, name = place.rpartition("::")
        if is_code and name == _ALL:
            return digest(self.text(Path(file)))
        if is_code:
            return _outline(self.text(Path(file))).marks.get(name, "")
        try:
            found = Path(place).stat()
        except (OSError, ValueError):
            return ""
        return f"{found.st_size} {found.st_mtime_ns}"


@dataclass(frozen=True)
class _Outline:
    spans: list[tuple[str, range]]
    marks: dict[str, str]


@functools.lru_cache(maxsize=4096)
def _outline(text: str) -> _Outline:
    try:
        functions = list(named_functions(ast.parse(text.removeprefix("\ufeff")), ""))
    except (SyntaxError, ValueError, RecursionError):
        functions = []
    lines = dict(enumerate(re.split(r"\r\n|\r|\n", text), 1))
    spans, marks = [], dict[str, str]()
    for name, node in functions:
        end = (node.end_lineno or node.lineno) + 1
        span = range(min(each.lineno for each in (node, *node.decorator_list)), end)
        spans.append((name, span))
        marks[name] = digest(marks.get(name), [lines.get(each) for each in span])
        # What a cached function returns reaches tests that never enter it.
        if not any("cache" in ast.unparse(each) for each in node.decorator_list):
            for line in range(max(node.body[0].lineno, node.lineno + 1), end):
                lines.pop(line, None)
    return _Outline(spans, marks | {"": digest(*lines.values())})
