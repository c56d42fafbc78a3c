"""Versions of a file in which each run of definitions that is out of focus takes one line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sr_lsp.base.text import Lines, Replacement, Span, apply, margin
from sr_lsp.syntax.module import Focus

_FOLDED = re.compile(r"[ \t]*def _ǂfolded(\d+)\(\): pass\n")


@dataclass(frozen=True)
class Fold:
    focus: Focus | None
    numbers: frozenset[int]
    """Of the runs that every version has."""

    @classmethod
    def of(cls, focus: Focus | None, texts: Sequence[str]) -> "Fold":
        found = [frozenset(focus.found_in(each) if focus else ()) for each in texts]
        return cls(focus, frozenset.intersection(*found))

    def folded(self, text: str) -> str:
        return apply(
            text,
            (
                Replacement(span, f"{margin(span.of(text))}def _ǂfolded{number}(): pass\n")
                for number, span in self._runs(text).items()
            ),
        )

    def unfolded(self, text: str) -> str:
        if not (focus := self.focus):
            return text
        return _FOLDED.sub(lambda match: focus.runs[int(match[1])].of(focus.origin.text), text)

    def origins(self, text: str) -> list[int]:
        """For each line of the folded text, the line of this one at which it begins."""
        lines, start, found = Lines(text), 0, list[int]()
        for span in self._runs(text).values():
            found += range(start, lines.line_of(span.start) + 1)
            start = lines.line_of(span.end)
        # A last line with no end is given one, and so has a line after it.
        return [*found, *range(start, len(lines) + 1)]

    def _runs(self, text: str) -> dict[int, Span]:
        found = self.focus.found_in(text) if self.focus else {}
        return {number: span for number, span in found.items() if number in self.numbers}
